//! How a surface model describes itself to the registry.

use std::fmt;
use std::ops::RangeInclusive;

use crate::error::{Result, require};
use crate::photon::optics::coverage::WavelengthCoverage;
use crate::photon::optics::distribution::{Distribution, DistributionBuffer};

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
}

impl SurfaceRole {
    pub fn probability(self) -> Option<Probability> {
        match self {
            Self::Ending(own) | Self::Scattering(own) | Self::Specular(own) => Some(own),
            Self::Interface | Self::Roughness => None,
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
}

impl SurfaceParameter {
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Number { value, range, requirement } => {
                require!(range.contains(value), "{requirement}");
                Ok(())
            }
            Self::Distribution(distribution) => distribution.validate(),
            Self::Wavelengths(distribution) => distribution.as_wavelengths().map(drop),
        }
    }

    pub fn encode(
        &self,
        coverage: &WavelengthCoverage,
        distributions: &mut DistributionBuffer,
    ) -> Result<u32> {
        match self {
            Self::Number { value, .. } => Ok((*value as f32).to_bits()),
            Self::Distribution(distribution) => distributions.add(distribution),
            Self::Wavelengths(distribution) => distributions.add(&coverage.admit(distribution)?),
        }
    }
}
