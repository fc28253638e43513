//! Absorption at a surface.

use super::definition::Surface;
use super::model::{Compiled, Probability, SurfaceModel, SurfaceRole};
use crate::photon::optics::spectrum::Spectrum;

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "absorption",
    kernel: "photon/optics/surface/absorption.cl",
    role: SurfaceRole::Ending(Probability { label: "absorb", by_angle: true }),
    parameters: &[],
    compiled: Compiled::Always,
};

impl Surface {
    /// Sets the probability of absorption.
    pub fn absorb(self, probability: impl Into<Spectrum>) -> Self {
        self.with_probability(&MODEL, probability.into())
    }
}
