//! Detection at a surface, such as the photocathode of a photomultiplier tube (PMT).

use super::absorption;
use super::definition::Surface;
use super::model::{Compiled, Probability, SurfaceModel, SurfaceRole};
use crate::photon::optics::spectrum::Spectrum;

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "detection",
    kernel: "photon/optics/surface/detection.cl",
    role: SurfaceRole::Ending(Probability { label: "detect", by_angle: true }),
    parameters: &[],
    compiled: Compiled::Always,
};

impl Surface {
    /// Sets the probability of detection: the quantum efficiency of a sensor. The other photons go
    /// on, unless it has [`absorb_rest`](Self::absorb_rest).
    pub fn detect(self, probability: impl Into<Spectrum>) -> Self {
        self.with_probability(&MODEL, probability.into())
    }

    pub(crate) fn detects(&self) -> bool {
        self.uses(&MODEL) || self.has_efficiency()
    }

    /// Whether it has a quantum efficiency, and lets the other photons pass without absorbing any.
    pub(in crate::photon) fn passes_undetected(&self) -> bool {
        self.uses(&MODEL)
            && !self.uses(&absorption::MODEL)
            && self.boundary().is_none()
            && !self.reemits()
            && self.transmits()
    }
}
