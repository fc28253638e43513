//! Any number of photons from sources to their ends, in batches of bounded memory.

use std::sync::Arc;

use ndarray::Array2;

use super::readout::Record;
use super::record::PhotonRecord;
use super::tally::HitRecord;
use super::{Daq, Emission, Events, Hit, Photons, Readout, Scene, Tally, Tracking, history};
use crate::device::Buffer;
use crate::error::{Result, invalid, require};
use crate::schedule::{Memory, Schedule};

/// Each batch ends with a few long-lived photons on an idle device, so a GPU wants many.
const GPU_BATCH: usize = 1 << 24;
const CPU_BATCH_PER_CORE: usize = 1 << 17;

/// There is room for one hit in this many photons. More are fetched in portions.
const PHOTONS_PER_HIT: usize = 8;

/// The share of the free memory that photons take. The rest is for counters and channels' hits.
const PHOTONS_SHARE: f64 = 0.75;

/// Describes a run of an [`Emission`] through a [`Scene`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Transport {
    pub(super) scene: Scene,
    pub(super) emission: Emission,
    pub(super) seed: u64,
    pub(super) tracking: Tracking,
    batch: Option<usize>,
    daq: Option<Daq>,
    hits: bool,
    pub(super) emitted: Stages,
    propagated: Stages,
}

type Stage = dyn Fn(&Photons) -> Result<Schedule> + Send + Sync;

/// Work of the user's own on each batch.
#[derive(Clone, Default)]
pub(super) struct Stages(Vec<Arc<Stage>>);

impl Stages {
    pub fn on(&self, photons: &Photons) -> Result<Schedule> {
        self.0.iter().try_fold(Schedule::new(), |all, stage| Ok(all.then(stage(photons)?)))
    }
}

impl std::fmt::Debug for Stages {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} stages", self.0.len())
    }
}

