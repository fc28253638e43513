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
mod boundary;
mod builder;
mod cells;
mod checkpoint;
mod collision;
mod descriptor;
mod domain;
mod exchange;
mod fields;
mod fit;
mod formulas;
mod kernels;
mod layout;
mod links;
mod loads;
mod obstacle;
mod passage;
mod planes;
mod pools;
mod populations;
mod probe;
mod region;
mod scalar;
mod scales;
mod stencil;
mod step;
mod survey;
mod tasks;
mod totals;
mod tracers;
mod views;
mod voxel;

use std::fmt;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

pub use boundary::Boundary;
pub use builder::LatticeBuilder;
pub use cells::{Cells, Face, Site};
pub use checkpoint::Checkpoint;
pub use collision::Collision;
pub use descriptor::Descriptor;
pub use layout::{Precision, Storage, Tuning};
pub use loads::{Load, Loads};
pub use obstacle::{Obstacle, Wetted};
pub use probe::Probe;
pub use region::Region;
pub use scalar::Scalar;
pub use scales::Scales;
pub use tasks::{Rule, TaskId};
pub use totals::Energy;
pub use tracers::{Doses, Release, Tracer, Tracers};

use crate::Formula;
use crate::device::{Buffer, Device};
use crate::error::{Error, Result};
use crate::schedule::{Memory, Schedule};
use averages::Averages;
use layout::Layout;
use pools::Pool;
use populations::Populations;
use scalar::Carried;
use step::Step;
use tasks::Place;

/// `Alarm` in `cl/lattice/alarm.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Alarm {
    step: u64,
    cell: [u32; 3],
    culprit: u32,
}

/// A grid of populations on a device, with the tasks that advance it.
pub struct Lattice {
    device: Device,
    layout: Layout,
    fluid: Populations,
    scalars: Vec<Carried>,
    /// The planes of `cl/lattice/published.cl`.
    published: Vec<Memory<u8>>,
    /// Planes that others write, by name.
    inputs: Vec<(String, Memory<u8>)>,
    tracers: Vec<Buffer<tracers::Record>>,
    averages: Option<Averages>,
    flags: Buffer<u8>,
    staging: Buffer<u8>,
    alarm: Buffer<Alarm>,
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
    /// Replaced when boundaries change, which outdates probes.
    revision: Arc<()>,
}

impl Lattice {
    /// Starts to describe a lattice with this many cells along each of two or three axes.
    pub fn builder(size: &[usize]) -> LatticeBuilder {
        LatticeBuilder::new(size)
    }

    fn allocate(device: &Device, layout: Layout, builder: &LatticeBuilder) -> Result<Self> {
        let (scalars, planes) = (&builder.scalars, builder.published_planes());
        let plane = || Memory::in_place(device, "scalars", 1, layout.field_bytes());
        Ok(Self {
            fluid: Populations::new(device, "populations", layout.clone())?,
            scalars: scalars
                .iter()
                .map(|s| Carried::new(device, &layout, s))
                .collect::<Result<_>>()?,
            published: (0..planes).map(|_| plane()).collect::<Result<_>>()?,
            inputs: builder
                .inputs
                .iter()
                .map(|name| Ok((name.clone(), plane()?)))
                .collect::<Result<_>>()?,
            tracers: Vec::new(),
            averages: None,
            flags: Buffer::new(device, "flags", layout.padded_cells())?,
            staging: Buffer::new(device, "field staging", layout.staging_bytes())?,
            alarm: Buffer::zeroed(device, "flags", 1)?,
            device: device.clone(),
            layout,
            tasks: Vec::new(),
            acceleration: Vec::new(),
            afterwards: Schedule::new(),
            step: None,
            pools: None,
            set_at: 0,
            started: false,
            revision: Arc::default(),
        })
    }

    /// The number of cells along each axis.
    pub fn size(&self) -> &[usize] {
        &self.layout.size[..self.layout.dimensions()]
    }

    /// The number of cells in all.
    pub fn cell_count(&self) -> usize {
        self.size().iter().product()
    }

    /// The number of steps queued so far.
    pub fn steps(&self) -> u64 {
        self.fluid.memory.flips()
    }

    /// One time step, to join with other work. Ask for it again after changing the tasks or
    /// setting the fluid.
    pub fn step(&mut self) -> Result<Schedule> {
        self.prepared()?.domain.bulk_collision()?;
        Ok(self.start()?.schedule.clone().then(self.afterwards.clone()))
    }

    /// Queues time steps and returns without waiting for them.
    pub fn evolve(&mut self, steps: u64) -> Result<()> {
        self.step()?.run(steps)
    }

    /// Waits for the queued steps. It is an [`Error::Diverged`] if the flow did in any of them.
    pub fn sync(&self) -> Result<()> {
        match self.alarm.to_vec()?[0] {
            Alarm { culprit: 0, .. } => Ok(()),
            Alarm { step, cell, culprit } => Err(self.divergence(
                step,
                cell.map(|c| c as usize),
                (culprit as usize).checked_sub(2),
            )),
        }
    }

    fn divergence(&self, step: u64, cell: [usize; 3], scalar: Option<usize>) -> Error {
        let advice = match scalar {
            Some(_) => "; check its formulas, or raise its diffusivity",
            None => "; move the relaxation time away from 0.5, or lower the speed",
        };
        let scalar = scalar.map(|index| self.scalars[index].scalar.name.clone());
        Error::Diverged {
            step,
            cell: cell[..self.size().len()].to_vec(),
            scalar,
            advice: advice.to_owned(),
        }
    }

    /// The centre of a cell in lattice units.
    fn centre(&self, cell: [usize; 3]) -> [f64; 3] {
        [0, 1, 2].map(|k| if k < self.size().len() { cell[k] as f64 + 0.5 } else { 0.0 })
    }

    fn prepared(&mut self) -> Result<Arc<Step>> {
        let step = self.step.take().map_or_else(|| self.plan_step().map(Arc::new), Ok)?;
        self.pools = Some(step.exchanges[0].pools.clone());
        Ok(self.step.insert(step).clone())
    }

    /// Prepares, and makes what has been set since the last step ready for the next.
    fn start(&mut self) -> Result<Arc<Step>> {
        let step = self.prepared()?;
        if !self.started && (step.acceleration.acts || !self.published.is_empty()) {
            let launch = self.view(&step, "start_fluid", self.layout.cell_range())?;
            self.bind_published(launch).builtin()?.run()?;
        }
        self.started = true;
        for (carried, start) in self.scalars.iter_mut().zip(&step.scalar_starts) {
            if !std::mem::replace(&mut carried.started, true) {
                start.clone().run()?;
            }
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
