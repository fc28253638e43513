//! How a surface model describes itself to the registry.

use std::fmt;
use std::ops::RangeInclusive;

use crate::error::{Result, require};
use crate::photon::optics::coverage::WavelengthCoverage;
use crate::photon::optics::distribution::{Distribution, DistributionBuffer};
use crate::photon::optics::spectrum::{Spectrum, nanometres};

/// Probabilities that were rounded when written may add up to this much more or less than 1.
pub(super) const SUM_ROUNDING: f64 = 1e-6;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SurfaceModel {
    /// The prefix of its kernel functions.
    pub name: &'static str,
    /// Its file under `cl/`.
    pub kernel: &'static str,
    pub role: SurfaceRole,
    /// The fields that it adds to the kernels' `SurfaceParameters`, such as `"float roughness"`.
    /// There is one for each of its [`SurfaceParameter`]s, in the same order.
    pub parameters: &'static [&'static str],
    pub compiled: Compiled,
}

impl fmt::Debug for SurfaceModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// How the kernel calls a model, and so which functions the model's kernel file defines.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SurfaceRole {
    /// It ends the photon on the face. `NAME_ending` returns the history bit.
    Ending(Probability),
    /// It may do anything to the photon. `NAME_scatter` returns the side that the photon is then
    /// on.
    Scattering(Probability),
    /// It acts on a plane, which on a rough surface is a microfacet. It defines `NAME_index_ratio`
    /// and `NAME_reflect`; see `specular.cl`.
    Specular(Probability),
    /// The specular model that takes the photons which the probabilities leave over.
    Interface,
    /// It supplies the microfacets on which the specular models act.
    Roughness,
    /// It takes the place of the interface, as a type of surface does in Geant4. `NAME_interact`
    /// returns the side that the photon is then on.
    Boundary(Boundary),
    /// It supplies the facets on which a boundary acts; see `finish.cl`.
    Finish,
    /// It supplies the chances that a boundary reflects, transmits or detects.
    Reflectivity,
    /// It turns a detection into an absorption by the photon's direction; see `boundary.cl`.
    Acceptance,
}

/// What a model in the role of a boundary makes use of, and what it does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Boundary {
    pub has_finish: bool,
    pub has_reflectivity: bool,
    /// Whether light passes it even without a transmittance.
    pub is_clear: bool,
}

impl SurfaceRole {
    pub fn probability(self) -> Option<Probability> {
        match self {
            Self::Ending(own) | Self::Scattering(own) | Self::Specular(own) => Some(own),
            Self::Interface
            | Self::Roughness
            | Self::Boundary(_)
            | Self::Finish
            | Self::Reflectivity
            | Self::Acceptance => None,
        }
    }
}

/// Describes the probability with which a model is chosen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Probability {
    /// Its name in messages.
    pub label: &'static str,
    /// Whether `Surface::at_angle` sets it. Otherwise it is the same at all angles.
    pub by_angle: bool,
}

/// Which scenes have a model in their kernel. Each model costs registers, even if it is never
/// chosen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Compiled {
    /// All scenes, so that they share one program.
    Always,
    /// The scenes in which a surface uses it.
    IfUsed,
    /// The scenes in which any material or surface re-emits.
    WithReemission,
}

/// The value of one field of the kernels' `SurfaceParameters`.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum SurfaceParameter {
    /// A `float`. `requirement` is the message for a value outside the range.
    Number { value: f64, range: RangeInclusive<f64>, requirement: &'static str },
    /// A `uint`: the offset of a distribution.
    Distribution(Distribution),
    /// The same for a distribution of wavelengths, which the scene's tables must cover.
    Wavelengths(Distribution),
    /// A `uint`: the offset of a list of numbers, which starts with their count.
    List(Vec<f64>),
    /// A `uint`: the first of the tables that hold these, four to each, counted from the surface's
    /// own first table.
    Spectra(Vec<Property>),
}

/// A property of a surface that may depend on the wavelength.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Property {
    /// Its name in messages.
    pub label: &'static str,
    pub values: Spectrum,
    pub range: RangeInclusive<f64>,
}

impl Property {
    pub fn probability(label: &'static str, values: impl Into<Spectrum>) -> Self {
        Self { label, values: values.into(), range: 0.0..=1.0 }
    }

    pub fn index(label: &'static str, values: impl Into<Spectrum>) -> Self {
        Self { label, values: values.into(), range: 1e-3..=1e3 }
    }

    fn validate(&self) -> Result<()> {
        let requirement = format!("from {} to {}", self.range.start(), self.range.end());
        self.values.require(self.label, &requirement, |value| self.range.contains(&value))
    }
}

impl SurfaceParameter {
    /// A `float` that is 1 or 0.
    pub fn switch(is_on: bool) -> Self {
        Self::Number { value: is_on.into(), range: 0.0..=1.0, requirement: "" }
    }

    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Number { value, range, requirement } => {
                require!(range.contains(value), "{requirement}");
                Ok(())
            }
            Self::Distribution(distribution) => distribution.validate(),
            Self::Wavelengths(distribution) => distribution.as_wavelengths().map(drop),
            Self::List(_) => Ok(()),
            Self::Spectra(all) => all.iter().try_for_each(Property::validate),
        }
    }

    pub fn properties(&self) -> &[Property] {
        if let Self::Spectra(all) = self { all } else { &[] }
    }

    /// `first_table` is where its spectra go, if it has any.
    pub fn encode(
        &self,
        first_table: usize,
        coverage: &WavelengthCoverage,
        distributions: &mut DistributionBuffer,
    ) -> Result<u32> {
        match self {
            Self::Number { value, .. } => Ok((*value as f32).to_bits()),
            Self::Distribution(distribution) => distributions.add(distribution),
            Self::Wavelengths(distribution) => distributions.add(&coverage.admit(distribution)?),
            Self::List(numbers) => {
                let counted = [numbers.len() as f64].into_iter().chain(numbers.iter().copied());
                Ok(distributions.extend(counted.map(|number| number as f32)))
            }
            Self::Spectra(_) => Ok(first_table as u32),
        }
    }
}

/// `what` names the probabilities in the message.
pub(super) fn check_sum(what: &str, spectra: &[&Spectrum], rounding: f64) -> Result<()> {
    // The sum is linear between knots, so its maximum is at a knot within the range that all tables
    // share.
    let first = spectra.iter().filter_map(|c| c.knots().next()).fold(0.0, f64::max);
    let last = spectra.iter().filter_map(|c| c.knots().last()).fold(f64::MAX, f64::min);
    let knots = spectra.iter().flat_map(|c| c.knots()).filter(|k| (first..=last).contains(k));
    for wavelength in knots.chain([first]) {
        let sum: f64 = spectra.iter().map(|spectrum| spectrum.at(wavelength)).sum();
        let place =
            if first > 0.0 { format!(" at {}", nanometres(wavelength)) } else { String::new() };
        require!(
            sum <= 1.0 + rounding,
            "{what} add up to {}{place}; lower them to 1 at most",
            crate::text::significant(sum, 7)
        );
    }
    Ok(())
}
