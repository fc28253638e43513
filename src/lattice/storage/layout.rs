//! The addresses of one subdomain's cells in a plane of memory, whatever the storage scheme.

use bytemuck::{Pod, Zeroable};

use super::{Precision, Tuning};
use crate::device::Range;
use crate::lattice::geometry::Subdomain;
use crate::lattice::model::Descriptor;

/// Fields pass between host and device in chunks of at most this many cells.
const STAGED_CELLS: usize = 1 << 20;

/// `Grid` in `cl/lattice/geometry/grid.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GridArgument {
    pub nx: u32,
    pub ny: u32,
    pub nz: u32,
    pub pitch: u32,
    pub first: u32,
    pub end: u32,
    pub ghosts: u32,
}

/// `Layers` in `cl/lattice/geometry/grid.cl`: `length` layers from every `stride`-th on.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LayerRange {
    pub from: u32,
    pub to: u32,
    pub stride: u32,
    pub length: u32,
}

impl LayerRange {
    /// The number of its runs of `length` layers.
    pub fn count(&self) -> usize {
        (self.to - self.from).div_ceil(self.stride) as usize
    }

    /// Whether one of those runs starts at this layer.
    pub fn has(&self, layer: u32) -> bool {
        (self.from..self.to).contains(&layer) && (layer - self.from).is_multiple_of(self.stride)
    }
}

/// One subdomain on one device.
#[derive(Clone, Debug)]
pub struct Layout {
    pub subdomain: Subdomain,
    pub descriptor: Descriptor,
    pub precision: Precision,
    pub tuning: Tuning,
    pub on_cpu: bool,
    pub compute_units: usize,
}

impl Layout {
    pub fn dimensions(&self) -> usize {
        self.descriptor.dimensions()
    }

    pub fn directions(&self) -> usize {
        self.descriptor.weights().len()
    }

    /// The length of a row, padded to whole vectors.
    pub fn pitch(&self) -> usize {
        self.subdomain.grid.cells[0].next_multiple_of(self.tuning.lanes)
    }

    /// The cells of a plane, with the ghosts and the padding. The count saturates, so that an
    /// absurd grid is refused for its memory.
    pub fn padded_cells(&self) -> usize {
        self.pitch().saturating_mul(self.subdomain.stored_rows())
    }

    /// Whether it is large enough to repay kernels that are compiled for its size.
    pub fn is_large(&self) -> bool {
        self.padded_cells() > 1 << 15
    }

    /// The size of a plane with one real for each cell.
    pub fn field_bytes(&self) -> usize {
        self.padded_cells().saturating_mul(self.precision.real_bytes())
    }

    /// The cells of a chunk between host and device.
    pub fn staged_cells(&self) -> usize {
        self.padded_cells().clamp(64, STAGED_CELLS)
    }

    /// The size of such a chunk, with four reals for each cell.
    pub fn staging_bytes(&self) -> usize {
        4 * self.precision.real_bytes() * self.staged_cells()
    }

    pub fn grid(&self) -> GridArgument {
        let Subdomain { grid, layers } = &self.subdomain;
        let [nx, ny, nz] = grid.cells.map(|n| n as u32);
        let [pitch, first, end, ghosts] =
            [self.pitch(), layers.start, layers.end, self.subdomain.ghosts()].map(|n| n as u32);
        GridArgument { nx, ny, nz, pitch, first, end, ghosts }
    }

    /// The outer layers, which the neighbouring blocks need, and then the interior ones.
    pub fn outer_and_interior(&self) -> [LayerRange; 2] {
        let GridArgument { first: from, end: to, ghosts, .. } = self.grid();
        let all = LayerRange { from, to, stride: 1, length: 1 };
        match ghosts {
            0 => [LayerRange { to: from, ..all }, all],
            _ => [
                LayerRange { stride: to - from - 1, ..all },
                LayerRange { from: from + 1, to: to - 1, ..all },
            ],
        }
    }

    /// A launch with a work-item for each cell.
    pub fn cell_range(&self) -> Range {
        let mut size = self.subdomain.grid.cells;
        size[self.subdomain.axis()] = self.subdomain.layers.len();
        Range::grid(size, [32, 2, 1])
    }
}
