//! Re-emission of absorbed photons, by a material or a surface.

use super::distribution::Distribution;
use super::spectrum::Spectrum;
use crate::error::Result;

/// Isotropic re-emission of an absorbed photon, as in fluorescence or a wavelength shifter.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Reemission {
    pub(super) probability: Spectrum,
    pub(super) wavelength: Distribution,
    pub(super) delay: Distribution,
}

impl Reemission {
    /// The probability may depend on the absorbed wavelength. The emitted wavelength does not.
    pub fn new(probability: impl Into<Spectrum>, wavelength: impl Into<Distribution>) -> Self {
        Self { probability: probability.into(), wavelength: wavelength.into(), delay: 0.0.into() }
    }

    /// Sets the delay between absorption and emission.
    pub fn delay(self, delay: impl Into<Distribution>) -> Self {
        Self { delay: delay.into(), ..self }
    }

    pub(super) fn validate(&self) -> Result<()> {
        self.probability.require("the probability of re-emission", "from 0 to 1", |p| {
            (0.0..=1.0).contains(&p)
        })?;
        self.wavelength.as_wavelengths().and(self.delay.validate())
    }
}
