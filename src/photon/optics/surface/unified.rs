//! The ground finish of the UNIFIED model of Levin and Moisan, IEEE NSS 1996, as Geant4 samples it.

use super::definition::Surface;
use super::model::{Compiled, Property, SurfaceModel, SurfaceParameter, SurfaceRole, check_sum};
use crate::error::Result;
use crate::photon::optics::spectrum::Spectrum;

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "unified",
    kernel: "photon/optics/surface/unified.cl",
    role: SurfaceRole::Finish,
    parameters: &["float sigma_alpha", "uint reflection_shares"],
    compiled: Compiled::IfUsed,
};

/// A ground finish in the UNIFIED model. Of the light that it reflects, what its three shares leave
/// over is Lambertian, so by default all is.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Unified {
    sigma_alpha: f64,
    spike: Spectrum,
    lobe: Spectrum,
    backscatter: Spectrum,
}

impl Unified {
    /// Takes the standard deviation of the angle between a facet and the face, in radians.
    pub fn new(sigma_alpha: f64) -> Self {
        Self { sigma_alpha, spike: 0.0.into(), lobe: 0.0.into(), backscatter: 0.0.into() }
    }

    /// Sets the share of the specular spike, which the face reflects as a flat mirror.
    pub fn spike(self, share: impl Into<Spectrum>) -> Self {
        Self { spike: share.into(), ..self }
    }

    /// Sets the share of the specular lobe, which the facets reflect.
    pub fn lobe(self, share: impl Into<Spectrum>) -> Self {
        Self { lobe: share.into(), ..self }
    }

    /// Sets the share that goes back the way it came.
    pub fn backscatter(self, share: impl Into<Spectrum>) -> Self {
        Self { backscatter: share.into(), ..self }
    }
}

impl Surface {
    /// Gives it a ground finish in the UNIFIED model. Without a finish it is polished.
    pub fn unified(self, finish: Unified) -> Self {
        let (range, requirement) = (0.0..=1e3, "sigma_alpha is an angle from 0 to 1000 rad");
        let shares = vec![
            Property::probability("the spike", finish.spike),
            Property::probability("the lobe", finish.lobe),
            Property::probability("the backscatter", finish.backscatter),
        ];
        let width = SurfaceParameter::Number { value: finish.sigma_alpha, range, requirement };
        self.with_parameters(&MODEL, vec![width, SurfaceParameter::Spectra(shares)])
    }

    pub(super) fn check_unified(&self) -> Result<()> {
        let shares = Vec::from_iter(self.properties_of(&MODEL).iter().map(|own| &own.values));
        // Tables by energy are followed to 10⁻⁴ each, and the kernel needs no exact sum.
        check_sum("its spike, lobe and backscatter", &shares, 1e-3)
    }
}
