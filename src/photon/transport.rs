//! Any number of photons from sources to their ends, in batches of bounded memory.

use super::record::PhotonRecord;
use super::tally::HitRecord;
use super::{Emission, Hit, Photons, Scene, Tally, history};
use crate::device::Buffer;
use crate::error::{Result, require};

/// Each batch ends with a few long-lived photons on an idle device, so a GPU wants many.
const GPU_BATCH: usize = 1 << 24;
const CPU_BATCH_PER_CORE: usize = 1 << 17;

/// There is room for one hit in this many photons. More are fetched in portions.
const PHOTONS_PER_HIT: usize = 8;

/// Left free for sources and counters.
const SPARE_BYTES: u64 = 1 << 16;

/// Describes a run of an [`Emission`] through a [`Scene`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Transport {
    scene: Scene,
    emission: Emission,
    seed: u64,
    max_steps: u32,
    batch: Option<usize>,
}

impl Transport {
    /// The default of [`Transport::max_steps`].
    pub const MAX_STEPS: u32 = 1000;

    /// A run with seed 0.
    pub fn new(scene: &Scene, emission: Emission) -> Self {
        Self { scene: scene.clone(), emission, seed: 0, max_steps: Self::MAX_STEPS, batch: None }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the steps after which a photon is given up, and counted as alive.
    pub fn max_steps(self, max_steps: u32) -> Self {
        Self { max_steps, ..self }
    }

    /// Sets the photons in a batch, which changes no result. The default fits the device's memory.
    pub fn batch(self, photons: usize) -> Self {
        Self { batch: Some(photons), ..self }
    }

    /// Allocates a batch. Each item of the iterator then traces the next.
    pub fn batches(self) -> Result<Batches> {
        self.emission.emitters()?;
        self.emission.sources.iter().try_for_each(|(source, _)| source.validate(&self.scene))?;
        require!(self.batch != Some(0), "a batch needs at least one photon");
        let (device, total) = (self.scene.device(), self.emission.photons());
        let wanted = self.batch.unwrap_or_else(|| {
            let info = device.info();
            let usual =
                if info.is_cpu() { CPU_BATCH_PER_CORE * info.compute_units } else { GPU_BATCH };
            // Other programs and the driver need some of a card's memory too.
            let free = device.memory_available().saturating_sub(SPARE_BYTES).min(info.memory / 2);
            let fitting = free / (Photons::BYTES + size_of::<HitRecord>() / PHOTONS_PER_HIT) as u64;
            let in_one_buffer = device.largest_buffer() / size_of::<PhotonRecord>() as u64;
            usual.min(fitting.min(in_one_buffer) as usize).max(1024)
        });
        let size = wanted.min(usize::try_from(total).unwrap_or(usize::MAX));
        let photons = Photons::new(device, size)?.seed(self.seed);
        self.scene.transport_program()?;
        let room = Buffer::new(device, "hits", size.div_ceil(PHOTONS_PER_HIT))?;
        Ok(Batches { transport: self, photons, room, next: 0 })
    }

    /// Traces every photon and counts what became of them.
    pub fn tally(self) -> Result<Tally> {
        let mut tally = Tally::default();
        let mut batches = self.batches()?;
        while let Some(photons) = batches.trace_next()? {
            tally += photons.tally()?;
        }
        Ok(tally)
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
}

/// The batches of a [`Transport`], each traced when it is asked for.
#[derive(Debug)]
pub struct Batches {
    transport: Transport,
    photons: Photons,
    room: Buffer<HitRecord>,
    next: u64,
}

impl Batches {
    fn trace_next(&mut self) -> Result<Option<Photons>> {
        let Transport { scene, emission, max_steps, .. } = &self.transport;
        let (first, left) = (self.next, emission.photons() - self.next);
        if left == 0 {
            return Ok(None);
        }
        let photons = self.photons.first(usize::try_from(left).unwrap_or(usize::MAX));
        self.next += photons.len() as u64;
        photons.emit(emission, first)?.then(photons.propagate(scene, *max_steps)?).run(1)?;
        Ok(Some(photons))
    }
}

impl Iterator for Batches {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        let photons = self.trace_next().transpose()?;
        Some(photons.and_then(|photons| {
            let tally = photons.tally()?;
            Ok(Batch {
                tally,
                hits: photons.gather_hits(&self.room, tally.count(history::DETECTED) as usize)?,
            })
        }))
    }
}
