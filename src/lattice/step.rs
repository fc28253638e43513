//! Turns a lattice's tasks into the schedule of one time step.

use rayon::prelude::*;

use super::domain::Domain;
use super::links::{DrivenLink, Links, ListedCell};
use super::{Collision, Lattice, Precision, Storage};
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::Result;
use crate::schedule::{Launch, Schedule, Task};

pub(super) const LIST_GROUP: usize = 64;

/// From this share of solid cells on, the bulk looks at the flags before it loads populations.
const MUCH_SOLID: f64 = 0.03;

impl Lattice {
    /// `sudden` says that the fluid has not met these boundaries before.
    pub(super) fn plan_step(&self, domain: &Domain, sudden: bool) -> Result<Schedule> {
        let (device, layout) = (&self.device, &self.layout);
        let (links, flags) = Links::find(layout, domain, self.steps())?;
        self.flags.write(0, &flags)?;
        drop(flags);

        let mut step = Schedule::new();
        if let Some(collision) = domain.collisions[0] {
            let much_solid = domain.solid_cells() as f64 > MUCH_SOLID * self.cell_count() as f64;
            let source = layout.source(layout.tuning.lanes).switch("SKIP_SOLID", much_solid);
            let program = Program::build(device, &source.file(embedded!("lattice/bulk.cl")))?;
            step = step.then(self.by_parity("bulk", collision, |name| {
                self.launch(&program, name, layout.bulk_range()).buffer(&self.flags)
            })?);
        }
        if !links.cells.is_empty() {
            step = step.then(self.plan_listed(domain, &links, sudden)?);
        }
        Ok(step.then(Task::flip(&self.populations)))
    }

    fn plan_listed(&self, domain: &Domain, links: &Links, sudden: bool) -> Result<Schedule> {
        let (device, layout) = (&self.device, &self.layout);
        let program =
            Program::build(device, &layout.source(1).file(embedded!("lattice/links.cl")))?;
        let drives =
            Buffer::from_slice(device, "boundaries", &layout.precision.encode(&links.drives))?;
        let pending = Buffer::<u8>::new(device, "boundaries", drives.len())?;
        let mut schedule = self.plan_drive(domain, &links.driven, &drives)?;
        for (index, collision) in domain.collisions.iter().enumerate() {
            let own = links.cells.par_iter().filter(|entry| entry.0 == index);
            let cells: Vec<ListedCell> = own.map(|entry| entry.1).collect();
            let Some(collision) = collision.filter(|_| !cells.is_empty()) else { continue };
            let cells = Buffer::from_slice(device, "boundaries", &cells)?;
            let launch = |name: &str| {
                (self.launch(&program, name, Range::linear(cells.len(), LIST_GROUP)))
                    .buffer(&cells)
                    .value(cells.len() as u32)
                    .buffer(&pending)
                    .buffer(&drives)
            };
            launch("start_links").value(u32::from(sudden)).builtin()?.run()?;
            schedule = schedule.then(self.by_parity("listed", collision, launch)?);
        }
        Ok(schedule)
    }

    fn plan_drive(
        &self,
        domain: &Domain,
        links: &[DrivenLink],
        drives: &Buffer<u8>,
    ) -> Result<Schedule> {
        if links.is_empty() {
            return Ok(Schedule::new());
        }
        let unsteady =
            domain.boundaries.iter().enumerate().filter(|(_, entry)| !entry.0.is_steady());
        let cases: Vec<String> = unsteady
            .map(|(index, (boundary, _))| {
                let state = boundary.state().map(|formula| formula.to_opencl());
                format!("case {index}: return (real4)({});", state.join(", "))
            })
            .collect();
        let source = self.layout.source(1).define("CONDITION_CASES", cases.join(" "));
        let program = Program::build(&self.device, &source.file(embedded!("lattice/drive.cl")))?;
        let launch = Launch::new(&program, "drive_links", Range::linear(links.len(), LIST_GROUP))
            .buffer(&Buffer::from_slice(&self.device, "boundaries", links)?)
            .value(links.len() as u32)
            .flips(&self.populations)
            .buffer(drives);
        Ok(launch.builtin()?.into())
    }

    /// The even and the odd kernel of an update. Ping-pong has only the even one.
    fn by_parity(
        &self,
        kernel: &str,
        collision: Collision,
        launch: impl Fn(&str) -> Launch,
    ) -> Result<Task> {
        let task = |parity: &str| {
            let (launch, rates) = (launch(&format!("{kernel}_{parity}")), collision.rates());
            let launch = match self.layout.precision {
                Precision::F64 => launch.value(rates),
                _ => launch.value(rates.map(|rate| rate as f32)),
            };
            launch.buffer(&self.alarm).builtin()
        };
        match self.layout.storage {
            Storage::PingPong => task("even"),
            Storage::InPlace => Ok(Task::alternate(&self.populations, task("even")?, task("odd")?)),
        }
    }

    /// A launch with `POPULATION_PARAMETERS` bound.
    pub(super) fn launch(&self, program: &Program, name: &str, range: Range) -> Launch {
        let launch = Launch::new(program, name, range).current(&self.populations);
        match self.layout.storage {
            Storage::PingPong => launch.next(&self.populations).flips(&self.populations),
            Storage::InPlace => launch.flips(&self.populations),
        }
    }

    /// The same, for a kernel that writes the current populations and not the next.
    pub(super) fn launch_backward(&self, program: &Program, name: &str, range: Range) -> Launch {
        let launch = Launch::new(program, name, range).next(&self.populations);
        match self.layout.storage {
            Storage::PingPong => launch.current(&self.populations).flips(&self.populations),
            Storage::InPlace => launch.flips(&self.populations),
        }
    }
}
