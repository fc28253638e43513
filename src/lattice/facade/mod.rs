//! The public face of the solver. `Lattice` holds the parts, and its methods delegate to them.

mod builder;
mod levels;
mod plan;
mod readout;
mod setup;
mod solids;

use std::fmt;
use std::path::Path;

pub use builder::LatticeBuilder;
pub use levels::GridLevel;

use super::checkpoint::{self, Checkpoint};
use super::geometry::Region;
use super::measure::{SharedFields, TimeAverages};
use super::partition::{Block, Partition};
use super::refinement::Hierarchy;
use super::tracers::Tracers;
use crate::cluster::Cluster;
use crate::error::Result;
use crate::schedule::{Memory, Schedule};

/// A grid of fluid on one device or several, with the tasks that advance it.
///
/// Cells have the same indices however the grid is split. With several ranks, each rank makes every
/// call and gets the whole answer. A [refined](super::Refinement) lattice has the size, the steps and the
/// units of its coarsest level.
pub struct Lattice {
    levels: Hierarchy,
    /// Those of each level.
    averages: Vec<TimeAverages>,
    tracers: Vec<Tracers>,
    shared_fields: SharedFields,
}

impl Lattice {
    /// The number of cells along each axis.
    pub fn size(&self) -> &[usize] {
        self.partition().grid.axes()
    }

    /// The number of cells in all.
    pub fn cell_count(&self) -> usize {
        self.partition().grid.cell_count()
    }

    /// The region of all cells.
    pub fn region(&self) -> Region {
        Region::whole(self.partition().grid.cells)
    }

    /// The devices and the ranks that it is on.
    pub fn cluster(&self) -> &Cluster {
        &self.partition().cluster
    }

    /// The number of blocks on all ranks together.
    pub fn block_count(&self) -> usize {
        self.partition().block_count()
    }

    /// The layers across the last axis that a rank holds, in whole or in part. There are none
    /// beyond the last rank.
    pub fn layers_of(&self, rank: usize) -> std::ops::Range<usize> {
        self.partition().layers_of(rank)
    }

    /// The names of the scalars, in the order in which they were added.
    pub fn scalar_names(&self) -> Vec<&str> {
        self.first_block().scalar_names()
    }

    /// The names of the inputs, in the order in which they were added.
    pub fn input_names(&self) -> Vec<&str> {
        self.first_block().input_names()
    }

    /// The number of steps queued so far.
    pub fn steps(&self) -> u64 {
        self.clock().flips()
    }

    /// The schedule of one time step, to join with other work. Ask for it again after changing the
    /// tasks or setting the fluid.
    pub fn step(&mut self) -> Result<Schedule> {
        self.levels.step()
    }

    /// Queues time steps and returns without waiting for them.
    pub fn evolve(&mut self, steps: u64) -> Result<()> {
        self.several_steps(steps)?.run(1)
    }

    /// The schedule that takes this many steps in one pass.
    pub(crate) fn several_steps(&mut self, steps: u64) -> Result<Schedule> {
        self.levels.steps(steps)
    }

    /// Waits for the queued steps. It returns an [`Error::Diverged`](crate::Error::Diverged) if the
    /// flow diverged in any of them.
    pub fn sync(&self) -> Result<()> {
        // A divergence spreads from the finer levels, which take more steps.
        self.levels.active().iter().rev().try_for_each(|level| level.gather().sync())
    }

    /// Writes a checkpoint of the fluid, its scalars, its tracers and its averages, with any bytes
    /// of your own as `notes`. An earlier file at the path stays until the new one is complete and
    /// on the disk, and a state that has diverged is not written. All ranks must see the path, and
    /// the notes are those of the first rank.
    pub fn save(&mut self, path: impl AsRef<Path>, notes: &[u8]) -> Result<()> {
        let parts = (&self.tracers[..], &self.levels.mass_fixer.clone());
        checkpoint::save(&self.levels.start()?, &self.averages, parts, path.as_ref(), notes)
    }

    /// Takes the state and the step count from a checkpoint. The lattice must have been built and
    /// given its tasks like the one that was saved. Its devices, its tuning and its streaming
    /// pattern may differ, and so may whether it is sparse.
    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let before = self.active_levels();
        self.levels
            .nest(checkpoint.level_count())
            .map_err(|error| error.within("the checkpoint"))?;
        let parts = (&self.tracers[..], &self.levels.mass_fixer.clone());
        let views = self.levels.prepare();
        match views.and_then(|own| checkpoint::restore(checkpoint, &own, &mut self.averages, parts))
        {
            Ok(start_steps) => self.levels.resume(&start_steps),
            Err(error) => return self.levels.nest(before).and(Err(error)),
        }
        Ok(())
    }

    /// A memory that flips once in each step.
    pub(crate) fn clock(&self) -> &Memory<u8> {
        self.levels.coarsest().clock()
    }

    /// All blocks have the same fields and the same format, so any of them can describe the
    /// lattice.
    fn first_block(&self) -> &Block {
        &self.levels.coarsest().blocks()[0]
    }

    fn partition(&self) -> &Partition {
        self.levels.coarsest().partition()
    }
}

impl fmt::Debug for Lattice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format = &self.first_block().fluid.format;
        let (name, precision) = (format.layout.descriptor.name(), format.layout.precision);
        write!(f, "Lattice({:?}, {name}, {precision}, {})", self.size(), format.storage)
    }
}