impl Transport {
    /// A run with seed 0.
    pub fn new(scene: &Scene, emission: Emission) -> Self {
        Self {
            scene: scene.clone(),
            emission,
            seed: 0,
            tracking: Tracking::default(),
            batch: None,
            daq: None,
            hits: true,
            emitted: Stages::default(),
            propagated: Stages::default(),
        }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the rules, or just the steps after which a photon is given up and counted as alive.
    pub fn tracking(self, tracking: impl Into<Tracking>) -> Self {
        Self { tracking: tracking.into(), ..self }
    }

    pub(crate) fn rules(&self) -> &Tracking {
        &self.tracking
    }

    pub(crate) fn scene(&self) -> &Scene {
        &self.scene
    }

    pub(crate) fn emission(&self) -> &Emission {
        &self.emission
    }

    /// Sets the photons in a batch, which changes no result. The default fits the device's memory.
    pub fn batch(self, photons: usize) -> Self {
        Self { batch: Some(photons), ..self }
    }

    /// Digitises the events. See [`Batch::readout`].
    pub fn daq(self, daq: Daq) -> Self {
        Self { daq: Some(daq), ..self }
    }

    /// Whether each batch brings its detected photons to the host, as it does by default.
    pub fn hits(self, hits: bool) -> Self {
        Self { hits, ..self }
    }

    /// Adds work on each batch before it is propagated, such as a task from [`Photons::launch`].
    pub fn after_emission(
        mut self,
        stage: impl Fn(&Photons) -> Result<Schedule> + Send + Sync + 'static,
    ) -> Self {
        self.emitted.0.push(Arc::new(stage));
        self
    }

    /// Adds work on each batch before it is counted and digitised.
    pub fn after_propagation(
        mut self,
        stage: impl Fn(&Photons) -> Result<Schedule> + Send + Sync + 'static,
    ) -> Self {
        self.propagated.0.push(Arc::new(stage));
        self
    }

    /// Allocates a batch. Each item of the iterator then traces the next.
    pub fn batches(self) -> Result<Batches> {
        require!(self.batch != Some(0), "a batch needs at least one photon");
        let (device, info) = (self.scene.device().clone(), self.scene.device().info());
        // Other programs and the driver need some of a card's memory too.
        let free = || device.memory_available().min(info.memory / 2) as f64;
        let usual = self.usual_batch();
        let records =
            self.daq.as_ref().map_or(0, |daq| daq.takes as usize * self.scene.channels().len());
        let readable = usual.min((free() / 8.0) as usize / size_of::<Record>()) / records.max(1);
        let per_block = self.emission.events_per_block().min(readable).max(1) as u32;
        let block = self.block(0, per_block)?;

        let fitting = free() * PHOTONS_SHARE
            / (Photons::BYTES + size_of::<HitRecord>() / PHOTONS_PER_HIT) as f64;
        let in_one_buffer = device.largest_buffer() as usize / size_of::<PhotonRecord>();
        let most = self.batch.unwrap_or(usual.min(in_one_buffer).min(fitting as usize).max(1024));
        // Later blocks may have more photons than the first.
        let is_all = block.0.range() == self.emission.event_range();
        let size = if is_all {
            most.min(usize::try_from(block.0.photons()).unwrap_or(usize::MAX))
        } else {
            most
        };
        let photons = Photons::new(&device, size)?.seed(self.seed);
        self.tracking.program(&self.scene)?;
        let room = self
            .hits
            .then(|| Buffer::new(&device, "hits", size.div_ceil(PHOTONS_PER_HIT)))
            .transpose()?;
        Ok(Batches {
            transport: self,
            photons,
            room,
            per_block,
            block: Some(block),
            next_event: 0,
            next: 0,
        })
    }

    /// The whole run as work that leaves nothing but what its [`Tracking`] scores, to join with
    /// other work. It has new random numbers whenever `clock` has been flipped.
    pub fn schedule<T>(&self, clock: &Memory<T>) -> Result<Schedule> {
        require!(self.batch != Some(0), "a batch needs at least one photon");
        let (scene, events) = (
            &self.scene,
            self.emission.prepare(&self.scene, self.emission.event_range(), self.seed)?,
        );
        let fitting = scene.device().memory_available().min(scene.device().largest_buffer())
            as usize
            / 4
            / Photons::BYTES;
        let usual = self.usual_batch();
        let size = (self.batch.unwrap_or(usual.min(fitting).max(1024)) as u64)
            .min(events.photons().max(1));
        require!(
            events.photons() / size < 1 << 16,
            "a schedule has under 65,536 batches; trace fewer photons in each pass"
        );
        let room = Photons::allocate(scene.device(), size as usize)?.seed(self.seed);
        (0..events.photons()).step_by(size as usize).try_fold(scene.refresh(), |all, first| {
            let photons = room.first((events.photons() - first).min(size) as usize);
            let made = photons
                .emit_in_round(&events, first, |launch| launch.flips(clock))?
                .then(self.emitted.on(&photons)?);
            Ok(all
                .then(made)
                .then(photons.propagate(scene, self.tracking.clone())?)
                .then(self.propagated.on(&photons)?))
        })
    }

    /// Traces every photon and counts what became of them.
    pub fn tally(self) -> Result<Tally> {
        self.hits(false).batches()?.try_fold(Tally::default(), |mut tally, batch| {
            tally += batch?.tally;
            Ok(tally)
        })
    }

    /// A light map, indexed `[event, channel]`: the chance that one of an event's photons is
    /// detected there. [`Emission::shifted_by_event`] moves the sources over a grid. `each` sees
    /// every batch.
    pub fn light_map(self, mut each: impl FnMut(&Batch) -> Result<()>) -> Result<Array2<f64>> {
        let (events, photons) =
            (self.emission.event_range().len(), self.emission.photons().unwrap_or(0));
        require!(photons > 0, "a light map needs sources with a fixed number of photons");
        let (channels, mut map) = (self.scene.channels().len(), Vec::new());
        require!(
            map.try_reserve_exact(events.saturating_mul(channels)).is_ok(),
            "the host has no memory for that map"
        );
        map.resize(events * channels, 0.0);
        for batch in self.daq(Daq::default()).hits(false).batches()? {
            let batch = batch?;
            each(&batch)?;
            for hit in batch.readout.map_or(Ok(Vec::new()), |readout| readout.hits())? {
                map[hit.event as usize * channels + hit.channel] =
                    f64::from(hit.charge) * events as f64 / photons as f64;
            }
        }
        Array2::from_shape_vec((events, channels), map).map_err(|fault| invalid!("{fault}"))
    }

    fn usual_batch(&self) -> usize {
        match self.scene.device().info() {
            info if info.is_cpu() => CPU_BATCH_PER_CORE * info.compute_units,
            // Each takes at least one step in a launch, and these steps are long.
            _ if self.scene.tables().has("VARYING") => GPU_BATCH / 8,
            _ => GPU_BATCH,
        }
    }

    fn block(&self, first: u32, most: u32) -> Result<(Events, Option<Readout>)> {
        let range = first..first.saturating_add(most).min(self.emission.event_range().end);
        let readout =
            self.daq.as_ref().map(|daq| Readout::new(daq, &self.scene, range.clone(), self.seed));
        Ok((self.emission.prepare(&self.scene, range, self.seed)?, readout.transpose()?))
    }
}

/// What became of one batch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// The counts.
    pub tally: Tally,
    /// The detected photons. Those of all batches in turn are ordered by event and number.
    pub hits: Vec<Hit>,
    /// With a DAQ, the events that this batch completes, if any. Each event is in one readout.
    pub readout: Option<Readout>,
    /// The photons themselves, until the next batch takes their place.
    pub photons: Photons,
    /// The share of the run that is done with this batch.
    pub done: f64,
}

