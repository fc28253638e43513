//! The methods of a lattice that concern the levels of a refined grid.

use ndarray::ArrayD;

use super::Lattice;
use crate::device::MemoryPlan;
use crate::error::{Result, require};
use crate::lattice::geometry::Region;
use crate::lattice::measure::{self, TimeAverages};
use crate::lattice::refinement::Nest;
use crate::lattice::step::LevelView;

/// The device memory of each link that a boundary cuts.
const LINK_BYTES: u64 = 48;

/// One level of a lattice. A uniform lattice has only level 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GridLevel {
    /// The first cell of its box, among the cells that the whole domain would have on this level.
    pub min: Vec<usize>,
    /// The end of that box, which is excluded.
    pub max: Vec<usize>,
    /// The cells that belong to it and to no finer level, with the solid ones.
    pub cells: usize,
    /// The fluid ones among those.
    pub fluid_cells: usize,
    /// Whether it stores only the tiles that have fluid.
    pub is_sparse: bool,
    /// The number of its blocks along each axis, counted along the line that meets the most.
    pub blocks: Vec<usize>,
    /// The bytes of its cells on this rank's devices, and of the links of all ranks.
    pub memory: u64,
}

impl GridLevel {
    fn of((view, [min, max]): (&LevelView<'_>, [Vec<usize>; 2])) -> Self {
        let (map, mut plan) = (view.map(), MemoryPlan::default());
        view.blocks.iter().for_each(|block| block.add_to(&mut plan));
        Self {
            min,
            max,
            cells: map.owned_cells(),
            fluid_cells: map.fluid_cells(),
            is_sparse: view.blocks[0].layout().tiles.is_some(),
            blocks: view.partition.blocks_along_axes(),
            memory: plan.total() + LINK_BYTES * view.step.topology.link_count(),
        }
    }
}

impl Lattice {
    /// The number of its levels, whether they run or not.
    pub fn level_count(&self) -> usize {
        self.levels.all().len()
    }

    /// The levels that run, from the coarsest on.
    pub fn levels(&mut self) -> Result<Vec<GridLevel>> {
        let boxes = self.level_boxes();
        Ok(self.levels.prepare()?.iter().zip(boxes).map(GridLevel::of).collect())
    }

    /// The corners of each level's box as in [`GridLevel`], whether it runs or not.
    pub(crate) fn level_boxes(&self) -> Vec<[Vec<usize>; 2]> {
        self.levels.nests().iter().map(Nest::corners).collect()
    }

    /// The number of the levels that run, which at first is all of them.
    pub fn active_levels(&self) -> usize {
        self.levels.active().len()
    }

    /// Lets only the coarsest `count` levels run, which saves time while a flow settles.
    ///
    /// Levels can be switched off only before the first step, and the fluid must be set after that.
    /// A level that is switched on takes its flow from the one before it. Any change empties the
    /// averages and outdates the probes.
    pub fn set_active_levels(&mut self, count: usize) -> Result<()> {
        let (before, all) = (self.active_levels(), self.level_count());
        require!((1..=all).contains(&count), "the lattice has {all} levels, so {count} cannot run");
        require!(
            count >= before || self.steps() == 0,
            "a level cannot be switched off once it has run"
        );
        (before..count).try_for_each(|_| self.levels.switch_on_next())?;
        self.levels.nest(count)?;
        if count != before && self.averages[0].samples.is_some() {
            self.averages.fill_with(TimeAverages::default);
            self.reset_averages()?;
        }
        Ok(())
    }

    /// The level on which each cell of a region has its centre, indexed like the moments. Where
    /// several meet there, it is the finest.
    pub fn levels_in(&mut self, region: &Region) -> Result<ArrayD<u8>> {
        let views = self.levels.prepare()?;
        let read = |level: usize, part: &Region| Ok(vec![level as f64; part.len()]);
        let levels = measure::sample_levels(&views, region, 1, &read)?;
        region.arrange(
            views[0].dimensions(),
            levels.into_iter().map(|own| own.ceil() as u8).collect(),
        )
    }

    /// The level at each of some points.
    pub fn levels_at(&mut self, points: impl IntoIterator<Item = [f64; 3]>) -> Result<Vec<usize>> {
        let views = self.levels.prepare()?;
        Ok(points.into_iter().map(|point| measure::level_at(&views, point.into())).collect())
    }

    /// Refuses what needs one uniform grid.
    pub(super) fn require_uniform(&self, what: &str) -> Result<()> {
        require!(self.level_count() == 1, "{what} one uniform grid, and this one is refined");
        Ok(())
    }
}
