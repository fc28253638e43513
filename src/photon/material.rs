//! What fills a volume, by wavelength and in SI.

use super::{Distribution, MEV, Spectrum};
use crate::error::{Result, invalid, require, suggestion};

/// What fills a volume. Unless lengths are given it neither absorbs nor scatters.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Material {
    pub(super) name: String,
    pub(super) index: Spectrum,
    pub(super) absorption_length: Spectrum,
    pub(super) rayleigh_length: Spectrum,
    pub(super) reemission: Option<Reemission>,
    pub(super) scintillation: Option<Scintillation>,
    pub(super) matter: Option<Matter>,
}

impl Material {
    /// A clear material. The name appears in messages.
    pub fn new(name: &str, refractive_index: impl Into<Spectrum>) -> Self {
        let (index, never) = (refractive_index.into(), Spectrum::from(f64::INFINITY));
        Self {
            name: name.to_owned(),
            index,
            absorption_length: never.clone(),
            rayleigh_length: never,
            reemission: None,
            scintillation: None,
            matter: None,
        }
    }

    /// Sets the mean distance to absorption.
    pub fn absorption_length(self, length: impl Into<Spectrum>) -> Self {
        Self { absorption_length: length.into(), ..self }
    }

    /// Sets the mean distance to Rayleigh scattering.
    pub fn rayleigh_length(self, length: impl Into<Spectrum>) -> Self {
        Self { rayleigh_length: length.into(), ..self }
    }

    /// Gives some of the absorbed photons out again.
    pub fn reemission(self, reemission: Reemission) -> Self {
        Self { reemission: Some(reemission), ..self }
    }

    /// Makes it shine where charged particles leave energy.
    pub fn scintillation(self, scintillation: Scintillation) -> Self {
        Self { scintillation: Some(scintillation), ..self }
    }

    /// Makes it slow and scatter the particles of a [`Gun`](super::Gun), to which it is otherwise empty.
    pub fn matter(self, matter: Matter) -> Self {
        Self { matter: Some(matter), ..self }
    }

    /// An error unless all values are physical. Building a scene checks this too.
    pub fn validate(&self) -> Result<()> {
        let check = || {
            self.index
                .require("refractive_index", "from 0.001 to 1000", |n| (1e-3..=1e3).contains(&n))?;
            self.absorption_length
                .require("absorption_length", "positive", |length| length > 1e-30)?;
            self.reemission.iter().try_for_each(Reemission::validate)?;
            self.scintillation.iter().try_for_each(Scintillation::validate)?;
            self.matter.iter().try_for_each(Matter::validate)?;
            self.rayleigh_length.require("rayleigh_length", "positive", |length| length > 1e-30)
        };
        check().map_err(|error| error.within(format_args!("material `{}`", self.name)))
    }

    pub(super) fn spectra(&self) -> [&Spectrum; 3] {
        [&self.index, &self.absorption_length, &self.rayleigh_length]
    }
}

/// A photon that is taken in and given out again, evenly all around, as by a wavelength shifter.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Reemission {
    pub(super) probability: Spectrum,
    pub(super) wavelength: Distribution,
    pub(super) delay: Distribution,
}

impl Reemission {
    /// With a probability by the old wavelength, and a new one that does not depend on the old.
    pub fn new(probability: impl Into<Spectrum>, wavelength: impl Into<Distribution>) -> Self {
        Self { probability: probability.into(), wavelength: wavelength.into(), delay: 0.0.into() }
    }

    /// Sets the time that it takes.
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

/// The light that a material gives for the energy that charged particles leave in it.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Scintillation {
    pub(super) light_yield: f64,
    pub(super) wavelength: Distribution,
    pub(super) delay: Distribution,
    pub(super) birks: f64,
}

impl Scintillation {
    /// So many photons for each joule on average, as in `10_000.0 / MEV`.
    pub fn new(light_yield: f64, wavelength: impl Into<Distribution>) -> Self {
        Self { light_yield, wavelength: wavelength.into(), delay: 0.0.into(), birks: 0.0 }
    }

    /// Sets the time from the particle's passing to each photon.
    pub fn delay(self, delay: impl Into<Distribution>) -> Self {
        Self { delay: delay.into(), ..self }
    }

    /// Sets Birks's constant in metres per joule: the yield is divided by `1 + birks * dE/dx`.
    pub fn birks(self, birks: f64) -> Self {
        Self { birks, ..self }
    }

    fn validate(&self) -> Result<()> {
        require!(
            (0.0..=1e6).contains(&(self.light_yield * MEV))
                && (0.0..1.0).contains(&(self.birks * MEV)),
            "a yield is from 0 to 1e6 photons per MeV, and Birks's constant from 0 to 1 m/MeV"
        );
        self.wavelength.as_wavelengths().and(self.delay.validate())
    }
}

/// What a material is to a charged particle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matter {
    pub(super) density: f64,
    pub(super) z_over_a: f64,
    pub(super) excitation: f64,
    pub(super) radiation_length: f64,
}

/// In g/cm³, mol/g, eV and g/cm², as the Particle Data Group lists them.
const MATTER: [(&str, [f64; 4]); 5] = [
    ("water", [1.0, 0.555, 79.7, 36.08]),
    ("plastic", [1.032, 0.541, 64.7, 43.9]),
    ("glass", [2.23, 0.497, 134.0, 28.17]),
    ("liquid_argon", [1.396, 0.451, 188.0, 19.55]),
    ("air", [1.205e-3, 0.499, 85.7, 36.62]),
];

impl Matter {
    /// From the density, the electrons per nucleon, the mean excitation energy and the radiation
    /// length, in SI.
    pub fn new(density: f64, z_over_a: f64, excitation: f64, radiation_length: f64) -> Self {
        Self { density, z_over_a, excitation, radiation_length }
    }

    /// `water`, `plastic` (polyvinyltoluene), `glass` (borosilicate), `liquid_argon` or `air`.
    pub fn named(name: &str) -> Result<Self> {
        let unknown =
            || invalid!("there is no matter `{name}`; {}", suggestion(name, &MATTER.map(|m| m.0)));
        let [density, z_over_a, excitation, length] =
            MATTER.iter().find(|m| m.0 == name).ok_or_else(unknown)?.1;
        Ok(Self::new(1e3 * density, z_over_a, 1e-6 * MEV * excitation, 0.01 * length / density))
    }

    fn validate(&self) -> Result<()> {
        require!(
            (1e-6..1e5).contains(&self.density)
                && (0.1..=1.0).contains(&self.z_over_a)
                && (5e-6..2e-3).contains(&(self.excitation / MEV))
                && (1e-4..1e12).contains(&self.radiation_length),
            "matter has a density, a Z/A from 0.1 to 1, an excitation energy from 5 eV to 2 keV, and a radiation length"
        );
        Ok(())
    }
}

/// Which velocity gives a photon's time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Timing {
    /// c / (n − λ dn/dλ), at which a pulse travels.
    #[default]
    Group,
    /// c / n.
    Phase,
}
