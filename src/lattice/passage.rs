//! Where the lines through the cells' centres pass through a shape's surface.
//!
//! Here the centre of each cell lies on its index, and a flat grid in the plane z = 0. For a mesh
//! the answer is exact, and `ties.rs` settles what lies on an edge or a centre.

use std::ops::RangeInclusive;

use glam::{DAffine3, DVec3, IVec3, Vec3};
use rayon::prelude::*;

use super::snapping::{self, NearFaces, STEPS, Triangle};
use super::ties::Perturbations;
use crate::error::{Result, require};
use crate::mesh::{Bounds, Form, Shape, Transform};

/// Products of three coordinates up to this many cells fit an `i128`.
const FARTHEST: f64 = 5e5;

/// However the rounding falls, a centre on a round surface is outside. One on a cylinder's flat end
/// is inside, so that no gap opens between two cylinders that touch there.
const JUST_INSIDE: f64 = 1.0 - 1e-9;
const JUST_BEYOND: f64 = 1.0 + 1e-9;

type Exact = [i128; 3];

#[derive(Clone, Copy, Debug)]
pub(super) struct Passage {
    /// Where the line meets the plane on which its leading axis is 0.
    pub origin: IVec3,
    /// How many steps from there the surface is, and the last centre before it.
    pub at: f64,
    pub after: i32,
    /// How much further it was before its face was aligned.
    pub offset: f32,
    pub normal: Vec3,
    pub entering: bool,
    /// Under which of them the line meets the surface so.
    pub perturbations: Perturbations,
    /// The share of them under which it meets this triangle at all, which at an edge is a half.
    pub share: f32,
    /// Whether it meets a mesh exactly at a centre.
    pub is_on_centre: bool,
}

enum Outline {
    Round { shape: Shape, to_form: DAffine3 },
    Triangles(Vec<Triangle>, NearFaces),
}

/// A shape's surface on a grid.
pub(super) struct Surface {
    outline: Outline,
    pub size: [usize; 3],
}

/// The lines along one direction, whose first component that is not zero is 1.
#[derive(Clone, Copy)]
struct Lines {
    along: IVec3,
    leading: usize,
    /// The two axes on which the lines' origins vary.
    across: [usize; 2],
    size: [usize; 3],
}

impl Surface {
    pub fn new(shape: &Shape, size: [usize; 3], dimensions: usize) -> Result<Self> {
        let half = [-0.5, -0.5, if dimensions == 3 { -0.5 } else { 0.0 }];
        let shape = shape.transformed(&Transform::translation(half));
        let Form::Mesh(mesh) = &shape.form else {
            let to_form = shape.transform.0.inverse();
            return Ok(Self { outline: Outline::Round { shape, to_form }, size });
        };
        let mesh = mesh.transformed(&shape.transform);
        let farthest = mesh.vertices().as_flattened().iter().fold(0.0, |most, c| c.abs().max(most));
        require!(
            farthest <= FARTHEST,
            "the shape reaches {farthest:.1e} cells away; is its unit right?"
        );
        let triangles = snapping::triangles(&mesh, dimensions);
        Ok(Self { outline: Outline::Triangles(triangles, NearFaces::default()), size })
    }

    /// Lets flat faces that nearly lie on the grid's planes count as if they did.
    pub fn align(&mut self, dimensions: usize) {
        if let Outline::Triangles(triangles, near) = &mut self.outline {
            *near = NearFaces::of(triangles, dimensions);
        }
    }

    /// Every passage of the lines along this direction that come near the grid.
    pub fn passages(&self, along: IVec3) -> Vec<Passage> {
        let leading = (0..2).find(|&k| along[k] != 0).unwrap_or(2);
        let across = [(leading + 1) % 3, (leading + 2) % 3];
        let lines = Lines { along, leading, across, size: self.size };
        match &self.outline {
            Outline::Round { shape, to_form } => lines.through_round(shape, to_form),
            Outline::Triangles(triangles, near) => {
                let through = |&own: &Triangle| {
                    let aligned = near.align(own);
                    lines.through_triangle(aligned).map(move |passage| match aligned == own {
                        true => passage,
                        false => Passage { offset: offset(&passage, along, own), ..passage },
                    })
                };
                triangles.par_iter().flat_map_iter(through).collect()
            }
        }
    }
}

impl Lines {
    /// The origin of the line through a point, on the two axes across.
    fn shadow(&self, point: DVec3) -> [f64; 2] {
        self.across.map(|k| point[k] - f64::from(self.along[k]) * point[self.leading])
    }

