//! Crossings of a sphere or a cylinder.

use glam::{DAffine3, DVec3, IVec3};

use super::lines::{GridLines, LineCrossing};
use crate::mesh::{Bounds, Form, Shape};

/// Whatever the rounding, a centre on a round surface is outside. A centre on a cylinder's flat end
/// is inside, so that no gap opens between two cylinders that touch there.
pub const JUST_INSIDE: f64 = 1.0 - 1e-9;
const JUST_BEYOND: f64 = 1.0 + 1e-9;

pub struct Quadric {
    is_sphere: bool,
    bounds: Bounds,
    to_form: DAffine3,
}

impl Quadric {
    pub fn new(shape: &Shape) -> Self {
        let is_sphere = matches!(shape.form, Form::Sphere);
        Self { is_sphere, bounds: shape.bounds(), to_form: shape.transform.0.inverse() }
    }

    pub fn crossings(&self, lines: GridLines) -> Vec<LineCrossing> {
        let through = |origin, start| self.along_line(lines, origin, start).into_iter().flatten();
        lines.through_box(&self.bounds, through)
    }

    fn along_line(&self, lines: GridLines, origin: IVec3, start: f64) -> Option<[LineCrossing; 2]> {
        let (to_form, step) = (&self.to_form, lines.along.as_dvec3());
        let from = to_form.transform_point3(origin.as_dvec3() + start * step);
        let along = to_form.transform_vector3(step);
        // Each end of the chord comes with a mask for the components of the position that make its
        // normal.
        let ends =
            |part: DVec3, reach| Some(chord(from * part, along * part, reach)?.map(|t| (t, part)));
        let [near, far] = if self.is_sphere {
            ends(DVec3::ONE, JUST_INSIDE)?
        } else {
            let side = ends(DVec3::ONE - DVec3::Z, JUST_INSIDE)?;
            let caps = ends(DVec3::Z, JUST_BEYOND)?;
            let near = if side[0].0 > caps[0].0 { side[0] } else { caps[0] };
            [near, if side[1].0 < caps[1].0 { side[1] } else { caps[1] }]
        };
        (near.0 < far.0).then(|| {
            [(near, true), (far, false)].map(|((t, part), entering)| {
                let normal = to_form.matrix3.transpose() * ((from + t * along) * part);
                lines.crossing(origin, start + t, (start + t).floor(), normal, entering)
            })
        })
    }
}

/// The values of t between which the square of `from + t * along` is below `reach`.
pub fn chord(from: DVec3, along: DVec3, reach: f64) -> Option<[f64; 2]> {
    let rate = along.length_squared();
    let middle = if rate > 1e-30 { -from.dot(along) / rate } else { 0.0 };
    let room = reach - (from + middle * along).length_squared();
    let half = (room / rate).sqrt();
    (room > 0.0).then_some([middle - half, middle + half])
}
