//! VTK's XML files with raw appended data.

use std::fmt::Write;
use std::io;

use rayon::prelude::*;

use super::escaped;
use crate::error::Result;
use crate::io::atomic_file::AtomicFile;

/// How the values of an array are stored.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    UInt8,
    UInt32,
    Int64,
    Float32,
    Float64,
}

impl Number {
    fn bytes(self) -> u64 {
        match self {
            Self::UInt8 => 1,
            Self::UInt32 | Self::Float32 => 4,
            Self::Int64 | Self::Float64 => 8,
        }
    }

    pub fn encode(self, values: &[f64]) -> Vec<u8> {
        fn each<const N: usize>(values: &[f64], bytes: impl Fn(f64) -> [u8; N] + Sync) -> Vec<u8> {
            let values = values.par_iter().with_min_len(1 << 14);
            values.map(|&value| bytes(value)).collect::<Vec<_>>().into_flattened()
        }
        match self {
            Self::UInt8 => each(values, |value| [value as u8]),
            Self::UInt32 => each(values, |value| (value as u32).to_le_bytes()),
            Self::Int64 => each(values, |value| (value as i64).to_le_bytes()),
            Self::Float32 => each(values, |value| (value as f32).to_le_bytes()),
            Self::Float64 => each(values, f64::to_le_bytes),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct VtkArray {
    pub name: String,
    pub components: usize,
    pub number: Number,
}

impl VtkArray {
    pub fn new(name: &str, components: usize, number: Number) -> Self {
        Self { name: name.to_owned(), components, number }
    }
}

/// The arrays of a file, in the order of their data.
#[derive(Default)]
pub(super) struct Declarations {
    sizes: Vec<u64>,
}

impl Declarations {
    /// The XML elements of further arrays, each with this many rows.
    pub fn add(&mut self, arrays: &[VtkArray], rows: usize) -> String {
        let mut elements = String::new();
        for VtkArray { name, components, number } in arrays {
            let (name, offset) = (escaped(name), self.sizes.iter().map(|own| 8 + own).sum::<u64>());
            let _ = writeln!(
                elements,
                r#"<DataArray type="{number:?}" Name="{name}" NumberOfComponents="{components}" format="appended" offset="{offset}"/>"#
            );
            self.sizes.push((rows * components) as u64 * number.bytes());
        }
        elements
    }

    /// Starts the file of a kind of data set, whose element has these attributes and this piece.
    pub fn create(
        self,
        mut file: AtomicFile,
        (kind, attributes): (&str, &str),
        time: f64,
        piece: &str,
    ) -> Result<VtkFile> {
        let header = format!(
            r#"<?xml version="1.0"?>
<VTKFile type="{kind}" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<{kind}{attributes}>
<FieldData><DataArray type="Float64" Name="TimeValue" NumberOfTuples="1" format="ascii">{time:?}</DataArray></FieldData>
{piece}
</{kind}>
<AppendedData encoding="raw">_"#
        );
        file.write_at(0, header.as_bytes())?;
        let (mut missing, mut end) = (Vec::new(), header.len() as u64);
        for size in self.sizes {
            file.write_at(end, &size.to_le_bytes())?;
            missing.push(end + 8..end + 8 + size);
            end += 8 + size;
        }
        file.write_at(end, b"\n</AppendedData>\n</VTKFile>\n")?;
        Ok(VtkFile { file, missing })
    }
}

/// A file whose arrays are filled side by side, a slab at a time, so that no whole field is held in
/// memory.
pub(crate) struct VtkFile {
    file: AtomicFile,
    /// The bytes of each array that are still to be written.
    missing: Vec<std::ops::Range<u64>>,
}

impl VtkFile {
    /// Adds encoded values to each of the first arrays in turn.
    pub fn append(&mut self, slabs: &[Vec<u8>]) -> Result<()> {
        slabs.iter().enumerate().try_for_each(|(array, slab)| self.append_to(array, slab))
    }

    pub(super) fn append_to(&mut self, array: usize, bytes: &[u8]) -> Result<()> {
        self.file.write_at(self.missing[array].start, bytes)?;
        self.missing[array].start += bytes.len() as u64;
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        if self.missing.iter().any(|missing| missing.start != missing.end) {
            return Err(self.file.fault(io::Error::other("an array does not fill the grid")));
        }
        self.file.commit()
    }
}
