//! Scintillation, with quenching by Birks's law.

use super::distribution::Distribution;
use super::matter::MEV;
use crate::error::{Result, require};

/// The light that a material emits for the energy that charged particles deposit in it.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Scintillation {
    pub(super) light_yield: f64,
    pub(super) wavelength: Distribution,
    pub(super) delay: Distribution,
    pub(super) birks: f64,
}

impl Scintillation {
    /// The light yield is the mean number of photons per joule, as in `10_000.0 / MEV`.
    pub fn new(light_yield: f64, wavelength: impl Into<Distribution>) -> Self {
        Self { light_yield, wavelength: wavelength.into(), delay: 0.0.into(), birks: 0.0 }
    }

    /// Sets the delay between the particle's passage and each photon's emission.
    pub fn delay(self, delay: impl Into<Distribution>) -> Self {
        Self { delay: delay.into(), ..self }
    }

    /// Sets Birks's constant in metres per joule: the yield is divided by `1 + birks * dE/dx`.
    pub fn birks(self, birks: f64) -> Self {
        Self { birks, ..self }
    }

    pub(super) fn validate(&self) -> Result<()> {
        require!(
            (0.0..=1e6).contains(&(self.light_yield * MEV))
                && (0.0..1.0).contains(&(self.birks * MEV)),
            "a light yield must be from 0 to 1e6 photons per MeV, and Birks's constant from 0 to 1 m/MeV"
        );
        self.wavelength.as_wavelengths().and(self.delay.validate())
    }
}
