//! A source that is uniform in solid angle within a cone.

use glam::{DMat3, DVec3};

use super::lamp::{BeamOptions, LampGeometry, LampKernel, LampModel, Source};
use crate::error::{Result, invalid, require};
use crate::photon::arrays::perpendicular;
use crate::photon::optics::{Distribution, DistributionBuffer};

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

    fn geometry(&self, options: &BeamOptions, _: &mut DistributionBuffer) -> Result<LampGeometry> {
        cone_geometry(self.direction, self.half_angle, options)
    }
}

pub(super) fn cone_geometry(
    direction: [f64; 3],
    half_angle: f64,
    options: &BeamOptions,
) -> Result<LampGeometry> {
    require!(
        (0.0..=std::f64::consts::PI).contains(&half_angle),
        "a cone's half angle is from 0 to 180 deg"
    );
    let unit = |name: &str, vector: [f64; 3]| {
        DVec3::from(vector)
            .try_normalize()
            .ok_or_else(|| invalid!("the {name} cannot be {vector:?}"))
    };
    let direction = unit("direction", direction)?;
    let polarization = match options.polarization {
        None => DVec3::ZERO,
        Some(field) => {
            require!(half_angle == 0.0, "only a beam has a polarization");
            perpendicular(unit("polarization", field)?, direction)?
        }
    };
    let first = if direction.abs().max_position() == 0 { DVec3::Y } else { DVec3::X };
    let across = first.reject_from_normalized(direction).normalize();
    let [a, b] = options.half_widths;
    Ok(LampGeometry {
        direction,
        versine: 2.0 * (half_angle / 2.0).sin().powi(2),
        polarization,
        half_axes: DMat3::from_cols(across * a, direction.cross(across) * b, DVec3::ZERO),
        detail: options.is_rectangular.into(),
    })
}
