//! Crossings of a surface of revolution, band by band.
//!
//! Whether a line passes within the circle between two bands is decided once for both, so no line
//! slips between them. A flat band settles ties as a mesh's face does. At a curved band every point
//! counts as slightly further from the axis than it is, so that there are no ties.

use glam::{DAffine3, DVec3, IVec3};

use super::lines::{GridLines, LineCrossing};
use super::quadric::{JUST_INSIDE, chord};
use crate::lattice::geometry::voxelize::perturbation::Perturbations;
use crate::lattice::geometry::voxelize::snapping;
use crate::mesh::{Bounds, Profile, Shape};

/// A centre within this share of a cell from a flat band lies on it.
const TIED: f64 = 1e-9;

/// No point counts as nearer to the axis than this share of a cell, so a cone's apex is outside.
const AXIS_CLEARANCE: f64 = 1e-6;

/// Its two ends, as `[r, z]`.
type Band = [[f64; 2]; 2];

/// Neighbouring bands, with the range of their radii and heights as x and y.
struct BandGroup {
    bands: Vec<Band>,
    range: Bounds,
}

pub struct Revolved {
    groups: Vec<BandGroup>,
    bounds: Bounds,
    to_form: DAffine3,
}

impl Revolved {
    /// The profile in the place of the shape.
    pub fn new(shape: &Shape, profile: &Profile, dimensions: usize) -> Self {
        let to_form = shape.transform.0.inverse();
        let (rise, base) = (to_form.matrix3.row(2), to_form.translation.z);
        // Along an axis of the grid, heights are snapped as a mesh's vertices are.
        let axis = (0..3).find(|&k| rise.abs().element_sum() <= (1.0 + TIED) * rise[k].abs());
        let snap = |[r, z]: [f64; 2]| match axis {
            Some(k) => {
                [r, base + rise[k] * snapping::coordinate((z - base) / rise[k], k, dimensions)]
            }
            None => [r, z],
        };
        let bands: Vec<Band> = profile.bands().map(|band| band.map(snap)).collect();
        let group = |bands: &[Band]| BandGroup {
            bands: bands.to_vec(),
            range: Bounds::around(bands.as_flattened().iter().map(|&[r, z]| DVec3::new(r, z, 0.0))),
        };
        let groups = bands.chunks(bands.len().isqrt().max(8)).map(group).collect();
        let margins = [-snapping::ROUNDING, snapping::ROUNDING];
        let corners = shape.bounds().corners();
        let bounds = Bounds::around(corners.iter().flat_map(|c| margins.map(|margin| c + margin)));
        Self { groups, bounds, to_form }
    }

    pub fn crossings(&self, lines: GridLines) -> Vec<LineCrossing> {
        let (to_form, step) = (&self.to_form, lines.along.as_dvec3());
        let rise = to_form.matrix3.row(2);
        let mut along = to_form.transform_vector3(step);
        if along.z.abs() < 1e-12 * rise.length() {
            along.z = 0.0;
        }
        let clearance = (AXIS_CLEARANCE * to_form.matrix3.row(0).length()).powi(2);
        lines.through_box(&self.bounds, |origin, start, crossings| {
            let from = to_form.transform_point3(origin.as_dvec3() + start * step);
            let line = Line { lines, origin, start, from, along, rise, clearance, to_form };
            let near = self.groups.iter().filter(|group| line.may_meet(&group.range));
            for &band in near.flat_map(|group| &group.bands) {
                if along.z == 0.0 {
                    line.cross_at_one_height(band, crossings);
                } else if band[0][1] == band[1][1] {
                    line.cross_flat(band, crossings);
                } else {
                    line.cross_curved(band, crossings);
                }
            }
        })
    }
}

/// One line, whose points are `from + t * along` in the profile's coordinates.
struct Line<'a> {
    lines: GridLines,
    origin: IVec3,
    /// The number of steps from the origin to `from`.
    start: f64,
    from: DVec3,
    along: DVec3,
    /// The gradient of the height on the grid.
    rise: DVec3,
    /// The square of [`AXIS_CLEARANCE`] in the profile's coordinates.
    clearance: f64,
    to_form: &'a DAffine3,
}

