//! Traces batches on one device.

use std::sync::Arc;

use super::batch::Batch;
use super::planner::{BatchRange, PHOTONS_PER_HIT};
use super::run::Transport;
use crate::device::{Buffer, Stream};
use crate::error::Result;
use crate::photon::detector::Readout;
use crate::photon::history;
use crate::photon::photons::Photons;
use crate::photon::scoring::{AbsorptionSums, DeviceHits, HitRecord, NarrowSums, PhotonCounts};
use crate::photon::source::Events;
use crate::schedule::Watch;

/// The memory for a batch on one device.
#[derive(Debug)]
pub(super) struct BatchWorker {
    pub transport: Transport,
    photons: Photons,
    narrow: NarrowSums,
    /// Double buffering: one batch's hits are copied on this stream while the next batch fills the
    /// other buffer.
    hit_buffers: Option<([Buffer<HitRecord>; 2], Stream)>,
    events: Option<Arc<Events>>,
}

impl BatchWorker {
    pub fn new(transport: Transport, size: usize) -> Result<Self> {
        let device = transport.scene.device();
        let photons = Photons::new(device, size)?;
        let buffer = || Buffer::new(device, "hits", size.div_ceil(PHOTONS_PER_HIT));
        let hit_buffers =
            transport.hits.then(|| Ok(([buffer()?, buffer()?], Stream::new(device)?)));
        let hit_buffers = hit_buffers.transpose()?;
        if !transport.scene.channels().is_empty() {
            hit_buffers.iter().try_for_each(|([buffer, _], _)| buffer.prepare_staging())?;
        }
        let worker = Self::with_memory(transport, photons, hit_buffers)?;
        let Self { transport: Transport { scene, tracking, .. }, photons, narrow, .. } = &worker;
        drop(photons.propagate_summing(scene, tracking, narrow, None)?);
        Ok(worker)
    }

    /// A worker for one small batch. Such runs come in numbers, so all its memory is from the pool.
    pub fn for_small_run(transport: Transport, size: usize) -> Result<Self> {
        let device = transport.scene.device();
        let buffer = transport.hits.then(|| Buffer::pooled(device, "hits", size)).transpose()?;
        let hit_buffers = buffer.map(|buffer| ([buffer.clone(), buffer], device.stream()));
        let photons = Photons::allocate(device, size)?;
        Self::with_memory(transport, photons, hit_buffers)
    }

    fn with_memory(
        transport: Transport,
        photons: Photons,
        hit_buffers: Option<([Buffer<HitRecord>; 2], Stream)>,
    ) -> Result<Self> {
        let photons = photons.seed(transport.seed);
        let narrow = NarrowSums::new(transport.scene.device(), Vec::new())?;
        // Compiling belongs to the set-up, and not to the first batch.
        transport.tracking.program(&transport.scene)?;
        photons.tally_program()?;
        transport.sums.iter().try_for_each(|_| photons.hit_sums_program().map(drop))?;
        Ok(Self { hit_buffers, photons, narrow, transport, events: None })
    }

    /// A run can do without these, so they come after all that any worker needs.
    pub fn with_narrow_sums(self) -> Result<Self> {
        Ok(Self { narrow: self.transport.tracking.narrow_sums(&self.transport.scene)?, ..self })
    }

    /// `known` holds the batch's events, if they were prepared on this worker's scene. Hits that
    /// are left on the device must be fetched before the batch after the next.
    pub fn trace(
        &mut self,
        range: &BatchRange,
        known: Option<&Arc<Events>>,
        readout: Option<&Readout>,
        watch: Watch<'_>,
    ) -> Result<(Batch, Option<DeviceHits>)> {
        let Transport { scene, tracking, emitted, propagated, .. } = &self.transport;
        let events =
            known.cloned().or(self.events.take()).filter(|own| own.range() == range.events);
        let events = events.map_or_else(
            || self.transport.block(range.events.start, range.events.len() as u32),
            Ok,
        )?;
        let photons = self.photons.first(range.count);
        let work = photons.emit(&events, range.first)?.then(emitted.on(&photons)?);
        let sums = AbsorptionSums::new(scene)?;
        let work =
            work.then(photons.propagate_summing(scene, tracking, &self.narrow, Some(&sums))?);
        let work = work.then(propagated.on(&photons)?);
        let digitize = readout.map(|readout| readout.acquire(&photons)).transpose()?;
        work.then(digitize.unwrap_or_default()).run_watched(1, watch)?;
        self.events = Some(events).filter(|_| !range.completes);

        self.hit_buffers.iter_mut().for_each(|(hit_buffers, _)| hit_buffers.swap(0, 1));
        let buffer = self.hit_buffers.as_ref().map(|([buffer, _], stream)| (buffer, stream));
        let PhotonCounts { tally, detected, aborted } = photons.count_range(
            0..photons.len(),
            scene.solids().len(),
            buffer.map(|buffer| buffer.0),
        )?;
        let count = tally.count(history::DETECTED) as usize;
        let (hits, gathered) = match buffer.filter(|_| count > 0) {
            Some((buffer, _)) if count > buffer.len() => {
                (photons.hits_through(buffer, count)?, None)
            }
            Some((buffer, stream)) => (
                Vec::new(),
                Some(DeviceHits { buffer: buffer.clone(), count, stream: stream.clone() }),
            ),
            None => (Vec::new(), None),
        };
        let wanted = self.transport.sums.filter(|_| count > 0);
        let hit_sums = wanted.map(|own| photons.sum_hits(scene, own)).transpose()?;
        let (done, failures) = (range.done, Vec::new());
        let absorbed =
            if tally.weight(history::BULK_ABSORBED) > 0.0 { sums.read(scene)? } else { Vec::new() };
        Ok((
            Batch {
                tally,
                hits,
                detected,
                aborted,
                absorbed,
                sums: hit_sums.unwrap_or_default(),
                readout: None,
                complete_events: None,
                done,
                failures,
            },
            gathered,
        ))
    }
}
