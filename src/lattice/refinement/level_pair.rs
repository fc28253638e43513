//! The geometry of a coarse level and the next finer one.

use glam::IVec3;

use super::Nest;
use crate::error::{Error, Result, invalid};
use crate::lattice::geometry::{CellBox, CellContent, CellMap, CellRun};

/// A cell looks this many coarse cells far for one of the other level that it can take its values
/// from.
const SEARCH: i32 = 2;

#[derive(Clone, Copy)]
pub struct LevelPair<'a> {
    pub coarse: &'a CellMap,
    pub fine: &'a CellMap,
    /// Those of the coarse level and of the fine one.
    pub nests: [&'a Nest; 2],
}

impl LevelPair<'_> {
    /// The fluid cells in the coarse level's overlap with the fine one.
    pub fn coarse_overlap(&self) -> Vec<IVec3> {
        fluid_overlap(self.coarse).filter(|&cell| self.nests[0].is_covered(cell)).collect()
    }

    pub fn fine_overlap(&self) -> Vec<IVec3> {
        fluid_overlap(self.fine).filter(|&cell| !self.nests[1].is_covered(cell)).collect()
    }

    /// The place of the coarse level's first cell among the fine level's cells.
    fn coarse_corner(&self) -> IVec3 {
        2 * self.nests[0].frame.origin - self.nests[1].frame.origin
    }

    pub fn parent(&self, fine: IVec3) -> IVec3 {
        (fine - self.coarse_corner()) >> 1
    }

    pub fn first_child(&self, coarse: IVec3) -> IVec3 {
        2 * coarse + self.coarse_corner()
    }

    /// The way from the centre of a coarse cell to that of a fine one, in quarters of a coarse cell.
    pub fn offset(&self, coarse: IVec3, fine: IVec3) -> IVec3 {
        (2 * (fine - self.first_child(coarse)) - 1) * self.fine.grid.diagonal()
    }

    /// The nearest coarse fluid cell that `is_wanted`, and that no wall hides from a fine cell. It
    /// is not wrapped around periodic axes.
    pub fn coarse_cell_for(&self, fine: IVec3, is_wanted: impl Fn(IVec3) -> bool) -> Result<IVec3> {
        let (parent, reach) = (self.parent(fine), self.fine.grid.diagonal() * SEARCH);
        let suits = |&place: &IVec3| match self.coarse.find(place) {
            CellContent::Fluid(cell) => {
                is_wanted(cell) && self.sees(cell, self.offset(place, fine))
            }
            CellContent::Boundary(_) | CellContent::OtherLevel => false,
        };
        if suits(&parent) {
            return Ok(parent);
        }
        let near = CellBox { min: parent - reach, max: parent + reach + 1 }.cells().filter(suits);
        near.min_by_key(|&place| self.offset(place, fine).length_squared())
            .ok_or_else(|| self.unresolved(parent))
    }

    /// Whether the place at an offset from a coarse cell lies on that cell's side of the walls that
    /// its links meet.
    pub fn sees(&self, cell: IVec3, offset: IVec3) -> bool {
        self.coarse.sees(cell, offset.as_dvec3() / 4.0)
    }

    /// The fine level's own fluid cell that is nearest to a coarse cell without fluid children.
    pub fn fine_cell_for(&self, coarse: IVec3) -> Result<IVec3> {
        let (first, diagonal) = (self.first_child(coarse), self.fine.grid.diagonal());
        let near =
            CellBox { min: first, max: first + diagonal + 1 }.grown(SEARCH * diagonal).cells();
        let fluid = near.filter(|&place| {
            matches!(self.fine.find(place), CellContent::Fluid(cell) if self.fine.level.owns(cell))
        });
        let seen = fluid.filter(|&place| self.sees(coarse, self.offset(coarse, place)));
        let nearest = seen.min_by_key(|&place| self.offset(coarse, place).length_squared());
        nearest.map(|place| self.fine.grid.wrapped(place)).ok_or_else(|| self.unresolved(coarse))
    }

    fn unresolved(&self, coarse: IVec3) -> Error {
        let cell = self.nests[0].frame.coarsest_cell(coarse.as_usizevec3().into());
        invalid!(
            "in cell {:?} a gap that is too narrow for the cells of level {} crosses the edge of level {}; refine all of that gap, or none of it",
            &cell[..self.fine.grid.dimensions],
            self.nests[0].frame.depth,
            self.nests[1].frame.depth
        )
    }
}

fn fluid_overlap(map: &CellMap) -> impl Iterator<Item = IVec3> {
    let cells = map.level.overlap.runs().iter().copied().flat_map(CellRun::cells);
    cells.filter(|&cell| matches!(map.find(cell), CellContent::Fluid(_)))
}
