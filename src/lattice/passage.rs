//! Where the lines through the cells' centres pass through a shape's surface.
//!
//! Here the centre of each cell lies on its index, and a flat grid in the plane z = 0. For a mesh
//! the answer is exact. Ties are settled as if all centres were moved by (ε, ε², ε³), which is
//! Edelsbrunner and Mücke's simulation of simplicity: a line meets exactly one of the triangles at
//! an edge or a vertex, and the lines of all directions agree on which side of it a centre lies.

use std::ops::RangeInclusive;

use glam::{DAffine3, DVec3, IVec3, Vec3};
use rayon::prelude::*;

use crate::error::{Result, require};
use crate::mesh::{Bounds, Form, Shape, Transform};

/// Vertices are snapped to this many steps per cell. After that all arithmetic is on integers, and
/// a face that was meant to pass through the centres does.
const STEPS: i128 = 1 << 20;

/// Products of three coordinates up to this many cells fit an `i128`.
const FARTHEST: f64 = 5e5;

/// A centre on a round surface is outside, however the rounding falls.
const JUST_INSIDE: f64 = 1.0 - 1e-9;

type Exact = [i128; 3];

#[derive(Clone, Copy, Debug)]
pub(super) struct Passage {
    /// Where the line meets the plane on which its leading axis is 0.
    pub origin: IVec3,
    /// How many steps from there the surface is, and the last centre before it.
    pub at: f64,
    pub after: i32,
    pub normal: Vec3,
    pub entering: bool,
}

enum Outline {
    Round { shape: Shape, to_form: DAffine3 },
    Triangles(Vec<[[i64; 3]; 3]>),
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
        let snap = |corner: DVec3| (corner * STEPS as f64).round().as_i64vec3().to_array();
        let triangles =
            (0..mesh.triangles().len()).into_par_iter().map(|t| mesh.corners(t).map(snap));
        Ok(Self { outline: Outline::Triangles(triangles.collect()), size })
    }

    /// Every passage of the lines along this direction that come near the grid.
    pub fn passages(&self, along: IVec3) -> Vec<Passage> {
        let leading = (0..2).find(|&k| along[k] != 0).unwrap_or(2);
        let across = [(leading + 1) % 3, (leading + 2) % 3];
        let lines = Lines { along, leading, across, size: self.size };
        match &self.outline {
            Outline::Round { shape, to_form } => lines.through_round(shape, to_form),
            Outline::Triangles(triangles) => {
                triangles.par_iter().flat_map_iter(|&t| lines.through_triangle(t)).collect()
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
        Passage { origin, at, after, normal: normal.normalize_or_zero().as_vec3(), entering }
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
            let ends = |part: DVec3| Some(chord(from * part, along * part)?.map(|t| (t, part)));
            let [near, far] = match shape.form {
                Form::Sphere => ends(DVec3::ONE)?,
                _ => {
                    let (side, caps) = (ends(DVec3::ONE - DVec3::Z)?, ends(DVec3::Z)?);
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

    fn through_triangle(self, corners: [[i64; 3]; 3]) -> impl Iterator<Item = Passage> {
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
            self.span(0, ends).filter_map(move |u| self.pierce(corners, self.origin(u, v)))
        })
    }

    fn pierce(&self, corners: [Exact; 3], origin: IVec3) -> Option<Passage> {
        let along = self.along.to_array().map(i128::from);
        let [a, b, c] = corners.map(|c| minus(c, origin.to_array().map(|o| i128::from(o) * STEPS)));
        let sides = [(a, b), (b, c), (c, a)].map(|(from, to)| {
            let gradient = outer(along, minus(to, from));
            let area = -inner(gradient, from);
            if area == 0 { leaning(gradient) } else { area.signum() }
        });
        if sides[0] == 0 || sides != [sides[0]; 3] {
            return None;
        }
        let normal = outer(minus(b, a), minus(c, a));
        let slope = inner(normal, along);
        let (height, step) = (inner(normal, a) * slope.signum(), slope.abs() * STEPS);
        let just_passed = height % step == 0 && leaning(normal) == slope.signum();
        let after = height.div_euclid(step) - i128::from(just_passed);
        let normal = DVec3::from(normal.map(|n| n as f64));
        Some(self.passage(origin, height as f64 / step as f64, after as f64, normal, slope < 0))
    }
}

/// The values of t between which `from + t * along` is shorter than 1.
fn chord(from: DVec3, along: DVec3) -> Option<[f64; 2]> {
    let rate = along.length_squared();
    let middle = if rate > 1e-30 { -from.dot(along) / rate } else { 0.0 };
    let room = JUST_INSIDE - (from + middle * along).length_squared();
    let half = (room / rate).sqrt();
    (room > 0.0).then_some([middle - half, middle + half])
}

/// The sign of a vector's product with (ε, ε², ε³).
fn leaning(vector: Exact) -> i128 {
    vector.into_iter().find(|&c| c != 0).map_or(0, i128::signum)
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
