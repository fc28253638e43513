//! The schedule of one time step, from a level's topology and the tasks' present parameters.
//!
//! The wall model goes first. The scalars follow, in the velocity of the last step, so that their
//! buoyancy is up to date. The outer cells of the fluid's blocks go next, and their halo exchange
//! overlaps with the sweep of the interior. Bodies that move change cells after the sweep, so with
//! those the exchange comes last.

use std::sync::{Arc, OnceLock};

use super::fault::PlanError;
use super::fusion::{FusedSteps, fused_sweep};
use super::motion::MovingBodies;
use super::planner::{RunHistory, StepPlanner};
use super::scalar_step::{ScalarStep, uncovered_count};
use super::scalar_update::ScalarUpdate;
use super::topology::LevelTopology;
use super::{CellFormulas, TaskList};
use crate::device::Buffer;
use crate::error::{Result, invalid};
use crate::lattice::boundary::{
    BoundaryKernels, BoundaryTable, ElementRecord, ModelledWalls, advance_outlets,
};
use crate::lattice::geometry::LinkFinder;
use crate::lattice::model::Collision;
use crate::lattice::partition::{Block, Halo, Partition, RunningTotal};
use crate::lattice::storage::ProgramsByFile;
use crate::schedule::{Schedule, Task};

/// The tasks as the devices run them.
pub struct TimeStep {
    pub topology: Arc<LevelTopology>,
    /// The collision of each entry of the map's `collision_tasks`.
    pub collisions: Vec<Option<Collision>>,
    pub boundaries: BoundaryTable,
    pub schedule: Schedule,
    /// A faster way to take several steps, if there is one.
    pub fused: Option<FusedSteps>,
    /// On the coarsest level, the work of the outlets that follows the steps of all levels.
    pub outlets: Schedule,
    /// Brings the states of the modelled walls up to date, which their links need.
    pub wall_model: Schedule,
    /// The elements of those walls in each block.
    pub wall_records: Vec<Buffer<ElementRecord>>,
    pub fluid_boundaries: BoundaryKernels,
    pub scalars: Vec<ScalarStep>,
    pub moving: Option<MovingBodies>,
    /// With those and a scalar, the number of the uncovered cells at the last sample of its balance.
    pub uncovered: Option<RunningTotal>,
    /// The acceleration in each block.
    pub accelerations: Vec<CellFormulas>,
    /// For each block, the programs that depend on its acceleration.
    pub programs: Vec<ProgramsByFile>,
    /// Fills the ghosts that the next step reads.
    pub halo: Halo,
    /// Fills the ghosts that derivatives read. It is made when it is first needed.
    pub deep_halo: OnceLock<Halo>,
}

