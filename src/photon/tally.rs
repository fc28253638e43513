//! What became of photons: counts of all, and a record of each detected one.

use std::ops::AddAssign;
use std::sync::atomic::Ordering;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::photons::GROUP;
use super::record::{self, Motion, WEIGHT_ONE};
use super::{Photons, Scene, history};
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::Result;
use crate::schedule::{Launch, Schedule, Task};

/// `HitRecord` in `cl/photon/tally.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct HitRecord {
    motion: Motion,
    number: u64,
    event: u32,
    solid: i32,
}

/// A detected photon, in SI.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Its event.
    pub event: u32,
    /// Its number within the event.
    pub number: u64,
    /// The index into [`Scene::solids`](super::Scene::solids) of what detected it.
    pub solid: i32,
    /// Where.
    pub position: [f64; 3],
    /// When.
    pub time: f32,
    /// The way it was going.
    pub direction: [f32; 3],
    /// Its wavelength in vacuum.
    pub wavelength: f32,
    /// What happened to it on the way: see [`history`].
    pub history: u32,
}

/// Counts of photons by their history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    photons: u64,
    alive: u64,
    by_bit: [u64; history::BITS],
    /// In fixed point: of each ending, and of the living.
    weights: [i128; history::ENDING_BITS + 1],
}

impl Tally {
    /// All photons.
    pub fn photons(&self) -> u64 {
        self.photons
    }

    /// Those that have not ended. With the endings they add up to all.
    pub fn alive(&self) -> u64 {
        self.alive
    }

    /// Those that have a bit of [`history`]. For several bits it is the sum of their counts.
    pub fn count(&self, bits: u32) -> u64 {
        (0..history::BITS).filter(|bit| bits >> bit & 1 == 1).map(|bit| self.by_bit[bit]).sum()
    }

    /// The weight that went to some endings, in photons. It is their count, unless photons have
    /// [weights](super::Tracking::weights). That of the roulette is its losses less its gains.
    pub fn weight(&self, endings: u32) -> f64 {
        (0..history::ENDING_BITS)
            .filter(|bit| endings >> bit & 1 == 1)
            .map(|bit| self.weights[bit])
            .sum::<i128>() as f64
            / WEIGHT_ONE
    }

    /// The weight of those that have not ended.
    pub fn alive_weight(&self) -> f64 {
        self.weights[history::ENDING_BITS] as f64 / WEIGHT_ONE
    }
}

impl Tally {
    pub(super) fn to_words(self) -> Vec<i128> {
        let counts = [self.photons, self.alive].into_iter().chain(self.by_bit).map(i128::from);
        counts.chain(self.weights).collect()
    }

    pub(super) fn from_words(words: &[i128]) -> Self {
        let mut words = words.iter().copied();
        let mut next = || words.next().unwrap_or(0);
        let (photons, alive, by_bit) =
            (next() as u64, next() as u64, std::array::from_fn(|_| next() as u64));
        Self { photons, alive, by_bit, weights: std::array::from_fn(|_| next()) }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.photons += other.photons;
        self.alive += other.alive;
        self.weights.iter_mut().zip(other.weights).for_each(|(sum, weight)| *sum += weight);
        self.by_bit.iter_mut().zip(other.by_bit).for_each(|(sum, count)| *sum += count);
    }
}

