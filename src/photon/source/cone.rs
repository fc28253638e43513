//! A source that is uniform in solid angle within a cone.

use glam::DVec3;

use super::aperture::aperture;
use super::lamp::{BeamOptions, LampGeometry, LampKernel, LampModel, Source};
use crate::error::{Result, require};
use crate::photon::arrays::perpendicular;
use crate::photon::optics::{Distribution, DistributionBuffer};
use crate::photon::vector::unit_vector;

pub(super) const KERNEL: LampKernel = LampKernel { name: "cone", file: "photon/source/cone.cl" };

#[derive(Debug)]
struct ConeLamp {
    position: [f64; 3],
    direction: [f64; 3],
    half_angle: f64,
}

impl Source {
    /// Emits uniformly in solid angle, up to `half_angle` in radians from a direction.
    pub fn cone(
        position: [f64; 3],
        direction: [f64; 3],
        half_angle: f64,
        wavelength: impl Into<Distribution>,
    ) -> Self {
        Self::of(ConeLamp { position, direction, half_angle }, wavelength)
    }
}

impl LampModel for ConeLamp {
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
        cone_geometry(self.direction, self.half_angle, options, distributions)
    }
}

pub(super) fn cone_geometry(
    direction: [f64; 3],
    half_angle: f64,
    options: &BeamOptions,
    distributions: &mut DistributionBuffer,
) -> Result<LampGeometry> {
    require!(
        (0.0..=std::f64::consts::PI).contains(&half_angle),
        "a cone's half angle is from 0 to 180 deg"
    );
    let opening = aperture(direction, options, distributions)?;
    let polarization = match options.polarization {
        None => DVec3::ZERO,
        Some(field) => {
            require!(half_angle == 0.0, "only a beam has a polarization");
            perpendicular(unit_vector("polarization", field)?, opening.direction)?
        }
    };
    Ok(LampGeometry { versine: 2.0 * (half_angle / 2.0).sin().powi(2), polarization, ..opening })
}
