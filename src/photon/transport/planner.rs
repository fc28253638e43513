//! Divides a run into batches that fit the devices.

use std::ops::Range;
use std::sync::Arc;

use super::position::{Pause, Position};
use super::run::Transport;
use crate::device::Device;
use crate::error::{Result, require};
use crate::photon::detector::ChannelRecord;
use crate::photon::photons::Photons;
use crate::photon::record::PhotonRecord;
use crate::photon::scoring::{HitRecord, PathLengths, ReplayRecord};
use crate::photon::source::Events;

/// Each of a worker's two hit buffers holds one hit for this many photons. More hits are copied in
/// chunks.
pub(super) const PHOTONS_PER_HIT: usize = 4;

/// The fraction of the free memory that photons take. The rest is for counters and channels' hits.
const PHOTON_MEMORY_FRACTION: f64 = 0.75;

/// Batches are not made smaller than this to spread a run over workers.
const MIN_SHARED_BATCH: u64 = 1 << 14;

/// The hits of so many photons are copied in less time than a stream takes to create.
const MAX_SMALL_RUN: u64 = 1 << 16;

/// The host takes a hundredth of a second over the hits of so many photons.
const MAX_LAST_BATCH: u64 = 3 << 19;

/// A block of events that are wanted one by one has about this many photons, which fill a GPU.
const PHOTONS_PER_EARLY_BLOCK: u64 = 1 << 21;

/// With a DAQ a run pauses only between blocks, or within a block of one event. So a block has at most
/// about this many batches. Several workers take as many each between two pauses.
const BATCHES_PER_PAUSE: u64 = 4;

/// The consecutive photons of a block of events that make one batch.
#[derive(Clone, Debug)]
pub(super) struct BatchRange {
    pub events: Range<u32>,
    pub first: u64,
    pub count: usize,
    /// Whether it is the last batch of those events.
    pub completes: bool,
    /// The fraction of the run that is done after it.
    pub done: f64,
    /// The photons of the run before it.
    pub earlier: u64,
}

impl BatchRange {
    /// The photons of the run, extrapolated from those up to the end of this batch.
    pub fn total(&self) -> u64 {
        ((self.earlier + self.count as u64) as f64 / self.done).round() as u64
    }
}

/// Plans the batches of a run in order. Every rank arrives at the same plan.
#[derive(Debug)]
pub(super) struct BatchPlanner {
    pub transport: Transport,
    pub size: usize,
    per_block: u32,
    block: Option<Arc<Events>>,
    /// The first event of the current block. `next` is the first of its photons that is not yet
    /// planned.
    next_event: u32,
    next: u64,
    planned: u64,
    /// The next pause, whose photons count from the start.
    pause: Pause,
}

impl BatchPlanner {
    pub fn new(transport: Transport) -> Result<Self> {
        require!(transport.batch != Some(0), "a batch needs at least one photon");
        let (scenes, ranks) = (transport.scenes(), &transport.ranks);
        // Other programs and the driver need some of a card's memory too.
        let free = |device: &Device| device.memory_available().min(device.info().memory / 2);
        let (lead, daq) = (&transport.scene, transport.daq.as_ref());
        let records = daq.map_or(0, |daq| daq.takes as usize * lead.channels().len());
        let readable = lead
            .default_batch()
            .min(free(lead.device()) as usize / 16 / size_of::<ChannelRecord>());
        let per_block = transport.emission.events_per_block().min(readable / records.max(1)).max(1);
        let mut per_block = ranks.least(per_block as u64)? as u32;
        let (start, end) = (transport.start, transport.emission.event_range().end);
        let (first, pause) = (start.event.min(end.saturating_sub(1)), transport.first_pause);
        let mut block = block_from(&transport, first, per_block, pause)?;
        let wanted = match (transport.is_by_event, transport.batch.map(|own| own as u64)) {
            (true, batch) => batch.unwrap_or(PHOTONS_PER_EARLY_BLOCK),
            (false, _) if daq.is_none() => u64::MAX,
            (false, batch) => {
                ranks.least(BATCHES_PER_PAUSE * batch.unwrap_or(lead.default_batch() as u64))?
            }
        };
        let fitting =
            u128::from(wanted) * block.range().len() as u128 / u128::from(block.photons().max(1));
        per_block = fitting.clamp(1, per_block.into()) as u32;
        // The readout of an event that has been begun was saved alone.
        let most = if start.photon > 0 && daq.is_some() { 1 } else { per_block };
        if block.range().len() > most as usize {
            block = block_from(&transport, first, most, pause)?;
        }

        let bytes = bytes_per_photon(&transport);
        let copied = if transport.worker_count() > 1 { transport.accumulators().len() } else { 0 };
        let own_sums = (copied * size_of::<u64>()) as u64;
        let widest = size_of::<PhotonRecord>().max(path_bytes(&transport));
        let fitting = scenes.iter().map(|scene| {
            let (device, default) = (scene.device(), scene.default_batch());
            let sharers = scenes.iter().filter(|other| other.device() == device).count();
            let left = (free(device) / sharers as u64).saturating_sub(own_sums);
            let fitting = left as f64 * PHOTON_MEMORY_FRACTION / bytes as f64;
            default.min(device.largest_buffer() as usize / widest).min(fitting as usize)
        });
        let mut size = ranks.least(fitting.min().unwrap_or(0).max(1024) as u64)?;
        // Later blocks may have more photons than the first.
        let all = (block.range().end == end).then(|| block.photons().saturating_sub(start.photon));
        if let Some(all) = all.filter(|_| transport.worker_count() > 1) {
            size =
                size.min(all.div_ceil(2 * transport.worker_count() as u64).max(MIN_SHARED_BATCH));
        }
        let size = transport.batch.map_or(size, |batch| batch as u64).min(all.unwrap_or(u64::MAX));
        Ok(Self {
            transport,
            size: size as usize,
            per_block,
            block: Some(block).filter(|_| start.event < end),
            next_event: start.event,
            next: start.photon,
            planned: 0,
            pause: Pause { event: pause, ..Pause::NEVER },
        })
    }

