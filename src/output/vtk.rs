//! VTK image files (`.vti`) with raw appended data.

use std::fmt::Write;
use std::io;
use std::path::Path;

use ndarray::{ArrayView4, ArrayViewD, Axis};
use rayon::prelude::*;

use super::{create_at, escaped};
use crate::error::{Result, invalid};
use crate::field::Grid;
use crate::io::atomic_file::AtomicFile;

/// Evenly spaced points, in metres.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ImageGrid {
    pub points: [usize; 3],
    pub first: [f64; 3],
    pub spacing: [f64; 3],
    /// For a piece of a larger image, the index of its first point in that image. `first` remains
    /// the origin of the larger image.
    pub start: [usize; 3],
}

impl ImageGrid {
    fn extent(&self) -> String {
        [0, 1, 2]
            .map(|k| format!("{} {}", self.start[k], self.start[k] + self.points[k] - 1))
            .join(" ")
    }

    fn attributes(&self) -> String {
        let Self { first: [x, y, z], spacing: [dx, dy, dz], .. } = self;
        format!(
            r#"WholeExtent="{}" Origin="{x:?} {y:?} {z:?}" Spacing="{dx:?} {dy:?} {dz:?}""#,
            self.extent()
        )
    }
}

/// How the values of an array are stored.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    UInt8,
    Float32,
    Float64,
}

impl Number {
    fn bytes(self) -> u64 {
        match self {
            Self::UInt8 => 1,
            Self::Float32 => 4,
            Self::Float64 => 8,
        }
    }

