//! A cylinder about the z axis, with flat ends.

use glam::{BVec3, DAffine3, DMat3, DVec2, DVec3};

use super::exact::{ExactPrimitive, ExactShape, Kind, SECTORS, SurfacePoint, on_band, scale_of};
use crate::photon::geometry::host_bvh::Corners;

pub(super) const KIND: Kind = Kind {
    name: "cylinder",
    file: "photon/geometry/primitives/cylinder.cl",
    slides: BVec3::new(false, false, true),
};

/// Its radius and half its length.
struct Cylinder(DVec2);

/// From the map of the cylinder of radius 1 from z = −1 to 1.
pub(super) fn primitive(transform: DAffine3) -> ExactPrimitive {
    let DVec3 { x, y, z } = scale_of(transform);
    let DMat3 { x_axis, y_axis, z_axis } = transform.matrix3;
    // A round cylinder along z needs no turn about its axis, which spares the kernels a rotation.
    let is_round = (x - y).abs() < 1e-12 * x && x_axis.dot(y_axis).abs() < 1e-12 * x * y;
    let is_upright = x_axis.z == 0.0 && y_axis.z == 0.0 && z_axis.truncate() == DVec2::ZERO;
    let upright = DAffine3 { matrix3: DMat3::from_diagonal([x, x, z].into()), ..transform };
    let transform = if is_round && is_upright { upright } else { transform };
    ExactPrimitive::new(Cylinder(DVec2::new(x, z)), transform, DVec3::new(x, x, z))
}

impl ExactShape for Cylinder {
    fn kind(&self) -> &'static Kind {
        &KIND
    }

    fn bounds(&self) -> Corners {
        let corner = DVec3::new(self.0.x, self.0.x, self.0.y);
        [-corner, corner]
    }

    fn signed_distance(&self, point: DVec3) -> f64 {
        let beyond = DVec2::new(point.truncate().length(), point.z.abs()) - self.0;
        beyond.max(DVec2::ZERO).length() + beyond.max_element().min(0.0)
    }

    fn patches(&self) -> usize {
        3 * SECTORS
    }

    fn on_patch(&self, patch: usize, at: DVec2) -> SurfacePoint {
        let profile = [[0.0, 1.0], [1.0, 1.0], [1.0, -1.0], [0.0, -1.0]];
        let band = [0, 1].map(|end| self.0 * DVec2::from(profile[patch / SECTORS + end]));
        on_band(band, patch, at)
    }
}
