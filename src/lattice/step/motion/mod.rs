//! The bodies that move on one level. The devices find their links anew in each step.

mod block;
mod history;
mod kernels;
mod poses;

use std::sync::Arc;

use glam::{DVec3, IVec3};

use self::block::BlockBodies;
#[cfg(test)]
pub use self::block::{BodyRecord, MovingLink, NearCell, define_bodies};
pub use self::history::LoadHistory;
pub use self::kernels::corrects_curvature;
use self::kernels::{DEBT_PERIOD, MovingFluid, MovingKernels};
#[cfg(test)]
pub use self::kernels::{WallRule, include_fluid_kernels};
#[cfg(test)]
pub use self::poses::PoseRecord;
use self::poses::{MovingBody, Poses};
use super::formulas::CellFormulas;
use super::scalar_update::ScalarUpdate;
use super::{LevelTopology, TaskId, TaskList};
use crate::cluster::Ranks;
use crate::error::{Result, require};
use crate::lattice::boundary::BoundaryTable;
use crate::lattice::geometry::GridSite;
use crate::lattice::model::{Collision, Pose};
use crate::lattice::partition::{Block, ExactSum, MassDebt, Partition};
use crate::schedule::{Schedule, Task};

/// Each cell near any body is tested against all of them.
const MOST_BODIES: usize = 32;

pub struct MovingBodies {
    poses: Arc<Poses>,
    pub history: Arc<LoadHistory>,
    /// The first step that is in it.
    first_step: u64,
    blocks: Vec<BlockBodies>,
    fluid: Vec<MovingFluid>,
    /// For each scalar, its work in each block.
    scalars: Vec<Vec<MovingKernels>>,
    /// It comes first in a step.
    pub find_links: Schedule,
    /// Makes the cells ready for a first step.
    pub start: Schedule,
    ranks: Ranks,
}

/// The exchange between the fluid and a body that moves in the next step, in the units of one level.
pub struct MovingLoad {
    pub task: TaskId,
    pub force: DVec3,
    /// The torque about `middle`.
    pub torque: DVec3,
    pub area: f64,
    pub scalar_inflows: Vec<f64>,
    /// These two have the units of the coarsest level.
    pub middle: DVec3,
    pub pose: Pose,
}

impl MovingBodies {
    /// There are none unless a body moves. `updates` has each scalar's in each block. The last pair is
    /// the step at which the fluid was set, and the loads since then.
    pub fn new(
        (partition, blocks): (&Partition, &[Block]),
        (tasks, topology, boundaries): (&TaskList, &LevelTopology, &BoundaryTable),
        (collision, accelerations): (Collision, &[CellFormulas]),
        updates: &[Vec<ScalarUpdate<'_>>],
        (first_step, earlier): (u64, Option<&Arc<LoadHistory>>),
    ) -> Result<Option<Self>> {
        let bodies =
            tasks.boundary_sites().enumerate().filter_map(|(patch, (task, _, site))| match site {
                GridSite::Moving(own) => Some(MovingBody { task, patch, obstacle: own.clone() }),
                _ => None,
            });
        let (bodies, map) = (Vec::from_iter(bodies), &topology.map);
        if bodies.is_empty() {
            return Ok(None);
        }
        require!(
            bodies.len() <= MOST_BODIES,
            "at most {MOST_BODIES} bodies may move; join those that move together"
        );
        let periods = map.level.domain.as_ivec3()
            * IVec3::from(map.periodic.map(i32::from))
            * map.grid.diagonal();
        let (poses, closed) = (Poses::new(blocks, bodies, periods)?, map.closed_axes());
        let (mut own, mut fluid, count) = (Vec::new(), Vec::new(), poses.bodies.len());
        let earlier =
            earlier.filter(|own| own.sums[0].len() == count * history::STEPS * history::SUMS);
        let history = earlier
            .cloned()
            .map_or_else(|| LoadHistory::new(blocks, count, partition.ranks()).map(Arc::new), Ok)?;
        let [mut find_links, mut start] =
            [(); 2].map(|()| Schedule::from(poses.refill(&blocks[0])));
        for (n, block) in blocks.iter().enumerate() {
            own.push(BlockBodies::new(block, n, &poses, &history)?);
            let links = (&topology.classifications[n], &topology.link_buffers[n], closed);
            fluid.push(MovingFluid::new(&own[n], (collision, &accelerations[n]), links)?);
            find_links = find_links.then(own[n].find_links(closed)?);
            start = start.then(fluid[n].cover_all.clone());
        }
        let of_scalar = |updates: &Vec<ScalarUpdate<'_>>| {
            let all = own.iter().zip(updates);
            all.map(|(own, update)| {
                MovingKernels::of_scalar(own, update, (&poses.bodies, boundaries))
            })
            .collect()
        };
        let (scalars, ranks) =
            (updates.iter().map(of_scalar).collect::<Result<_>>()?, partition.ranks().clone());
        Ok(Some(Self {
            poses,
            history,
            first_step,
            blocks: own,
            fluid,
            scalars,
            find_links,
            start,
            ranks,
        }))
    }

