//! A ring torus about the z axis. Flat bands would scatter the light that a bent fibre guides.

use std::f64::consts::TAU;

use glam::{BVec3, DAffine3, DVec2, DVec3};

use super::exact::{ExactPrimitive, ExactShape, Kind, SECTORS, SurfacePoint, revolve, scale_of};
use crate::photon::geometry::host_bvh::Corners;

pub(super) const KIND: Kind =
    Kind { name: "torus", file: "photon/geometry/primitives/torus.cl", slides: BVec3::FALSE };

struct Torus {
    major: f64,
    minor: f64,
}

pub(super) fn primitive([major, minor]: [f64; 2], transform: DAffine3) -> ExactPrimitive {
    let scale = scale_of(transform).max_element();
    let torus = Torus { major: scale * major, minor: scale * minor };
    ExactPrimitive::new(torus, transform, DVec3::splat(scale))
}

impl ExactShape for Torus {
    fn kind(&self) -> &'static Kind {
        &KIND
    }

    fn bounds(&self) -> Corners {
        let high = DVec2::splat(self.major + self.minor).extend(self.minor);
        [-high, high]
    }

    fn signed_distance(&self, point: DVec3) -> f64 {
        (point.truncate().length() - self.major).hypot(point.z) - self.minor
    }

    fn patches(&self) -> usize {
        SECTORS * SECTORS
    }

    fn on_patch(&self, patch: usize, at: DVec2) -> SurfacePoint {
        let normal = DVec2::from_angle(TAU * ((patch / SECTORS) as f64 + at.y) / SECTORS as f64);
        [self.major * DVec2::X + self.minor * normal, normal].map(|own| revolve(own, patch, at.x))
    }
}
