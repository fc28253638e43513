//! Labels in a NumPy array, indexed `[x, y, z]`.

use std::path::Path;

use super::element::Element;
use super::image::{ImageBuilder, LabelImage};
use crate::error::{Result, invalid};
use crate::io::limits::DATA_BYTES;
use crate::io::npz::{Npy, NpzReader, Undecoded};

pub(super) fn read(path: &Path) -> Result<LabelImage> {
    Npy::read(path)?.decode_with(labels)
}

/// Without a name, the archive must hold one array.
pub(super) fn read_from_archive(path: &Path, name: Option<&str>) -> Result<LabelImage> {
    let mut archive = NpzReader::open(path)?;
    let (place, names) = (path.display(), archive.names());
    let name = match (name, &names[..]) {
        (Some(name), _) => name,
        (None, [only]) => only,
        (None, []) => return Err(invalid!("{place} holds no array")),
        (None, _) => {
            return Err(invalid!("{place} holds `{}`; name one as `array`", names.join("`, `")));
        }
    };
    archive.npy(name, DATA_BYTES)?.decode_with(labels)
}

fn labels(Undecoded { shape, is_fortran, dtype, data }: Undecoded<'_>) -> Result<LabelImage> {
    let element = match dtype.trim_start_matches(['<', '>', '|']).as_bytes() {
        b"b1" => Some(Element::Uint8),
        &[kind, bytes @ b'1'..=b'8'] => Element::of(kind.into(), (bytes - b'0').into()),
        _ => None,
    };
    let element = element.ok_or(invalid!(
        "it has the dtype `{dtype}`; save labels as integers, booleans or floats"
    ))?;
    let mut image = ImageBuilder::new(shape, is_fortran)?;
    image.extend(element.decode(data, dtype.starts_with('>')))?;
    image.finish(None)
}
