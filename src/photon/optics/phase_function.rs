//! Phase functions for scattering in turbid media.

use super::distribution::Distribution;
use crate::error::{Result, require};

/// The distribution of the scattering angle.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum PhaseFunction {
    /// The Henyey–Greenstein phase function with its mean cosine g. Zero is isotropic.
    HenyeyGreenstein(f64),
    /// The two-term Henyey–Greenstein phase function, which Geant4 takes for Mie scattering.
    TwoTerm {
        /// The mean cosine of the forward lobe.
        forward: f64,
        /// The mean cosine of the backward lobe, measured from the backward direction.
        backward: f64,
        /// The share of the scatterings that are in the backward lobe.
        backward_share: f64,
    },
    /// Pairs of an ascending angle in radians and a value per solid angle, in any unit. It is
    /// linear in the cosine between them, and zero outside them.
    Table(Vec<(f64, f64)>),
}

impl PhaseFunction {
    /// The anisotropy g.
    pub(crate) fn mean_cosine(&self) -> f64 {
        match self {
            Self::HenyeyGreenstein(g) => *g,
            Self::TwoTerm { forward, backward, backward_share } => {
                forward * (1.0 - backward_share) - backward * backward_share
            }
            Self::Table(points) => {
                let moments = points.array_windows().map(|&[(from, first), (to, last)]| {
                    let (from, to) = (from.cos(), to.cos());
                    [3.0 * (first + last), first * (2.0 * from + to) + last * (from + 2.0 * to)]
                        .map(|own| own * (from - to))
                });
                let [total, sum] =
                    moments.fold([0.0; 2], |all, own| [all[0] + own[0], all[1] + own[1]]);
                sum / total
            }
        }
    }

    /// The distribution of the cosine, if it is a table.
    pub(super) fn cosines(&self) -> Result<Option<Distribution>> {
        match self {
            Self::HenyeyGreenstein(g) => {
                require!(g.abs() <= 0.9999, "g lies between -0.9999 and 0.9999, and is not {g}");
                Ok(None)
            }
            Self::TwoTerm { forward, backward, backward_share } => {
                require!(
                    (0.0..=1.0).contains(backward_share),
                    "the share of the backward lobe is from 0 to 1, not {backward_share}"
                );
                Self::HenyeyGreenstein(*forward).cosines()?;
                Self::HenyeyGreenstein(*backward).cosines()
            }
            Self::Table(points) => {
                let angles = 0.0..=std::f64::consts::PI + 1e-6;
                require!(
                    points.iter().all(|point| angles.contains(&point.0)),
                    "a phase function's angles must be from 0 to 180 deg"
                );
                let cosines = Distribution::table(
                    points.iter().rev().map(|&(angle, value)| (angle.cos(), value)),
                );
                cosines.validate().map(|()| Some(cosines))
            }
        }
    }
}
