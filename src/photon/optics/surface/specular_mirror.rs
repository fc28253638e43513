//! Specular reflection at a mirror.

use super::definition::Surface;
use super::model::{Compiled, Probability, SurfaceModel, SurfaceRole};
use crate::photon::optics::spectrum::Spectrum;

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "specular_mirror",
    kernel: "photon/optics/surface/specular_mirror.cl",
    role: SurfaceRole::Specular(Probability { label: "reflect_specular", by_angle: true }),
    parameters: &[],
    compiled: Compiled::Always,
};

impl Surface {
    /// Sets the probability of specular reflection, as at a mirror.
    pub fn reflect_specular(self, probability: impl Into<Spectrum>) -> Self {
        self.with_probability(&MODEL, probability.into())
    }
}
