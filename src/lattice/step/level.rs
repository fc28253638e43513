//! The state of the fluid at one resolution, and the step that advances it.

use std::sync::Arc;

use super::fault::PlanError;
use super::tasks::TaskChange;
use super::time_step::{RunHistory, TimeStep};
use super::topology::LevelTopology;
use super::{BoundaryFault, LevelView, TaskList, initial_state};
use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::boundary::LinkGroup;
use crate::lattice::partition::{Block, Gather, Partition};
use crate::schedule::{Memory, Schedule};

/// One resolution of a lattice on the devices of this rank.
///
/// Its topology and its step are made when they are first needed, and again after a change that
/// outdates them.
pub struct Level {
    blocks: Vec<Block>,
    topology: Option<Arc<LevelTopology>>,
    step: Option<Arc<TimeStep>>,
    /// The link groups of the last step that was made, whose state the next one inherits.
    groups: Option<Buffer<LinkGroup>>,
    /// The step at which the fluid was last set.
    start_step: u64,
    /// Whether the fluid has been made ready for a step since then.
    is_started: bool,
    /// The same for each scalar.
    scalars_started: Vec<bool>,
    /// Whether the ghost layers hold what the next step reads.
    has_ghosts: bool,
    /// The work that follows each step, such as tracers, light and users' kernels.
    afterwards: Schedule,
    /// Whether a user has kernels that may change the fluid at any time.
    has_user_kernels: bool,
}

impl Level {
    /// The blocks are those of [`Partition::local_subdomains`].
    pub fn new(blocks: Vec<Block>) -> Self {
        Self {
            scalars_started: vec![false; blocks[0].scalars.len()],
            blocks,
            topology: None,
            step: None,
            groups: None,
            start_step: 0,
            is_started: false,
            has_ghosts: false,
            afterwards: Schedule::new(),
            has_user_kernels: false,
        }
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn gather<'a>(&'a self, partition: &'a Partition) -> Gather<'a> {
        Gather { partition, blocks: &self.blocks }
    }

    /// A memory that flips once in each step.
    pub fn clock(&self) -> &Memory<u8> {
        &self.blocks[0].fluid.memory
    }

    pub fn invalidate(&mut self, change: TaskChange) {
        self.step = None;
        match change {
            TaskChange::Parameters => {}
            TaskChange::Topology => self.topology = None,
        }
    }

    /// Makes the step if it is outdated.
    pub fn prepare<'a>(
        &'a mut self,
        partition: &'a Partition,
        tasks: &TaskList,
    ) -> Result<LevelView<'a>> {
        let step = self.time_step(partition, tasks).map_err(PlanError::into_error)?;
        Ok(self.view(partition, step))
    }

    /// The same, but returns a boundary whose formula is not finite as a value.
    pub fn boundary_fault(
        &mut self,
        partition: &Partition,
        tasks: &TaskList,
    ) -> Result<Option<BoundaryFault>> {
        match self.time_step(partition, tasks) {
            Ok(_) => Ok(None),
            Err(PlanError::Boundary(fault)) => Ok(Some(fault)),
            Err(PlanError::Other(error)) => Err(error),
        }
    }

    /// Prepares the step, and makes what has been set since the last step ready for the next.
    pub fn start<'a>(
        &'a mut self,
        partition: &'a Partition,
        tasks: &TaskList,
    ) -> Result<LevelView<'a>> {
        let step = self.time_step(partition, tasks).map_err(PlanError::into_error)?;
        if !self.is_started {
            initial_state::start_fluid(&self.view(partition, step.clone()))?;
            (self.is_started, self.has_ghosts) = (true, false);
        }
        for (is_started, scalar) in self.scalars_started.iter_mut().zip(&step.scalars) {
            if !std::mem::replace(is_started, true) {
                self.has_ghosts = false;
                scalar.start.run(1)?;
            }
        }
        if !std::mem::replace(&mut self.has_ghosts, true) || self.has_user_kernels {
            step.halo.exchange().run(1)?;
        }
        Ok(self.view(partition, step))
    }

    /// One time step with all the work that follows it.
    pub fn schedule(&mut self, partition: &Partition, tasks: &TaskList) -> Result<Schedule> {
        self.time_step(partition, tasks).map_err(PlanError::into_error)?.bulk_collision()?;
        let step = self.start(partition, tasks)?.step;
        let schedule = step.schedule.clone().then(self.afterwards.clone());
        Ok(if self.has_user_kernels { schedule.then(step.halo.exchange()) } else { schedule })
    }

    pub fn after_each_step(&mut self, work: Schedule) {
        self.afterwards = self.afterwards.clone().then(work);
    }

    /// From now on the ghost layers are filled again after the work that follows a step.
    pub fn expect_user_kernels(&mut self) {
        self.has_user_kernels = true;
    }

    /// Sets each cell to the equilibrium of the density and the velocity that `state` gives.
    pub fn set_equilibrium(
        &mut self,
        partition: &Partition,
        tasks: &TaskList,
        state: impl Fn([usize; 3]) -> (f64, [f64; 3]) + Sync,
    ) -> Result<()> {
        (self.step, self.groups) = (None, None);
        (self.start_step, self.is_started) = (self.clock().flips(), false);
        self.scalars_started.fill(false);
        let acceleration = tasks.total_acceleration();
        let set = |block| initial_state::set_equilibrium(block, &acceleration, &state);
        partition.ranks().agree(self.blocks.iter().try_for_each(set))
    }

    pub fn set_scalar(
        &mut self,
        partition: &Partition,
        name: &str,
        value: impl Fn([f64; 3]) -> f64 + Sync,
    ) -> Result<()> {
        let number = self.blocks[0].scalar_index(name)?;
        self.scalars_started[number] = false;
        let set = |block| initial_state::set_scalar(block, number, &value);
        partition.ranks().agree(self.blocks.iter().try_for_each(set))
    }

    /// Takes the blocks' contents as those of a run whose fluid was set at `start_step`.
    pub fn resume(&mut self, start_step: u64) {
        self.step.take_if(|_| self.start_step != start_step);
        (self.start_step, self.is_started, self.has_ghosts) = (start_step, true, false);
        self.scalars_started.fill(true);
    }

    fn view<'a>(&'a self, partition: &'a Partition, step: Arc<TimeStep>) -> LevelView<'a> {
        let Self { is_started, start_step, .. } = *self;
        LevelView { partition, blocks: &self.blocks, step, is_started, start_step }
    }

    fn time_step(
        &mut self,
        partition: &Partition,
        tasks: &TaskList,
    ) -> Result<Arc<TimeStep>, PlanError> {
        if let Some(step) = &self.step {
            return Ok(step.clone());
        }
        self.has_ghosts = false;
        let topology = match &self.topology {
            Some(topology) => topology.clone(),
            None => {
                let topology = LevelTopology::new(partition, &self.blocks, tasks.cell_map()?)?;
                self.topology.insert(Arc::new(topology)).clone()
            }
        };
        let history = RunHistory { start_step: self.start_step, groups: self.groups.as_ref() };
        let step = TimeStep::new(partition, &self.blocks, topology, tasks, history)?;
        self.groups = Some(step.fluid_boundaries.groups[0].clone());
        Ok(self.step.insert(Arc::new(step)).clone())
    }
}
