//! The cells that one launch of a sweep updates.

use bytemuck::{Pod, Zeroable};

use crate::device::{Buffer, Range};
use crate::lattice::geometry::CellBox;

/// The work-items of a work-group in a launch over a list.
pub const LIST_GROUP: usize = 64;

/// A launch with a work-item for each entry of a list.
pub fn list_range(count: usize) -> Range {
    Range::linear(count, LIST_GROUP)
}

/// `SweptBox` in `cl/lattice/storage/swept_box.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SweptBox {
    pub min: [i32; 3],
    pub max: [i32; 3],
    pub length: i32,
}

impl SweptBox {
    pub fn new(cells: CellBox, length: usize) -> Self {
        Self { min: cells.min.into(), max: cells.max.into(), length: length as i32 }
    }
}

/// The cells of one launch.
#[derive(Clone)]
pub enum SweepCells {
    /// The cells of a box whose flags give them to the bulk.
    Bulk {
        flags: Buffer<u8>,
        cells: CellBox,
        /// The parts of the box that have some of them, if the scheme lists those.
        parts: Option<Buffer<[i32; 3]>>,
        /// Whether so much is solid that skipping it pays.
        skip_solid: bool,
        /// A bit for each axis that is not periodic.
        closed_axes: u32,
    },
    /// A list of cells, with their links if the fluid's scheme has a link buffer.
    Listed { cells: Buffer<[u32; 3]>, links: Option<BufferedLinks> },
}

impl SweepCells {
    /// The same cells for a tile of another shape, which the listed parts would not cover.
    pub fn without_parts(&self) -> Self {
        let mut all = self.clone();
        if let Self::Bulk { parts, .. } = &mut all {
            *parts = None;
        }
        all
    }
}

/// The cut links of some listed cells.
#[derive(Clone)]
pub struct BufferedLinks {
    /// For each cell, a bit for each direction that is cut, and the slot of its first link.
    pub cuts: Buffer<[u32; 2]>,
    /// The incoming population of each link.
    pub values: Buffer<u8>,
}
