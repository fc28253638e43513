//! Re-emission of absorbed photons, by a material or a surface.

use super::distribution::Distribution;
use super::spectrum::{Spectrum, WAVELENGTHS};
use crate::error::Result;

/// Geant4 draws from the spectrum this often before it gives a photon up.
const SPECTRAL_DRAWS: i32 = 100;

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
    /// wavelength comes from the part of the spectrum beyond the old one. Where that part is under
    /// a few per cent, re-emission is rarer: as in Geant4, it fails if 100 draws all miss that part.
    pub fn anti_stokes(self, is_allowed: bool) -> Self {
        Self { has_anti_stokes: is_allowed, ..self }
    }

    /// The probability that a photon which the shifter has absorbed is re-emitted.
    pub(super) fn probability_at(&self) -> impl Fn(f64) -> f64 {
        let spectrum = self.wavelength.as_wavelengths().ok().filter(|_| !self.has_anti_stokes);
        move |wavelength| {
            let missed = spectrum.as_ref().map_or(0.0, |own| 1.0 - own.share_from(wavelength));
            self.probability.at(wavelength) * (1.0 - missed.powi(SPECTRAL_DRAWS))
        }
    }

    /// The ends of the emission spectrum, if the probability depends on them.
    pub(super) fn edges(&self) -> impl Iterator<Item = f64> {
        let spectrum = self.wavelength.as_wavelengths().ok().filter(|_| !self.has_anti_stokes);
        spectrum.into_iter().flat_map(|own| own.bounds())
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