    /// Puts the bodies' work around the boundaries at rest and the sweep of a scalar, or else of the
    /// fluid. The sweep ends with the flip.
    pub fn around(&self, scalar: Option<usize>, boundaries: Schedule, sweep: Schedule) -> Schedule {
        let each = |work: fn(&MovingKernels) -> Schedule| {
            self.kernels(scalar).into_iter().map(work).fold(Schedule::new(), Schedule::then)
        };
        let before = each(|own| own.gather.clone().into())
            .then(boundaries)
            .then(each(|own| own.complete.clone().into()));
        before.then(sweep).then(each(|own| own.finish.clone()))
    }

    /// The work that ends a step.
    pub fn return_mass(&self) -> Task {
        let (blocks, ranks) =
            (Vec::from_iter(self.blocks.iter().map(|own| own.block.clone())), self.ranks.clone());
        let mut work = Schedule::new();
        if blocks.len() * ranks.count() > 1 {
            work = work.then(Task::host(move || {
                let merged = mass_debt(&blocks, &ranks)?;
                blocks.iter().try_for_each(|own| own.mass_debt.write(0, &[merged]))
            }));
        }
        let work = self.fluid.iter().fold(work, |all, own| all.then(own.return_mass.clone()));
        Task::periodic(&self.blocks[0].block.fluid.memory, DEBT_PERIOD, work)
    }

    /// Measures the next step's exchange, and leaves the run as it is.
    pub fn measure(&self) -> Result<Vec<MovingLoad>> {
        self.find_links.run(1)?;
        let step = self.blocks[0].block.fluid.memory.flips();
        self.fluid.iter().try_for_each(|own| own.kernels.meters[0].clone().run())?;
        let load = |(n, [fx, fy, fz, tx, ty, tz, area]): (usize, [f64; 7])| {
            let inflows = self.scalars.iter().map(|own| self.inflow(own, n));
            let (pose, scalar_inflows) = (self.poses.at(step, n), inflows.collect::<Result<_>>()?);
            let (force, torque, middle) =
                (DVec3::new(fx, fy, fz), DVec3::new(tx, ty, tz), self.poses.middle(n, &pose));
            Ok(MovingLoad {
                task: self.poses.bodies[n].task,
                force,
                torque,
                area,
                scalar_inflows,
                middle,
                pose,
            })
        };
        self.history.fitted(self.first_step, step)?.into_iter().enumerate().map(load).collect()
    }

    /// The order of the rows differs from run to run, so they are added exactly.
    fn inflow(&self, scalar: &[MovingKernels], body: usize) -> Result<f64> {
        let mut values = Vec::new();
        for (block, kernels) in self.blocks.iter().zip(scalar) {
            block.read_rows(&kernels.meters[body], &mut values)?;
        }
        ExactSum::of_rows(&self.ranks, values.as_chunks().0).map(|[sum]| sum)
    }

    fn kernels(&self, scalar: Option<usize>) -> Vec<&MovingKernels> {
        match scalar {
            Some(number) => self.scalars[number].iter().collect(),
            None => self.fluid.iter().map(|own| &own.kernels).collect(),
        }
    }
}

/// The debt of a level, with the sums of the blocks on all ranks.
pub fn mass_debt(blocks: &[Block], ranks: &Ranks) -> Result<MassDebt> {
    let own =
        blocks.iter().map(|own| Ok(own.mass_debt.to_vec()?[0])).collect::<Result<Vec<_>>>()?;
    let all = ranks.concat(own)?;
    Ok(MassDebt {
        sums: [0, 1].map(|k| all.iter().fold(0, |sum: i64, own| sum.wrapping_add(own.sums[k]))),
        ..all[0]
    })
}
