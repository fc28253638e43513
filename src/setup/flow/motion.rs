//! The rigid motion of a body through the grid, and the rotation of a surface in its place.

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

impl Turning {
    /// A surface that turns so in its place, in lattice units.
    pub fn spinning_wall(&self, grid: &FlowGrid) -> lattice::Boundary {
        let (center, step) = (grid.scales.point_to_lattice(self.center), grid.scales.time_step());
        let wall = |spin: DVec3| {
            lattice::Boundary::spinning_wall(&center[..grid.dimensions()], spin.into())
        };
        match self.formula.constant() {
            Some(rate) => wall(self.axis * rate * step),
            None => {
                wall(self.axis).times(&grid.scales.formula_to_lattice(&self.formula, 1.0 / step))
            }
        }
    }

    /// The largest angular speed within some steps.
    pub fn peak_rate(&self, grid: &FlowGrid, steps: u64) -> f64 {
        peak(grid, steps, |time| match self.is_angle {
            true => slope(&self.formula, grid, time),
            false => self.formula.evaluate([0.0; 3], time),
        })
    }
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
        let shift = peak(grid, steps, |time| {
            self.displacement.iter().map(|own| slope(own, grid, time).powi(2)).sum::<f64>().sqrt()
        });
        let spin = self.turning.as_ref().map_or(0.0, |own| own.peak_rate(grid, steps) * arm(own));
        shift.max(spin)
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.displacement.iter().chain(self.turning.iter().map(|own| &own.formula))
    }
}

/// The largest size of a function of time within some steps. It is infinite if any value is not finite.
fn peak(grid: &FlowGrid, steps: u64, value: impl Fn(f64) -> f64) -> f64 {
    let last = grid.time(steps.saturating_sub(1));
    let values = (0..=SAMPLES).map(|n| value(last * (f64::from(n) / f64::from(SAMPLES)).powi(2)));
    values.map(|own| if own.is_nan() { f64::INFINITY } else { own.abs() }).fold(0.0, f64::max)
}

/// The mean rate of change in the step that starts at a time.
fn slope(formula: &Formula, grid: &FlowGrid, time: f64) -> f64 {
    let length = grid.scales.time_step();
    (formula.evaluate([0.0; 3], time + length) - formula.evaluate([0.0; 3], time)) / length
}
