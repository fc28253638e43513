//! Traces batches on one device.

use std::sync::Arc;

use super::batch::Batch;
use super::planner::{BatchRange, PHOTONS_PER_HIT};
use super::readouts::Replay;
use super::run::{EMITTED_SUMS, Transport};
use super::tracking::Tracking;
use crate::device::{Buffer, Stream};
use crate::error::{Result, require};
use crate::photon::detector::Readout;
use crate::photon::history;
use crate::photon::photons::{Photons, counters};
use crate::photon::record::WEIGHT_ONE;
use crate::photon::scoring::{
    AbsorptionSums, DeviceHits, HitRecord, NarrowSums, PathLengths, PhotonCounts, ReplayRecord,
    Sensitivity,
};
use crate::photon::source::Events;
use crate::schedule::{Schedule, Watch};

/// The memory for a batch on one device.
#[derive(Debug)]
pub(super) struct BatchWorker {
    pub transport: Transport,
    photons: Photons,
    narrow: NarrowSums,
    replay: Option<ReplayRecord>,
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
        mut transport: Transport,
        photons: Photons,
        hit_buffers: Option<([Buffer<HitRecord>; 2], Stream)>,
    ) -> Result<Self> {
        let photons = photons.seed(transport.seed);
        let narrow = NarrowSums::new(transport.scene.device(), Vec::new())?;
        let most = Sensitivity::MOST;
        require!(
            transport.sensitivities.len() <= most,
            "a run has at most {most} sensitivity maps"
        );
        transport.tracking = transport.scaled_tracking()?;
        let paths = transport
            .paths
            .as_ref()
            .map(|own| PathLengths::new(&transport.scene, own, photons.len()));
        transport.tracking.readouts.paths = paths.transpose()?;
        let replay =
            transport.sensitivities.first().map(|_| ReplayRecord::new(&photons)).transpose()?;
        // Compiling belongs to the set-up, and not to the first batch.
        transport.tracking.program(&transport.scene)?;
        for own in &transport.sensitivities {
            replaying(&transport.tracking, own).program(&transport.scene)?;
        }
        photons.tally_program()?;
        transport.sums.iter().try_for_each(|_| photons.hit_sums_program().map(drop))?;
        Ok(Self { hit_buffers, photons, narrow, replay, transport, events: None })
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
        let Transport { scene, tracking, propagated, sensitivities, .. } = &self.transport;
        let events =
            known.cloned().or(self.events.take()).filter(|own| own.range() == range.events);
        let events = events.map_or_else(
            || self.transport.block(range.events.start, range.events.len() as u32),
            Ok,
        )?;
        let photons = self.photons.first(range.count);
        let is_scaled = tracking.readouts.is_scaled_by_source;
        let emitted = is_scaled.then(|| counters(scene.device(), EMITTED_SUMS)).transpose()?;
        let (slots, any) =
            ((&*events, range.first), emitted.as_ref().unwrap_or(&photons.weight_sums));
        let work = self.transport.emit(&photons, tracking, slots, |own| own.value(0u64), any)?;
        let sums = AbsorptionSums::new(scene)?;
        let work =
            work.then(photons.propagate_summing(scene, tracking, &self.narrow, Some(&sums))?);
        let note =
            sensitivities.first().zip(self.replay.as_ref()).map(|own| own.0.note(&photons, own.1));
        let work = note.transpose()?.into_iter().fold(work, Schedule::then);
        let work = work.then(propagated.on(&photons)?);
        let digitize = readout.map(|readout| readout.acquire(&photons)).transpose()?;
        work.then(digitize.unwrap_or_default()).run_watched(1, &mut *watch)?;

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
        let paths = tracking.readouts.paths.as_ref().filter(|_| count > 0);
        let kept = if self.hit_buffers.is_some() { count } else { 0 };
        let (path_sums, paths) =
            paths.map(|own| own.gather(&photons, scene, kept)).transpose()?.unwrap_or_default();
        let emitted_power = match emitted {
            Some(sums) => sums.to_vec()?.into_iter().map(u128::from).sum(),
            None => u128::from(tally.photons()) * WEIGHT_ONE as u128,
        };
        // This replaces the photons, so it comes last.
        for own in sensitivities.iter().filter(|own| own.has_hits(&detected)) {
            self.replay(own, &photons, slots)?.run_watched(1, |_| watch(0))?;
        }
        self.events = Some(events).filter(|_| !range.completes);
        Ok((
            Batch {
                paths,
                path_sums,
                emitted_power,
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

    /// Returns the work of tracing those of a batch's photons again that a detector has seen.
    fn replay(
        &self,
        map: &Sensitivity,
        photons: &Photons,
        slots: (&Events, u64),
    ) -> Result<Schedule> {
        let (Transport { scene, tracking, emitted, .. }, Some(record)) =
            (&self.transport, &self.replay)
        else {
            return Ok(Schedule::new());
        };
        Ok((photons.emit(slots.0, slots.1)?.then(emitted.on(photons)?))
            .then(map.choose(photons, slots, record)?)
            .then(photons.propagate(scene, replaying(tracking, map))?)
            .then(map.compare(photons, record)?))
    }
}

fn replaying(tracking: &Tracking, map: &Sensitivity) -> Tracking {
    let mut rules = tracking.bare().fluence(&map.paths);
    rules.readouts.replay = Replay::Running;
    rules
}
