//! The size of a grid.

use glam::{DVec3, IVec3, USizeVec3};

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

    /// The cells along x that a device adds up in a total. It is a power of two, and no block is
    /// cut within them. Up to 64 values add up without loss in single precision.
    pub fn cells_per_partial_sum(&self) -> usize {
        1 << (self.cells[0] / 8).clamp(1, 64).ilog2()
    }

    pub fn row_count(&self) -> usize {
        self.cells[1] * self.cells[2]
    }

    /// The place of a row in the order of memory.
    pub fn row_number(&self, y: usize, z: usize) -> usize {
        z * self.cells[1] + y
    }

    /// The same domain in cells that are halved this many times.
    pub fn refined(&self, times: usize) -> Self {
        let halved = |k: usize| self.cells[k] << if k < self.dimensions { times } else { 0 };
        Self { cells: [0, 1, 2].map(halved), ..*self }
    }

    /// The step along all its axes at once.
    pub fn diagonal(&self) -> IVec3 {
        IVec3::new(1, 1, i32::from(self.dimensions == 3))
    }

    pub fn as_ivec3(&self) -> IVec3 {
        USizeVec3::from(self.cells).as_ivec3()
    }

    /// The centre of a cell in lattice units. In two dimensions z is 0.
    pub fn centre(&self, cell: IVec3) -> DVec3 {
        cell.as_dvec3() + DVec3::new(0.5, 0.5, if self.dimensions == 3 { 0.5 } else { 0.0 })
    }

    /// The same for a cell that lies in the grid.
    pub fn centre_of(&self, cell: [usize; 3]) -> [f64; 3] {
        [0, 1, 2].map(|k| if k < self.dimensions { cell[k] as f64 + 0.5 } else { 0.0 })
    }

    pub fn contains(&self, cell: IVec3) -> bool {
        cell.as_uvec3().cmplt(self.as_ivec3().as_uvec3()).all()
    }

    /// The periodic image of a cell that lies in the grid.
    #[inline]
    pub fn wrapped(&self, cell: IVec3) -> IVec3 {
        // Few cells need the divisions.
        if self.contains(cell) { cell } else { cell.rem_euclid(self.as_ivec3()) }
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
