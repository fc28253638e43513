//! Labels in a NIfTI-1 file, which may be compressed with gzip.
//!
//! The `nifti` crate reads only the header, since it would allocate whatever size that claims.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use nifti::{Endianness, NiftiHeader, NiftiType, Unit};

use super::element::Element;
use super::image::{ImageBuilder, LabelImage};
use crate::error::{Error, Result, invalid, require};
use crate::io::input;
use crate::io::limits::{DATA_BYTES, TEXT_BYTES};

const HEADER_BYTES: u64 = 348;

/// The voxels are decoded in pieces of this size, which every element's size divides.
const PIECE_BYTES: u64 = 1 << 20;

pub(super) fn read(path: &Path) -> Result<LabelImage> {
    let mut file = BufReader::new(input::open(path)?);
    let start = file.fill_buf().map_err(|cause| Error::unreadable(path, cause))?;
    // A browser may unpack a file and keep its name.
    let image = match start.starts_with(&[0x1f, 0x8b]) {
        true => parse(&mut MultiGzDecoder::new(file)),
        false => parse(&mut file),
    };
    image.map_err(|error| error.within(path.display()))
}

fn parse(file: &mut dyn Read) -> Result<LabelImage> {
    let header = read_header(file)?;
    let sides = header.dim().map_err(|cause| invalid!("its size is damaged: {cause}"))?;
    let mut size = Vec::from_iter(sides.iter().copied().map(usize::from));
    if size.iter().skip(3).all(|&side| side == 1) {
        size.resize(3, 1);
    }
    let (mut image, element) = (ImageBuilder::new(&size, true)?, element_of(&header)?);
    let mut left = image.count() as u64 * element.bytes() as u64;
    require!(
        left <= DATA_BYTES,
        "it is over the limit of {}",
        crate::text::bytes(DATA_BYTES as f64)
    );

    // Extensions of the header lie before the voxels. Some writers leave the offset at zero.
    let offset = (header.vox_offset as u64).max(HEADER_BYTES + 4);
    require!(offset <= TEXT_BYTES, "its header is damaged: the voxels start at byte {offset}");
    take(file, offset - HEADER_BYTES)?;
    let (slope, intercept) = match header.scl_slope.is_normal() {
        true => (header.scl_slope.into(), header.scl_inter.into()),
        false => (1.0, 0.0),
    };
    while left > 0 {
        let piece = take(file, left.min(PIECE_BYTES))?;
        let stored = element.decode(&piece, header.endianness == Endianness::Big);
        image.extend(stored.map(|value| value * slope + intercept)).map_err(|error| {
            match (slope, intercept) {
                (1.0, 0.0) => error,
                _ => invalid!("{error}; the header's `scl_slope` and `scl_inter` have scaled it, so save the labels without those"),
            }
        })?;
        left -= piece.len() as u64;
    }
    // gzip compares its checksum only at its end.
    io::copy(&mut file.take(TEXT_BYTES), &mut io::sink()).map_err(damaged)?;
    image.finish(cell_of(&header))
}

fn damaged(cause: io::Error) -> Error {
    invalid!("it is damaged: {cause}")
}

fn take(file: &mut dyn Read, count: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(count).read_to_end(&mut bytes).map_err(damaged)?;
    require!(bytes.len() as u64 == count, "it is cut short, or it is not a NIfTI file");
    Ok(bytes)
}

fn read_header(file: &mut dyn Read) -> Result<NiftiHeader> {
    let bytes = take(file, HEADER_BYTES)?;
    require!(!bytes[4..].starts_with(b"n+2"), "it is a NIfTI-2 file; save it as NIfTI-1");
    let header = NiftiHeader::from_reader(&bytes[..]).ok().filter(|own| own.magic == *b"n+1\0");
    header.ok_or(invalid!("it is not a NIfTI-1 file that holds both its header and its voxels"))
}

fn element_of(header: &NiftiHeader) -> Result<Element> {
    Ok(match header.data_type().map_err(|cause| invalid!("its header is damaged: {cause}"))? {
        NiftiType::Uint8 => Element::Uint8,
        NiftiType::Int8 => Element::Int8,
        NiftiType::Uint16 => Element::Uint16,
        NiftiType::Int16 => Element::Int16,
        NiftiType::Uint32 => Element::Uint32,
        NiftiType::Int32 => Element::Int32,
        NiftiType::Uint64 => Element::Uint64,
        NiftiType::Int64 => Element::Int64,
        NiftiType::Float32 => Element::Float32,
        NiftiType::Float64 => Element::Float64,
        other => return Err(invalid!("its voxels are {other:?}; save labels as integers")),
    })
}

fn cell_of(header: &NiftiHeader) -> Option<[f64; 3]> {
    let exponent = match header.xyzt_to_space().ok()? {
        Unit::Meter => 0,
        Unit::Mm => -3,
        Unit::Micron => -6,
        _ => return None,
    };
    // Read as a decimal, 0.1 mm is the length that a case means by it, so that bodies can be flush.
    let side = |k: usize| {
        let side: f64 = format!("{}e{exponent}", header.pixdim[k].abs()).parse().ok()?;
        side.is_normal().then_some(side)
    };
    Some([side(1)?, side(2)?, side(3)?])
}
