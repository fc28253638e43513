//! The rigid motion of a body through the grid.

use glam::DVec3;

use super::FlowGrid;
use crate::Formula;
use crate::lattice;
use crate::mesh::Bounds;

/// The times at which a motion is sampled for its speed. The number is prime, so that it seldom
/// keeps step with a period.
const SAMPLES: u32 = 4001;

/// Formulas of time, in SI.
#[derive(Debug)]
pub(crate) struct RigidMotion {
    /// It is empty if the axis stays in its place.
    pub displacement: Vec<Formula>,
    pub turning: Option<Turning>,
}

#[derive(Debug)]
pub(crate) struct Turning {
    pub center: [f64; 3],
    pub axis: DVec3,
    /// The angle, or else the angular velocity.
    pub formula: Formula,
    pub is_angle: bool,
}

impl RigidMotion {
    pub fn in_lattice_units(&self, FlowGrid { scales, .. }: &FlowGrid) -> lattice::Motion {
        let shift =
            self.displacement.iter().map(|own| scales.formula_to_lattice(own, scales.cell()));
        let motion = lattice::Motion::new().displacement(shift);
        let Some(Turning { center, axis, formula, is_angle }) = &self.turning else {
            return motion;
        };
        let (center, axis) = (scales.point_to_lattice(*center), axis.to_array());
        match is_angle {
            true => motion.angle(center, axis, scales.formula_to_lattice(formula, 1.0)),
            false => motion.spin(
                center,
                axis,
                scales.formula_to_lattice(formula, 1.0 / scales.time_step()),
            ),
        }
    }

    /// A speed that a body with these bounds reaches within some steps. It is infinite if a formula
    /// is not finite.
    pub fn known_speed(&self, bounds: &Bounds, grid: &FlowGrid, steps: u64) -> f64 {
        let (middle, half) = (DVec3::from(bounds.center()), DVec3::from(bounds.size()) / 2.0);
        let sides = (0..grid.dimensions())
            .flat_map(|k| [-1.0, 1.0].map(|sign| middle + sign * half * DVec3::AXES[k]));
        let arm = |own: &Turning| {
            sides
                .map(|at| (at - DVec3::from(own.center)).reject_from(own.axis).length())
                .fold(0.0, f64::max)
        };
        let (radius, length) = (self.turning.as_ref().map_or(0.0, arm), grid.scales.time_step());
        let speed = |n: u32| {
            let time =
                grid.time(steps.saturating_sub(1)) * (f64::from(n) / f64::from(SAMPLES)).powi(2);
            let slope = |own: &Formula| {
                (own.evaluate([0.0; 3], time + length) - own.evaluate([0.0; 3], time)) / length
            };
            let rate = |own: &Turning| {
                if own.is_angle {
                    slope(&own.formula)
                } else {
                    own.formula.evaluate([0.0; 3], time)
                }
            };
            let (shift, spin) = (
                self.displacement.iter().map(|own| slope(own).powi(2)).sum::<f64>().sqrt(),
                self.turning.as_ref().map_or(0.0, rate),
            );
            if (shift + spin).is_finite() { shift.max(spin.abs() * radius) } else { f64::INFINITY }
        };
        (0..=SAMPLES).map(speed).fold(0.0, f64::max)
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.displacement.iter().chain(self.turning.iter().map(|own| &own.formula))
    }
}
