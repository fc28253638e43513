//! Scintillation, with quenching by Birks's law.

use super::distribution::Distribution;
use super::matter::MEV;
use crate::error::{Result, require};

/// The light that a material emits for the energy that charged particles deposit in it.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Scintillation {
    pub(super) light_yield: f64,
    pub(super) components: Vec<Component>,
    pub(super) birks: f64,
    pub(super) resolution_scale: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Component {
    pub weight: f64,
    pub wavelength: Distribution,
    pub delay: Distribution,
}

impl Scintillation {
    /// The light yield is the mean number of photons per joule, as in `10_000.0 / MEV`.
    pub fn new(light_yield: f64, wavelength: impl Into<Distribution>) -> Self {
        let first = Component { weight: 1.0, wavelength: wavelength.into(), delay: 0.0.into() };
        Self { light_yield, components: vec![first], birks: 0.0, resolution_scale: 1.0 }
    }

    /// Scintillation with several components, such as a fast and a slow one. Each has a relative
    /// weight, a spectrum and a delay.
    pub fn of_components(
        light_yield: f64,
        components: impl IntoIterator<Item = (f64, Distribution, Distribution)>,
    ) -> Self {
        let component = |(weight, wavelength, delay)| Component { weight, wavelength, delay };
        let components = components.into_iter().map(component).collect();
        Self { components, ..Self::new(light_yield, 0.0) }
    }

    /// Sets the delay between the particle's passage and each photon's emission, in all components.
    pub fn delay(mut self, delay: impl Into<Distribution>) -> Self {
        let delay = delay.into();
        self.components.iter_mut().for_each(|own| own.delay = delay.clone());
        self
    }

    /// Multiplies the Poisson width of a step's number of photons, as Geant4's `RESOLUTIONSCALE`
    /// does. Unless it is 1, that number is Gaussian where its mean is above 10.
    pub fn resolution_scale(self, resolution_scale: f64) -> Self {
        Self { resolution_scale, ..self }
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
        require!(
            (0.0..=1e3).contains(&self.resolution_scale),
            "a resolution scale is from 0 to 1000"
        );
        let weights = || self.components.iter().map(|own| own.weight);
        require!(
            weights().all(|weight| weight >= 0.0) && weights().sum::<f64>().is_normal(),
            "scintillation needs a component with a share above zero, and none below"
        );
        let mut components = self.components.iter();
        components.try_for_each(|own| own.wavelength.as_wavelengths().and(own.delay.validate()))
    }
}
