//! VTK image files (`.vti`).

use std::path::Path;

use ndarray::{ArrayView4, ArrayViewD, Axis};

use super::appended::{Declarations, Number, VtkArray, VtkFile};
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
    let listed = arrays.iter().map(|(name, array)| VtkArray {
        name: (*name).to_owned(),
        components: array.dim().3,
        number,
    });
    let image = ImageGrid { points, first, spacing, start: [0; 3] };
    let mut file = VtkFile::image(file, image, time, &Vec::from_iter(listed))?;
    let encoded = arrays.iter().map(|(_, array)| {
        number.encode(&Vec::from_iter(array.permuted_axes([2, 1, 0, 3]).into_iter().copied()))
    });
    file.append(&Vec::from_iter(encoded)).and_then(|()| file.finish())
}

impl VtkFile {
    /// An image. In its arrays the components vary fastest, and then x, y and z.
    pub fn image(
        file: AtomicFile,
        grid: ImageGrid,
        time: f64,
        arrays: &[VtkArray],
    ) -> Result<Self> {
        let (mut all, extent) = (Declarations::default(), grid.extent());
        let listed = all.add(arrays, grid.points.iter().product());
        let piece = format!("<Piece Extent=\"{extent}\"><PointData>\n{listed}</PointData></Piece>");
        all.create(file, ("ImageData", &format!(" {}", grid.attributes())), time, &piece)
    }
}

/// The text of a `.pvti` file, which makes one image of pieces that share their outer points.
pub(crate) fn parallel_image(
    whole: ImageGrid,
    arrays: &[VtkArray],
    pieces: &[(ImageGrid, String)],
) -> String {
    let array = |VtkArray { name, components, number }: &VtkArray| {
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