    pub fn encode(self, values: &[f64]) -> Vec<u8> {
        let values = values.par_iter().with_min_len(1 << 14);
        match self {
            Self::UInt8 => values.map(|&value| value as u8).collect(),
            Self::Float32 => values
                .map(|&value| (value as f32).to_le_bytes())
                .collect::<Vec<_>>()
                .into_flattened(),
            Self::Float64 => {
                values.map(|value| value.to_le_bytes()).collect::<Vec<_>>().into_flattened()
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ImageArray {
    pub name: String,
    pub components: usize,
    pub number: Number,
}

/// Writes named arrays on a grid's cells as a VTK image file (`.vti`), with a time in seconds.
///
/// Each array is indexed `[x, y, z]`, and a vector has a fourth axis for its components. On a grid
/// that is one cell deep, the index z may be left out.
pub fn write_vtk(
    path: impl AsRef<Path>,
    grid: &Grid,
    time: f64,
    arrays: &[(&str, ArrayViewD<'_, f64>)],
) -> Result<()> {
    let mut views = Vec::new();
    for (name, array) in arrays {
        let (shape, cells) = (array.shape(), grid.cells());
        let mut view = array.view();
        if cells[2] == 1 && shape.len() >= 2 && shape.len() < 4 {
            view.insert_axis_inplace(Axis(2));
        }
        if view.ndim() == 3 {
            view.insert_axis_inplace(Axis(3));
        }
        let fits = |view: &ArrayView4<'_, f64>| view.shape()[..3] == cells && !view.is_empty();
        let view = view.into_dimensionality().ok().filter(fits);
        let wrong_shape =
            || invalid!("`{name}` has the shape {shape:?}, and the grid has {cells:?} cells");
        views.push((*name, view.ok_or_else(wrong_shape)?));
    }
    write_image(create_at(path.as_ref())?, grid, time, &views, Number::Float64)
}

pub(crate) fn write_image(
    file: AtomicFile,
    grid: &Grid,
    time: f64,
    arrays: &[(&str, ArrayView4<'_, f64>)],
    number: Number,
) -> Result<()> {
    let (points, first, spacing) = (grid.cells(), grid.center_of([0; 3]), grid.spacing());
    let listed = arrays.iter().map(|(name, array)| ImageArray {
        name: (*name).to_owned(),
        components: array.dim().3,
        number,
    });
    let image = ImageGrid { points, first, spacing, start: [0; 3] };
    let mut file = ImageFile::create(file, image, time, &Vec::from_iter(listed))?;
    let encoded = arrays.iter().map(|(_, array)| {
        number.encode(&Vec::from_iter(array.permuted_axes([2, 1, 0, 3]).into_iter().copied()))
    });
    file.append(&Vec::from_iter(encoded)).and_then(|()| file.finish())
}

/// A file whose arrays are filled side by side, a slab at a time, so that no whole field is held in
/// memory.
pub(crate) struct ImageFile {
    file: AtomicFile,
    /// The bytes of each array that are still to be written.
    missing: Vec<std::ops::Range<u64>>,
}

impl ImageFile {
    pub fn create(
        mut file: AtomicFile,
        grid: ImageGrid,
        time: f64,
        arrays: &[ImageArray],
    ) -> Result<Self> {
        let (extent, attributes) = (grid.extent(), grid.attributes());
        let count = grid.points.iter().product::<usize>() as u64;
        let sizes: Vec<u64> = arrays
            .iter()
            .map(|array| count * array.components as u64 * array.number.bytes())
            .collect();
        let (mut listed, mut offset) = (String::new(), 0);
        for (ImageArray { name, components, number }, size) in arrays.iter().zip(&sizes) {
            let name = escaped(name);
            let _ = writeln!(
                listed,
                r#"<DataArray type="{number:?}" Name="{name}" NumberOfComponents="{components}" format="appended" offset="{offset}"/>"#
            );
            offset += 8 + size;
        }
        let header = format!(
            r#"<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<ImageData {attributes}>
<FieldData><DataArray type="Float64" Name="TimeValue" NumberOfTuples="1" format="ascii">{time:?}</DataArray></FieldData>
<Piece Extent="{extent}"><PointData>
{listed}</PointData></Piece>
</ImageData>
<AppendedData encoding="raw">_"#
        );
        file.write_at(0, header.as_bytes())?;
        let (mut missing, mut end) = (Vec::new(), header.len() as u64);
        for size in sizes {
            file.write_at(end, &size.to_le_bytes())?;
            missing.push(end + 8..end + 8 + size);
            end += 8 + size;
        }
        file.write_at(end, b"\n</AppendedData>\n</VTKFile>\n")?;
        Ok(Self { file, missing })
    }

    /// Adds encoded values to each array in turn: components vary fastest, then x, y and z.
    pub fn append(&mut self, slabs: &[Vec<u8>]) -> Result<()> {
        for (missing, slab) in self.missing.iter_mut().zip(slabs) {
            self.file.write_at(missing.start, slab)?;
            missing.start += slab.len() as u64;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        if self.missing.iter().any(|missing| missing.start != missing.end) {
            return Err(self.file.fault(io::Error::other("an array does not fill the grid")));
        }
        self.file.commit()
    }
}

/// The text of a `.pvti` file, which makes one image of pieces that share their outer points.
pub(crate) fn parallel_image(
    whole: ImageGrid,
    arrays: &[ImageArray],
    pieces: &[(ImageGrid, String)],
) -> String {
    let array = |ImageArray { name, components, number }: &ImageArray| {
        let name = escaped(name);
        format!(
            "<PDataArray type=\"{number:?}\" Name=\"{name}\" NumberOfComponents=\"{components}\"/>\n"
        )
    };
    let piece = |(grid, file): &(ImageGrid, String)| {
        format!("<Piece Extent=\"{}\" Source=\"{}\"/>\n", grid.extent(), escaped(file))
    };
    let (arrays, pieces): (String, String) =
        (arrays.iter().map(array).collect(), pieces.iter().map(piece).collect());
    format!(
        r#"<?xml version="1.0"?>
<VTKFile type="PImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<PImageData {} GhostLevel="0">
<PPointData>
{arrays}</PPointData>
{pieces}</PImageData>
</VTKFile>
"#,
        whole.attributes()
    )
}
