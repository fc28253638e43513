//! Flow by the lattice Boltzmann method.
//!
//! A [`Lattice`] works in lattice units: a cell is 1 long, a step lasts 1, and the fluid's density
//! is 1. [`Scales`] converts to and from SI.
//!
//! ```
//! use schlieren::device::Device;
//! use schlieren::lattice::{Boundary, Collision, Face, Lattice, Site};
//!
//! // Couette flow: periodic along x, between a wall at rest and one that slides.
//! let mut lattice = Lattice::builder(&[16, 10]).build(&Device::preferred()?)?;
//! lattice.schedule(Collision::trt(0.9), Site::Bulk)?;
//! lattice.schedule(Boundary::wall(), Face::YMin)?;
//! lattice.schedule(Boundary::moving_wall([0.05, 0.0]), Face::YMax)?;
//! lattice.evolve(2000)?;
//! let moments = lattice.moments()?; // [x, y, moment]: density, then velocity
//! assert!((moments[[0, 4, 1]] - 0.05 * 4.5 / 10.0).abs() < 1e-6);
//! # Ok::<(), schlieren::Error>(())
//! ```

mod averages;
mod block;
mod bounce_back;
mod boundary;
mod builder;
mod cells;
mod checkpoint;
mod collect;
mod collision;
mod descriptor;
mod domain;
mod doses;
mod exchange;
mod fields;
mod fit;
mod formulas;
mod halo;
mod kernels;
mod layout;
mod links;
mod loads;
mod obstacle;
mod passage;
mod periodic;
mod planes;
mod pools;
mod populations;
mod probe;
mod region;
mod registries;
mod restart;
mod scalar;
mod scales;
mod snapping;
mod stencil;
mod step;
mod survey;
mod sweeps;
mod tasks;
mod ties;
mod totals;
mod tracers;
mod tuning;
mod views;
mod voxel;

use std::fmt;
use std::sync::Arc;

pub use boundary::Boundary;
pub use builder::LatticeBuilder;
pub use cells::{Cells, Face, Site};
pub use checkpoint::Checkpoint;
pub use collect::MIN_CELLS_PER_THREAD;
pub(crate) use collect::PER_TASK;
pub use collision::Collision;
pub use descriptor::Descriptor;
pub use doses::{Doses, Tracer};
pub use layout::{Precision, Storage};
pub use loads::{Load, Loads};
pub use obstacle::{Obstacle, Wetted};
pub use probe::Probe;
pub use region::Region;
pub use registries::{
    BoundaryFault, BoundaryKind, CollisionModel, DerivedField, Requirement, SubgridModel, WallValue,
};
pub use scalar::Scalar;
pub use scales::Scales;
pub use tasks::{Rule, TaskId};
pub use totals::Energy;
pub use tracers::{Release, Tracers};
pub use tuning::Tuning;

use crate::Formula;
use crate::cluster::Cluster;
use crate::device::Buffer;
use crate::error::Result;
use crate::schedule::Schedule;
use block::{Alarm, Block};
use layout::Layout;
use pools::Pool;
use scalar::Carried;
use step::Step;
use tasks::Place;

/// A grid of fluid on one device or several, with the tasks that advance it.
///
/// Cells have the same indices however the grid is cut. With several ranks, each makes every call,
/// and gets the whole answer.
pub struct Lattice {
    cluster: Cluster,
    layout: Layout,
    /// The first layer of each block of any rank, and the end of the last.
    cuts: Vec<usize>,
    /// Those of this rank.
    blocks: Vec<Block>,
    tracers: Vec<Tracers>,
    mirrors: views::Mirrors,
    /// How many states the averages hold, if there is room for any.
    samples: Option<u64>,
    tasks: Vec<(Rule, Place)>,
    acceleration: Vec<Formula>,
    /// The user's own work.
    afterwards: Schedule,
    /// Made when it is first needed, and again after a change.
    step: Option<Arc<Step>>,
    /// The last step's, whose state the next one takes over.
    pools: Option<Buffer<Pool>>,
    /// The step after which the fluid was last set.
    set_at: u64,
    /// Whether the fluid has been made ready for a step since then.
    started: bool,
    /// The same for each scalar.
    scalars_started: Vec<bool>,
    /// Whether the ghosts hold what the next step needs.
    has_ghosts: bool,
    /// Whether the user has kernels that may change the fluid at any time.
    is_shared: bool,
    /// Replaced when boundaries change, which outdates probes.
    revision: Arc<()>,
}

impl Lattice {
    /// Starts to describe a lattice with this many cells along each of two or three axes.
    pub fn builder(size: &[usize]) -> LatticeBuilder {
        LatticeBuilder::new(size)
    }

