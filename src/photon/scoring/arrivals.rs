//! The distribution of any number of arrival times, in bounded memory.

/// A bin holds the `f32` values that differ only in this many low bits, so its relative width is at
/// most 8e-6.
const DROPPED_BITS: u32 = 6;
/// Bins are allocated in pages, as they are first needed.
const PAGE_BITS: u32 = 12;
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
    extremes: Option<[f32; 2]>,
}

/// Maps a time to an integer that sorts in the same order, negative times included.
fn sortable_bits(time: f32) -> u32 {
    let bits = time.to_bits();
    if time.is_sign_negative() { !bits } else { bits | 1 << 31 }
}

fn time_at(bits: u32) -> f32 {
    f32::from_bits(if bits >> 31 == 1 { bits ^ 1 << 31 } else { !bits })
}

impl Arrivals {
    /// Adds one time.
    pub fn add(&mut self, time: f32) {
        let bin = sortable_bits(time) >> DROPPED_BITS;
        if self.count == MAX_LISTED {
            std::mem::take(&mut self.listed).into_iter().for_each(|bin| self.count_in(bin));
        }
        if self.count < MAX_LISTED {
            self.listed.push(bin)
        } else {
            self.count_in(bin)
        }
        self.count += 1;
        self.sum += f64::from(time);
        self.extremes = Some(
            self.extremes.map_or([time; 2], |[first, last]| [first.min(time), last.max(time)]),
        );
    }

    fn count_in(&mut self, bin: u32) {
        let page = (bin >> PAGE_BITS) as usize;
        if self.pages.get(page).is_none_or(Vec::is_empty) {
            self.pages.resize(self.pages.len().max(page + 1), Vec::new());
            self.pages[page].resize(1 << PAGE_BITS, 0);
        }
        self.pages[page][bin as usize % (1 << PAGE_BITS)] += 1;
    }

    /// The mean, or `None` if there are no times.
    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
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
