//! What fills a volume, by wavelength and in SI.

use super::{Distribution, MEV, Spectrum};
use crate::Formula;
use crate::error::{Result, invalid, require, suggestion};

/// What fills a volume. Unless lengths are given it neither absorbs nor scatters.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Material {
    pub(super) name: String,
    pub(super) index: Spectrum,
    pub(super) absorption_length: Spectrum,
    pub(super) rayleigh_length: Spectrum,
    pub(super) scattering_length: Spectrum,
    pub(super) phase: PhaseFunction,
    /// Of the index, and of the coefficients of absorption and scattering.
    pub(super) formulas: [Option<Formula>; 3],
    pub(super) cell: Option<f64>,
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
            rayleigh_length: never.clone(),
            scattering_length: never,
            phase: PhaseFunction::HenyeyGreenstein(0.0),
            formulas: Default::default(),
            cell: None,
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

    /// Sets the mean distance to scattering by a phase function, which leaves light unpolarised.
    pub fn scattering(self, length: impl Into<Spectrum>, phase: PhaseFunction) -> Self {
        Self { scattering_length: length.into(), phase, ..self }
    }

    /// Makes the index a formula of place and of the scene's [fields](super::SceneBuilder::field), in
    /// which rays curve. Differences from its own index are stored, so make that a typical value.
    pub fn index_formula(self, index: Formula) -> Self {
        self.with_formula(0, index)
    }

    /// Adds such a formula to its coefficient of absorption, per metre.
    pub fn absorption_formula(self, coefficient: Formula) -> Self {
        self.with_formula(1, coefficient)
    }

    /// Adds one to its coefficient of scattering by its phase function.
    pub fn scattering_formula(self, coefficient: Formula) -> Self {
        self.with_formula(2, coefficient)
    }

    /// Sets the size of the cells in which its formulas are worked out. By default they are those of
    /// the first field that it names, or else 128 span what it fills.
    pub fn cell(self, cell: f64) -> Self {
        Self { cell: Some(cell), ..self }
    }

    fn with_formula(mut self, property: usize, formula: Formula) -> Self {
        self.formulas[property] = Some(formula);
        self
    }

    pub(super) fn varies(&self) -> bool {
        self.formulas.iter().any(Option::is_some)
    }

    /// Whether it has an absorption formula, or a finite absorption length at some wavelength.
    pub fn absorbs(&self) -> bool {
        self.formulas[1].is_some() || !self.absorption_length.is_always(f64::INFINITY)
    }

    /// Whether it scatters by its phase function. Rayleigh scattering does not count.
    pub fn is_turbid(&self) -> bool {
        self.formulas[2].is_some() || !self.scattering_length.is_always(f64::INFINITY)
    }

    /// Whether any of its formulas depends on the field or variable of this name.
    pub fn uses(&self, field: &str) -> bool {
        self.formulas.iter().flatten().any(|formula| formula.uses(field))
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
            self.scattering_length
                .require("the length of scattering", "positive", |length| length > 1e-30)?;
            self.phase.cosines()?;
            require!(
                !self.uses("t"),
                "its formulas may depend on place and on fields, but not on `t`"
            );
            require!(
                self.formulas[0].is_none() || self.index.knots().next().is_none(),
                "an index that is a formula cannot be a table too"
            );
            require!(
                self.cell.is_none_or(|cell| cell > 0.0 && self.varies()),
                "`cell` is a positive length, for a material with a formula"
            );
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

/// How scattered light is spread over the angle from the way that it came.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum PhaseFunction {
    /// That of Henyey and Greenstein, with its mean cosine g. Zero is isotropic.
    HenyeyGreenstein(f64),
    /// Pairs of an ascending angle in radians and a value per solid angle, in any unit. It is linear
    /// in the cosine between them, and zero beyond.
    Table(Vec<(f64, f64)>),
}

impl PhaseFunction {
    /// The distribution of the cosine, if it is a table.
    pub(super) fn cosines(&self) -> Result<Option<Distribution>> {
        match self {
            Self::HenyeyGreenstein(g) => {
                require!(g.abs() <= 0.9999, "g lies between -0.9999 and 0.9999, and is not {g}");
                Ok(None)
            }
            Self::Table(points) => {
                let angles = 0.0..=std::f64::consts::PI + 1e-6;
                require!(
                    points.iter().all(|point| angles.contains(&point.0)),
                    "a phase function's angles are from 0 to 180 deg"
                );
                let cosines = Distribution::table(
                    points.iter().rev().map(|&(angle, value)| (angle.cos(), value)),
                );
                cosines.validate().map(|()| Some(cosines))
            }
        }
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
    ///
    /// A source is refused if it reaches a stretch where the index rises too steeply to have one.
    /// Photons that are loaded there by hand take the phase velocity.
    #[default]
    Group,
    /// c / n.
    Phase,
}
