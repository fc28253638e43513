//! The state of the fluid at one resolution, and the step that advances it.

use std::sync::Arc;

use super::fault::PlanError;
use super::motion::LoadHistory;
use super::planner::RunHistory;
use super::tasks::TaskChange;
use super::time_step::TimeStep;
use super::topology::LevelTopology;
use super::{BoundaryFault, LevelView, Rule, TaskId, TaskList, initial_state};
use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::boundary::LinkGroup;
use crate::lattice::conduction::Solids;
use crate::lattice::geometry::GridSite;
use crate::lattice::partition::{Block, Gather, Partition};
use crate::schedule::{Memory, Schedule};

/// One resolution of a lattice on the devices of this rank.
///
/// Its topology and its step are made when they are first needed, and again after a change that
/// outdates them.
pub struct Level {
    partition: Partition,
    /// The collisions, the boundary conditions and the body force.
    tasks: TaskList,
    blocks: Vec<Block>,
    topology: Option<Arc<LevelTopology>>,
    step: Option<Arc<TimeStep>>,
    /// The link groups of the last step that was made, whose state the next one inherits.
    groups: Option<Buffer<LinkGroup>>,
    /// The same for the loads on the bodies that move.
    loads: Option<Arc<LoadHistory>>,
    /// For each scalar, the solids that conduct it. It is empty if none does.
    solids: Vec<Option<Arc<Solids>>>,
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
    pub fn new(partition: Partition, blocks: Vec<Block>) -> Self {
        let scalars = Vec::from_iter(blocks[0].scalars.iter().map(|own| own.scalar.clone()));
        Self {
            partition,
            tasks: TaskList::new(&blocks[0].fluid.format, &scalars),
            scalars_started: vec![false; blocks[0].scalars.len()],
            blocks,
            topology: None,
            step: None,
            groups: None,
            loads: None,
            solids: Vec::new(),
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

    pub fn partition(&self) -> &Partition {
        &self.partition
    }

    pub fn tasks(&self) -> &TaskList {
        &self.tasks
    }

    pub fn gather(&self) -> Gather<'_> {
        Gather { partition: &self.partition, blocks: &self.blocks }
    }

    /// A memory that flips once in each step.
    pub fn clock(&self) -> &Memory<u8> {
        &self.blocks[0].fluid.memory
    }

    /// The site must have been admitted by its tasks.
    pub fn add_task(&mut self, rule: Rule, site: GridSite) -> TaskId {
        let (task, change) = self.tasks.add(rule, site);
        self.invalidate(change);
        task
    }

    pub fn change_tasks(
        &mut self,
        change: impl FnOnce(&mut TaskList) -> Result<TaskChange>,
    ) -> Result<()> {
        change(&mut self.tasks).map(|change| self.invalidate(change))
    }

    pub fn set_solids(&mut self, solids: Vec<Option<Arc<Solids>>>) {
        self.solids = solids;
        self.invalidate(TaskChange::Parameters);
    }

    /// Sets the number of the steps that have been taken, before the cells are set.
    pub fn set_steps(&self, steps: u64) {
        self.blocks.iter().for_each(|block| block.set_steps(steps));
    }

    fn invalidate(&mut self, change: TaskChange) {
        self.step = None;
        if let Some(closure) = self.tasks.closures().next() {
            self.blocks.iter_mut().for_each(|block| block.set_closure(closure));
        }
        match change {
            TaskChange::Parameters => {}
            TaskChange::Topology => self.topology = None,
        }
    }

    /// Makes the step if it is outdated.
    pub fn prepare(&mut self) -> Result<LevelView<'_>> {
        let step = self.time_step().map_err(PlanError::into_error)?;
        Ok(self.view(step))
    }

    /// The same, but returns a boundary whose formula is not finite as a value.
    pub fn boundary_fault(&mut self) -> Result<Option<BoundaryFault>> {
        match self.time_step() {
            Ok(_) => Ok(None),
            Err(PlanError::Boundary(fault)) => Ok(Some(fault)),
            Err(PlanError::Other(error)) => Err(error),
        }
    }

