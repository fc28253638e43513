//! Particles that enter with the flow and carry a dose through it.

use bytemuck::{Pod, Zeroable};

use super::boundary::Kind;
use super::populations::LIST_GROUP;
use super::{Face, Lattice};
use crate::Formula;
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::{Result, require};
use crate::schedule::{Launch, Task};

/// The steps between two moves, in which a particle goes a fraction of a cell.
const INTERVAL: u64 = 4;

/// `Tracer` in `cl/lattice/tracers.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Record {
    cell: [i32; 3],
    state: u32,
    within: [f32; 3],
    dose: f32,
    weight: f32,
    age: f32,
    unused: [u32; 2],
}

/// `Release` in `cl/lattice/tracers.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Plan {
    start: u64,
    bits: [u32; 3],
    numbers: [f32; 3],
}

/// Describes tracers, in lattice units.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Release {
    face: Face,
    count: usize,
    rate: Formula,
    start: u64,
    duration: u64,
    diffusivity: f64,
}

impl Release {
    /// So many, spread evenly over a face. In each step their dose grows by `rate`, a formula like a
    /// scalar's source. They leave through any face that is open.
    pub fn new(face: Face, count: usize, rate: impl Into<Formula>) -> Self {
        Self { face, count, rate: rate.into(), start: 0, duration: 0, diffusivity: 0.0 }
    }

    /// Lets them go one after another over `duration` steps from the step `start` on.
    pub fn between(self, start: u64, duration: u64) -> Self {
        Self { start, duration, ..self }
    }

    /// Adds a random walk.
    pub fn diffusivity(self, diffusivity: f64) -> Self {
        Self { diffusivity, ..self }
    }
}

/// Tracers on a lattice. They move in its steps, and are part of its checkpoints.
#[derive(Clone, Debug)]
pub struct Tracers(Buffer<Record>);

/// One tracer, in lattice units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tracer {
    /// Its share of the flow that came in.
    pub weight: f64,
    /// What it has gathered.
    pub dose: f64,
    /// The steps that it has spent in the domain.
    pub age: f64,
    /// Whether it has left. If not, its dose is only that so far.
    pub has_left: bool,
}

/// The tracers that have come in with the flow, from the lowest dose to the highest.
#[derive(Clone, Debug, PartialEq)]
pub struct Doses(Vec<Tracer>);

impl Lattice {
    /// Adds tracers, after the boundaries. The fluid must be
    /// [published](super::LatticeBuilder::publish).
    pub fn release(&mut self, release: &Release) -> Result<Tracers> {
        let Release { face, count, rate, start, duration, diffusivity } = release;
        require!(
            !self.published.is_empty(),
            "tracers need a lattice that was built with `publish`"
        );
        require!((1..=1 << 30).contains(count), "there are from 1 to 2^30 tracers");
        require!(
            (0.0..=4.0).contains(diffusivity),
            "the tracers diffuse by several cells in a step"
        );
        rate.fields().try_for_each(|name| self.plane_of(name).map(drop))?;
        let step = self.prepared()?;
        let is_open = |face: Face| {
            matches!(
                step.domain.kind_of(face),
                Some(Kind::Velocity | Kind::Pressure | Kind::Outflow)
            )
        };
        require!(is_open(*face), "no flow comes in through {face}");
        let open = Face::ALL.into_iter().map(|face| u32::from(is_open(face)) << face as u32).sum();
        let periodic = (0..3).map(|k| u32::from(step.domain.periodic[k]) << k).sum();
        let numbers = [*duration as f32, INTERVAL as f32, *diffusivity as f32];
        let plan = Plan { start: *start, bits: [*face as u32, periodic, open], numbers };

        let (rate, records) = (
            self.compile(std::slice::from_ref(rate))?,
            Buffer::zeroed(&self.device, "tracers", *count)?,
        );
        let source = self
            .define_published(rate.define(self.layout.source()))
            .file(embedded!("lattice/tracers.cl"));
        let launch = Launch::new(
            &Program::build(&self.device, &source)?,
            "move_tracers",
            Range::linear(*count, LIST_GROUP),
        );
        let launch = launch
            .value(self.layout.grid())
            .flips(self.clock())
            .buffer(&self.flags)
            .buffer(&records);
        let task =
            self.bind_published(rate.bind(launch.value(*count as u32).value(plan))).builtin()?;
        self.after_each_step(Task::periodic(self.clock(), INTERVAL, task));
        self.tracers.push(records.clone());
        Ok(Tracers(records))
    }
}

impl Tracers {
    /// Waits for the queued steps and returns their doses.
    pub fn doses(&self) -> Result<Doses> {
        let mut records = self.0.to_vec()?;
        records.retain(|record| record.weight > 0.0);
        require!(
            records.iter().all(|record| record.dose.is_finite()),
            "the tracers' rate is not finite everywhere"
        );
        records.sort_by(|a, b| a.dose.total_cmp(&b.dose));
        let total: f64 = records.iter().map(|record| f64::from(record.weight)).sum();
        let tracer = |r: &Record| Tracer {
            weight: f64::from(r.weight) / total,
            dose: r.dose.into(),
            age: r.age.into(),
            has_left: r.state == 2,
        };
        Ok(Doses(records.iter().map(tracer).collect()))
    }
}

impl Doses {
    /// Each tracer.
    pub fn tracers(&self) -> &[Tracer] {
        &self.0
    }

    /// The mean of anything over the flow that came in.
    pub fn mean(&self, of: impl Fn(&Tracer) -> f64) -> f64 {
        self.0.iter().map(|tracer| tracer.weight * of(tracer)).sum()
    }

    /// The dose that this share of the flow stays below, unless no tracer has come in.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let mut below = 0.0;
        let reached = self.0.iter().find(|tracer| {
            below += tracer.weight;
            below >= share
        });
        reached.or(self.0.last()).map(|tracer| tracer.dose)
    }

    /// By how many powers of ten something falls that survives a dose with `exp(-rate * dose)`.
    pub fn log_reduction(&self, rate: f64) -> f64 {
        // From the least dose on, since the sum itself may underflow.
        let least = self.quantile(0.0).unwrap_or(0.0);
        (rate * least - self.mean(|tracer| (rate * (least - tracer.dose)).exp()).ln())
            / std::f64::consts::LN_10
    }
}