impl Line<'_> {
    fn at_height(&self, z: f64) -> f64 {
        (z - self.from.z) / self.along.z
    }

    fn radius_squared(&self, t: f64) -> f64 {
        (self.from + t * self.along).truncate().length_squared() / JUST_INSIDE + self.clearance
    }

    fn passes_within(&self, [r, z]: [f64; 2]) -> bool {
        self.radius_squared(self.at_height(z)) < r * r
    }

    fn may_meet(&self, Bounds { min, max }: &Bounds) -> bool {
        if self.along.z == 0.0 {
            let margin = 2.0 * TIED * self.rise.length();
            return (min[1] - margin..=max[1] + margin).contains(&self.from.z);
        }
        let [a, b] = [min[1], max[1]].map(|z| self.at_height(z));
        let (from, along) = (self.from.truncate(), self.along.truncate());
        let nearest = (-from.dot(along) / along.length_squared()).max(a.min(b)).min(a.max(b));
        // The margins allow for rounding, and the bands' own tests decide.
        self.radius_squared(nearest) <= 1.001 * max[0] * max[0]
            && self.radius_squared(a).max(self.radius_squared(b)) >= 0.999 * min[0] * min[0]
    }

    /// For a line at a right angle to the axis, which may lie in the plane of a band's end.
    fn cross_at_one_height(&self, band @ [p, q]: Band, crossings: &mut Vec<LineCrossing>) {
        let above = |z: f64| positive((self.from.z - z) / self.rise.length(), self.rise);
        let perturbations = above(p[1]) ^ above(q[1]);
        if perturbations == Perturbations::NONE {
            return;
        }
        let r = p[0] + (q[0] - p[0]) * ((self.from.z - p[1]) / (q[1] - p[1])).clamp(0.0, 1.0);
        let reach = (r * r - self.clearance) * JUST_INSIDE;
        let ends = chord(self.from.with_z(0.0), self.along, reach).into_iter().flatten();
        crossings.extend(ends.zip([true, false]).map(|(t, is_inward)| LineCrossing {
            perturbations,
            share: perturbations.share(),
            ..self.on_side(band, t, is_inward)
        }));
    }

    fn cross_flat(&self, [p, q]: Band, crossings: &mut Vec<LineCrossing>) {
        if self.passes_within(p) == self.passes_within(q) {
            return;
        }
        let (at, facing) = (self.start + self.at_height(p[1]), q[0] - p[0]);
        let crossing = |at: f64, after: f64| {
            let entering = facing * self.along.z < 0.0;
            self.lines.crossing(self.origin, at, after, facing * self.rise, entering)
        };
        let centre = at.round();
        if ((at - centre) * self.along.z).abs() > TIED * self.rise.length() {
            return crossings.push(crossing(at, at.floor()));
        }
        // The band lies just before the centre or just after it, depending on the perturbation.
        let passed = positive(0.0, self.rise * self.along.z.signum());
        crossings.extend([(0.0, !passed), (1.0, passed)].map(|(back, perturbations)| {
            LineCrossing { perturbations, is_on_centre: true, ..crossing(centre, centre - back) }
        }));
    }

    fn cross_curved(&self, band @ [p, q]: Band, crossings: &mut Vec<LineCrossing>) {
        let [first, last] = if (q[1] > p[1]) == (self.along.z > 0.0) { [p, q] } else { [q, p] };
        let (is_within, range) = (
            [first, last].map(|end| self.passes_within(end)),
            [first, last].map(|end| self.at_height(end[1])),
        );
        // The square of the line's radius less that of the cone's is a t² + 2 b t + c.
        let slope = (q[0] - p[0]) / (q[1] - p[1]);
        let (radius, growth) = (p[0] + slope * (self.from.z - p[1]), slope * self.along.z);
        let [from, along] = [self.from, self.along].map(|v| v.truncate() / JUST_INSIDE.sqrt());
        let a = along.length_squared() - growth * growth;
        let b = from.dot(along) - radius * growth;
        let c = from.length_squared() + self.clearance - radius * radius;
        // Lagrange's identity gives b² − a c without the terms that cancel.
        let discriminant = (radius * along - growth * from).length_squared()
            - from.perp_dot(along).powi(2)
            - a * self.clearance;
        let dips_in = a > 0.0 && discriminant > 0.0 && (range[0]..range[1]).contains(&(-b / a));
        let senses: &[bool] = match is_within {
            [false, true] => &[true],
            [true, false] => &[false],
            [false, false] if dips_in => &[true, false],
            _ => &[],
        };
        crossings.extend(senses.iter().map(|&is_inward| {
            let root = discriminant.max(0.0).sqrt() * if is_inward { -1.0 } else { 1.0 };
            let t = if b * root > 0.0 { -c / (b + root) } else { (root - b) / a };
            self.on_side(band, t.max(range[0]).min(range[1]), is_inward)
        }));
    }

    /// `is_inward` says whether the line passes to the side of the band on which the axis is.
    fn on_side(&self, [p, q]: Band, t: f64, is_inward: bool) -> LineCrossing {
        let outward = (self.from + t * self.along).truncate().normalize_or_zero();
        let normal =
            self.to_form.matrix3.transpose() * (outward * (p[1] - q[1])).extend(q[0] - p[0]);
        let at = self.start + t;
        self.lines.crossing(self.origin, at, at.floor(), normal, is_inward == (p[1] > q[1]))
    }
}

/// The perturbations under which a distance in cells is positive, with what is within rounding of
/// zero taken as zero.
fn positive(distance: f64, gradient: DVec3) -> Perturbations {
    let whole = |value: f64| (value / TIED) as i128;
    Perturbations::positive(whole(distance), gradient.normalize().to_array().map(whole))
}
