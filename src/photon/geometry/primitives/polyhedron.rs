//! A convex polyhedron, as an intersection of half-spaces.

use glam::{BVec3, DAffine3, DVec2, DVec3, DVec4};

use super::exact::{ExactPrimitive, ExactShape, Kind, SurfacePoint, scale_of};
use crate::mesh::{Mesh, Transform};
use crate::photon::geometry::host_bvh::Corners;

pub(super) const KIND: Kind = Kind {
    name: "polyhedron",
    file: "photon/geometry/primitives/polyhedron.cl",
    slides: BVec3::FALSE,
};

struct Polyhedron {
    mesh: Mesh,
    /// Each is an outward normal, and the distance from the origin along that.
    planes: Vec<DVec4>,
}

/// There is none unless the mesh is convex.
pub(super) fn primitive(mesh: &Mesh, transform: DAffine3) -> Option<ExactPrimitive> {
    let scale = scale_of(transform);
    let stretched = |plane: DVec4| {
        let normal = plane.truncate() / scale;
        normal.extend(plane.w) / normal.length()
    };
    let planes = mesh.convex_planes()?.into_iter().map(stretched).collect();
    let mesh = mesh.transformed(&Transform(DAffine3::from_scale(scale)));
    Some(ExactPrimitive::new(Polyhedron { mesh, planes }, transform, scale))
}

impl ExactShape for Polyhedron {
    fn kind(&self) -> &'static Kind {
        &KIND
    }

    fn bounds(&self) -> Corners {
        let bounds = self.mesh.bounds();
        [bounds.min, bounds.max].map(DVec3::from)
    }

    fn signed_distance(&self, point: DVec3) -> f64 {
        self.planes.iter().map(|plane| plane.dot(point.extend(-1.0))).fold(f64::MIN, f64::max)
    }

    fn patches(&self) -> usize {
        self.mesh.triangles().len()
    }

    fn on_patch(&self, patch: usize, at: DVec2) -> SurfacePoint {
        self.mesh.on_triangle(patch, at)
    }

    fn records(&self) -> Vec<[[f32; 4]; 2]> {
        self.planes.iter().map(|plane| [plane.as_vec4().into(), [0.0; 4]]).collect()
    }
}
