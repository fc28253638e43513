//! A Lambertian emitter that shines from one side of a disc or a rectangle.

use super::aperture::aperture;
use super::lamp::{BeamOptions, LampGeometry, LampKernel, LampModel, Source};
use crate::error::Result;
use crate::photon::optics::{Distribution, DistributionBuffer};

pub(super) const KERNEL: LampKernel = LampKernel { name: "flat", file: "photon/source/flat.cl" };

#[derive(Debug)]
struct FlatLamp {
    position: [f64; 3],
    direction: [f64; 3],
}

impl Source {
    /// Emits by Lambert's cosine law toward one side, as a light-emitting diode or a panel does. It is
    /// a point unless it is given a radius or a width.
    pub fn flat(
        position: [f64; 3],
        direction: [f64; 3],
        wavelength: impl Into<Distribution>,
    ) -> Self {
        Self::of(FlatLamp { position, direction }, wavelength)
    }
}

impl LampModel for FlatLamp {
    fn kernel(&self) -> LampKernel {
        KERNEL
    }

    fn center(&self) -> [f64; 3] {
        self.position
    }

    fn geometry(
        &self,
        options: &BeamOptions,
        distributions: &mut DistributionBuffer,
    ) -> Result<LampGeometry> {
        options
            .require_unpolarized()
            .and_then(|()| aperture(self.direction, options, distributions))
    }
}
