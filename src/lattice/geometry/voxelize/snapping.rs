//! Snaps a mesh's vertices to integers, and those that were meant to lie on the grid's planes
//! exactly onto them.
//!
//! The grid's planes are those through the cells' centres and the cells' sides, half a cell apart.

use glam::DVec3;
use rayon::prelude::*;

use crate::mesh::Mesh;

/// Coordinates are snapped to this many units per cell. After that, all arithmetic is exact.
pub const UNITS_PER_CELL: i64 = 1 << 20;

/// A coordinate within this share of a cell from a plane is put on it. A file in single precision
/// misses its intended place by nearly as much, and by a different amount on each side of a body.
pub const ROUNDING: f64 = 1e-3;

/// A flat face within a twentieth of a cell from a plane counts as lying on it when cells are made
/// solid and links are cut. Those decisions are discontinuous, and a box's drag jumps with them,
/// which must not happen at the round sizes that people choose. The wall itself stays where it is.
const NEAR: i64 = UNITS_PER_CELL / 20;

pub type SnappedTriangle = [[i64; 3]; 3];

/// A coordinate along an axis, put on a plane of the grid if it was meant to lie there.
pub fn coordinate(value: f64, axis: usize, dimensions: usize) -> f64 {
    let (plane, unit) = ((2.0 * value).round() / 2.0, 1.0 / UNITS_PER_CELL as f64);
    if axis >= dimensions {
        // A flat grid cuts a shape just above z = 0, where no vertex lies.
        return if value.abs() < unit / 2.0 { -unit } else { value };
    }
    if (value - plane).abs() < ROUNDING { plane } else { value }
}

pub fn triangles(mesh: &Mesh, dimensions: usize) -> Vec<SnappedTriangle> {
    let snap = |corner: DVec3| {
        [0, 1, 2]
            .map(|k| (coordinate(corner[k], k, dimensions) * UNITS_PER_CELL as f64).round() as i64)
    };
    (0..mesh.triangles().len()).into_par_iter().map(|t| mesh.corners(t).map(snap)).collect()
}

/// Along each axis, the sorted coordinates of the flat faces that nearly lie on a plane.
#[derive(Default)]
pub struct NearFaces([Vec<i64>; 3]);

impl NearFaces {
    pub fn of(triangles: &[SnappedTriangle], dimensions: usize) -> Self {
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

    /// Moves each such coordinate of a triangle onto its plane.
    pub fn align(&self, triangle: SnappedTriangle) -> SnappedTriangle {
        let moved = |k: usize, at: i64| self.0[k].binary_search(&at).map_or(at, |_| plane(at));
        triangle.map(|corner| [0, 1, 2].map(|k| moved(k, corner[k])))
    }
}

fn plane(coordinate: i64) -> i64 {
    (coordinate + UNITS_PER_CELL / 4).div_euclid(UNITS_PER_CELL / 2) * (UNITS_PER_CELL / 2)
}
