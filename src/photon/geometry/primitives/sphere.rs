//! A sphere about the origin, which an uneven scale turns into an ellipsoid.

use std::f64::consts::PI;

use glam::{BVec3, DAffine3, DMat3, DVec2, DVec3};

use super::exact::{ExactPrimitive, ExactShape, Kind, SECTORS, SurfacePoint, revolve, scale_of};
use crate::photon::geometry::host_bvh::Corners;

pub(super) const KIND: Kind =
    Kind { name: "sphere", file: "photon/geometry/primitives/sphere.cl", slides: BVec3::FALSE };

const ZONES: usize = SECTORS / 2;

struct Sphere {
    radius: f64,
}

/// From the map of the unit sphere.
pub(super) fn primitive(mut transform: DAffine3) -> ExactPrimitive {
    let radius = scale_of(transform).max_element();
    let unit = transform.matrix3 / radius;
    // A rotation would only add rounding.
    if (unit * unit.transpose()).abs_diff_eq(DMat3::IDENTITY, 1e-12) {
        transform.matrix3 = DMat3::IDENTITY * radius;
    }
    ExactPrimitive::new(Sphere { radius }, transform, DVec3::splat(radius))
}

impl ExactShape for Sphere {
    fn kind(&self) -> &'static Kind {
        &KIND
    }

    fn bounds(&self) -> Corners {
        [-self.radius, self.radius].map(DVec3::splat)
    }

    fn signed_distance(&self, point: DVec3) -> f64 {
        point.length() - self.radius
    }

    fn patches(&self) -> usize {
        ZONES * SECTORS
    }

    fn on_patch(&self, patch: usize, at: DVec2) -> SurfacePoint {
        let latitude = PI * (((patch / SECTORS) as f64 + at.y) / ZONES as f64 - 0.5);
        let normal = revolve(DVec2::from_angle(latitude), patch, at.x);
        [self.radius * normal, normal]
    }
}
