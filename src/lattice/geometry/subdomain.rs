//! The box of cells that one block of a decomposed grid owns.

use glam::{BVec3, IVec3};

use super::{CellBox, GridSize, Region};

/// The number of ghost layers that a halo exchange may fill.
pub const GHOST_DEPTH: usize = 2;

/// A box of a grid. It has ghost layers along each axis that it does not span.
#[derive(Clone, Debug)]
pub struct Subdomain {
    pub grid: GridSize,
    pub cells: CellBox,
}

impl Subdomain {
    pub fn whole(grid: GridSize) -> Self {
        Self { grid, cells: CellBox::whole(grid) }
    }

    /// The axes across which it is cut.
    pub fn is_cut(&self) -> BVec3 {
        self.cells.size().cmplt(self.grid.as_ivec3())
    }

    /// Its cells with this many ghost layers.
    pub fn with_ghosts(&self, depth: usize) -> CellBox {
        self.cells.grown(IVec3::from(self.is_cut()) * depth as i32)
    }

    pub fn contains(&self, cell: [usize; 3]) -> bool {
        self.cells.contains(cell.map(|index| index as i32).into())
    }

    /// The indices by which kernels reach a place among its cells or its ghosts. Only an axis that
    /// has no ghosts wraps around.
    pub fn stored_place(&self, place: IVec3) -> IVec3 {
        IVec3::select(self.is_cut(), place, self.grid.wrapped(place))
    }

    /// The same, if the place is a ghost.
    pub fn ghost_at(&self, place: IVec3) -> Option<IVec3> {
        Some(self.stored_place(place)).filter(|&cell| !self.cells.contains(cell))
    }

    /// The cells of a region that it owns, if there are any.
    pub fn clip(&self, region: &Region) -> Option<Region> {
        let CellBox { min, max } = self.cells;
        (0..3).try_fold(*region, |part, k| part.within(k, min[k] as usize..max[k] as usize))
    }
}
