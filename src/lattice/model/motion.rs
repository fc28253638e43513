//! The prescribed motion of a rigid body.

use glam::{DQuat, DVec3};

use crate::Formula;
use crate::error::{Result, require};

/// How a body moves from the place where its shapes are given, in lattice units. It may turn about
/// an axis, and that axis may travel.
///
/// ```
/// use schlieren::Formula;
/// use schlieren::lattice::Motion;
///
/// // A wheel of radius 8 that rolls along x.
/// let rolling = Motion::new()
///     .displacement([Formula::parse("0.04 * t")?, 0.0.into()])
///     .spin([20.0, 9.0, 0.0], [0.0, 0.0, 1.0], -0.04 / 8.0);
/// # Ok::<(), schlieren::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Motion {
    displacement: Vec<Formula>,
    turning: Option<Turning>,
}

#[derive(Clone, Debug, PartialEq)]
struct Turning {
    center: DVec3,
    axis: DVec3,
    formula: Formula,
    /// Whether the formula is the angular velocity, and not the angle.
    is_rate: bool,
}

/// Where a body is in the middle of a step, and how it moves then.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    rotation: DQuat,
    /// A point of the axis, as it is given and as it is now.
    pivot: [DVec3; 2],
    velocity: DVec3,
    pub spin: DVec3,
}

impl Motion {
    /// Rest.
    pub fn new() -> Self {
        Self::default()
    }

    /// Shifts it by formulas of time.
    pub fn displacement<F: Into<Formula>>(self, by: impl IntoIterator<Item = F>) -> Self {
        Self { displacement: by.into_iter().map(Into::into).collect(), ..self }
    }

    /// Turns it about an axis through `center`, in radians per step, as a formula of time.
    pub fn spin(self, center: [f64; 3], axis: [f64; 3], rate: impl Into<Formula>) -> Self {
        self.turning(center, axis, rate.into(), true)
    }

    /// Turns it to an angle in radians, as a formula of time.
    pub fn angle(self, center: [f64; 3], axis: [f64; 3], angle: impl Into<Formula>) -> Self {
        self.turning(center, axis, angle.into(), false)
    }

    fn turning(self, center: [f64; 3], axis: [f64; 3], formula: Formula, is_rate: bool) -> Self {
        let (center, axis) = (center.into(), DVec3::from(axis).normalize());
        Self { turning: Some(Turning { center, axis, formula, is_rate }), ..self }
    }

    /// The axis about which it turns, if it does.
    pub(in crate::lattice) fn axis(&self) -> Option<DVec3> {
        self.turning.as_ref().map(|own| own.axis)
    }

    pub(in crate::lattice) fn check(&self, dimensions: usize) -> Result<()> {
        let count = self.displacement.len();
        require!(
            [0, dimensions].contains(&count),
            "a displacement has {dimensions} components here, not {count}"
        );
        if let Some(Turning { center, axis, .. }) = &self.turning {
            require!(
                center.is_finite() && axis.is_finite(),
                "an axis needs a finite point and a direction"
            );
            require!(
                dimensions == 3 || axis.z.abs() == 1.0,
                "in two dimensions a body turns about z"
            );
        }
        let mut formulas =
            self.displacement.iter().chain(self.turning.iter().map(|own| &own.formula));
        require!(formulas.all(Formula::is_of_time), "a rigid motion depends only on time");
        Ok(())
    }

    /// Its angle after one more step of this length, from its angle after `steps` of them.
    pub(in crate::lattice) fn next_angle(&self, angle: f64, steps: i64, length: f64) -> f64 {
        let Some(own) = &self.turning else { return 0.0 };
        let at = |share: f64| own.formula.evaluate([0.0; 3], (steps as f64 + share) * length);
        match (own.is_rate, own.formula.constant()) {
            (false, _) => at(1.0),
            (true, Some(rate)) => rate * (steps + 1) as f64 * length,
            // This is Simpson's rule.
            (true, None) => angle + length * (at(0.0) + 4.0 * at(0.5) + at(1.0)) / 6.0,
        }
    }

    /// Its angle after some steps of this length.
    pub(in crate::lattice) fn angle_after(&self, steps: u64, length: f64) -> f64 {
        let is_summed = self
            .turning
            .as_ref()
            .is_some_and(|own| own.is_rate && own.formula.constant().is_none());
        let first = if is_summed { 0 } else { steps as i64 - 1 };
        (first..steps as i64).fold(0.0, |angle, step| self.next_angle(angle, step, length))
    }

    /// Its pose between two times, at which it has these angles.
    pub(in crate::lattice) fn pose(&self, times: [f64; 2], angles: [f64; 2]) -> Pose {
        let shift =
            |time| {
                DVec3::from([0, 1, 2].map(|k| {
                    self.displacement.get(k).map_or(0.0, |own| own.evaluate([0.0; 3], time))
                }))
            };
        let ([before, after], length) = (times.map(shift), times[1] - times[0]);
        let (center, axis) =
            self.turning.as_ref().map_or((DVec3::ZERO, DVec3::Z), |own| (own.center, own.axis));
        Pose {
            rotation: DQuat::from_axis_angle(axis, angles[0].midpoint(angles[1])),
            pivot: [center, center + before.midpoint(after)],
            velocity: (after - before) / length,
            spin: axis * (angles[1] - angles[0]) / length,
        }
    }
}

impl Pose {
    /// Where a point of the body now is.
    pub fn place_of(&self, point: DVec3) -> DVec3 {
        self.pivot[1] + self.rotation * (point - self.pivot[0])
    }

    /// The velocity of the point of the body that is now at this place.
    pub fn velocity_at(&self, place: DVec3) -> DVec3 {
        self.velocity + self.spin.cross(place - self.pivot[1])
    }

    pub fn rotation(&self) -> DQuat {
        self.rotation
    }
}
