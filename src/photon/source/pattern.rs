//! The pixels of a lamp's rectangle, and the tables from which kernels draw an index.

use std::sync::Arc;

use ndarray::ArrayRef2;

use crate::error::{Result, require};

/// The relative brightness of the pixels of a rectangle. See [`Source::pattern`](super::Source::pattern).
#[derive(Clone)]
pub struct Pattern(pub(super) Arc<[f32]>);

impl Pattern {
    /// The most pixels.
    pub const MOST: usize = 1 << 24;

    /// The first index runs along the rectangle's first side. Only the ratios of the values count.
    pub fn new(brightness: &ArrayRef2<f64>) -> Result<Self> {
        let (values, (rows, columns)) =
            (Vec::from_iter(brightness.iter().copied()), brightness.dim());
        require!(
            values.len() <= Self::MOST,
            "a pattern has at most 2^24 pixels, and this one {rows} by {columns}"
        );
        for ((row, column), value) in brightness.indexed_iter() {
            require!(
                value.is_finite() && *value >= 0.0,
                "the pixel [{row}, {column}] of the pattern is {value}, and a brightness is 0 or more"
            );
        }
        require!(values.iter().sum::<f64>().is_normal(), "the pattern has no bright pixel");
        Ok(Self(
            [rows as f32, columns as f32].into_iter().chain(cumulative_table(&values)).collect(),
        ))
    }
}

impl std::fmt::Debug for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Pattern({} by {})", self.0[0], self.0[1])
    }
}

/// Encodes weights as `draw_index` in `cl/photon/source/lamp.cl` reads them.
pub(super) fn cumulative_table(weights: &[f64]) -> Vec<f32> {
    let (total, mut sum) = (weights.iter().sum::<f64>(), 0.0);
    let cumulative = weights.iter().map(|weight| {
        sum += weight;
        (sum / total * f64::from(u32::MAX)) as u32
    });
    [weights.len() as u32].into_iter().chain(cumulative).map(f32::from_bits).collect()
}
