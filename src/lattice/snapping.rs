//! Puts a mesh's vertices on integers, and what was meant to lie on the grid's planes exactly there.
//!
//! The grid's planes are those of the centres and of the cells' sides, half a cell apart.

use glam::DVec3;
use rayon::prelude::*;

use crate::mesh::Mesh;

/// The steps per cell. After snapping to these, all arithmetic is exact.
pub(super) const STEPS: i64 = 1 << 20;

/// Any coordinate within this much of a cell from a plane is put on it. A file in single precision
/// misses its place by nearly that, and by another amount on each side of a body.
const ROUNDING: f64 = 1e-3;

/// A flat face within this many steps, a twentieth of a cell, counts as on the plane when it comes
/// to which cells are solid and which links are cut. Those change by leaps, and a box's drag with
/// them, which must not happen at the sizes that people choose. Its wall stays where it is.
const NEAR: i64 = STEPS / 20;

pub(super) type Triangle = [[i64; 3]; 3];

pub(super) fn triangles(mesh: &Mesh, dimensions: usize) -> Vec<Triangle> {
    let reach = DVec3::splat(ROUNDING).with_z(if dimensions == 3 { ROUNDING } else { 0.0 });
    let snap = |corner: DVec3| {
        let plane = (2.0 * corner).round() / 2.0;
        let corner = DVec3::select((corner - plane).abs().cmplt(reach), plane, corner);
        let [x, y, z] = (corner * STEPS as f64).round().as_i64vec3().to_array();
        // A flat grid cuts the mesh just above z = 0, where no vertex lies.
        [x, y, z - i64::from(dimensions == 2 && z == 0)]
    };
    (0..mesh.triangles().len()).into_par_iter().map(|t| mesh.corners(t).map(snap)).collect()
}

/// Along each axis, the sorted coordinates of the flat faces that nearly lie on a plane.
#[derive(Default)]
pub(super) struct NearFaces([Vec<i64>; 3]);

impl NearFaces {
    pub fn of(triangles: &[Triangle], dimensions: usize) -> Self {
        Self([0, 1, 2].map(|k| {
            let flat = triangles.par_iter().filter(|[a, b, c]| a[k] == b[k] && a[k] == c[k]);
            let is_near =
                |at: &i64| k < dimensions && (1..=NEAR).contains(&(at - plane(*at)).abs());
            let mut near: Vec<i64> = flat.map(|[a, ..]| a[k]).filter(is_near).collect();
            near.sort_unstable();
            near.dedup();
            near
        }))
    }

    /// The triangle with each of those coordinates moved onto its plane.
    pub fn align(&self, triangle: Triangle) -> Triangle {
        let moved = |k: usize, at: i64| self.0[k].binary_search(&at).map_or(at, |_| plane(at));
        triangle.map(|corner| [0, 1, 2].map(|k| moved(k, corner[k])))
    }
}

fn plane(coordinate: i64) -> i64 {
    (coordinate + STEPS / 4).div_euclid(STEPS / 2) * (STEPS / 2)
}
