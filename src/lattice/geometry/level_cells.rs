//! Which cells of its box one level of a refined grid has.

use glam::IVec3;

use super::{Cells, GridSize};

/// The cells that belong to other levels. A lattice with one level has none.
#[derive(Clone, Debug)]
pub struct LevelCells {
    /// The whole domain, in the level's cells.
    pub domain: GridSize,
    /// The overlap at its interfaces. It updates these cells too, and another level then sets them.
    pub overlap: Cells,
    /// It does not update these.
    pub absent: Cells,
}

impl LevelCells {
    pub fn all(domain: GridSize) -> Self {
        Self { domain, overlap: Cells::default(), absent: Cells::default() }
    }

    pub fn is_overlap(&self, cell: IVec3) -> bool {
        self.overlap.contains(cell.as_usizevec3().into())
    }

    /// Whether a cell, fluid or solid, belongs to this level.
    pub fn owns(&self, cell: IVec3) -> bool {
        !self.is_overlap(cell) && !self.absent.contains(cell.as_usizevec3().into())
    }
}
