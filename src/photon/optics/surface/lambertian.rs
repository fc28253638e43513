//! Lambertian (diffuse) reflection.

use super::definition::Surface;
use super::model::{Compiled, Probability, SurfaceModel, SurfaceRole};
use crate::photon::optics::spectrum::Spectrum;

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "lambertian",
    kernel: "photon/optics/surface/lambertian.cl",
    role: SurfaceRole::Scattering(Probability { label: "reflect_diffuse", by_angle: true }),
    parameters: &[],
    compiled: Compiled::Always,
};

impl Surface {
    /// Sets the probability of Lambertian (diffuse) reflection.
    pub fn reflect_diffuse(self, probability: impl Into<Spectrum>) -> Self {
        self.with_probability(&MODEL, probability.into())
    }
}
