//! A box along the axes.

use glam::{BVec3, DAffine3, DVec2, DVec3};

use super::exact::{ExactPrimitive, ExactShape, Kind, SurfacePoint, scale_of};
use crate::mesh::Bounds;
use crate::photon::geometry::host_bvh::Corners;

pub(super) const KIND: Kind =
    Kind { name: "cuboid", file: "photon/geometry/primitives/cuboid.cl", slides: BVec3::TRUE };

pub(super) struct Cuboid(pub Corners);

pub(super) fn primitive(bounds: &Bounds, transform: DAffine3) -> ExactPrimitive {
    let scale = scale_of(transform);
    let corners = [bounds.min, bounds.max].map(|corner| DVec3::from(corner) * scale);
    ExactPrimitive::new(Cuboid(corners), transform, scale)
}

impl ExactShape for Cuboid {
    fn kind(&self) -> &'static Kind {
        &KIND
    }

    fn bounds(&self) -> Corners {
        self.0
    }

    fn signed_distance(&self, point: DVec3) -> f64 {
        let beyond = (self.0[0] - point).max(point - self.0[1]);
        beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0)
    }

    fn patches(&self) -> usize {
        6
    }

    fn on_patch(&self, patch: usize, at: DVec2) -> SurfacePoint {
        let (axis, side) = (patch / 2, (patch % 2) as f64);
        let mut shares = [side, at.x, at.y];
        shares.rotate_right(axis);
        let [low, high] = self.0;
        [low + (high - low) * DVec3::from(shares), DVec3::AXES[axis] * (2.0 * side - 1.0)]
    }
}
