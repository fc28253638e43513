//! Photons on a device, and the tasks that make and move them.

use std::fmt;

use rayon::prelude::*;

use super::record::{self, PhotonRecord};
use super::sorting::Sorter;
use super::tally::counters;
use super::{Fluence, PhotonArrays, Scene, Tracking};
use crate::device::{Buffer, Device, Program, Range, Source, embedded};
use crate::error::{Result, require};
use crate::schedule::{Launch, Memory, Schedule, Task, WorkQueue};

pub(super) const GROUP: usize = 64;

/// The photons that one core converts at a time.
const CHUNK: usize = 4096;

/// Sorted photons take so many steps together before each goes at its own pace.
const ROUNDS_IN_STEP: u64 = 3;
/// The idle work-items for which a warp fetches photons, in those rounds and after them.
const IDLE_IN_STEP: i32 = 16;
const IDLE: i32 = 4;

/// `Ticket` in `cl/photon/propagate.cl`.
type Ticket = [u32; 2];

/// An array of photons on a device. Clones are handles to the same photons.
#[derive(Clone)]
pub struct Photons {
    pub(super) device: Device,
    pub(super) records: Buffer<PhotonRecord>,
    queue: WorkQueue<Ticket>,
    /// The weight that materials have absorbed since they were made, and that won at the roulette.
    pub(super) ledger: Buffer<u64>,
    /// Its parity is odd once they have been given weights, which tasks made before then see too.
    weighted: Memory<u8>,
    len: usize,
    seed: u64,
}

impl Photons {
    /// The device memory that one photon takes.
    pub(super) const BYTES: usize = size_of::<PhotonRecord>() + 2 * size_of::<Ticket>();

    /// Room for `count` photons. They count as aborted until [`Photons::emit`] has made them.
    pub fn new(device: &Device, count: usize) -> Result<Self> {
        let photons = Self::allocate(device, count)?;
        photons.records.clear()?;
        let launch =
            Launch::new(&photons.source_program()?, "mark_unmade", Range::linear(count, GROUP));
        launch.buffer(&photons.records).value(count as u32).builtin()?.run()?;
        Ok(photons)
    }

    /// Copies photons to a device.
    pub fn from_arrays(device: &Device, arrays: &PhotonArrays) -> Result<Self> {
        let photons = Self::allocate(device, arrays.count()?)?;
        photons.records.fill_from(|first, records| {
            let chunks = records.par_chunks_mut(CHUNK).enumerate();
            chunks.try_for_each(|(n, chunk)| arrays.fill(first + n * CHUNK, chunk))
        })?;
        photons.note_weights(arrays.weight.fold(false, |any, &weight| any | (weight < 1.0)));
        Ok(photons)
    }

    pub(super) fn allocate(device: &Device, len: usize) -> Result<Self> {
        require!(
            len <= 1 << 31,
            "at most 2^31 photons fit in one array; `Transport` runs more in batches"
        );
        let (records, queue) =
            (Buffer::pooled(device, "photons", len)?, WorkQueue::new(device, "photon queue", len)?);
        let ledger = counters(device, 2)?;
        Ok(Self {
            device: device.clone(),
            records,
            queue,
            ledger,
            weighted: Memory::in_place(device, "photons", 0, 0)?,
            len,
            seed: 0,
        })
    }

    /// Weights are summed only once some may be under 1, since reading them slows the tally.
    pub(super) fn note_weights(&self, has_weights: bool) {
        if has_weights {
            self.weighted.set_flips(1);
        }
    }

    pub(super) fn has_weights(&self) -> bool {
        self.weighted.flips() == 1
    }

    /// Sets the seed of the tasks that are made from now on. The default is 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of photons.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A handle to the first `count` photons, or to all if there are fewer.
    #[must_use]
    pub fn first(&self, count: usize) -> Self {
        Self { len: self.len.min(count), ..self.clone() }
    }

    /// Waits for the queued work and copies the photons to the host.
    pub fn to_arrays(&self) -> Result<PhotonArrays> {
        Ok(PhotonArrays::from_records(&self.records.first(self.len)?))
    }

