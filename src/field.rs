//! Values on a grid, on a device: the one thing that flow and light hand each other.

use std::fmt;

use ndarray::{Array3, ArrayRef3, ShapeBuilder};

use crate::device::{Buffer, Device};
use crate::error::{Result, invalid, require};
use crate::schedule::Memory;

/// A box cut into equal cells, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    from: [f64; 3],
    to: [f64; 3],
    cells: [usize; 3],
}

impl Grid {
    /// The box from its lowest corner to its highest, with so many cells along each axis.
    pub fn new(from: [f64; 3], to: [f64; 3], cells: [usize; 3]) -> Result<Self> {
        let sound = |k: usize| from[k] < to[k] && ((to[k] - from[k]) as f32).is_normal();
        require!(
            (0..3).all(sound),
            "a grid goes from its lowest corner to its highest, not from {from:?} to {to:?}"
        );
        require!(
            !cells.contains(&0) && cells.iter().map(|&n| n as f64).product::<f64>() < 2e9,
            "a grid has at least one cell along each axis and under 2e9 in all, not {cells:?}"
        );
        Ok(Self { from, to, cells })
    }

    /// Its lowest and its highest corner.
    pub fn corners(&self) -> [[f64; 3]; 2] {
        [self.from, self.to]
    }

    /// The number of cells along each axis.
    pub fn cells(&self) -> [usize; 3] {
        self.cells
    }

    /// The number of cells in all.
    pub fn cell_count(&self) -> usize {
        self.cells.iter().product()
    }

    /// The sides of a cell.
    pub fn spacing(&self) -> [f64; 3] {
        [0, 1, 2].map(|k| (self.to[k] - self.from[k]) / self.cells[k] as f64)
    }

    /// The centre of a cell.
    pub fn center_of(&self, cell: [usize; 3]) -> [f64; 3] {
        [0, 1, 2].map(|k| self.from[k] + (cell[k] as f64 + 0.5) * self.spacing()[k])
    }
}

/// A number for each cell of a grid, in SI. Clones are handles to the same memory, and a field of a
/// lattice is a view of the lattice's own, so nothing is ever copied.
#[derive(Clone)]
pub struct Field {
    pub(crate) grid: Grid,
    /// Rows along x of `pitch` floats, or of doubles if it is `wide`.
    pub(crate) values: Memory<u8>,
    pub(crate) pitch: usize,
    pub(crate) wide: bool,
    /// A value is what is stored times the scale, plus the offset.
    pub(crate) scale: f64,
    pub(crate) offset: f64,
    /// A byte for each cell, and the one that marks those without a value.
    pub(crate) solid: Option<(Buffer<u8>, u8)>,
}

impl Field {
    /// A copy of an array indexed `[x, y, z]`, whose cells fill the box between two corners.
    /// Differences from its middle value are stored, so they keep their digits.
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

    /// The middle of the values' range if that is narrow, and else zero, which keeps small ones.
    pub(crate) fn offset_for(array: &ArrayRef3<f64>) -> f64 {
        let [low, high] =
            array.fold([f64::MAX, f64::MIN], |[low, high], &v| [low.min(v), high.max(v)]);
        if high - low < low.abs().min(high.abs()) { (low + high) / 2.0 } else { 0.0 }
    }

    /// Where its cells lie.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// Waits for the queued work and copies it to the host, indexed `[x, y, z]`.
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
