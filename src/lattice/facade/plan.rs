//! What is known of a lattice's levels before any memory is allocated.

use crate::error::{Result, require};
use crate::lattice::geometry::{Cells, Obstacle, Subdomain, uncovered_cells};
use crate::lattice::partition::Workload;
use crate::lattice::refinement::Nest;
use crate::lattice::storage::{Storage, stored_share};

/// Obstacles that fill less of a level than this change neither its storage nor its blocks by much.
const LEAST_SOLID: f64 = 0.25;
/// Tiles pay if they hold less than this share of a level's box.
const MOST_STORED: f64 = 0.6;
/// They pay too if less than this share of it is fluid.
const MOST_POROUS: f64 = 0.4;
/// A smaller level takes little time and memory in any case.
const LEAST_SPARSE_CELLS: usize = 1 << 20;
/// Listing the fluid of a box with more rows would exhaust the host before the grid is refused.
const MOST_ROWS: usize = 1 << 24;
/// What a solid cell costs in a dense block: its flag is read, and it takes memory.
const DENSE_SOLID_WORK: f64 = 0.25;

#[derive(Debug)]
pub struct LevelPlan {
    pub nest: Nest,
    /// The cells that can be fluid, unless those are nearly all.
    pub fluid: Option<Cells>,
    /// The share of its box that tiles would store.
    pub stored: f64,
}

impl LevelPlan {
    /// With `is_forced`, the grid is sparse however little that saves.
    pub fn new(nest: Nest, obstacles: &[Obstacle], is_forced: bool) -> Result<Self> {
        let obstacles = obstacles.iter().map(|own| own.on_level(&nest.frame));
        let (obstacles, grid) = (obstacles.collect::<Result<Vec<_>>>()?, nest.grid);
        let solid: f64 = obstacles.iter().map(|own| own.most_share_of(grid)).sum();
        let can_be_listed = grid.row_count() <= MOST_ROWS;
        require!(
            can_be_listed || !is_forced,
            "a sparse grid has at most {MOST_ROWS} rows along x, and one of {:?} cells has more; lay its longest side along x, or use larger cells",
            grid.axes()
        );
        let uncovered = (can_be_listed && (is_forced || solid > LEAST_SOLID))
            .then(|| uncovered_cells(&obstacles, grid));
        let fluid = match (uncovered.transpose()?, &nest.updated) {
            (Some(uncovered), Some(updated)) => Some(updated.without(&updated.without(&uncovered))),
            (uncovered, updated) => uncovered.or(updated.clone()),
        };
        let stored =
            fluid.as_ref().map_or(Ok(1.0), |own| stored_share(&Subdomain::whole(grid), own))?;
        Ok(Self { nest, fluid, stored })
    }

    /// Whether tiles would save much.
    pub fn is_mostly_empty(&self) -> bool {
        self.stored < MOST_STORED && self.nest.grid.cell_count() >= LEAST_SPARSE_CELLS
    }

    /// Whether tiles pay for a storage that can have them. In a porous medium they save little
    /// memory, but a GPU skips the solid better in tiles than in rows.
    pub fn suits_tiles(&self) -> bool {
        let is_porous = |fluid: &Cells| {
            let cells = self.nest.grid.cell_count();
            cells >= LEAST_SPARSE_CELLS && (fluid.len() as f64) < MOST_POROUS * cells as f64
        };
        self.is_mostly_empty() || self.fluid.as_ref().is_some_and(is_porous)
    }

    pub fn workload(&self, storage: Storage, is_sparse: bool) -> Workload<'_> {
        let solid_work = match (is_sparse, storage.can_be_sparse()) {
            (true, _) => 0.0,
            (false, true) => DENSE_SOLID_WORK,
            (false, false) => 1.0,
        };
        Workload { fluid: self.fluid.as_ref(), solid_work }
    }

    /// The cells of its box that are updated in each step of the coarsest level.
    pub fn box_updates(&self) -> f64 {
        self.nest.grid.cells.iter().map(|&n| n as f64).product::<f64>() * self.nest.frame.ratio()
    }
}