    /// A new array with `copies` copies of these photons, one after another, made on the device.
    /// Copy k of event e becomes event `e * copies + k`, so each goes its own way.
    pub fn copies(&self, copies: u32) -> Result<Self> {
        let made =
            Self::allocate(&self.device, self.len.saturating_mul(copies as usize))?.seed(self.seed);
        let launch =
            Launch::new(&self.source_program()?, "copy_photons", Range::linear(made.len, GROUP));
        launch
            .buffer(&self.records)
            .value(self.len as u32)
            .value(copies)
            .buffer(&made.records)
            .builtin()?
            .run()?;
        made.note_weights(self.has_weights());
        Ok(made)
    }

    /// The work of following each photon until it ends or has taken so many more steps: a number, or
    /// a [`Tracking`] with further rules. Running this again goes on from there, and gives the same
    /// result as running once with the sum of the steps. See [`history`](super::history) for the endings.
    pub fn propagate(&self, scene: &Scene, tracking: impl Into<Tracking>) -> Result<Schedule> {
        let tracking = tracking.into();
        self.note_weights(tracking.has_weights());
        self.device.require_same(scene.device(), "the scene")?;
        let (program, info) = (tracking.program(scene)?, self.device.info());
        // Enough persistent work-items to fill the device. On a CPU a group runs as one thread.
        let (per_unit, group) = if info.is_cpu() { (4, 1) } else { (1024, GROUP) };
        let (range, queue) =
            (Range::linear(self.len.min(per_unit * info.compute_units), group), &self.queue);
        let steps = |budget: u32, fewest: i32| {
            let launch = Launch::new(&program, "propagate", range).buffer(&self.records);
            let launch = scene.bind(launch.consume(queue).produce(queue), self.seed);
            let launch = launch
                .value(tracking.max_steps)
                .value(budget)
                .value(fewest)
                .value(tracking.max_time as f32);
            let launch = launch.value(tracking.roulette.unwrap_or(0.0) as f32).buffer(&self.ledger);
            Fluence::bind(tracking.fluence.as_ref(), launch, scene, &self.ledger).builtin()
        };
        let begin = match Sorter::new(scene, self.len)? {
            // Neighbours stay neighbours only while they go step by step together.
            Some(sorter) => (queue
                .round(sorter.rank("rank_photons", &self.records, |own| own.produce(queue))?))
            .then(queue.round(sorter.order(
                "order_photons",
                |own| own.consume(queue),
                |own| own.produce(queue),
            )?))
            .then(queue.round(steps(0, IDLE_IN_STEP)?).repeat(ROUNDS_IN_STEP)),
            None => {
                let launch = Launch::new(&program, "queue_photons", Range::linear(self.len, GROUP));
                queue.round(launch.value(self.len as u32).produce(queue).builtin()?)
            }
        };
        let budget = scene.steps_per_launch() * info.compute_units as f64;
        let hits = Launch::new(&program, "gamble_hits", Range::linear(self.len, GROUP));
        let hits =
            hits.buffer(&self.records).value(self.len as u32).value(self.seed).buffer(&self.ledger);
        let hits = (!tracking.has_weights()).then(|| hits.builtin()).transpose()?;
        let hits = hits.map(|hits| Task::alternate(&self.weighted, Schedule::new(), hits));
        let steps = begin.then(queue.drain(steps(budget as u32, IDLE)?));
        Ok(hits.into_iter().fold(steps, Schedule::then))
    }

    /// A launch of your kernel with a work-item for each photon. It starts with `PHOTON_PARAMETERS`,
    /// which are bound; pass its other arguments. `docs/kernels.md` has what it sees of the photons.
    pub fn launch(&self, source: &Source, kernel: &str) -> Result<Launch> {
        self.note_weights(true);
        let source = record::source().file(embedded!("photon/user.cl")).then(source);
        let launch = Launch::new(
            &Program::build(&self.device, &source)?,
            kernel,
            Range::linear(self.len, GROUP),
        );
        launch
            .buffer(&self.records)
            .value(self.len as u32)
            .value(self.seed)
            .opened("photon_seed", "PHOTON_PARAMETERS")
    }

    fn source_program(&self) -> Result<Program> {
        Program::build(&self.device, &record::source().file(embedded!("photon/copies.cl")))
    }
}

impl fmt::Debug for Photons {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Photons({}, seed {})", self.len, self.seed)
    }
}
