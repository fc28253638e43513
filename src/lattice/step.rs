//! Turns a lattice's tasks into the schedule of one time step.
//!
//! The scalars go first, in the velocity of the last step, so that their buoyancy is up to date.

use super::domain::Domain;
use super::exchange::Exchange;
use super::formulas::CellFormulas;
use super::links::Links;
use super::pools::Pools;
use super::populations::Sweep;
use super::scalar::Carried;
use super::survey::Survey;
use super::{Collision, Lattice};
use crate::Formula;
use crate::device::{Buffer, Program, Source, embedded};
use crate::error::Result;
use crate::schedule::{Launch, Schedule, Task};

/// From this share of solid cells on, the bulk looks at the flags before it loads populations.
const MUCH_SOLID: f64 = 0.03;

/// The tasks as the device runs them.
pub(super) struct Step {
    pub domain: Domain,
    pub schedule: Schedule,
    pub acceleration: CellFormulas,
    /// The fluid's, then each scalar's.
    pub exchanges: Vec<Exchange>,
    /// The wetted area of each boundary.
    pub areas: Vec<f64>,
    /// Makes each scalar's populations from its values.
    pub scalar_starts: Vec<Task>,
}

impl Lattice {
    pub(super) fn plan_step(&self) -> Result<Step> {
        let (device, layout, dimensions) = (&self.device, &self.layout, self.size().len());
        let domain = Domain::new(layout.size, dimensions, &self.tasks)?;
        let (survey, flags) = Survey::of(layout, &domain)?;
        self.flags.write(0, &flags)?;
        drop(flags);

        let mut lists = Vec::new();
        for (index, collision) in domain.collisions.iter().enumerate() {
            let own = survey.listed.iter().filter(|entry| entry.0 == index);
            let cells: Vec<[u32; 3]> = own.map(|entry| entry.1).collect();
            if let Some(collision) = collision.filter(|_| !cells.is_empty()) {
                lists.push((collision, Buffer::from_slice(device, "listed cells", &cells)?));
            }
        }
        let skip_solid = domain.solid_cells() as f64 > MUCH_SOLID * self.cell_count() as f64;
        let bulk =
            domain.collisions[0].map(|c| (c, Sweep::Bulk { flags: &self.flags, skip_solid }));
        let listed = lists.iter().map(|(collision, cells)| (*collision, Sweep::Listed(cells)));
        let sweeps: Vec<(Collision, Sweep<'_>)> = bulk.into_iter().chain(listed).collect();

        let mut links = Links::of_fluid(&domain, &layout.descriptor, &survey.links)?;
        let mut pools = Pools::form(&domain, &layout.descriptor, &mut links);
        if let Some(earlier) = self.pools.as_ref().map(Buffer::to_vec).transpose()? {
            let same = pools.pools.iter_mut().zip(earlier).filter(|(new, old)| new.matches(old));
            same.for_each(|(new, old)| *new = old);
        }
        let boundaries = domain.boundaries.len();
        let mut exchanges =
            vec![Exchange::plan(self, &self.fluid, (links, pools), boundaries, None)?];

        // In a bare closed box the plain form does little harm, and conserves a scalar exactly.
        let advective =
            domain.boundaries.iter().any(|b| b.face.is_none() || !b.boundary.is_tight());
        let (mut schedule, mut scalar_starts) = (Schedule::new(), Vec::new());
        for (number, carried) in self.scalars.iter().enumerate() {
            let populations = &carried.populations;
            let descriptors = [&layout.descriptor, &populations.layout.descriptor];
            let links = Links::of_scalar(&domain, descriptors, &carried.scalar, &survey.links)?;
            let exchange = Exchange::plan(
                self,
                populations,
                (links, Pools::default()),
                boundaries,
                advective.then_some(&carried.values),
            )?;
            let (sweeps, start) =
                self.plan_scalar(carried, 2 + number as u32, advective, &sweeps)?;
            schedule = schedule.then(exchange.schedule.clone()).then(sweeps);
            exchanges.push(exchange);
            scalar_starts.push(start);
        }
        for carried in &self.scalars {
            schedule = schedule.then(Task::flip(&carried.values));
        }

        let acceleration = self.compile(&self.total_acceleration())?;
        schedule = schedule
            .then(exchanges[0].schedule.clone())
            .then(self.plan_fluid(&acceleration, &sweeps)?);
        let mut areas = vec![0.0; boundaries];
        for link in &survey.links {
            let c = layout.descriptor.velocities()[link.direction as usize];
            if c.iter().map(|c| c.abs()).sum::<i32>() == 1 {
                areas[link.shore.boundary] += link.shore.facing(c);
            }
        }
        Ok(Step { domain, schedule, acceleration, exchanges, areas, scalar_starts })
    }

    pub(super) fn total_acceleration(&self) -> Vec<Formula> {
        let along = |k: usize| {
            let given = self.acceleration.get(k).cloned().unwrap_or(0.0.into());
            let lifts = self.scalars.iter().map(|carried| carried.scalar.lift(k));
            lifts.fold(given, |sum, lift| lift.plus(&sum))
        };
        (0..self.size().len()).map(along).collect()
    }

    fn plan_fluid(
        &self,
        acceleration: &CellFormulas,
        sweeps: &[(Collision, Sweep<'_>)],
    ) -> Result<Schedule> {
        let mut schedule = Schedule::new();
        for &(collision, sweep) in sweeps {
            let update = |source: Source| {
                let source = collision.define(source).switch("FORCED", acceleration.acts);
                self.define_published(acceleration.define(source))
                    .file(embedded!("lattice/collision.cl"))
                    .file(embedded!("lattice/fluid.cl"))
            };
            let bind = |launch: Launch| {
                let rates = self.layout.precision.encode(&collision.rates());
                self.bind_published(
                    acceleration.bind(launch.buffer(&self.alarm).value(1u32).bytes(rates)),
                )
            };
            schedule =
                schedule.then(self.fluid.sweep(&self.device, "fluid", sweep, update, bind)?);
        }
        Ok(schedule.then(Task::flip(&self.fluid.memory)))
    }

    /// Returns its sweeps, and the task that starts it.
    fn plan_scalar(
        &self,
        Carried { scalar, populations, values, .. }: &Carried,
        culprit: u32,
        advective: bool,
        sweeps: &[(Collision, Sweep<'_>)],
    ) -> Result<(Schedule, Task)> {
        let formulas = self.compile(std::slice::from_ref(&scalar.source))?;
        let subgrid = sweeps.iter().any(|(collision, _)| collision.has_subgrid());
        let update = |source: Source| {
            let source = self.define_published(
                formulas.define(source.switch("SUBGRID", subgrid).switch("ADVECTIVE", advective)),
            );
            source.file(embedded!("lattice/scalar.cl"))
        };
        let diffusion = self.layout.precision.encode(&scalar.diffusion(self.size().len()));
        let bind = |launch: Launch| {
            let launch = launch.buffer(&self.alarm).value(culprit).bytes(diffusion.clone());
            self.bind_published(formulas.bind(launch.current(values).next(values)))
        };
        let mut schedule = Schedule::new();
        for &(_, sweep) in sweeps {
            schedule =
                schedule.then(populations.sweep(&self.device, "scalar", sweep, update, bind)?);
        }
        let program = Program::build(&self.device, &update(populations.layout.source()))?;
        let start = populations.launch(&program, "start_scalar", self.layout.cell_range());
        let start = start.buffer(&self.flags).bytes(diffusion.clone()).next(values).current(values);
        let start = self.bind_published(formulas.bind(start)).builtin()?;
        Ok((schedule.then(Task::flip(&populations.memory)), start))
    }
}