/// The batches of a [`Transport`], each traced when it is asked for.
#[derive(Debug)]
pub struct Batches {
    transport: Transport,
    photons: Photons,
    room: Option<Buffer<HitRecord>>,
    per_block: u32,
    block: Option<(Events, Option<Readout>)>,
    /// The first event of the block, and the next of its photons.
    next_event: u32,
    next: u64,
}

impl Batches {
    fn trace_next(&mut self) -> Result<Batch> {
        let Transport { scene, emission, tracking, emitted, propagated, .. } = &self.transport;
        if (self.next_event, self.next) == (0, 0) {
            scene.refresh().run(1).and_then(|()| scene.sync())?;
        }
        let (events, readout) = self
            .block
            .take()
            .map_or_else(|| self.transport.block(self.next_event, self.per_block), Ok)?;
        let photons =
            self.photons.first(usize::try_from(events.photons() - self.next).unwrap_or(usize::MAX));
        let work = photons.emit(&events, self.next)?.then(emitted.on(&photons)?);
        let work =
            work.then(photons.propagate(scene, tracking.clone())?).then(propagated.on(&photons)?);
        readout
            .iter()
            .try_fold(work, |work, readout| readout.acquire(&photons).map(|daq| work.then(daq)))?
            .run(1)?;
        let tally = photons.tally()?;
        let detected = tally.count(history::DETECTED) as usize;
        let hits = self
            .room
            .as_ref()
            .map_or(Ok(Vec::new()), |room| photons.gather_hits(room, detected))?;

        self.next += photons.len() as u64;
        let (range, share) =
            (events.range(), (self.next + 1) as f64 / (events.photons() + 1) as f64);
        let done = (f64::from(range.start) + share * range.len() as f64)
            / f64::from(emission.event_range().end);
        if self.next < events.photons() {
            self.block = Some((events, readout));
            return Ok(Batch { tally, hits, readout: None, photons, done });
        }
        (self.next_event, self.next) = (range.end, 0);
        Ok(Batch { tally, hits, readout, photons, done })
    }
}

impl Iterator for Batches {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        let end = self.transport.emission.event_range().end;
        (self.next_event < end).then(|| self.trace_next().inspect_err(|_| self.next_event = end))
    }
}
