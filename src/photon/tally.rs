//! What became of photons, in counts and in weights.

use std::ops::AddAssign;

use super::hits::HitRecord;
use super::photons::GROUP;
use super::record::{self, WEIGHT_ONE};
use super::{Photons, Scene, history};
use crate::device::{Buffer, Device, Pod, Program, Range, embedded};
use crate::error::Result;
use crate::schedule::Launch;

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

    /// The weight that went to some endings, in photons. It is their count, unless photons start with
    /// weights or [get them](super::Tracking::weights). That of the roulette is its losses less its gains.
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

/// So many zeros to count in.
pub(super) fn counters<T: Pod>(device: &Device, count: usize) -> Result<Buffer<T>> {
    let counters = Buffer::pooled(device, "tallies", count)?;
    counters.clear().map(|()| counters)
}

/// All that one pass over some photons counts.
pub(super) struct Census {
    pub tally: Tally,
    /// By solid, or empty for none at all.
    pub detected: Vec<u32>,
    pub aborted: Vec<u32>,
}

impl Photons {
    /// Waits for the queued work and counts the photons by their history.
    pub fn tally(&self) -> Result<Tally> {
        self.census(0..self.len(), 0, None).map(|census| census.tally)
    }

    /// Counts at so many `solids` too, and leaves as many hits in `room` as fit. The weights that
    /// were lost on the way are those of all photons.
    pub(super) fn census(
        &self,
        photons: std::ops::Range<usize>,
        solids: usize,
        room: Option<&Buffer<HitRecord>>,
    ) -> Result<Census> {
        let (info, weighted) = (self.device.info(), self.has_weights());
        let range = if info.is_cpu() {
            Range::linear(1, 1)
        } else {
            Range::linear(1024 * info.compute_units, GROUP)
        };
        let counts = counters::<u32>(&self.device, history::BITS + 2)?;
        let sums = counters::<u64>(&self.device, history::ENDING_BITS + 1)?;
        let by_solid = counters::<u32>(&self.device, 2 * solids)?;
        let room = room.cloned().map_or_else(|| Buffer::pooled(&self.device, "hits", 0), Ok)?;
        (Launch::new(&self.tally_program()?, "take_census", range).buffer(&self.records))
            .value(photons.start as u32)
            .value(photons.len() as u32)
            .buffer(&counts)
            .value(u32::from(weighted))
            .buffer(&sums)
            .value(solids as u32)
            .buffer(&by_solid)
            .value(room.len() as u32)
            .buffer(&room)
            .builtin()?
            .run()?;

        let counts = counts.to_vec()?;
        let (by_bit, alive): ([u64; history::BITS], u64) =
            (std::array::from_fn(|bit| counts[bit].into()), counts[history::BITS].into());
        let mut weights = std::array::from_fn(|bit| {
            i128::from(if bit < history::ENDING_BITS { by_bit[bit] } else { alive })
                * WEIGHT_ONE as i128
        });
        if weighted {
            let (sums, ledger) = (sums.to_vec()?, self.ledger.to_vec()?);
            weights = std::array::from_fn(|bit| sums[bit].into());
            weights[history::BULK_ABSORBED.ilog2() as usize] += i128::from(ledger[0]);
            weights[history::ROULETTE.ilog2() as usize] -= i128::from(ledger[1]);
        }
        let tally = Tally { photons: photons.len() as u64, alive, by_bit, weights };
        let read = |bit, first: usize| {
            by_solid.view(first..first + if tally.count(bit) > 0 { solids } else { 0 })?.to_vec()
        };
        Ok(Census {
            tally,
            detected: read(history::DETECTED, 0)?,
            aborted: read(history::ABORTED, solids)?,
        })
    }

    /// Waits for the queued work, and counts the photons that have one of these bits of
    /// [`history`] by the solid that they last met.
    pub fn count_by_solid(&self, scene: &Scene, bits: u32) -> Result<Vec<u32>> {
        let counts = counters::<u32>(&self.device, scene.solids().len())?;
        let launch =
            Launch::new(&self.tally_program()?, "count_by_solid", Range::linear(self.len(), GROUP));
        let launch = launch.buffer(&self.records).value(self.len() as u32).value(bits);
        launch.buffer(&counts).value(counts.len() as u32).builtin()?.run()?;
        counts.to_vec()
    }

    fn tally_program(&self) -> Result<Program> {
        Program::build(&self.device, &record::source().file(embedded!("photon/tally.cl")))
    }
}
