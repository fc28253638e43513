//! The distribution of any number of arrival times, in bounded memory.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A bin holds the `f32` values that differ only in this many low bits, so its relative width is at
/// most 8e-6.
pub(super) const DROPPED_BITS: u32 = 6;
/// Bins are allocated in pages, as they are first needed.
pub(super) const PAGE_BITS: u32 = 12;
/// A bin from the device holds its count from this bit on, and below it the sum of the dropped bits.
pub(super) const COUNT_SHIFT: u32 = 32;
/// Listing so many times costs less than the pages that they would touch.
const MAX_LISTED: u64 = 1 << 15;

/// Collects times, and gives their mean and their quantiles to five digits.
#[derive(Clone, Debug, Default)]
pub struct Arrivals {
    pages: Vec<Vec<u64>>,
    /// The bin of each time, as long as there are few.
    listed: Vec<u32>,
    count: u64,
    sum: f64,
    /// The exact sums of the times that came in bins, in units of their last place, by that place.
    binned_sums: BTreeMap<u64, i128>,
    extremes: Option<[f32; 2]>,
}

/// Arrivals as a checkpoint has them. This keeps `serde` out of the public API.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Arrivals")]
pub(crate) struct ArrivalsFields {
    pages: Vec<Vec<u64>>,
    listed: Vec<u32>,
    count: u64,
    sum: f64,
    binned_sums: BTreeMap<u64, i128>,
    extremes: Option<[f32; 2]>,
}

/// Maps a time to an integer that sorts in the same order, negative times included.
fn sortable_bits(time: f32) -> u32 {
    let bits = time.to_bits();
    if time.is_sign_negative() { !bits } else { bits | 1 << 31 }
}

pub(super) fn time_at(bits: u32) -> f32 {
    f32::from_bits(if bits >> 31 == 1 { bits ^ 1 << 31 } else { !bits })
}

impl Arrivals {
    /// Adds one time.
    pub fn add(&mut self, time: f32) {
        let bin = sortable_bits(time) >> DROPPED_BITS;
        if self.count < MAX_LISTED && self.pages.is_empty() {
            self.listed.push(bin)
        } else {
            self.count_in(bin, 1)
        }
        self.count += 1;
        self.sum += f64::from(time);
        self.extend_to(time);
    }

    /// Adds times that a device has counted, in any order.
    pub(crate) fn add_bins(&mut self, bins: &[[u64; 2]], extremes: &[f32]) {
        let (mut sum, mut place) = (0, 0);
        for &[bin, held] in bins {
            let (bin, count) = (bin as u32, held >> COUNT_SHIFT);
            if self.count + count <= MAX_LISTED && self.pages.is_empty() {
                self.listed.extend(std::iter::repeat_n(bin, count as usize));
            } else {
                self.count_in(bin, count);
            }
            self.count += count;
            let [first, next] = [0, 1].map(|n| f64::from(time_at(bin << DROPPED_BITS | n)));
            if (next - first).to_bits() != place {
                *self.binned_sums.entry(place).or_default() += std::mem::take(&mut sum);
                place = (next - first).to_bits();
            }
            sum += (first / (next - first)) as i128 * i128::from(count)
                + i128::from(held % (1 << COUNT_SHIFT));
        }
        *self.binned_sums.entry(place).or_default() += sum;
        extremes.iter().for_each(|&time| self.extend_to(time));
    }

    fn extend_to(&mut self, time: f32) {
        let [first, last] = self.extremes.unwrap_or([time; 2]);
        self.extremes = Some([first.min(time), last.max(time)]);
    }

    fn count_in(&mut self, bin: u32, count: u64) {
        if !self.listed.is_empty() {
            std::mem::take(&mut self.listed).into_iter().for_each(|bin| self.count_in(bin, 1));
        }
        let page = (bin >> PAGE_BITS) as usize;
        if self.pages.get(page).is_none_or(Vec::is_empty) {
            self.pages.resize(self.pages.len().max(page + 1), Vec::new());
            self.pages[page].resize(1 << PAGE_BITS, 0);
        }
        self.pages[page][bin as usize % (1 << PAGE_BITS)] += count;
    }

    /// The mean, or `None` if there are no times.
    pub fn mean(&self) -> Option<f64> {
        let binned =
            self.binned_sums.iter().map(|(&place, &sum)| f64::from_bits(place) * sum as f64);
        (self.count > 0).then(|| binned.fold(self.sum, |sum, own| sum + own) / self.count as f64)
    }

    /// The time by which this fraction has arrived, or `None` if there are no times.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let (wanted, mut seen) = (share.min(1.0) * self.count as f64, 0);
        if !self.listed.is_empty() {
            let rank = (wanted.ceil() as usize).saturating_sub(1);
            return Some(self.middle(*self.listed.clone().select_nth_unstable(rank).1));
        }
        let reached = |&(_, count): &(f64, u64)| {
            seen += count;
            seen as f64 >= wanted
        };
        self.bins().find(reached).map(|bin| bin.0)
    }

    /// The counts in `bins` equal steps from `start` up to `end`.
    pub fn histogram(&self, start: f64, end: f64, bins: usize) -> Vec<u64> {
        let mut counts = vec![0; bins];
        for (time, count) in self.bins().filter(|bin| bins > 0 && (start..end).contains(&bin.0)) {
            counts[(((time - start) / (end - start) * bins as f64) as usize).min(bins - 1)] +=
                count;
        }
        counts
    }

    /// The centre and the count of each bin that is not empty. Those in pages come in order.
    fn bins(&self) -> impl Iterator<Item = (f64, u64)> {
        let paged = self.pages.iter().zip(0u32..).flat_map(|(counts, page)| {
            (page << PAGE_BITS..).zip(counts.iter().copied()).filter(|bin| bin.1 > 0)
        });
        let listed = self.listed.iter().map(|&bin| (bin, 1));
        listed.chain(paged).map(|(bin, count)| (self.middle(bin), count))
    }

    fn middle(&self, bin: u32) -> f64 {
        let [first, last] = self.extremes.unwrap_or_default();
        time_at(bin << DROPPED_BITS | 1 << (DROPPED_BITS - 1)).max(first).min(last).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_of_uniform_times_are_linear_through_zero() {
        // The first times are listed, and the second go into pages.
        for copies in [1, 40] {
            let mut arrivals = Arrivals::default();
            assert_eq!(arrivals.quantile(0.5), None);
            let times = (1..=1000).rev().cycle().take(1000 * copies);
            times.for_each(|n| arrivals.add((n - 300) as f32 * 1e-9));
            for (share, nanoseconds) in [(0.0, -299.0), (0.1, -200.0), (0.5, 200.0), (1.0, 700.0)] {
                let time = arrivals.quantile(share).unwrap();
                assert!((time / nanoseconds / 1e-9 - 1.0).abs() < 8e-6, "{share}: {time}");
            }
            assert_eq!(arrivals.histogram(-99.5e-9, 100.5e-9, 2), [100 * copies as u64; 2]);
        }
    }
}
