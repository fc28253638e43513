//! Bands of wavelengths, by which results are kept apart.

use std::sync::Arc;

use crate::error::{Result, require};
use crate::photon::optics::require_wavelength;

/// Adjoining bands of wavelengths. Each includes its shorter edge, and the last both.
#[derive(Clone, Debug, PartialEq)]
pub struct Bands(Arc<[f64]>);

impl Bands {
    /// The most that there may be.
    pub const MOST: usize = 1024;

    /// The bands between these edges, which are ascending wavelengths in metres.
    pub fn new(edges: impl IntoIterator<Item = f64>) -> Result<Self> {
        let edges: Arc<[f64]> = edges.into_iter().collect();
        require!(
            (2..=Self::MOST + 1).contains(&edges.len()),
            "there are from 1 to {} bands, with one edge more",
            Self::MOST
        );
        edges.iter().try_for_each(|&edge| require_wavelength(edge))?;
        require!(
            edges.windows(2).all(|pair| (pair[0] as f32) < pair[1] as f32),
            "the edges of bands go from the shortest wavelength to the longest"
        );
        Ok(Self(edges))
    }

    /// The edges, of which there is one more than there are bands.
    pub fn edges(&self) -> &[f64] {
        &self.0
    }

    /// The number of bands.
    pub fn count(&self) -> usize {
        self.0.len() - 1
    }
}
