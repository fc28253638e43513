//! Crossings of a mesh. The arithmetic is exact, and `perturbation.rs` settles the ties at edges
//! and centres.

use glam::{DVec3, IVec3};
use rayon::prelude::*;

use super::lines::{GridLines, LineCrossing};
use crate::error::{Result, require};
use crate::lattice::geometry::voxelize::perturbation::Perturbations;
use crate::lattice::geometry::voxelize::snapping::{
    self, NearFaces, SnappedTriangle, UNITS_PER_CELL,
};
use crate::mesh::Mesh;

/// Products of three coordinates up to this many cells fit an `i128`.
const FARTHEST: f64 = 5e5;

type ExactVector = [i128; 3];

pub struct Triangles {
    triangles: Vec<SnappedTriangle>,
    near: NearFaces,
}

impl Triangles {
    pub fn new(mesh: &Mesh, dimensions: usize) -> Result<Self> {
        let farthest = mesh.vertices().as_flattened().iter().fold(0.0, |most, c| c.abs().max(most));
        require!(
            farthest <= FARTHEST,
            "the shape reaches {farthest:.1e} cells away; is its unit right?"
        );
        Ok(Self { triangles: snapping::triangles(mesh, dimensions), near: NearFaces::default() })
    }

    pub fn align(&mut self, dimensions: usize) {
        self.near = NearFaces::of(&self.triangles, dimensions);
    }

    pub fn crossings(&self, lines: GridLines) -> Vec<LineCrossing> {
        let through = |&own: &SnappedTriangle| {
            let aligned = self.near.align(own);
            through_triangle(lines, aligned).map(move |crossing| match aligned == own {
                true => crossing,
                false => LineCrossing { offset: offset(&crossing, lines.along, own), ..crossing },
            })
        };
        self.triangles.par_iter().flat_map_iter(through).collect()
    }
}

fn through_triangle(
    lines: GridLines,
    corners: SnappedTriangle,
) -> impl Iterator<Item = LineCrossing> {
    let projected =
        corners.map(|c| lines.project(DVec3::from(c.map(|c| c as f64)) / UNITS_PER_CELL as f64));
    let corners = corners.map(|corner| corner.map(i128::from));
    lines.span(1, projected.iter().map(|corner| corner[1])).flat_map(move |v| {
        // Only the part of the row under the triangle is tested, or a slender triangle would
        // cost the square of its length.
        let ends = [(0, 1), (1, 2), (2, 0)].into_iter().flat_map(|(from, to)| {
            let (a, b) = (projected[from], projected[to]);
            let shares = [-1e-7, 1e-7].map(|margin| (f64::from(v) + margin - a[1]) / (b[1] - a[1]));
            let missed = shares.iter().all(|&s| s < 0.0) || shares.iter().all(|&s| s > 1.0);
            let at = move |share: f64| a[0] + (b[0] - a[0]) * share.clamp(0.0, 1.0);
            shares.into_iter().filter(move |_| !missed).map(at)
        });
        let hits = lines
            .span(0, ends)
            .filter_map(move |u| intersect_triangle(lines, corners, lines.origin(u, v)));
        hits.flatten().filter(|crossing| crossing.perturbations != Perturbations::NONE)
    })
}

/// At a cell's centre the surface lies just before it or just after it, depending on the
/// perturbation, so there are two crossings.
fn intersect_triangle(
    lines: GridLines,
    corners: [ExactVector; 3],
    origin: IVec3,
) -> Option<[LineCrossing; 2]> {
    let along = lines.along.to_array().map(i128::from);
    let [a, b, c] = corners
        .map(|c| subtract(c, origin.to_array().map(|o| i128::from(i64::from(o) * UNITS_PER_CELL))));
    let [ab, bc, ca] = [(a, b), (b, c), (c, a)].map(|(from, to)| {
        let gradient = cross(along, subtract(to, from));
        Perturbations::positive(-dot(gradient, from), gradient)
    });
    let hits = (ab & bc & ca) | !(ab | bc | ca);
    if hits == Perturbations::NONE {
        return None;
    }
    let normal = cross(subtract(b, a), subtract(c, a));
    let slope = Some(dot(normal, along)).filter(|&slope| slope != 0)?;
    let (height, step) =
        (dot(normal, a) * slope.signum(), slope.abs() * i128::from(UNITS_PER_CELL));
    let beyond = height.rem_euclid(step);
    let passed = Perturbations::positive(-beyond, normal.map(|n| n * slope.signum()));
    let (at, normal) = (height as f64 / step as f64, DVec3::from(normal.map(|n| n as f64)));
    Some([(0, !passed), (1, passed)].map(|(back, these)| LineCrossing {
        perturbations: hits & these,
        share: hits.share(),
        is_on_centre: beyond == 0,
        ..lines.crossing(origin, at, (height.div_euclid(step) - back) as f64, normal, slope < 0)
    }))
}

/// The number of steps from a crossing to the plane of a triangle.
fn offset(crossing: &LineCrossing, along: IVec3, triangle: SnappedTriangle) -> f32 {
    let [a, b, c] =
        triangle.map(|corner| DVec3::from(corner.map(|c| c as f64)) / UNITS_PER_CELL as f64);
    let (normal, along) = ((b - a).cross(c - a), along.as_dvec3());
    let steps = normal.dot(a - crossing.origin.as_dvec3()) / normal.dot(along) - crossing.at;
    if steps.is_finite() { steps as f32 } else { 0.0 }
}

fn subtract(a: ExactVector, b: ExactVector) -> ExactVector {
    [0, 1, 2].map(|k| a[k] - b[k])
}

fn dot(a: ExactVector, b: ExactVector) -> i128 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: ExactVector, b: ExactVector) -> ExactVector {
    [(1, 2), (2, 0), (0, 1)].map(|(j, k)| a[j] * b[k] - a[k] * b[j])
}
