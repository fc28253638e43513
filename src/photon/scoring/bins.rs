//! Bins of time or charge.

use ndarray::Array1;

use crate::error::{Result, require};

/// Bins of equal width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bins {
    pub(in crate::photon) from: f64,
    pub(in crate::photon) to: f64,
    pub(in crate::photon) count: usize,
}

impl Bins {
    /// `count` bins from one value up to, but not including, another.
    pub fn new(from: f64, to: f64, count: usize) -> Result<Self> {
        require!(
            ((to - from) as f32).is_finite() && (from as f32) < to as f32,
            "bins go from a smaller value to a larger"
        );
        require!((1..=1 << 20).contains(&count), "there are from 1 to 2^20 bins");
        Ok(Self { from, to, count })
    }

    /// The edges, of which there is one more than there are bins.
    pub fn edges(&self) -> Array1<f64> {
        Array1::linspace(self.from, self.to, self.count + 1)
    }
}
