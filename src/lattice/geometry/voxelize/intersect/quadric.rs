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
        let along = self.to_form.transform_vector3(lines.along.as_dvec3());
        lines.through_box(&self.bounds, |origin, start, found| {
            if let Some(both) = self.along_line(lines, along, origin, start) {
                found.extend_from_slice(&both);
            }
        })
    }

    /// `along` is the step of the lines in the form's own coordinates.
    #[inline]
    fn along_line(
        &self,
        lines: GridLines,
        along: DVec3,
        origin: IVec3,
        start: f64,
    ) -> Option<[LineCrossing; 2]> {
        let to_form = &self.to_form;
        let from = to_form.transform_point3(origin.as_dvec3() + start * lines.along.as_dvec3());
        // Each end of the chord comes with a mask for the components of the position that make its
        // normal.
        let ends = |part: DVec3, reach| {
            chord(from * part, along * part, reach).map(|[near, far]| [(near, part), (far, part)])
        };
        let [near, far] = if self.is_sphere {
            ends(DVec3::ONE, JUST_INSIDE)?
        } else {
            let side = ends(DVec3::ONE - DVec3::Z, JUST_INSIDE)?;
            let caps = ends(DVec3::Z, JUST_BEYOND)?;
            let near = if side[0].0 > caps[0].0 { side[0] } else { caps[0] };
            [near, if side[1].0 < caps[1].0 { side[1] } else { caps[1] }]
        };
        let crossing = |(t, part): (f64, DVec3), entering| {
            let normal = to_form.matrix3.transpose() * ((from + t * along) * part);
            lines.crossing(origin, start + t, (start + t).floor(), normal, entering)
        };
        (near.0 < far.0).then(|| [crossing(near, true), crossing(far, false)])
    }
}

/// The values of t between which the square of `from + t * along` is below `reach`.
#[inline]
pub fn chord(from: DVec3, along: DVec3, reach: f64) -> Option<[f64; 2]> {
    let rate = along.length_squared();
    let middle = if rate > 1e-30 { -from.dot(along) / rate } else { 0.0 };
    let room = reach - (from + middle * along).length_squared();
    let half = (room > 0.0).then(|| (room / rate).sqrt())?;
    Some([middle - half, middle + half])
}