impl TimeStep {
    pub fn new(
        partition: &Partition,
        blocks: &[Block],
        topology: Arc<LevelTopology>,
        tasks: &TaskList,
        history: RunHistory<'_>,
    ) -> Result<Self, PlanError> {
        tasks.check_combination()?;
        let collisions = tasks.collisions(&topology.map);
        let mut boundaries = BoundaryTable::new(&topology.map, tasks.boundaries());
        let finder = LinkFinder { map: &topology.map, descriptor: &blocks[0].layout().descriptor };
        let frame = blocks[0].frame();
        boundaries
            .spread_flow_rates((finder, &topology.classifications), (frame, partition.ranks()))?;
        let mut outlets = Schedule::new();
        for block in blocks.iter().filter(|_| frame.depth == 0) {
            let task = advance_outlets(block, &topology.map, &boundaries)?;
            outlets = task.into_iter().fold(outlets, Schedule::then);
        }
        let walls = blocks.iter().zip(&topology.classifications).zip(&topology.walls);
        let walls = walls.map(|((block, classification), walls)| {
            ModelledWalls::new(block, (finder, classification), walls, &boundaries, &collisions)
        });
        let walls = walls.collect::<Result<Vec<_>>>()?;
        let wall_model =
            walls.iter().flatten().fold(Schedule::new(), |all, own| all.then(own.update.clone()));
        let planner = StepPlanner {
            partition,
            blocks,
            topology: &topology,
            collisions: &collisions,
            boundaries: &boundaries,
            walls: &walls,
            has_motion: tasks.has_motion(),
        };
        let (fluid_boundaries, halo) = planner.fluid_boundaries(history)?;
        let updates = |number| {
            let all = blocks.iter().zip(&topology.sweeps);
            all.map(|(block, own)| {
                ScalarUpdate::new(
                    block,
                    number,
                    own.has_subgrid(&collisions),
                    topology.map.is_advective(),
                )
            })
            .collect()
        };
        let updates: Vec<Vec<_>> =
            (0..blocks[0].scalars.len()).map(updates).collect::<Result<_>>()?;
        let scalars = updates.iter().enumerate().map(|(n, own)| {
            ScalarStep::new(&planner, n, own, history.solids.get(n).and_then(Option::as_ref))
        });
        let scalars = scalars.collect::<Result<Vec<_>, _>>()?;
        let acceleration = |block| {
            CellFormulas::with_viscosity(block, &tasks.total_acceleration(), tasks.viscosity())
        };
        let accelerations = blocks.iter().map(acceleration).collect::<Result<Vec<_>>>()?;
        // Forces may be read before there is a collision.
        let collision = collisions[0]
            .unwrap_or(blocks[0].fluid.format.storage.default_collision().collision(1.0));
        let moving = MovingBodies::new(
            (partition, blocks),
            (tasks, &topology, &boundaries),
            (collision, &accelerations),
            &updates,
            (history.start_step, history.loads),
        )?;
        let around = |scalar, boundaries: &BoundaryKernels, sweep: Schedule| match &moving {
            Some(own) => own.around(scalar, boundaries.schedule.clone(), sweep),
            None => boundaries.schedule.clone().then(sweep),
        };
        let (uncovered, count) = (moving.is_some() && !scalars.is_empty())
            .then(|| uncovered_count(&planner))
            .transpose()?
            .unzip();

        let mut schedule =
            moving.iter().fold(wall_model.clone(), |all, own| all.then(own.find_links.clone()));
        schedule = count.into_iter().fold(schedule, Schedule::then);
        for (number, scalar) in scalars.iter().enumerate() {
            schedule =
                schedule.then(around(Some(number), &scalar.boundaries, scalar.sweep.clone()));
        }
        // The values flip only now, so that every source term sees the same step of each scalar.
        for scalar in blocks.iter().flat_map(|block| &block.scalars) {
            schedule = schedule.then(Task::flip(&scalar.values));
        }
        let (mut outers, mut interiors) = (Schedule::new(), Schedule::new());
        for (n, (block, sweeps)) in blocks.iter().zip(&topology.sweeps).enumerate() {
            let pulled = fluid_boundaries.pulled[n].as_ref();
            let sweeps = sweeps.of_fluid((block, pulled), &collisions, &accelerations[n])?;
            let [outer, interior] = planner.sponges(block, sweeps)?;
            (outers, interiors) = (
                outers.then(outer),
                interiors.then(interior).then(Task::flip(&block.fluid.memory)),
            );
        }
        let fluid = match &moving {
            Some(own) => around(None, &fluid_boundaries, outers.then(interiors))
                .then(own.return_mass())
                .then(halo.exchange()),
            None => around(None, &fluid_boundaries, outers)
                .then(halo.send_early.clone())
                .then(interiors)
                .then(halo.receive.clone()),
        };
        let fused = fused_sweep(&planner, &updates, &accelerations[0])?.map(|sweep| {
            let BoundaryKernels { schedule: links, store_pulled, .. } = &scalars[0].boundaries;
            let links = links.clone().then(store_pulled.clone());
            let middle = fluid_boundaries.schedule.clone().then(links).then(sweep);
            FusedSteps { first: schedule.clone(), middle, last: fluid.clone() }
        });
        let records = blocks.iter().zip(walls).map(|(block, own)| match own {
            Some(own) => Ok(own.records),
            None => Buffer::new(&block.device, "boundaries", 0),
        });
        let wall_records = records.collect::<Result<_>>()?;
        Ok(Self {
            schedule: schedule.then(fluid),
            fused,
            moving,
            uncovered,
            topology,
            collisions,
            boundaries,
            outlets,
            wall_model,
            wall_records,
            fluid_boundaries,
            scalars,
            accelerations,
            programs: blocks.iter().map(|_| ProgramsByFile::default()).collect(),
            halo,
            deep_halo: OnceLock::new(),
        })
    }

    pub fn bulk_collision(&self) -> Result<Collision> {
        self.collisions[0].ok_or_else(|| invalid!("schedule a collision on `Site::Bulk` first"))
    }
}
