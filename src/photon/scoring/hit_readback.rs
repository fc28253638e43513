//! Copies hits to the host and sorts them.

use rayon::prelude::*;

use super::hit::{Hit, HitRecord};
use super::tally::Tally;
use crate::device::{Buffer, Stream};
use crate::error::Result;
use crate::photon::history;
use crate::photon::photons::Photons;

/// Hits that a tally has gathered on the device, in any order.
#[derive(Debug)]
pub(in crate::photon) struct DeviceHits {
    pub buffer: Buffer<HitRecord>,
    pub count: usize,
    /// The stream on which they are copied.
    pub stream: Stream,
}

impl DeviceHits {
    /// Copies them to the host, ordered by event and number.
    pub fn fetch(&self) -> Result<Vec<Hit>> {
        let mut runs = SortedRuns::default();
        self.add_to(&mut runs).map(|()| runs.into_order())
    }

    fn add_to(&self, all: &mut SortedRuns) -> Result<()> {
        all.hits.reserve(self.count);
        self.buffer.visit(&self.stream, 0..self.count, |records| all.add(records))
    }
}

/// Hits in runs, each of which is sorted.
#[derive(Default)]
struct SortedRuns {
    hits: Vec<Hit>,
    /// Whether a run starts before the end of an earlier one.
    overlap: bool,
}

impl SortedRuns {
    /// Sorting only the keys moves a quarter of the bytes.
    fn add(&mut self, records: &[HitRecord]) {
        let (start, hit) = (self.hits.len(), |n: usize| Hit::from_record(records[n]));
        if let Some(order) = order_of_few(records) {
            self.hits.extend(order.iter().map(|&n| hit(n.into())));
        } else {
            let keys = records.par_iter().with_min_len(Hit::MIN_PER_THREAD).enumerate();
            let mut keys: Vec<_> = keys.map(|(n, hit)| (hit.event, hit.number, n as u32)).collect();
            keys.par_sort_unstable_by_key(|key| (key.0, key.1));
            let ordered = keys.par_iter().with_min_len(Hit::MIN_PER_THREAD);
            self.hits.par_extend(ordered.map(|key| hit(key.2 as usize)));
        }
        let joint = self.hits[..start].last().zip(self.hits.get(start));
        self.overlap |= joint.is_some_and(|(a, b)| (a.event, a.number) > (b.event, b.number));
    }

    fn into_order(mut self) -> Vec<Hit> {
        if self.overlap {
            self.hits.par_sort_unstable_by_key(|hit| (hit.event, hit.number));
        }
        self.hits
    }
}

/// The order of the hits of one small event, by a counting sort, which is several times faster.
fn order_of_few(records: &[HitRecord]) -> Option<Vec<u16>> {
    const EMPTY: u16 = u16::MAX;
    let event = records.first().filter(|_| records.len() < EMPTY.into())?.event;
    let is_small = |hit: &HitRecord| hit.event == event && hit.number < EMPTY.into();
    let mut slots = Vec::new();
    for (hit, n) in records.iter().zip(0..) {
        let slot = is_small(hit).then_some(hit.number as usize)?;
        if slot >= slots.len() {
            slots.resize((slot + 1).next_power_of_two(), EMPTY);
        }
        slots[slot] = n;
    }
    slots.retain(|&n| n != EMPTY);
    // Photons from a program's arrays may share a number.
    (slots.len() == records.len()).then_some(slots)
}

impl Photons {
    /// Waits for the queued work and returns the detected photons, ordered by event and number.
    pub fn hits(&self) -> Result<Vec<Hit>> {
        self.hits_of(&self.tally()?)
    }

    /// Like [`Photons::hits`], for photons that have already been counted.
    pub(in crate::photon) fn hits_of(&self, tally: &Tally) -> Result<Vec<Hit>> {
        match tally.count(history::DETECTED) as usize {
            0 => Ok(Vec::new()),
            count => self.hits_through(&Buffer::pooled(&self.device, "hits", count)?, count),
        }
    }

    /// Like [`Photons::hits`], for `all` hits. If `buffer` is too small for them, it takes those of
    /// as many photons at a time as it has room for.
    pub(in crate::photon) fn hits_through(
        &self,
        buffer: &Buffer<HitRecord>,
        all: usize,
    ) -> Result<Vec<Hit>> {
        let chunk = if all > buffer.len() { buffer.len() } else { self.len() };
        let mut hits = SortedRuns { hits: Vec::with_capacity(all), overlap: false };
        for first in (0..self.len()).step_by(chunk.max(1)) {
            let counts = self.count_range(first..self.len().min(first + chunk), 0, Some(buffer))?;
            let count = counts.tally.count(history::DETECTED) as usize;
            DeviceHits { buffer: buffer.clone(), count, stream: self.device.stream() }
                .add_to(&mut hits)?;
        }
        Ok(hits.into_order())
    }
}
