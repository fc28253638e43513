//! Cubes or squares of several sizes, and their VTK file of an unstructured grid (`.vtu`).

use glam::{DVec3, UVec3};

use super::appended::{Declarations, Number, VtkArray, VtkFile};
use crate::error::{Result, require};
use crate::io::atomic_file::AtomicFile;

/// VTK's numbers for a square and a cube whose sides lie along the axes.
const PIXEL: u8 = 8;
const VOXEL: u8 = 11;
/// The values that are encoded at once.
const CHUNK: usize = 1 << 20;

pub(crate) struct VoxelMesh {
    /// In metres.
    pub points: Vec<[f64; 3]>,
    /// The points of each cell, with x varying fastest.
    pub corners: Vec<u32>,
    pub corners_per_cell: usize,
}

impl VoxelMesh {
    pub fn new(dimensions: usize) -> Self {
        Self { points: Vec::new(), corners: Vec::new(), corners_per_cell: 1 << dimensions }
    }

    /// Adds some cells of a grid, which are sorted by z. `position` places the grid's corners.
    pub fn add(&mut self, cells: &[UVec3], position: impl Fn(UVec3) -> DVec3) -> Result<()> {
        const NONE: u32 = u32::MAX;
        require!(
            self.points.len() + self.corners_per_cell * cells.len() < NONE as usize,
            "the fields have too many cells for one file; give them a `stride`"
        );
        let Some(min) = cells.iter().copied().reduce(UVec3::min) else { return Ok(()) };
        let size = (cells.iter().copied().fold(min, UVec3::max) - min + 2).as_usizevec3();
        // The points of the corners below and above the present layer of cells.
        let (mut known, mut above) = ([(); 2].map(|()| vec![NONE; size.x * size.y]), None);
        for layer in cells.chunk_by(|a, b| a.z == b.z) {
            known.swap(0, 1);
            let stale = usize::from(above.replace(layer[0].z + 1) == Some(layer[0].z));
            known[stale..].iter_mut().for_each(|own| own.fill(NONE));
            for (cell, n) in layer
                .iter()
                .flat_map(|own| (0..self.corners_per_cell as u32).map(move |n| (own, n)))
            {
                let corner = cell + UVec3::new(n & 1, n >> 1 & 1, n >> 2);
                let place = (corner - min).as_usizevec3();
                let point = &mut known[n as usize >> 2][place.y * size.x + place.x];
                if *point == NONE {
                    *point = self.points.len() as u32;
                    self.points.push(position(corner).into());
                }
                self.corners.push(*point);
            }
        }
        Ok(())
    }

    /// Starts a file that has the mesh, and still lacks these arrays of cell data.
    pub fn create(&self, file: AtomicFile, time: f64, arrays: &[VtkArray]) -> Result<VtkFile> {
        let (mut all, each) = (Declarations::default(), self.corners_per_cell);
        let (points, cells) = (self.points.len(), self.corners.len() / each);
        let fields = all.add(arrays, cells);
        let positions = all.add(&[VtkArray::new("position", 3, Number::Float64)], points);
        let corners = all.add(&[VtkArray::new("connectivity", 1, Number::UInt32)], each * cells);
        let of_cells = [("offsets", Number::Int64), ("types", Number::UInt8)];
        let of_cells = all.add(&of_cells.map(|own| VtkArray::new(own.0, 1, own.1)), cells);
        let piece = format!(
            r#"<Piece NumberOfPoints="{points}" NumberOfCells="{cells}"><CellData>
{fields}</CellData>
<Points>{positions}</Points>
<Cells>{corners}{of_cells}</Cells>
</Piece>"#
        );
        let mut file = all.create(file, ("UnstructuredGrid", ""), time, &piece)?;
        let mut fill =
            |array: usize, number: Number, count: usize, value: &dyn Fn(usize) -> f64| {
                (0..count).step_by(CHUNK).try_for_each(|start| {
                    let values = Vec::from_iter((start..count.min(start + CHUNK)).map(value));
                    file.append_to(arrays.len() + array, &number.encode(&values))
                })
            };
        fill(0, Number::Float64, 3 * points, &|n| self.points[n / 3][n % 3])?;
        fill(1, Number::UInt32, each * cells, &|n| self.corners[n].into())?;
        fill(2, Number::Int64, cells, &|n| (each * (n + 1)) as f64)?;
        fill(3, Number::UInt8, cells, &|_| if each == 4 { PIXEL } else { VOXEL }.into())?;
        Ok(file)
    }
}