    fn new(cluster: Cluster, layout: Layout, cuts: Vec<usize>, blocks: Vec<Block>) -> Self {
        Self {
            cluster,
            layout,
            cuts,
            scalars_started: vec![false; blocks[0].scalars.len()],
            blocks,
            tracers: Vec::new(),
            mirrors: <_>::default(),
            samples: None,
            has_ghosts: false,
            is_shared: false,
            tasks: Vec::new(),
            acceleration: Vec::new(),
            afterwards: Schedule::new(),
            step: None,
            pools: None,
            set_at: 0,
            started: false,
            revision: Arc::default(),
        }
    }

    /// The number of cells along each axis.
    pub fn size(&self) -> &[usize] {
        &self.layout.size[..self.layout.dimensions()]
    }

    /// The number of cells in all.
    pub fn cell_count(&self) -> usize {
        self.size().iter().product()
    }

    /// The devices and the ranks that it is on.
    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// The number of blocks on all ranks together.
    pub fn block_count(&self) -> usize {
        self.cuts.len() - 1
    }

    /// The layers across the last axis that a rank holds. There are none beyond the last rank.
    pub fn layers_of(&self, rank: usize) -> std::ops::Range<usize> {
        let cut =
            |rank: usize| self.cuts[rank.saturating_mul(self.blocks.len()).min(self.block_count())];
        cut(rank)..cut(rank.saturating_add(1))
    }

    /// The number of steps queued so far.
    pub fn steps(&self) -> u64 {
        self.clock().flips()
    }

    /// One time step, to join with other work. Ask for it again after changing the tasks or
    /// setting the fluid.
    pub fn step(&mut self) -> Result<Schedule> {
        self.prepared()?.domain.bulk_collision()?;
        let step = self.start()?;
        let schedule = step.schedule.clone().then(self.afterwards.clone());
        Ok(if self.is_shared { schedule.then(step.halo.exchange()) } else { schedule })
    }

    /// Queues time steps and returns without waiting for them.
    pub fn evolve(&mut self, steps: u64) -> Result<()> {
        self.step()?.run(steps)
    }

    /// Waits for the queued steps. It is an [`Error::Diverged`](crate::Error::Diverged) if the flow did in any of them.
    pub fn sync(&self) -> Result<()> {
        let own = self.blocks.iter().map(|block| Ok(block.alarm.to_vec()?[0]));
        let all = self.cluster.ranks().concat(own.collect::<Result<_>>()?)?;
        match all.into_iter().filter(|alarm| alarm.culprit != 0).min_by_key(|alarm| alarm.step) {
            None => Ok(()),
            Some(Alarm { step, cell, culprit }) => {
                let (cell, scalar) = (cell.map(|c| c as usize), (culprit as usize).checked_sub(2));
                Err(self.blocks[0].divergence(step, cell, scalar))
            }
        }
    }

    /// What all blocks have alike of them.
    fn scalars(&self) -> &[Carried] {
        &self.blocks[0].scalars
    }

    /// The centre of a cell in lattice units.
    fn centre(&self, cell: [usize; 3]) -> [f64; 3] {
        [0, 1, 2].map(|k| if k < self.size().len() { cell[k] as f64 + 0.5 } else { 0.0 })
    }

    fn prepared(&mut self) -> Result<Arc<Step>> {
        self.has_ghosts &= self.step.is_some();
        let step = self.step.take().map_or_else(|| self.plan_step().map(Arc::new), Ok)?;
        self.pools = Some(step.exchanges[0].pools[0].clone());
        Ok(self.step.insert(step).clone())
    }

    /// Prepares, and makes what has been set since the last step ready for the next.
    fn start(&mut self) -> Result<Arc<Step>> {
        let step = self.prepared()?;
        let regularized = step.domain.collisions[0].is_some_and(|own| own.is_regularized());
        for (n, block) in self.blocks.iter().enumerate().filter(|_| !self.started) {
            if regularized || step.accelerations[n].acts || !block.published.is_empty() {
                let launch = self.view(&step, n, "start_fluid", block.layout.cell_range())?;
                block.bind_published(launch.value(u32::from(regularized))).builtin()?.run()?;
            }
        }
        self.has_ghosts &= std::mem::replace(&mut self.started, true) && !self.is_shared;
        for (started, start) in self.scalars_started.iter_mut().zip(&step.scalar_starts) {
            if !std::mem::replace(started, true) {
                self.has_ghosts = false;
                start.run(1)?;
            }
        }
        if !std::mem::replace(&mut self.has_ghosts, true) {
            step.halo.exchange().run(1)?;
        }
        Ok(step)
    }
}

impl fmt::Debug for Lattice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Layout { descriptor, precision, storage, .. } = &self.layout;
        write!(f, "Lattice({:?}, {}, {precision}, {storage})", self.size(), descriptor.name())
    }
}
