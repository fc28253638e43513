//! An isotropic point source.

use super::lamp::{BeamOptions, LampGeometry, LampKernel, LampModel, Source};
use crate::error::Result;
use crate::photon::optics::{Distribution, DistributionBuffer};

pub(super) const KERNEL: LampKernel = LampKernel { name: "point", file: "photon/source/point.cl" };

#[derive(Debug)]
struct PointLamp {
    position: [f64; 3],
}

impl Source {
    /// An isotropic point source.
    pub fn point(position: [f64; 3], wavelength: impl Into<Distribution>) -> Self {
        Self::of(PointLamp { position }, wavelength)
    }
}

impl LampModel for PointLamp {
    fn kernel(&self) -> LampKernel {
        KERNEL
    }

    fn center(&self) -> [f64; 3] {
        self.position
    }

    fn geometry(&self, options: &BeamOptions, _: &mut DistributionBuffer) -> Result<LampGeometry> {
        options.require_unset().map(|()| LampGeometry::ZERO)
    }
}
