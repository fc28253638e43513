//! The size of a grid.

use glam::{DVec3, IVec3};

use crate::error::{Result, invalid};

/// The number of cells of a whole grid along each axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridSize {
    /// The third is 1 in two dimensions.
    pub cells: [usize; 3],
    pub dimensions: usize,
}

impl GridSize {
    pub fn new(size: &[usize]) -> Result<Self> {
        Ok(Self { cells: padded(size, 1)?, dimensions: size.len() })
    }

    /// The number of cells along each of its two or three axes.
    pub fn axes(&self) -> &[usize] {
        &self.cells[..self.dimensions]
    }

    pub fn cell_count(&self) -> usize {
        self.cells.iter().product()
    }

    pub fn as_ivec3(&self) -> IVec3 {
        self.cells.map(|n| n as i32).into()
    }

    /// The centre of a cell in lattice units. In two dimensions z is 0.
    pub fn centre(&self, cell: IVec3) -> DVec3 {
        cell.as_dvec3() + DVec3::new(0.5, 0.5, if self.dimensions == 3 { 0.5 } else { 0.0 })
    }

    /// The same for a cell that lies in the grid.
    pub fn centre_of(&self, cell: [usize; 3]) -> [f64; 3] {
        [0, 1, 2].map(|k| if k < self.dimensions { cell[k] as f64 + 0.5 } else { 0.0 })
    }

    /// The periodic image of a cell that lies in the grid.
    pub fn wrapped(&self, cell: IVec3) -> IVec3 {
        cell.rem_euclid(self.as_ivec3())
    }
}

/// Extends two indices to three with `third`.
pub fn padded(indices: &[usize], third: usize) -> Result<[usize; 3]> {
    match *indices {
        [x, y] => Ok([x, y, third]),
        [x, y, z] => Ok([x, y, z]),
        _ => Err(invalid!("{indices:?} should have two or three components")),
    }
}
