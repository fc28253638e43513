//! A collimated beam.

use super::cone::cone_geometry;
use super::lamp::{BeamOptions, LampGeometry, LampKernel, LampModel, Source};
use crate::error::Result;
use crate::photon::optics::{Distribution, DistributionBuffer};

pub(super) const KERNEL: LampKernel = LampKernel { name: "beam", file: "photon/source/beam.cl" };

#[derive(Debug)]
struct BeamLamp {
    position: [f64; 3],
    direction: [f64; 3],
}

impl Source {
    /// A collimated beam. It is a pencil beam unless it is given a radius or a width.
    pub fn beam(
        position: [f64; 3],
        direction: [f64; 3],
        wavelength: impl Into<Distribution>,
    ) -> Self {
        Self::of(BeamLamp { position, direction }, wavelength)
    }
}

impl LampModel for BeamLamp {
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
        cone_geometry(self.direction, 0.0, options, distributions)
    }
}
