//! Re-emission of absorbed photons, by a material or a surface.

use super::distribution::Distribution;
use super::spectrum::{Spectrum, WAVELENGTHS};
use crate::error::Result;

/// Isotropic re-emission of an absorbed photon, as in fluorescence or a wavelength shifter.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Reemission {
    pub(super) probability: Spectrum,
    pub(super) wavelength: Distribution,
    pub(super) delay: Distribution,
    pub(super) absorption_length: Option<Spectrum>,
    pub(super) has_anti_stokes: bool,
}

impl Reemission {
    /// The probability may depend on the absorbed wavelength. The emitted wavelength does not.
    pub fn new(probability: impl Into<Spectrum>, wavelength: impl Into<Distribution>) -> Self {
        Self {
            probability: probability.into(),
            wavelength: wavelength.into(),
            delay: 0.0.into(),
            absorption_length: None,
            has_anti_stokes: true,
        }
    }

    /// Sets the delay between absorption and emission.
    pub fn delay(self, delay: impl Into<Distribution>) -> Self {
        Self { delay: delay.into(), ..self }
    }

    /// Gives the shifter an absorption length of its own. It then re-emits only what it absorbs
    /// itself, and the material's absorption is a loss beside it.
    pub fn absorption_length(self, length: impl Into<Spectrum>) -> Self {
        Self { absorption_length: Some(length.into()), ..self }
    }

    /// Says whether a photon may gain energy (anti-Stokes emission), as by default. If not, its new
    /// wavelength comes from the part of the spectrum beyond the old one, as in Geant4. A photon
    /// beyond the whole spectrum stays absorbed.
    pub fn anti_stokes(self, is_allowed: bool) -> Self {
        Self { has_anti_stokes: is_allowed, ..self }
    }

    /// The probability that a photon which the shifter has absorbed is re-emitted.
    pub(super) fn probability_at(&self) -> impl Fn(f64) -> f64 {
        let longest = self.edges().next().unwrap_or(f64::INFINITY);
        move |wavelength| if wavelength <= longest { self.probability.at(wavelength) } else { 0.0 }
    }

    /// The wavelengths between which that probability jumps to zero, if it does.
    pub(super) fn edges(&self) -> impl Iterator<Item = f64> {
        let spectrum = self.wavelength.as_wavelengths().ok().filter(|_| !self.has_anti_stokes);
        // Single precision may round an emitted wavelength to just beyond the spectrum.
        spectrum.into_iter().flat_map(|own| [1.000_001, 1.000_002].map(|by| by * own.bounds()[1]))
    }

    /// That probability as a table, over the wavelengths for which it was given.
    pub(super) fn tabulated_probability(&self) -> Spectrum {
        let mut knots = Vec::from_iter(self.probability.knots());
        if knots.is_empty() {
            knots.extend(WAVELENGTHS);
        }
        let range = knots[0]..knots[knots.len() - 1];
        knots.extend(self.edges().filter(|edge| range.contains(edge)));
        let table =
            (!self.has_anti_stokes).then(|| Spectrum::of_function(knots, self.probability_at()));
        table.and_then(Result::ok).unwrap_or_else(|| self.probability.clone())
    }

    pub(super) fn validate(&self) -> Result<()> {
        self.probability.require("the probability of re-emission", "from 0 to 1", |p| {
            (0.0..=1.0).contains(&p)
        })?;
        if let Some(own) = &self.absorption_length {
            own.require("the shifter's absorption length", "positive", |length| length > 1e-30)?;
        }
        self.wavelength.as_wavelengths().and(self.delay.validate())
    }
}
