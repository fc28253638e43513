//! Counts photons and their weights by history.

use std::ops::AddAssign;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::hit::HitRecord;
use crate::device::{Buffer, Device, Program, Range, Source};
use crate::error::Result;
use crate::photon::geometry::Scene;
use crate::photon::history;
use crate::photon::photons::{Photons, counters};
use crate::photon::record::{GROUP, WEIGHT_ONE};
use crate::schedule::Launch;

static KERNELS: LazyLock<Source> =
    LazyLock::new(|| history::prelude().include("photon/scoring/tally.cl"));

/// Counts of photons by their history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    photons: u64,
    alive: u64,
    by_bit: [u64; history::BITS],
    /// The weight of each ending and of the photons alive, in fixed point.
    weights: [i128; history::ENDING_BITS + 1],
}

/// A tally as a checkpoint has it. This keeps `serde` out of the public API.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Tally")]
pub(crate) struct TallyFields {
    photons: u64,
    alive: u64,
    by_bit: [u64; history::BITS],
    weights: [i128; history::ENDING_BITS + 1],
}

impl Tally {
    /// The number of photons.
    pub fn photons(&self) -> u64 {
        self.photons
    }

    /// The number of photons that have not ended. With the endings it adds up to all photons.
    pub fn alive(&self) -> u64 {
        self.alive
    }

    /// The number of photons that have a bit of [`history`]. For several bits it is the sum of
    /// their counts.
    pub fn count(&self, bits: u32) -> u64 {
        (0..history::BITS).filter(|bit| bits >> bit & 1 == 1).map(|bit| self.by_bit[bit]).sum()
    }

    /// The total weight of the photons with these endings. It equals their count, unless photons
    /// start with weights or [implicit capture](crate::photon::Tracking::weights) is on. The weight
    /// of `ROULETTE` is what Russian roulette has removed less what it has added.
    pub fn weight(&self, endings: u32) -> f64 {
        (0..history::ENDING_BITS)
            .filter(|bit| endings >> bit & 1 == 1)
            .map(|bit| self.weights[bit])
            .sum::<i128>() as f64
            / WEIGHT_ONE
    }

    /// The total weight of the photons that have not ended.
    pub fn alive_weight(&self) -> f64 {
        self.weights[history::ENDING_BITS] as f64 / WEIGHT_ONE
    }

    /// A weight over that of all photons when they were emitted, which the fates conserve.
    pub(crate) fn share_of(&self, weight: f64) -> f64 {
        weight / (self.weight(history::ENDINGS) + self.alive_weight()).max(f64::MIN_POSITIVE)
    }

    /// The form in which a tally is sent to another rank.
    pub(in crate::photon) fn to_words(self) -> Vec<i128> {
        let counts = [self.photons, self.alive].into_iter().chain(self.by_bit).map(i128::from);
        counts.chain(self.weights).collect()
    }

    pub(in crate::photon) fn from_words(words: &[i128]) -> Self {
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

/// Everything that one pass over some photons counts.
pub(in crate::photon) struct PhotonCounts {
    pub tally: Tally,
    /// The counts by solid. Each list is empty if all its counts are zero.
    pub detected: Vec<u32>,
    pub aborted: Vec<u32>,
}

/// For all copies of the counts by solid, which every batch reads back.
const MAX_COUNTERS: usize = 1 << 15;

/// Work-items that fill the device, and loop over some photons. On a CPU a single one is fastest,
/// since the sums are atomic.
pub(super) fn whole_device(device: &Device, photons: usize) -> Range {
    match device.info() {
        info if info.is_cpu() => Range::linear(1, 1),
        info => Range::linear(photons.clamp(1, 1024 * info.multiprocessors()), GROUP).divisible(),
    }
}

/// The copies of some sums that many photons add to. On a GPU, additions to one address wait for
/// each other. Several copies together have at most `room` sums.
pub(super) fn copies_of(device: &Device, sums: usize, photons: usize, room: usize) -> usize {
    let most = if device.info().is_cpu() { 1 } else { 256 };
    ((photons / 32).min(room) / sums.max(1)).clamp(1, most)
}

impl Photons {
    /// Waits for the queued work and counts the photons by their history.
    pub fn tally(&self) -> Result<Tally> {
        self.count_range(0..self.len(), 0, None).map(|count_range| count_range.tally)
    }

    /// Counts a range of the photons, also by solid for the first `solids`, and gathers as many
    /// hits in `buffer` as fit. The weights lost in flight are always those of the whole array.
    pub(in crate::photon) fn count_range(
        &self,
        photons: std::ops::Range<usize>,
        solids: usize,
        buffer: Option<&Buffer<HitRecord>>,
    ) -> Result<PhotonCounts> {
        let (range, weighted) = (whole_device(&self.device, photons.len()), self.has_weights());
        let copies = copies_of(&self.device, 2 * solids, photons.len(), MAX_COUNTERS);
        let counts = counters::<u32>(&self.device, history::BITS + 2)?;
        let sums = counters::<u64>(&self.device, history::ENDING_BITS + 1)?;
        let by_solid = counters::<u32>(&self.device, 2 * solids * copies)?;
        let buffer = buffer.cloned().map_or_else(|| Buffer::pooled(&self.device, "hits", 0), Ok)?;
        (Launch::new(&self.tally_program()?, "tally_photons", range).buffer(&self.records))
            .value(photons.start as u32)
            .value(photons.len() as u32)
            .buffer(&counts)
            .value(u32::from(weighted))
            .buffer(&sums)
            .value(solids as u32)
            .value(copies as u32)
            .buffer(&by_solid)
            .value(buffer.len() as u32)
            .buffer(&buffer)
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
            let (sums, weight_sums) = (sums.to_vec()?, self.weight_sums.to_vec()?);
            weights = std::array::from_fn(|bit| sums[bit].into());
            weights[history::BULK_ABSORBED.ilog2() as usize] += i128::from(weight_sums[0]);
            weights[history::ROULETTE.ilog2() as usize] -= i128::from(weight_sums[1]);
        }
        let tally = Tally { photons: photons.len() as u64, alive, by_bit, weights };
        let has_any = |bits| tally.count(bits) > 0;
        let by_solid = has_any(history::DETECTED | history::ABORTED).then(|| by_solid.to_vec());
        let by_solid = by_solid.transpose()?.unwrap_or_default();
        let read = |bit, first: usize| {
            let sum = |solid: usize| by_solid[first + solid..].iter().step_by(2 * solids).sum();
            (0..if has_any(bit) { solids } else { 0 }).map(sum).collect()
        };
        Ok(PhotonCounts {
            tally,
            detected: read(history::DETECTED, 0),
            aborted: read(history::ABORTED, solids),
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

    pub(in crate::photon) fn tally_program(&self) -> Result<Program> {
        Program::build(&self.device, &KERNELS)
    }
}
