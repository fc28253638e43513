//! Particles that enter with the flow and carry a dose through it.

use bytemuck::{Pod, Zeroable};

use super::block::Block;
use super::boundary::Kind;
use super::formulas::fluid_fields;
use super::halo::{Freight, Halo, Streamed};
use super::populations::LIST_GROUP;
use super::{Doses, Face, Lattice, Tracer};
use crate::Formula;
use crate::cluster::Ranks;
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::{Result, require};
use crate::schedule::{Launch, Schedule, Task};

/// The steps between two moves, in which a particle goes a fraction of a cell.
const INTERVAL: u64 = 4;
/// A move is cut off at two cells. With this diffusivity, that is four sigma of one step's walk.
const MOST_DIFFUSIVITY: f64 = 0.125;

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

impl Record {
    /// The kernel reads the cells around it without a check.
    pub fn lies_in(&self, size: [usize; 3]) -> bool {
        (0..3).all(|k| (self.cell[k] as usize) < size[k] && (0.0..=1.0).contains(&self.within[k]))
    }
}

/// `Release` in `cl/lattice/tracers.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Plan {
    start: u64,
    seed: u64,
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
    seed: u64,
}

impl Release {
    /// So many, spread evenly over a face. In each step their dose grows by `rate`, a formula like a
    /// scalar's source. The flow carries them out of any face that is open.
    pub fn new(face: Face, count: usize, rate: impl Into<Formula>) -> Self {
        Self { face, count, rate: rate.into(), start: 0, duration: 0, diffusivity: 0.0, seed: 0 }
    }

    /// Lets them go one after another over `duration` steps from the step `start` on.
    pub fn between(self, start: u64, duration: u64) -> Self {
        Self { start, duration, ..self }
    }

    /// Adds a random walk, which turns back from every face.
    pub fn diffusivity(self, diffusivity: f64) -> Self {
        Self { diffusivity, ..self }
    }

    /// Chooses the places at which they enter, and their random walks. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

/// Tracers on a lattice. They move in its steps, and are part of its checkpoints.
#[derive(Clone, Debug)]
pub struct Tracers {
    parts: Vec<Part>,
    last_axis: usize,
    ranks: Ranks,
}

/// One block's copy of them all.
#[derive(Clone, Debug)]
struct Part {
    program: Program,
    layers: std::ops::Range<usize>,
    records: Buffer<Record>,
    /// Those that have just left its layers, and their number.
    leaving: Buffer<Record>,
    left: Buffer<u32>,
}

impl Lattice {
    /// Adds tracers, after the boundaries. The fluid must be
    /// [published](super::LatticeBuilder::publish).
    pub fn release(&mut self, release: &Release) -> Result<Tracers> {
        let Release { face, count, rate, start, duration, diffusivity, seed } = release;
        require!(
            !self.blocks[0].published.is_empty(),
            "tracers need a lattice that was built with `publish`"
        );
        require!((1..=1 << 30).contains(count), "there are from 1 to 2^30 tracers");
        require!(
            (0.0..=MOST_DIFFUSIVITY).contains(diffusivity),
            "the tracers would diffuse by over half a cell in a step; use a shorter time step"
        );
        rate.fields().try_for_each(|name| self.blocks[0].plane_of(name).map(drop))?;
        let step = self.prepared()?;
        let is_open = |face: Face| {
            matches!(
                step.domain.kind_of(face),
                Some(Kind::Velocity | Kind::Pressure | Kind::Outflow)
            )
        };
        require!(is_open(*face), "no flow comes in through {face}");
        let open = Face::ALL.into_iter().map(|face| u32::from(is_open(face)) << face as u32).sum();
        let periodic = !step.domain.closed();
        let interval = if *diffusivity > MOST_DIFFUSIVITY / 8.0 { 1 } else { INTERVAL };
        let numbers = [*duration as f32, interval as f32, *diffusivity as f32];
        // Fibonacci hashing spreads neighbouring seeds over all bits.
        let seed = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let plan = Plan { start: *start, seed, bits: [*face as u32, periodic, open], numbers };

        let (mut moves, mut parts, is_cut) = (Schedule::new(), Vec::new(), self.block_count() > 1);
        for block @ Block { device, layout, .. } in &self.blocks {
            let rate = block.compile(std::slice::from_ref(rate))?;
            let source = block.define_published(rate.define(layout.source()));
            let part = Part {
                program: Program::build(device, &source.file(embedded!("lattice/tracers.cl")))?,
                layers: layout.layers.clone(),
                records: Buffer::zeroed(device, "tracers", *count)?,
                leaving: Buffer::new(device, "tracers", if is_cut { *count } else { 0 })?,
                left: Buffer::zeroed(device, "tracers", 1)?,
            };
            let launch =
                Launch::new(&part.program, "move_tracers", Range::linear(*count, LIST_GROUP));
            let launch = launch.value(layout.grid()).flips(self.clock()).buffer(&block.flags);
            let launch = launch.buffer(&part.records).value(*count as u32).value(plan);
            let launch = launch.buffer(&part.leaving).buffer(&part.left);
            moves = moves.then(block.bind_published(rate.bind(launch)).builtin()?);
            parts.push(part);
        }
        let tracers =
            Tracers { parts, last_axis: self.layout.last(), ranks: self.cluster.ranks().clone() };
        if is_cut {
            let mut planes = fluid_fields(self.size().len())[..self.size().len()].to_vec();
            planes.extend(rate.fields());
            let freight =
                Freight { streamed: Streamed::None, planes: &planes, wanted: &[], closed: true };
            let own = tracers.clone();
            moves = Halo::new(self, &freight)?
                .exchange()
                .then(moves)
                .then(Task::host(move || own.migrate()));
        }
        self.after_each_step(Task::periodic(self.clock(), interval, moves));
        self.tracers.push(tracers.clone());
        Ok(tracers)
    }
}

impl Tracers {
    pub(super) fn count(&self) -> usize {
        self.parts[0].records.len()
    }

    /// Each from the block that it is in. One that has not started is zero in all.
    pub(super) fn records(&self) -> Result<Vec<Record>> {
        let mut all = vec![Record::zeroed(); self.count()];
        for Part { layers, records, .. } in &self.parts {
            for (slot, record) in all.iter_mut().zip(records.to_vec()?) {
                if layers.contains(&(record.cell[self.last_axis] as usize)) {
                    *slot = record;
                }
            }
        }
        self.ranks.sum(&mut all).map(|()| all)
    }

    pub(super) fn set_records(&self, records: &[Record]) -> Result<()> {
        self.parts.iter().try_for_each(|part| part.records.write(0, records))
    }

    fn migrate(&self) -> Result<()> {
        let mut migrants = Vec::new();
        for Part { leaving, left, .. } in &self.parts {
            migrants.extend(leaving.first(left.to_vec()?[0] as usize)?);
            left.clear()?;
        }
        let migrants = self.ranks.concat(migrants)?;
        self.parts.iter().filter(|_| !migrants.is_empty()).try_for_each(|part| {
            part.leaving.write(0, &migrants)?;
            let launch = Launch::new(
                &part.program,
                "adopt_tracers",
                Range::linear(migrants.len(), LIST_GROUP),
            );
            launch
                .buffer(&part.records)
                .buffer(&part.leaving)
                .value(migrants.len() as u32)
                .builtin()?
                .run()
        })
    }

    /// Waits for the queued steps and returns their doses.
    pub fn doses(&self) -> Result<Doses> {
        let mut records = self.records()?;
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