    /// The origins among these values, on the n-th axis across, of the lines near the grid.
    fn span(&self, n: usize, values: impl Iterator<Item = f64>) -> RangeInclusive<i32> {
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(l, h), v| (l.min(v), h.max(v)));
        let (k, length) = (self.across[n], self.size[self.leading] as i32);
        let size = self.size[k] as i32;
        let (least, most) = match self.along[k] {
            0 => (0, size - 1),
            1 => (-length, size),
            _ => (-1, size + length - 1),
        };
        // The margin is for rounding; the exact test has the last word.
        ((low - 1e-4).ceil() as i32).max(least)..=((high + 1e-4).floor() as i32).min(most)
    }

    fn origin(&self, u: i32, v: i32) -> IVec3 {
        let mut origin = IVec3::ZERO;
        (origin[self.across[0]], origin[self.across[1]]) = (u, v);
        origin
    }

    fn passage(
        &self,
        origin: IVec3,
        at: f64,
        after: f64,
        normal: DVec3,
        entering: bool,
    ) -> Passage {
        let after = after.clamp(-2.0, self.size[self.leading] as f64) as i32;
        let (normal, perturbations) = (normal.normalize_or_zero().as_vec3(), Perturbations::ALL);
        Passage {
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

    fn through_round(self, shape: &Shape, to_form: &DAffine3) -> Vec<Passage> {
        let bounds: Bounds = shape.bounds();
        let shadows = bounds.corners().map(|corner| self.shadow(corner));
        let span = |n: usize| self.span(n, shadows.iter().map(|shadow| shadow[n]));
        let along = to_form.transform_vector3(self.along.as_dvec3());
        // Lines start beside the shape, so that one far along the grid keeps its digits.
        let start = bounds.center()[self.leading];
        let through = move |origin: IVec3| {
            let from = to_form.transform_point3(origin.as_dvec3() + start * self.along.as_dvec3());
            // Each end of the chord comes with the part of the position that is the normal there.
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
                    self.passage(origin, start + t, (start + t).floor(), normal, entering)
                })
            })
        };
        let row = |v| span(0).filter_map(move |u| through(self.origin(u, v))).flatten();
        span(1).into_par_iter().flat_map_iter(row).collect()
    }

    fn through_triangle(self, corners: Triangle) -> impl Iterator<Item = Passage> {
        let shadows = corners.map(|c| self.shadow(DVec3::from(c.map(|c| c as f64)) / STEPS as f64));
        let corners = corners.map(|corner| corner.map(i128::from));
        self.span(1, shadows.iter().map(|shadow| shadow[1])).flat_map(move |v| {
            // Only the part of the row under the triangle, or a slender one would cost its square.
            let ends = [(0, 1), (1, 2), (2, 0)].into_iter().flat_map(|(from, to)| {
                let (a, b) = (shadows[from], shadows[to]);
                let shares = [-1e-7, 1e-7].map(|blur| (f64::from(v) + blur - a[1]) / (b[1] - a[1]));
                let missed = shares.iter().all(|&s| s < 0.0) || shares.iter().all(|&s| s > 1.0);
                let at = move |share: f64| a[0] + (b[0] - a[0]) * share.clamp(0.0, 1.0);
                shares.into_iter().filter(move |_| !missed).map(at)
            });
            let hits =
                self.span(0, ends).filter_map(move |u| self.pierce(corners, self.origin(u, v)));
            hits.flatten().filter(|passage| passage.perturbations != Perturbations::NONE)
        })
    }

    /// At a centre the surface comes just before it or just after, so there are two passages.
    fn pierce(&self, corners: [Exact; 3], origin: IVec3) -> Option<[Passage; 2]> {
        let along = self.along.to_array().map(i128::from);
        let [a, b, c] =
            corners.map(|c| minus(c, origin.to_array().map(|o| i128::from(i64::from(o) * STEPS))));
        let [ab, bc, ca] = [(a, b), (b, c), (c, a)].map(|(from, to)| {
            let gradient = outer(along, minus(to, from));
            Perturbations::positive(-inner(gradient, from), gradient)
        });
        let hits = (ab & bc & ca) | !(ab | bc | ca);
        if hits == Perturbations::NONE {
            return None;
        }
        let normal = outer(minus(b, a), minus(c, a));
        let slope = Some(inner(normal, along)).filter(|&slope| slope != 0)?;
        let (height, step) = (inner(normal, a) * slope.signum(), slope.abs() * i128::from(STEPS));
        let beyond = height.rem_euclid(step);
        let passed = Perturbations::positive(-beyond, normal.map(|n| n * slope.signum()));
        let (at, normal) = (height as f64 / step as f64, DVec3::from(normal.map(|n| n as f64)));
        Some([(0, !passed), (1, passed)].map(|(back, these)| Passage {
            perturbations: hits & these,
            share: hits.share(),
            is_on_centre: beyond == 0,
            ..self.passage(origin, at, (height.div_euclid(step) - back) as f64, normal, slope < 0)
        }))
    }
}

/// The steps from a passage to the plane of a triangle.
fn offset(passage: &Passage, along: IVec3, triangle: Triangle) -> f32 {
    let [a, b, c] = triangle.map(|corner| DVec3::from(corner.map(|c| c as f64)) / STEPS as f64);
    let (normal, along) = ((b - a).cross(c - a), along.as_dvec3());
    let steps = normal.dot(a - passage.origin.as_dvec3()) / normal.dot(along) - passage.at;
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

fn minus(a: Exact, b: Exact) -> Exact {
    [0, 1, 2].map(|k| a[k] - b[k])
}

fn inner(a: Exact, b: Exact) -> i128 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn outer(a: Exact, b: Exact) -> Exact {
    [(1, 2), (2, 0), (0, 1)].map(|(j, k)| a[j] * b[k] - a[k] * b[j])
}
