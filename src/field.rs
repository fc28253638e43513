//! Scalar fields on a uniform grid in device memory. Flow and light exchange data only through
//! these.

use std::fmt;

use ndarray::{Array3, ArrayRef3, ShapeBuilder};

use crate::device::{Buffer, Device};
use crate::error::{Result, invalid, require};
use crate::schedule::Memory;

/// A uniform Cartesian grid: an axis-aligned box of equal cells, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    from: [f64; 3],
    to: [f64; 3],
    cells: [usize; 3],
}

impl Grid {
    /// The grid between the lowest corner `from` and the highest corner `to`, with the given number
    /// of cells along each axis.
    pub fn new(from: [f64; 3], to: [f64; 3], cells: [usize; 3]) -> Result<Self> {
        let is_valid = |k: usize| from[k] < to[k] && ((to[k] - from[k]) as f32).is_normal();
        require!(
            (0..3).all(is_valid),
            "a grid must go from its lowest corner to its highest, not from {from:?} to {to:?}"
        );
        require!(
            !cells.contains(&0) && cells.iter().map(|&n| n as f64).product::<f64>() < 2e9,
            "a grid needs at least one cell along each axis and fewer than 2e9 in total, not {cells:?}"
        );
        Ok(Self { from, to, cells })
    }

    /// The lowest and the highest corner.
    pub fn corners(&self) -> [[f64; 3]; 2] {
        [self.from, self.to]
    }

    /// The number of cells along each axis.
    pub fn cells(&self) -> [usize; 3] {
        self.cells
    }

    /// The total number of cells.
    pub fn cell_count(&self) -> usize {
        self.cells.iter().product()
    }

    /// The size of a cell along each axis.
    pub fn spacing(&self) -> [f64; 3] {
        [0, 1, 2].map(|k| (self.to[k] - self.from[k]) / self.cells[k] as f64)
    }

    /// The centre of a cell.
    pub fn center_of(&self, cell: [usize; 3]) -> [f64; 3] {
        [0, 1, 2].map(|k| self.from[k] + (cell[k] as f64 + 0.5) * self.spacing()[k])
    }
}

/// One value in SI for each cell of a grid. Clones are handles to the same device memory. A
/// lattice's field is a view of the lattice's own memory, so nothing is copied.
#[derive(Clone)]
pub struct Field {
    pub(crate) grid: Grid,
    /// The values lie in rows along x, `pitch` elements apart. They are `f64` if `wide` is set, and
    /// `f32` otherwise.
    pub(crate) values: Memory<u8>,
    pub(crate) pitch: usize,
    pub(crate) wide: bool,
    /// The value in SI is the stored value times `scale`, plus `offset`.
    pub(crate) scale: f64,
    pub(crate) offset: f64,
    /// A mask with one byte per cell, and the byte that marks a solid cell, which has no value.
    pub(crate) solid: Option<(Buffer<u8>, u8)>,
}

impl Field {
    /// Copies an array indexed `[x, y, z]`, whose cells fill the box between two corners. The
    /// values are stored as differences from the middle of their range, which preserves their
    /// precision.
    pub fn from_array(
        device: &Device,
        [from, to]: [[f64; 3]; 2],
        array: &ArrayRef3<f64>,
    ) -> Result<Self> {
        let grid = Grid::new(from, to, array.dim().into())?;
        if let Some((cell, value)) =
            array.indexed_iter().find(|entry| !(*entry.1 as f32).is_finite())
        {
            return Err(invalid!("the value at {cell:?} is {value}"));
        }
        let offset = Self::offset_for(array);
        let stored: Vec<f32> = array.t().iter().map(|value| (value - offset) as f32).collect();
        let values = Memory::in_place(device, "fields", 1, size_of_val(&stored[..]))?;
        values.current(0).write(0, bytemuck::cast_slice(&stored))?;
        Ok(Self {
            grid,
            values,
            pitch: grid.cells[0],
            wide: false,
            scale: 1.0,
            offset,
            solid: None,
        })
    }

    /// The offset to subtract before rounding to `f32`. It is the middle of the values' range if
    /// the range is narrow. Otherwise it is zero, which preserves the precision of small values.
    pub(crate) fn offset_for(array: &ArrayRef3<f64>) -> f64 {
        let [low, high] =
            array.fold([f64::MAX, f64::MIN], |[low, high], &v| [low.min(v), high.max(v)]);
        if high - low < low.abs().min(high.abs()) { (low + high) / 2.0 } else { 0.0 }
    }

    /// The grid on which the field is defined.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// Waits for the queued work and copies the field to the host, indexed `[x, y, z]`.
    pub fn to_array(&self) -> Result<Array3<f64>> {
        let (bytes, [nx, ny, nz]) = (self.values.current(0).to_vec()?, self.grid.cells);
        let stored = |n: usize| match self.wide {
            true => f64::from_ne_bytes(bytes.as_chunks().0[n]),
            false => f32::from_ne_bytes(bytes.as_chunks().0[n]).into(),
        };
        Ok(Array3::from_shape_fn((nx, ny, nz).f(), |(x, y, z)| {
            stored((z * ny + y) * self.pitch + x) * self.scale + self.offset
        }))
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Field({:?})", self.grid)
    }
}
