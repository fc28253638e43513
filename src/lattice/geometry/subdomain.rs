//! The box of cells that one block of a decomposed grid owns.

use std::ops::Range;

use glam::IVec3;

use super::{GridSize, Region};

/// The number of ghost layers that a halo exchange may fill.
pub const GHOST_DEPTH: usize = 2;

/// A box of a grid. At present it is always a slab: whole layers across the last axis.
#[derive(Clone, Debug)]
pub struct Subdomain {
    pub grid: GridSize,
    pub layers: Range<usize>,
}

impl Subdomain {
    /// The axis across which its layers lie.
    pub fn axis(&self) -> usize {
        self.grid.dimensions - 1
    }

    /// The ghost layers on each side. In-place streaming spills one layer beyond those it fills.
    pub fn ghosts(&self) -> usize {
        if self.layers.len() < self.grid.cells[self.axis()] { GHOST_DEPTH + 1 } else { 0 }
    }

    pub fn rows_per_layer(&self) -> usize {
        if self.grid.dimensions == 3 { self.grid.cells[1] } else { 1 }
    }

    pub fn cells_per_layer(&self) -> usize {
        self.grid.cells[0] * self.rows_per_layer()
    }

    /// The number of its rows, with those of the ghost layers. It saturates for an absurd grid.
    pub fn stored_rows(&self) -> usize {
        self.rows_per_layer().saturating_mul(self.layers.len() + 2 * self.ghosts())
    }

    /// The y and z of a stored row in the whole grid, and whether the row is a ghost.
    pub fn locate_row(&self, row: usize) -> ([usize; 2], bool) {
        let (per_layer, ghosts) = (self.rows_per_layer(), self.ghosts());
        let (stored, count) = (row / per_layer, self.grid.cells[self.axis()]);
        let layer = (self.layers.start + stored + ghosts * count - ghosts) % count;
        let place = if self.grid.dimensions == 3 { [row % per_layer, layer] } else { [layer, 0] };
        (place, !(ghosts..ghosts + self.layers.len()).contains(&stored))
    }

    pub fn contains(&self, cell: [usize; 3]) -> bool {
        self.layers.contains(&cell[self.axis()])
    }

    /// Whether a cell comes before all of its own in the order of memory.
    pub fn follows(&self, cell: [usize; 3]) -> bool {
        cell[self.axis()] < self.layers.start
    }

    /// The indices by which kernels reach a place among its cells or its ghosts. Only an axis that
    /// has no ghosts wraps around.
    pub fn stored_place(&self, place: IVec3) -> IVec3 {
        let mut cell = self.grid.wrapped(place);
        if self.ghosts() > 0 {
            cell[self.axis()] = place[self.axis()];
        }
        cell
    }

    /// If a place near its cells is a ghost, the side that it lies on (0 is the lower) and its
    /// indices in the ghost layers.
    pub fn ghost_at(&self, place: IVec3) -> Option<(usize, IVec3)> {
        let (cell, layers) = (self.stored_place(place), &self.layers);
        let beyond =
            [cell[self.axis()] < layers.start as i32, cell[self.axis()] >= layers.end as i32];
        beyond.iter().position(|&is_beyond| is_beyond).map(|side| (side, cell))
    }

    /// The cells of a region that it owns, if there are any.
    pub fn clip(&self, region: &Region) -> Option<Region> {
        region.within(self.axis(), self.layers.clone())
    }

    /// The cells that it owns.
    pub fn region(&self) -> Region {
        Region::layers(self.grid.cells, self.axis(), self.layers.clone())
    }
}
