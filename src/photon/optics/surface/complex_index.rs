//! The reflectivity of a metal from its complex refractive index, by Fresnel's equations.

use super::definition::Surface;
use super::model::{Compiled, Property, SurfaceModel, SurfaceParameter, SurfaceRole};
use crate::photon::optics::spectrum::Spectrum;

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "complex_index",
    kernel: "photon/optics/surface/complex_index.cl",
    role: SurfaceRole::Reflectivity,
    parameters: &["uint complex_index"],
    compiled: Compiled::IfUsed,
};

impl Surface {
    /// Takes its [reflectivity](Self::reflectivity) from the refractive index n + ik, so that it
    /// depends on the angle of incidence and on the polarisation.
    pub fn complex_index(self, n: impl Into<Spectrum>, k: impl Into<Spectrum>) -> Self {
        let k = Property { label: "k", values: k.into(), range: 0.0..=1e3 };
        let parts = vec![Property::index("n", n), k];
        self.with_parameters(&MODEL, vec![SurfaceParameter::Spectra(parts)])
    }

    pub(super) fn has_complex_index(&self) -> bool {
        self.uses(&MODEL)
    }
}