impl Photons {
    /// Waits for the queued work and counts the photons by their history.
    pub fn tally(&self) -> Result<Tally> {
        let counts = Buffer::<u32>::pooled(&self.device, "tallies", history::BITS + 1)?;
        counts.clear()?;
        let info = self.device.info();
        let range = if info.is_cpu() {
            Range::linear(1, 1)
        } else {
            Range::linear(1024 * info.compute_units, GROUP)
        };
        let launch = Launch::new(&self.tally_program()?, "count_histories", range);
        launch.buffer(&self.records).value(self.len() as u32).buffer(&counts).builtin()?.run()?;
        let counts = counts.to_vec()?;
        let (by_bit, alive): ([u64; history::BITS], u64) =
            (std::array::from_fn(|bit| counts[bit].into()), counts[history::BITS].into());
        let mut weights = std::array::from_fn(|bit| {
            i128::from(if bit < history::ENDING_BITS { by_bit[bit] } else { alive })
                * WEIGHT_ONE as i128
        });
        if self.weighted.load(Ordering::Relaxed) {
            let sums = Buffer::<u64>::zeroed(&self.device, "tallies", weights.len())?;
            let launch =
                Launch::new(&self.tally_program()?, "sum_weights", range).buffer(&self.records);
            launch.value(self.len() as u32).buffer(&sums).builtin()?.run()?;
            let (sums, ledger) = (sums.to_vec()?, self.ledger.to_vec()?);
            weights = std::array::from_fn(|bit| sums[bit].into());
            weights[history::BULK_ABSORBED.ilog2() as usize] += i128::from(ledger[0]);
            weights[history::ROULETTE.ilog2() as usize] -= i128::from(ledger[1]);
        }
        Ok(Tally { photons: self.len() as u64, alive, by_bit, weights })
    }

    /// Waits for the queued work and returns the detected photons, ordered by event and number.
    pub fn hits(&self) -> Result<Vec<Hit>> {
        let detected = self.tally()?.count(history::DETECTED) as usize;
        self.gather_hits(&Buffer::pooled(&self.device, "hits", detected)?, detected)
    }

    /// Waits for the queued work, and counts the photons that have one of these bits of
    /// [`history`] by the solid that they last met.
    pub fn count_by_solid(&self, scene: &Scene, bits: u32) -> Result<Vec<u32>> {
        let counts = Buffer::<u32>::zeroed(&self.device, "tallies", scene.solids().len())?;
        let launch =
            Launch::new(&self.tally_program()?, "count_by_solid", Range::linear(self.len(), GROUP));
        let launch = launch.buffer(&self.records).value(self.len() as u32).value(bits);
        launch.buffer(&counts).value(counts.len() as u32).builtin()?.run()?;
        counts.to_vec()
    }

    /// `detected` is their number. If `room` is too small for them, they come in portions.
    pub(super) fn gather_hits(
        &self,
        room: &Buffer<HitRecord>,
        detected: usize,
    ) -> Result<Vec<Hit>> {
        let (program, found) =
            (self.tally_program()?, Buffer::<u32>::pooled(&self.device, "tallies", 1)?);
        let portion = if detected <= room.len() { self.len() } else { room.len() }.max(1);
        let mut hits = Vec::with_capacity(detected);
        for first in (0..self.len()).step_by(portion).filter(|_| detected > 0) {
            let count = portion.min(self.len() - first);
            let launch = Launch::new(&program, "gather_hits", Range::linear(count, GROUP))
                .buffer(&self.records);
            let gather = launch
                .value(first as u32)
                .value(count as u32)
                .buffer(room)
                .buffer(&found)
                .builtin()?;
            Schedule::from(Task::fill(&found, 0)).then(gather).run(1)?;
            hits.par_extend(
                room.first(found.to_vec()?[0] as usize)?.into_par_iter().map(Hit::from_record),
            );
        }
        hits.par_sort_unstable_by_key(|hit| (hit.event, hit.number));
        Ok(hits)
    }

    fn tally_program(&self) -> Result<Program> {
        Program::build(&self.device, &record::source().file(embedded!("photon/tally.cl")))
    }
}

impl Hit {
    pub(super) fn motion(&self) -> Motion {
        let (Self { time, direction, wavelength, history, .. }, [position, residual]) =
            (*self, record::split(self.position));
        Motion { position, time, residual, wavelength, direction, history }
    }

    pub(super) fn record(&self) -> HitRecord {
        HitRecord {
            motion: self.motion(),
            number: self.number,
            event: self.event,
            solid: self.solid,
        }
    }

    pub(super) fn from_record(HitRecord { motion, number, event, solid }: HitRecord) -> Self {
        let Motion { time, direction, wavelength, history, .. } = motion;
        Self {
            event,
            number,
            solid,
            position: motion.position(),
            time,
            direction,
            wavelength,
            history,
        }
    }
}
