//! The profile of a fully developed laminar flow through an opening of any outline.
//!
//! It solves Poisson's equation with zero on the rim. A disc has a parabola. Any other outline takes
//! finite differences, with the boundary of Gibou et al., J. Comput. Phys. 176, 205 (2002).

use glam::{DVec2, DVec3};
use ndarray::Array2;

use crate::lattice::geometry::Opening;

/// The points along each side of the outline's bounding box.
const POINTS: usize = 129;
/// Successive over-relaxation at its best factor gains a digit in about 50 sweeps.
const SWEEPS: usize = 400;

#[derive(Debug, PartialEq)]
pub struct DevelopedProfile {
    opening: Opening,
    /// The values over the bounding box, with its lowest corner and its spacing. A disc has none.
    grid: Option<(Array2<f64>, DVec2, DVec2)>,
    /// The integral over the opening.
    pub flow_rate: f64,
}

impl DevelopedProfile {
    pub fn new(opening: &Opening, dimensions: usize) -> Self {
        if opening.rim.is_empty() {
            let mean = if dimensions == 2 { 2.0 / 3.0 } else { 0.5 };
            return Self {
                opening: opening.clone(),
                grid: None,
                flow_rate: mean * opening.area(dimensions),
            };
        }
        let corners = || opening.rim.iter().flatten().copied();
        let min = corners().fold(DVec2::MAX, DVec2::min);
        let spacing = (corners().fold(DVec2::MIN, DVec2::max) - min) / (POINTS - 1) as f64;
        let values = solve(opening, min, spacing);
        let flow_rate = values.sum() * spacing.element_product();
        Self { opening: opening.clone(), grid: Some((values, min, spacing)), flow_rate }
    }

    /// The speed along the normal, in any unit.
    pub fn at(&self, point: DVec3) -> f64 {
        let place = self.opening.in_plane(point);
        let Some((values, min, spacing)) = &self.grid else {
            return (1.0 - place.length_squared() / self.opening.radius.powi(2)).max(0.0);
        };
        let place =
            ((place - min) / spacing).clamp(DVec2::ZERO, DVec2::splat(POINTS as f64 - 1.001));
        let ([i, j], share) = (place.as_usizevec2().into(), place.fract());
        let along = |j| values[[i, j]] + share.x * (values[[i + 1, j]] - values[[i, j]]);
        along(j) + share.y * (along(j + 1) - along(j))
    }
}

fn solve(opening: &Opening, min: DVec2, spacing: DVec2) -> Array2<f64> {
    // A point has a diagonal only if it lies within the rim along both axes.
    let (mut diagonal, stiffness) = (Array2::<f64>::zeros([POINTS; 2]), spacing.powf(-2.0));
    for (axis, line) in (0..2).flat_map(|axis| (0..POINTS).map(move |line| (axis, line))) {
        let across = min[1 - axis] + line as f64 * spacing[1 - axis];
        let crossings =
            opening.rim_crossings(axis, across).map(|at| (at - min[axis]) / spacing[axis]);
        let mut crossings = Vec::from_iter(crossings);
        crossings.sort_by(f64::total_cmp);
        for n in 0..POINTS {
            let next = crossings.partition_point(|&own| own <= n as f64);
            let sum = match next % 2 == 1 && (1..POINTS - 1).contains(&n) && next < crossings.len()
            {
                true => [next - 1, next]
                    .map(|k| (crossings[k] - n as f64).abs().clamp(1e-6, 1.0).recip()),
                false => [f64::INFINITY; 2],
            };
            diagonal[if axis == 0 { [n, line] } else { [line, n] }] +=
                stiffness[axis] * (sum[0] + sum[1]);
        }
    }
    let factor = 2.0 / (1.0 + (std::f64::consts::PI / POINTS as f64).sin());
    let mut values = Array2::<f64>::zeros([POINTS; 2]);
    for _ in 0..SWEEPS {
        for ((i, j), diagonal) in diagonal.indexed_iter().filter(|own| own.1.is_finite()) {
            let around = DVec2::new(
                values[[i - 1, j]] + values[[i + 1, j]],
                values[[i, j - 1]] + values[[i, j + 1]],
            );
            values[[i, j]] += factor * ((1.0 + stiffness.dot(around)) / diagonal - values[[i, j]]);
        }
    }
    values
}
