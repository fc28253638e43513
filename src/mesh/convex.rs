//! Tells a convex polyhedron, and finds the planes of its faces.

use glam::{DVec3, DVec4};

use super::Mesh;

/// A ray is tested against each plane, so more are faster as triangles.
const MAX_PLANES: usize = 32;

/// A corner may be this far from a plane that it is meant to lie in, as a share of the size. That is
/// below the resolution of single precision.
const FLATNESS: f64 = 1e-8;

impl Mesh {
    /// The outward normal of each face, and its distance from the origin along that. There are none
    /// unless the mesh, which is closed and faces outward, is convex and has few faces.
    pub(crate) fn convex_planes(&self) -> Option<Vec<DVec4>> {
        let tolerance = FLATNESS * DVec3::from(self.bounds().size()).length();
        let height = |plane: DVec4, point: DVec3| plane.truncate().dot(point) - plane.w;
        let area = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a);
        // The largest triangle of a face gives its plane best.
        let mut triangles = Vec::from_iter((0..self.triangles.len()).map(|n| self.corners(n)));
        triangles.sort_by(|&a, &b| area(b).length_squared().total_cmp(&area(a).length_squared()));
        let mut planes = Vec::new();
        for corners in triangles {
            let lies_in =
                |&plane: &DVec4| corners.iter().all(|&own| height(plane, own).abs() <= tolerance);
            if planes.iter().any(lies_in) {
                continue;
            }
            let normal = area(corners).try_normalize().filter(|_| planes.len() < MAX_PLANES)?;
            let plane = normal.extend(normal.dot(corners[0]));
            if self.vertices.iter().any(|&vertex| height(plane, vertex.into()) > tolerance) {
                return None;
            }
            planes.push(plane);
        }
        (planes.len() >= 4).then_some(planes)
    }
}
