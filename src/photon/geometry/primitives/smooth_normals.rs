//! The normals at the corners of a smooth mesh's triangles.

use glam::DVec3;
use rayon::prelude::*;

use crate::mesh::Mesh;

/// A corner's normal is the mean over the triangles at its vertex that turn from its own by less
/// than the crease angle. Each is weighted by its angle there, so the way in which a face is
/// divided does not matter (Thürmer and Wüthrich, J. Graph. Tools 3, 43, 1998).
pub(super) fn corner_normals(mesh: &Mesh, crease_angle: f64) -> Vec<[DVec3; 3]> {
    let normal_of = |triangle: usize| {
        let [a, b, c] = mesh.corners(triangle);
        (b - a).cross(c - a).normalize_or_zero()
    };
    let mut at_vertex = vec![Vec::new(); mesh.vertices().len()];
    for (triangle, vertices) in mesh.triangles().iter().enumerate() {
        let (corners, normal) = (mesh.corners(triangle), normal_of(triangle));
        for k in (0..3).filter(|_| normal != DVec3::ZERO) {
            let [a, b] = [1, 2].map(|step| corners[(k + step) % 3] - corners[k]);
            at_vertex[vertices[k] as usize].push((normal, a.cross(b).length().atan2(a.dot(b))));
        }
    }
    let least_cosine = crease_angle.cos() - 1e-12;
    let of_triangle = |(triangle, vertices): (usize, &[u32; 3])| {
        let own = normal_of(triangle);
        vertices.map(|vertex| {
            let around = at_vertex[vertex as usize].iter();
            let alike = around.filter(|(normal, _)| normal.dot(own) >= least_cosine);
            alike.map(|&(normal, angle)| angle * normal).sum::<DVec3>().normalize_or(own)
        })
    };
    mesh.triangles().par_iter().enumerate().map(of_triangle).collect()
}