    /// Whether the whole run is one batch that is so small that overlapping its work gains nothing.
    pub fn is_small(&self) -> bool {
        let is_all = |block: &Arc<Events>| block.range() == self.transport.emission.event_range();
        let all = self.block.as_ref().filter(|block| is_all(block)).map(|block| block.photons());
        all.is_some_and(|all| all <= MAX_SMALL_RUN.min(self.size as u64))
    }

    pub fn first_block(&self) -> Option<Range<u32>> {
        self.block.as_ref().map(|block| block.range())
    }

    pub fn run_to(&mut self, Pause { event, photons }: Pause) {
        let least = match self.transport.worker_count() as u64 {
            1 => 1,
            workers => BATCHES_PER_PAUSE * workers * self.size.max(1) as u64,
        };
        self.pause = Pause { event, photons: self.planned.saturating_add(photons.max(least)) };
    }

    /// That of the first photon that is not yet planned.
    pub fn position(&self) -> Position {
        let within = self.block.as_ref().filter(|_| self.next > 0).map(|own| own.locate(self.next));
        let (event, photon) = within.unwrap_or((self.next_event, 0));
        Position { event, photon }
    }

    fn pauses(&self) -> bool {
        let is_within = |block: &Arc<Events>| self.next > 0 && block.range().len() > 1;
        let may_pause = self.transport.daq.is_none() || !self.block.as_ref().is_some_and(is_within);
        self.next_event >= self.pause.event || (self.planned >= self.pause.photons && may_pause)
    }

    /// The host takes a batch's hits while the device traces the next, so the last batches halve.
    fn next_count(&self, left: u64, is_last_block: bool) -> u64 {
        let Transport { hits, batch, scene, .. } = &self.transport;
        let has_hits = *hits && !scene.channels().is_empty();
        let is_last = is_last_block && left <= self.size as u64;
        match has_hits && batch.is_none() && is_last && left > MAX_LAST_BATCH {
            true => left / 2,
            false => left.min(self.size as u64),
        }
    }

    /// The next batch, with its events prepared on the transport's first scene.
    pub fn next(&mut self) -> Result<Option<(BatchRange, Arc<Events>)>> {
        let end = self.transport.emission.event_range().end;
        if self.next_event == end || self.pauses() {
            return Ok(None);
        }
        let events = self.block.take().map_or_else(
            || block_from(&self.transport, self.next_event, self.per_block, self.pause.event),
            Ok,
        )?;
        let (range, first, all) = (events.range(), self.next, events.photons());
        let count = self.next_count(all - first, range.end == end);
        // A resumed run counts from where it started.
        let Position { event: start, photon: begun } = self.transport.start;
        let begun = if range.start == start { begun } else { 0 };
        let (completes, share) =
            (first + count == all, (first + count - begun + 1) as f64 / (all - begun + 1) as f64);
        let done =
            (f64::from(range.start - start) + share * range.len() as f64) / f64::from(end - start);
        self.block = (!completes).then(|| events.clone());
        (self.next_event, self.next) =
            if completes { (range.end, 0) } else { (range.start, first + count) };
        let earlier = self.planned;
        self.planned += count;
        Ok(Some((
            BatchRange { events: range, first, count: count as usize, completes, done, earlier },
            events,
        )))
    }
}

/// A block ends at a pause, and where the events that an earlier run has begun end.
fn block_from(transport: &Transport, first: u32, most: u32, pause: u32) -> Result<Arc<Events>> {
    let ends = [pause].into_iter().chain(transport.emission.earlier.as_ref().map(|own| own.events));
    transport
        .block(first, ends.filter(|&end| end > first).fold(most, |most, end| most.min(end - first)))
}

fn path_bytes(transport: &Transport) -> usize {
    transport.paths.as_ref().map_or(0, |own| PathLengths::bytes_per_photon(own.len()))
}

/// A path takes half as much again while it is gathered. The few bytes of an energy scale fit into
/// the memory that is left free.
fn bytes_per_photon(transport: &Transport) -> usize {
    let replay = transport.sensitivities.first().map_or(0, |_| ReplayRecord::BYTES_PER_PHOTON);
    Photons::BYTES
        + 2 * size_of::<HitRecord>() / PHOTONS_PER_HIT
        + 3 * path_bytes(transport) / 2
        + replay
}