    /// Prepares the step, and makes what has been set since the last step ready for the next.
    pub fn start(&mut self) -> Result<LevelView<'_>> {
        let step = self.time_step().map_err(PlanError::into_error)?;
        if !self.is_started {
            initial_state::start_fluid(&self.view(step.clone()))?;
            (self.is_started, self.has_ghosts) = (true, false);
        }
        for (is_started, scalar) in self.scalars_started.iter_mut().zip(&step.scalars) {
            if !std::mem::replace(is_started, true) {
                self.has_ghosts = false;
                scalar.start.run(1)?;
            }
        }
        if let Some(moving) = step.moving.as_ref().filter(|_| !self.has_ghosts) {
            moving.start.run(1)?;
        }
        if !std::mem::replace(&mut self.has_ghosts, true) || self.has_user_kernels {
            step.halo.exchange().run(1)?;
        }
        Ok(self.view(step))
    }

    /// One time step with all the work that follows it.
    pub fn schedule(&mut self) -> Result<Schedule> {
        self.time_step().map_err(PlanError::into_error)?.bulk_collision()?;
        let step = self.start()?.step;
        let schedule = step.schedule.clone().then(self.afterwards.clone());
        Ok(if self.has_user_kernels { schedule.then(step.halo.exchange()) } else { schedule })
    }

    /// Several steps with fused sweeps, if the step has those and no work follows it. The level must
    /// have been started.
    pub fn fused_steps(&self, steps: u64) -> Option<Schedule> {
        let can_fuse = steps > 1 && !self.has_shared_work() && !self.has_user_kernels;
        Some(self.step.as_ref()?.fused.as_ref().filter(|_| can_fuse)?.run_of(steps))
    }

    pub fn after_each_step(&mut self, work: Schedule) {
        self.afterwards = self.afterwards.clone().then(work);
    }

    /// Whether its step has work of the host, or work that may share memory with another level's.
    pub fn has_shared_work(&self) -> bool {
        !self.afterwards.is_empty() || !self.solids.is_empty() || self.tasks.has_motion()
    }

    /// From now on the ghost layers are filled again after the work that follows a step.
    pub fn expect_user_kernels(&mut self) {
        self.has_user_kernels = true;
    }

    /// Sets each cell to the equilibrium of the density and the velocity that `state` gives.
    pub fn set_equilibrium(
        &mut self,
        state: impl Fn([usize; 3]) -> (f64, [f64; 3]) + Sync,
    ) -> Result<()> {
        (self.step, self.groups) = (None, None);
        (self.start_step, self.is_started) = (self.clock().flips(), false);
        self.scalars_started.fill(false);
        self.blocks.iter().try_for_each(|block| block.mass_debt.clear())?;
        let acceleration = self.tasks.total_acceleration();
        let set = |block| initial_state::set_equilibrium(block, &acceleration, &state);
        self.partition.ranks().agree(self.blocks.iter().try_for_each(set))
    }

    pub fn set_scalar(&mut self, name: &str, value: impl Fn([f64; 3]) -> f64 + Sync) -> Result<()> {
        let number = self.blocks[0].scalar_index(name)?;
        self.scalars_started[number] = false;
        let set = |block| initial_state::set_scalar(block, number, &value);
        self.partition.ranks().agree(self.blocks.iter().try_for_each(set))
    }

    /// Takes the blocks' contents as those of a run whose fluid was set at `start_step`.
    pub fn resume(&mut self, start_step: u64) {
        self.step.take_if(|_| self.start_step != start_step);
        (self.start_step, self.is_started, self.has_ghosts) = (start_step, true, false);
        self.scalars_started.fill(true);
    }

    fn view(&self, step: Arc<TimeStep>) -> LevelView<'_> {
        let Self { is_started, start_step, .. } = *self;
        let Self { partition, tasks, blocks, .. } = self;
        LevelView { partition, tasks, blocks, step, is_started, start_step }
    }

    fn time_step(&mut self) -> Result<Arc<TimeStep>, PlanError> {
        if let Some(step) = &self.step {
            return Ok(step.clone());
        }
        self.has_ghosts = false;
        let topology = match &self.topology {
            Some(topology) => topology.clone(),
            None => {
                let topology =
                    LevelTopology::new(&self.partition, &self.blocks, self.tasks.cell_map()?)?;
                self.topology.insert(Arc::new(topology)).clone()
            }
        };
        let history = RunHistory {
            start_step: self.start_step,
            groups: self.groups.as_ref(),
            loads: self.loads.as_ref(),
            solids: &self.solids,
        };
        let step = TimeStep::new(&self.partition, &self.blocks, topology, &self.tasks, history)?;
        self.loads = step.moving.as_ref().map(|own| own.history.clone());
        self.groups = Some(step.fluid_boundaries.groups[0].clone());
        Ok(self.step.insert(Arc::new(step)).clone())
    }
}
