//! Checksums of the data that a case's keys only name, by which a checkpoint notices a change.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;

use crc32fast::Hasher;

use super::data::Data;
use crate::error::{Error, Result};
use crate::io::input;

/// By what messages call the data.
pub(crate) type Checksums = BTreeMap<String, u32>;

pub(super) fn of_numbers(numbers: impl IntoIterator<Item = f64>) -> u32 {
    let (mut hasher, mut numbers, mut chunk) = (Hasher::new(), numbers.into_iter(), Vec::new());
    loop {
        chunk.clear();
        chunk.extend(numbers.by_ref().take(1 << 12));
        if chunk.is_empty() {
            return hasher.finalize();
        }
        hasher.update(bytemuck::cast_slice(&chunk));
    }
}

/// A file is known by its name alone, so that its folder may move. A pipe cannot be read again.
pub(super) fn add_file(all: &mut Checksums, path: &Path) -> Result<()> {
    if !path.is_file() {
        let slices = path.read_dir().into_iter().flatten().flatten().map(|own| own.path());
        return slices.filter(|own| own.is_file()).try_for_each(|own| add_file(all, &own));
    }
    let (mut hasher, mut file) =
        (Hasher::new(), BufReader::with_capacity(1 << 20, input::open(path)?));
    while let bytes @ [_, ..] = file.fill_buf().map_err(|cause| Error::unreadable(path, cause))? {
        hasher.update(bytes);
        let count = bytes.len();
        file.consume(count);
    }
    let name = format!("the file `{}`", path.file_name().unwrap_or_default().display());
    let sum = all.entry(name).or_default();
    *sum = sum.wrapping_add(hasher.finalize());
    Ok(())
}

pub(super) fn of_data(data: &Data) -> u32 {
    match data {
        Data::Mesh(mesh) => {
            let corners = mesh.triangles().as_flattened().iter();
            of_numbers(corners.flat_map(|&corner| mesh.vertices()[corner as usize]))
        }
        Data::Array(array) => of_numbers(array.iter().copied()),
        Data::Columns(columns) => of_numbers(columns.iter().flat_map(|own| own.1.iter().copied())),
        Data::Photons(own) => {
            let vectors = [&own.position, &own.direction, &own.polarization].into_iter().flatten();
            let others = own.weight.iter().map(|&own| own.into()).chain(own.event.mapv(f64::from));
            of_numbers(vectors.chain(&own.wavelength).chain(&own.time).copied().chain(others))
        }
        Data::Steps(steps) => of_numbers(steps.iter().flat_map(|own| {
            let others = [own.beta, own.time, own.charge, own.deposit, own.event.into()];
            own.from.into_iter().chain(own.to).chain(others)
        })),
        Data::Descriptor(descriptor) => crc32fast::hash(format!("{descriptor:?}").as_bytes()),
        Data::Kernel(text) => crc32fast::hash(text.as_bytes()),
    }
}
