//! A sum of floating-point numbers that does not depend on their order: a superaccumulator, as in
//! Neal, arXiv:1505.05571.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use crate::cluster::Ranks;
use crate::error::Result;

/// Each bin takes the numbers of this many binary exponents.
const BIN_WIDTH: usize = 32;

/// The significands of finite numbers, added up as integers in bins by their exponents.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ExactSum([i128; 2048 / BIN_WIDTH]);

impl ExactSum {
    /// The sum of each column of the rows on all ranks. It is NaN if any of its terms is not finite.
    pub fn of_rows<const N: usize>(ranks: &Ranks, rows: &[[f64; N]]) -> Result<[f64; N]> {
        let of_part = |rows: &[[f64; N]]| {
            let mut sums = [Self::zeroed(); N];
            rows.iter()
                .flat_map(|row| row.iter().zip(0..))
                .for_each(|(&term, k)| sums[k].add(term));
            sums
        };
        let parts =
            rows.par_chunks(1 << 14).map(of_part).reduce(|| [Self::zeroed(); N], Self::merged);
        let is_spoilt = ranks.any(rows.as_flattened().iter().any(|own| !own.is_finite()))?;
        Ok(Self::over_ranks(ranks, parts)?.map(|sum| if is_spoilt { f64::NAN } else { sum }))
    }

    /// Adds up the sums of all ranks.
    pub fn over_ranks<const N: usize>(ranks: &Ranks, own: [Self; N]) -> Result<[f64; N]> {
        let all = ranks
            .concat(own.to_vec())?
            .as_chunks()
            .0
            .iter()
            .copied()
            .fold([Self::zeroed(); N], Self::merged);
        Ok(all.map(|sum| sum.value()))
    }

    fn merged<const N: usize>(mut sums: [Self; N], more: [Self; N]) -> [Self; N] {
        sums.iter_mut().zip(&more).for_each(|(sum, own)| sum.merge(own));
        sums
    }

    pub fn add(&mut self, value: f64) {
        let bits = value.to_bits();
        let exponent = (bits >> 52 & 0x7ff) as usize;
        let significand = bits & ((1 << 52) - 1) | u64::from(exponent > 0) << 52;
        let shifted = i128::from(significand) << (exponent.max(1) % BIN_WIDTH);
        self.0[exponent / BIN_WIDTH] += if value < 0.0 { -shifted } else { shifted };
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, other)| *sum += other);
    }

    pub fn value(&self) -> f64 {
        // The unit of a bin is applied in two factors, since the lowest is not a normal number.
        let scaled = |(bin, &sum): (usize, &i128)| {
            let half = 2f64.powi((bin * BIN_WIDTH) as i32 / 2 - 537);
            sum as f64 / 2.0 * half * half
        };
        self.0
            .iter()
            .enumerate()
            .rev()
            .filter(|bin| *bin.1 != 0)
            .map(scaled)
            .fold(0.0, |a, b| a + b)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_that_cancel_leave_the_small_ones_whole() {
        for small in [3.0, -0.1, 1e-300, 5e-324, 1e280] {
            let mut sum = ExactSum::zeroed();
            [1e300, small, -1e300, small].into_iter().for_each(|value| sum.add(value));
            assert_eq!(sum.value(), 2.0 * small);
        }
    }
}
