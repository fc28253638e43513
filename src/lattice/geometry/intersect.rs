//! Intersections of the lines through the cells' centres with a shape's surface.
//!
//! In this file the centre of each cell lies at its index, and a two-dimensional grid lies in the
//! plane z = 0. For a mesh the arithmetic is exact, and `perturbation.rs` settles the ties at edges
//! and centres.

use std::ops::RangeInclusive;

use glam::{DAffine3, DVec3, IVec3, Vec3};
use rayon::prelude::*;

use super::perturbation::Perturbations;
use super::snapping::{self, NearFaces, SnappedTriangle, UNITS_PER_CELL};
use crate::error::{Result, require};
use crate::mesh::{Bounds, Form, Shape, Transform};

/// Products of three coordinates up to this many cells fit an `i128`.
const FARTHEST: f64 = 5e5;

/// Whatever the rounding, a centre on a round surface is outside. A centre on a cylinder's flat end
/// is inside, so that no gap opens between two cylinders that touch there.
const JUST_INSIDE: f64 = 1.0 - 1e-9;
const JUST_BEYOND: f64 = 1.0 + 1e-9;

/// A surface within this share of a cell from a face of the grid counts as lying on that face.
pub const ON_FACE: f64 = 0.01;

type ExactVector = [i128; 3];

/// An intersection of a line of cell centres with a surface.
#[derive(Clone, Copy, Debug)]
pub struct LineCrossing {
    /// The point of the line whose coordinate along the leading axis is 0.
    pub origin: IVec3,
    /// The distance from the origin to the surface, in steps along the line.
    pub at: f64,
    /// The number of steps to the last centre before the surface.
    pub after: i32,
    /// How many steps further the surface was before its face was aligned with the grid.
    pub offset: f32,
    pub normal: Vec3,
    pub entering: bool,
    /// The perturbations under which the line crosses the surface here.
    pub perturbations: Perturbations,
    /// The share of the perturbations under which the line meets this triangle. At an edge it is a
    /// half.
    pub share: f32,
    /// Whether the line meets a mesh exactly at a cell's centre.
    pub is_on_centre: bool,
}

enum SurfaceForm {
    Round { shape: Shape, to_form: DAffine3 },
    Triangles(Vec<SnappedTriangle>, NearFaces),
}

/// A shape's surface on a grid.
pub struct GridSurface {
    form: SurfaceForm,
    pub size: [usize; 3],
}

/// The lines along one direction. The first non-zero component of the direction, on the leading
/// axis, is 1.
#[derive(Clone, Copy)]
struct GridLines {
    along: IVec3,
    leading: usize,
    /// The two axes on which the lines' origins vary.
    across: [usize; 2],
    size: [usize; 3],
}

impl GridSurface {
    pub fn new(shape: &Shape, size: [usize; 3], dimensions: usize) -> Result<Self> {
        let half = [-0.5, -0.5, if dimensions == 3 { -0.5 } else { 0.0 }];
        let shape = shape.transformed(&Transform::translation(half));
        if let Form::Sphere | Form::Cylinder = shape.form {
            let to_form = shape.transform.0.inverse();
            return Ok(Self { form: SurfaceForm::Round { shape, to_form }, size });
        }
        let mesh = shape.to_mesh(128)?;
        let farthest = mesh.vertices().as_flattened().iter().fold(0.0, |most, c| c.abs().max(most));
        require!(
            farthest <= FARTHEST,
            "the shape reaches {farthest:.1e} cells away; is its unit right?"
        );
        let triangles = snapping::triangles(&mesh, dimensions);
        Ok(Self { form: SurfaceForm::Triangles(triangles, NearFaces::default()), size })
    }

    /// Makes flat faces that nearly lie on the grid's planes count as if they did.
    pub fn align(&mut self, dimensions: usize) {
        if let SurfaceForm::Triangles(triangles, near) = &mut self.form {
            *near = NearFaces::of(triangles, dimensions);
        }
    }

    /// Every crossing of the lines along this direction that come near the grid.
    pub fn crossings(&self, along: IVec3) -> Vec<LineCrossing> {
        let leading = (0..2).find(|&k| along[k] != 0).unwrap_or(2);
        let across = [(leading + 1) % 3, (leading + 2) % 3];
        let lines = GridLines { along, leading, across, size: self.size };
        match &self.form {
            SurfaceForm::Round { shape, to_form } => lines.through_round(shape, to_form),
            SurfaceForm::Triangles(triangles, near) => {
                let through = |&own: &SnappedTriangle| {
                    let aligned = near.align(own);
                    lines.through_triangle(aligned).map(move |crossing| match aligned == own {
                        true => crossing,
                        false => LineCrossing { offset: offset(&crossing, along, own), ..crossing },
                    })
                };
                triangles.par_iter().flat_map_iter(through).collect()
            }
        }
    }
}

impl GridLines {
    /// Projects a point along the lines, which gives the origin of its line on the two axes across.
    fn project(&self, point: DVec3) -> [f64; 2] {
        self.across.map(|k| point[k] - f64::from(self.along[k]) * point[self.leading])
    }

