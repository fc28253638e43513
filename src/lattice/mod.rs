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

mod builder;
mod cells;
mod descriptor;
mod domain;
mod fields;
mod layout;
mod links;
mod probe;
mod rule;
mod scales;
mod step;
mod voxel;

use std::fmt;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

pub use builder::LatticeBuilder;
pub use cells::{Cells, Face, Site};
pub use descriptor::Descriptor;
pub use fields::Region;
pub use layout::{Precision, Storage, Tuning};
pub use probe::Probe;
pub use rule::{Boundary, Collision, Rule};
pub use scales::Scales;

use crate::device::{Buffer, Device};
use crate::error::{Error, Result, invalid, require};
use crate::schedule::{Memory, Schedule};
use domain::Domain;
use layout::Layout;

/// `Alarm` in `cl/lattice/alarm.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Alarm {
    step: u64,
    cell: [u32; 3],
    raised: u32,
}

/// A task that has been scheduled on a lattice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskId(usize);

/// The tasks as the device runs them.
struct Step {
    domain: Domain,
    schedule: Schedule,
}

/// A grid of populations on a device, with the tasks that advance it.
pub struct Lattice {
    device: Device,
    layout: Layout,
    populations: Memory<u8>,
    flags: Buffer<u8>,
    staging: Buffer<u8>,
    alarm: Buffer<Alarm>,
    tasks: Vec<(Rule, Site)>,
    /// Made when it is first needed, and again after a change.
    step: Option<Step>,
    /// Whether the fluid was set, and has not been advanced since.
    sudden: bool,
    /// Replaced when boundaries change, which outdates probes.
    revision: Arc<()>,
}

impl Lattice {
    /// Starts to describe a lattice with this many cells along each of two or three axes.
    pub fn builder(size: &[usize]) -> LatticeBuilder {
        LatticeBuilder::new(size)
    }

    fn allocate(device: &Device, layout: Layout) -> Result<Self> {
        let memory = match layout.storage {
            Storage::PingPong => Memory::ping_pong,
            Storage::InPlace => Memory::in_place,
        };
        Ok(Self {
            // Populations are kept as differences from rest, so cleared memory is an equilibrium.
            populations: memory(device, "populations", layout.directions(), layout.plane_bytes())?,
            flags: Buffer::new(device, "flags", layout.padded_cells())?,
            staging: Buffer::new(device, "field staging", layout.staging_bytes())?,
            alarm: Buffer::zeroed(device, "flags", 1)?,
            device: device.clone(),
            layout,
            tasks: Vec::new(),
            step: None,
            sudden: true,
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
        self.populations.flips()
    }

    /// Adds a task to every step from now on. No two tasks may share a cell or a face.
    pub fn schedule(&mut self, rule: impl Into<Rule>, site: impl Into<Site>) -> Result<TaskId> {
        let (rule, site) = (rule.into(), site.into());
        self.check(&rule, &site)?;
        for (number, (_, taken)) in self.tasks.iter().enumerate() {
            let shared = match (&site, taken) {
                (Site::Cells(new), Site::Cells(old)) => new
                    .shared_with(old)
                    .map(|cell| format!("cell {:?}", &cell[..self.size().len()])),
                (Site::Face(face), _) if site == *taken => Some(face.to_string()),
                _ => (site == *taken).then(|| "the bulk".to_owned()),
            };
            require!(
                shared.is_none(),
                "the tasks overlap: {} already belongs to task {number}",
                shared.unwrap_or_default()
            );
        }
        self.changed(&rule);
        self.tasks.push((rule, site));
        Ok(TaskId(self.tasks.len() - 1))
    }

    /// Gives a task other parameters. Numbers are kernel arguments, so this compiles nothing
    /// unless a formula of time changes.
    pub fn replace(&mut self, task: TaskId, rule: impl Into<Rule>) -> Result<()> {
        let rule = rule.into();
        let (old, site) =
            self.tasks.get(task.0).ok_or(invalid!("the task belongs to another lattice"))?;
        self.check(&rule, site)?;
        require!(
            std::mem::discriminant(old) == std::mem::discriminant(&rule),
            "a collision can only replace a collision, and a boundary a boundary"
        );
        self.changed(&rule);
        self.tasks[task.0].0 = rule;
        Ok(())
    }

    /// The number of fluid cells that touch a face.
    pub fn cells_on(&mut self, face: Face) -> Result<usize> {
        Ok(self.prepared()?.domain.cells_on(face))
    }

    /// One time step, to join with other work. Ask for it again after changing the tasks or
    /// setting the fluid.
    pub fn step(&mut self) -> Result<Schedule> {
        let step = self.prepared()?;
        step.domain.bulk_collision()?;
        let schedule = step.schedule.clone();
        self.sudden = false;
        Ok(schedule)
    }

    /// Queues time steps and returns without waiting for them.
    pub fn evolve(&mut self, steps: u64) -> Result<()> {
        self.step()?.run(steps)
    }

    /// Waits for the queued steps. It is an [`Error::Diverged`] if the flow did in any of them.
    pub fn sync(&self) -> Result<()> {
        match self.alarm.to_vec()?[0] {
            Alarm { raised: 0, .. } => Ok(()),
            Alarm { step, cell, .. } => Err(self.divergence(step, cell.map(|c| c as usize))),
        }
    }

    fn divergence(&self, step: u64, cell: [usize; 3]) -> Error {
        let advice = "; move the relaxation time away from 0.5, or lower the speed".to_owned();
        Error::Diverged { step, cell: cell[..self.size().len()].to_vec(), advice }
    }

    fn check(&self, rule: &Rule, site: &Site) -> Result<()> {
        let [nx, ny, nz] = self.layout.size;
        match (rule, site) {
            (Rule::Boundary(_), Site::Bulk) => {
                return Err(invalid!("the bulk takes a collision, not a boundary"));
            }
            (Rule::Collision(_), Site::Face(face)) => {
                return Err(invalid!("{face} takes a boundary, not a collision"));
            }
            (_, Site::Face(face)) => {
                require!(
                    face.axis() < self.size().len(),
                    "a two-dimensional lattice has no {face}"
                );
            }
            (_, Site::Cells(cells)) => {
                if let Some(run) =
                    cells.runs().iter().find(|run| run.end > nx || run.y >= ny || run.z >= nz)
                {
                    let cell = [run.end - 1, run.y, run.z];
                    return Err(invalid!(
                        "cell {cell:?} lies outside the grid of {:?}",
                        self.size()
                    ));
                }
            }
            _ => {}
        }
        rule.check(self.size().len())
    }

    fn changed(&mut self, rule: &Rule) {
        self.step = None;
        if let Rule::Boundary(_) = rule {
            self.revision = Arc::default();
        }
    }

    fn prepared(&mut self) -> Result<&Step> {
        let step = match self.step.take() {
            Some(step) => step,
            None => {
                let domain = Domain::new(self.layout.size, self.size().len(), &self.tasks)?;
                Step { schedule: self.plan_step(&domain, self.sudden)?, domain }
            }
        };
        Ok(self.step.insert(step))
    }
}

impl fmt::Debug for Lattice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Layout { descriptor, precision, storage, .. } = &self.layout;
        write!(f, "Lattice({:?}, {}, {precision}, {storage})", self.size(), descriptor.name())
    }
}
