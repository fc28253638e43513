//! The loads on the bodies that move in the last steps, from which the present ones are estimated.
//!
//! A load jumps whenever a body covers or uncovers a cell. A straight line is therefore fitted to the
//! last steps by least squares (a filter of Savitzky and Golay, Anal. Chem. 36, 1627 (1964)). Its end
//! has no lag, and a load whose period is 2000 steps or more keeps its amplitude within 1 %.

use crate::cluster::Ranks;
use crate::device::Buffer;
use crate::error::{Result, require};
use crate::lattice::partition::Block;

/// The steps of the fit.
pub const STEPS: usize = 96;
/// The force, the torque and the area.
pub const SUMS: usize = 7;
/// The sums are integers in units of one over this, so that their order does not matter.
pub const SCALE: f64 = (1u64 << 36) as f64;

/// The sums of each step, at its number modulo [`STEPS`], and of each body.
pub struct LoadHistory {
    /// Those of each block.
    pub sums: Vec<Buffer<i64>>,
    ranks: Ranks,
}

impl LoadHistory {
    pub fn new(blocks: &[Block], bodies: usize, ranks: &Ranks) -> Result<Self> {
        let sums = blocks
            .iter()
            .map(|own| Buffer::zeroed(&own.device, "moving bodies", STEPS * bodies * SUMS));
        Ok(Self { sums: sums.collect::<Result<_>>()?, ranks: ranks.clone() })
    }

    /// The sums over all blocks. Checkpoints hold these words.
    pub fn words(&self) -> Result<Vec<i64>> {
        let own = self.sums.iter().map(Buffer::to_vec).collect::<Result<Vec<_>>>()?;
        let mut total = vec![0i64; own[0].len()];
        for (n, word) in (0..total.len()).cycle().zip(self.ranks.concat(own.concat())?) {
            total[n] = total[n].wrapping_add(word);
        }
        Ok(total)
    }

    /// The first block gets them all.
    pub fn set_words(&self, words: &[i64]) -> Result<()> {
        require!(words.len() == self.sums[0].len(), "it has other bodies that move");
        self.sums.iter().try_for_each(Buffer::clear)?;
        if self.ranks.leads() { self.sums[0].write(0, words) } else { Ok(()) }
    }

    /// The load of each body in a step that has just been measured. The sums start at `first`.
    pub fn fitted(&self, first: u64, step: u64) -> Result<Vec<[f64; SUMS]>> {
        let words = self.words()?;
        let (rows, count) = (words.as_chunks::<SUMS>().0, (step - first + 1).min(STEPS as u64));
        let bodies = rows.len() / STEPS;
        let fit = |body: usize| {
            let sum = |age: u64, k: usize| {
                rows[(step - age) as usize % STEPS * bodies + body][k] as f64 / SCALE
            };
            let fitted = |k| (0..count).map(|age| weight(age, count) * sum(age, k)).sum();
            std::array::from_fn(|k| if k + 1 < SUMS { fitted(k) } else { sum(0, k) })
        };
        Ok((0..bodies).map(fit).collect())
    }
}

/// That of a value this many steps old, in the end of a line through `count` values.
fn weight(age: u64, count: u64) -> f64 {
    let (age, count) = (age as f64, count as f64);
    (4.0 * count - 2.0 - 6.0 * age) / (count * (count + 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_follows_a_line_exactly_and_a_slow_wave_within_a_percent() {
        let fit = |count: u64, value: &dyn Fn(f64) -> f64| {
            (0..count).map(|age| weight(age, count) * value(-(age as f64))).sum::<f64>()
        };
        for count in [1, 2, 5, STEPS as u64] {
            assert!((fit(count, &|t| 3.0 + 0.5 * t) - 3.0).abs() < 1e-12);
        }
        let turn = std::f64::consts::TAU / 2000.0;
        let [cosine, sine] =
            [f64::cos, f64::sin].map(|wave| fit(STEPS as u64, &|t| wave(turn * t)));
        assert!((cosine - 1.0).hypot(sine) < 0.01);
    }
}