    /// The range of origins, on the n-th axis across, of the lines that lie between the extremes of
    /// `values` and come near the grid.
    fn span(&self, n: usize, values: impl Iterator<Item = f64>) -> RangeInclusive<i32> {
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(l, h), v| (l.min(v), h.max(v)));
        let (k, length) = (self.across[n], self.size[self.leading] as i32);
        let size = self.size[k] as i32;
        let (least, most) = match self.along[k] {
            0 => (0, size - 1),
            1 => (-length, size),
            _ => (-1, size + length - 1),
        };
        // The margin allows for rounding, and the exact test decides.
        ((low - 1e-4).ceil() as i32).max(least)..=((high + 1e-4).floor() as i32).min(most)
    }

    fn origin(&self, u: i32, v: i32) -> IVec3 {
        let mut origin = IVec3::ZERO;
        (origin[self.across[0]], origin[self.across[1]]) = (u, v);
        origin
    }

    fn crossing(
        &self,
        origin: IVec3,
        at: f64,
        after: f64,
        normal: DVec3,
        entering: bool,
    ) -> LineCrossing {
        let after = after.clamp(-2.0, self.size[self.leading] as f64) as i32;
        let (normal, perturbations) = (normal.normalize_or_zero().as_vec3(), Perturbations::ALL);
        LineCrossing {
            origin,
            at,
            after,
            offset: 0.0,
            normal,
            entering,
            perturbations,
            share: 1.0,
            is_on_centre: false,
        }
    }

    fn through_round(self, shape: &Shape, to_form: &DAffine3) -> Vec<LineCrossing> {
        let bounds: Bounds = shape.bounds();
        let projected = bounds.corners().map(|corner| self.project(corner));
        let span = |n: usize| self.span(n, projected.iter().map(|corner| corner[n]));
        let along = to_form.transform_vector3(self.along.as_dvec3());
        // Lines start beside the shape, so that a shape far along the grid keeps its digits.
        let start = bounds.center()[self.leading];
        let through = move |origin: IVec3| {
            let from = to_form.transform_point3(origin.as_dvec3() + start * self.along.as_dvec3());
            // Each end of the chord comes with a mask for the components of the position that make
            // its normal.
            let ends = |part: DVec3, reach| {
                Some(chord(from * part, along * part, reach)?.map(|t| (t, part)))
            };
            let [near, far] = match shape.form {
                Form::Sphere => ends(DVec3::ONE, JUST_INSIDE)?,
                _ => {
                    let side = ends(DVec3::ONE - DVec3::Z, JUST_INSIDE)?;
                    let caps = ends(DVec3::Z, JUST_BEYOND)?;
                    let near = if side[0].0 > caps[0].0 { side[0] } else { caps[0] };
                    [near, if side[1].0 < caps[1].0 { side[1] } else { caps[1] }]
                }
            };
            (near.0 < far.0).then(|| {
                [(near, true), (far, false)].map(|((t, part), entering)| {
                    let normal = to_form.matrix3.transpose() * ((from + t * along) * part);
                    self.crossing(origin, start + t, (start + t).floor(), normal, entering)
                })
            })
        };
        let row = |v| span(0).filter_map(move |u| through(self.origin(u, v))).flatten();
        span(1).into_par_iter().flat_map_iter(row).collect()
    }

    fn through_triangle(self, corners: SnappedTriangle) -> impl Iterator<Item = LineCrossing> {
        let projected =
            corners.map(|c| self.project(DVec3::from(c.map(|c| c as f64)) / UNITS_PER_CELL as f64));
        let corners = corners.map(|corner| corner.map(i128::from));
        self.span(1, projected.iter().map(|corner| corner[1])).flat_map(move |v| {
            // Only the part of the row under the triangle is tested, or a slender triangle would
            // cost the square of its length.
            let ends = [(0, 1), (1, 2), (2, 0)].into_iter().flat_map(|(from, to)| {
                let (a, b) = (projected[from], projected[to]);
                let shares =
                    [-1e-7, 1e-7].map(|margin| (f64::from(v) + margin - a[1]) / (b[1] - a[1]));
                let missed = shares.iter().all(|&s| s < 0.0) || shares.iter().all(|&s| s > 1.0);
                let at = move |share: f64| a[0] + (b[0] - a[0]) * share.clamp(0.0, 1.0);
                shares.into_iter().filter(move |_| !missed).map(at)
            });
            let hits = self
                .span(0, ends)
                .filter_map(move |u| self.intersect_triangle(corners, self.origin(u, v)));
            hits.flatten().filter(|crossing| crossing.perturbations != Perturbations::NONE)
        })
    }

    /// At a cell's centre the surface lies just before it or just after it, depending on the
    /// perturbation, so there are two crossings.
    fn intersect_triangle(
        &self,
        corners: [ExactVector; 3],
        origin: IVec3,
    ) -> Option<[LineCrossing; 2]> {
        let along = self.along.to_array().map(i128::from);
        let [a, b, c] = corners.map(|c| {
            subtract(c, origin.to_array().map(|o| i128::from(i64::from(o) * UNITS_PER_CELL)))
        });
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
            ..self.crossing(origin, at, (height.div_euclid(step) - back) as f64, normal, slope < 0)
        }))
    }
}

/// The number of steps from a crossing to the plane of a triangle.
fn offset(crossing: &LineCrossing, along: IVec3, triangle: SnappedTriangle) -> f32 {
    let [a, b, c] =
        triangle.map(|corner| DVec3::from(corner.map(|c| c as f64)) / UNITS_PER_CELL as f64);
    let (normal, along) = ((b - a).cross(c - a), along.as_dvec3());
    let steps = normal.dot(a - crossing.origin.as_dvec3()) / normal.dot(along) - crossing.at;
    if steps.is_finite() { steps as f32 } else { 0.0 }
}

/// The values of t between which the square of `from + t * along` is below `reach`.
fn chord(from: DVec3, along: DVec3, reach: f64) -> Option<[f64; 2]> {
    let rate = along.length_squared();
    let middle = if rate > 1e-30 { -from.dot(along) / rate } else { 0.0 };
    let room = reach - (from + middle * along).length_squared();
    let half = (room / rate).sqrt();
    (room > 0.0).then_some([middle - half, middle + half])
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
