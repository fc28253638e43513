//! The boundary condition on each face of the domain.

use super::{Eddies, FlowGrid, OpeningSetup, ScalarConditions, ScalarSetup, SpongeSetup};
use crate::Formula;
use crate::error::Result;
use crate::lattice::{Boundary, BoundaryKind, Face};
use crate::setup::{Location, require_at};
use crate::text::figure;

/// Formulas are checked at this many times, and at about the square of that many points.
const SAMPLES: usize = 33;

/// A point and a time, in SI.
type Sample = ([f64; 3], f64);

/// In SI.
#[derive(Debug)]
pub(crate) struct FaceSetup {
    pub location: Location,
    pub face: Face,
    pub kind: BoundaryKind,
    /// A face that the case leaves out is a wall, which the fluid must not reach.
    pub is_given: bool,
    /// The prescribed velocity, which is empty for a face at rest.
    pub velocity: Vec<Formula>,
    pub pressure: Option<Formula>,
    pub ramp: Option<f64>,
    /// The sand roughness of a wall, in cells.
    pub roughness: f64,
    /// The intensity and the eddies of an inlet's turbulence.
    pub turbulence: Option<(f64, Eddies)>,
    pub stabilizes_backflow: bool,
    pub sponge: Option<SpongeSetup>,
    pub scalars: ScalarConditions,
}

impl FaceSetup {
    pub fn left_out(face: Face, location: Location) -> Self {
        Self {
            location,
            face,
            kind: BoundaryKind::Wall,
            is_given: false,
            velocity: Vec::new(),
            pressure: None,
            ramp: None,
            roughness: 0.0,
            turbulence: None,
            stabilizes_backflow: false,
            sponge: None,
            scalars: ScalarConditions(Vec::new()),
        }
    }

    /// Whether it is an outlet that holds its pressure at every step, which reflects sound.
    pub fn is_reflecting_outlet(&self) -> bool {
        self.kind.is_outlet() && !self.kind.is_non_reflecting()
    }

    /// Whether fluid passes. A velocity along the face makes it a sliding wall.
    pub fn passes_fluid(&self) -> bool {
        self.pressure.is_some()
            || self.velocity.get(self.face.axis()).is_some_and(|u| u.constant() != Some(0.0))
    }

    /// The scalars that have a Dirichlet condition, with their values in its middle at the start.
    pub fn scalar_values(&self, grid: &FlowGrid) -> Vec<(&str, f64)> {
        self.scalars.values_at(self.middle(grid))
    }

    /// All formulas of the face.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.velocity.iter().chain(&self.pressure).chain(self.scalars.formulas())
    }

    /// Whether fluid ever flows in at one of these points.
    fn blows_in(&self, grid: &FlowGrid, wetted: &[[f64; 3]]) -> bool {
        let Some(normal) = self.velocity.get(self.face.axis()) else { return false };
        let inward = if self.face.is_upper() { -1.0 } else { 1.0 };
        // The times must not depend on the stop, or a resumed run could decide otherwise.
        let mut times = grid.all_times().take(if normal.uses("t") { usize::MAX } else { 1 });
        times.any(|t| thinned(wetted).any(|at| inward * normal.evaluate(at, t) > 0.0))
    }

    /// The face's boundary in lattice units. A periodic face has none. Fluid that enters at the
    /// `wetted` points has each scalar's initial value, unless the face gives another.
    pub fn boundary(
        &self,
        grid: &FlowGrid,
        scalars: &[ScalarSetup],
        wetted: &[[f64; 3]],
    ) -> Result<Option<Boundary>> {
        let mut conditions = self.scalars.clone();
        if !scalars.is_empty() && self.blows_in(grid, wetted) {
            conditions.complete(scalars);
        }
        let velocity = self.velocity.iter().map(|u| grid.scales.velocity_to_lattice(u));
        let pressure = self.pressure.as_ref().map(|p| grid.scales.pressure_to_lattice(p));
        let boundary = self.kind.boundary(velocity.collect(), pressure)?;
        let ramp = self.ramp.map(|time| time / grid.scales.time_step());
        Ok(boundary.map(|own| conditions.apply(ramp.into_iter().fold(own, Boundary::ramp), grid)))
    }

    /// Its velocity with its ramp, in lattice units.
    pub fn ramped_velocity(&self, grid: &FlowGrid) -> Vec<Formula> {
        let rise = self.ramp.map(|time| Formula::cosine_ramp(time / grid.scales.time_step()));
        let ramped =
            |u| rise.iter().fold(grid.scales.velocity_to_lattice(u), |u, rise| u.times(rise));
        self.velocity.iter().map(ramped).collect()
    }

    /// The centre of the face, in metres.
    fn middle(&self, grid: &FlowGrid) -> [f64; 3] {
        let mut middle = grid.far_corner().map(|side| side / 2.0);
        middle[self.face.axis()] *= if self.face.is_upper() { 2.0 } else { 0.0 };
        grid.scales.point_to_si(middle)
    }

    /// Some of the points that the fluid touches, at times spread over the run. A formula means
    /// nothing where a body covers the face.
    pub fn samples(
        &self,
        grid: &FlowGrid,
        wetted: &[[f64; 3]],
        last_step: Option<u64>,
    ) -> Vec<Sample> {
        let unsteady = self.velocity.iter().chain(&self.pressure).any(|formula| formula.uses("t"));
        let steps = last_step.filter(|_| unsteady).map_or(vec![0.5], |last| {
            (0..SAMPLES)
                .map(|n| 0.5 + last.saturating_sub(1) as f64 * n as f64 / (SAMPLES - 1) as f64)
                .collect()
        });
        let times = steps.iter().map(|step| step * grid.scales.time_step());
        times.flat_map(|time| thinned(wetted).map(move |at| (at, time))).collect()
    }

    fn speed(&self, at: [f64; 3], time: f64) -> f64 {
        self.velocity.iter().map(|u| u.evaluate(at, time).powi(2)).sum::<f64>().sqrt()
    }

    pub fn top_speed(&self, samples: &[Sample]) -> f64 {
        samples.iter().map(|&(at, time)| self.speed(at, time)).fold(0.0, f64::max)
    }

    /// The largest difference from the reference pressure.
    pub fn top_pressure(&self, grid: &FlowGrid, samples: &[Sample]) -> f64 {
        let pressures =
            samples.iter().filter_map(|&(at, t)| Some(self.pressure.as_ref()?.evaluate(at, t)));
        pressures.map(|own| (own - grid.scales.reference_pressure()).abs()).fold(0.0, f64::max)
    }

    /// Refuses a formula that is not finite, or is supersonic on the lattice.
    pub fn check(&self, grid: &FlowGrid, samples: &[Sample]) -> Result<()> {
        for &(at, time) in samples {
            let speed = self.speed(at, time);
            let pressure = self.pressure.as_ref().map_or(0.0, |p| p.evaluate(at, time));
            let there = || {
                let point = grid.describe(grid.scales.point_to_lattice(at));
                format!("at {point} and t = {} s", figure(time))
            };
            require_at!(
                self,
                speed.is_finite() && pressure.is_finite(),
                "the formula is not finite {}",
                there()
            );
            require_at!(
                self,
                3.0 * (speed / grid.scales.speed()).powi(2) < 1.0,
                "{} m/s {} is supersonic on the lattice; set `flow.speed` to the highest speed",
                figure(speed),
                there()
            );
        }
        Ok(())
    }
}

fn thinned(points: &[[f64; 3]]) -> impl Iterator<Item = [f64; 3]> {
    points.iter().step_by((points.len() / SAMPLES.pow(2)) | 1).copied()
}

/// The mean over the faces and the openings that prescribe a pressure, at the start.
pub(crate) fn mean_pressure(
    faces: &[FaceSetup],
    openings: &[OpeningSetup],
    grid: &FlowGrid,
) -> Option<f64> {
    let at_middle =
        |face: &FaceSetup| Some(face.pressure.as_ref()?.evaluate(face.middle(grid), 0.0));
    let pressures: Vec<f64> = faces
        .iter()
        .filter_map(at_middle)
        .chain(openings.iter().filter_map(|own| own.first_pressure(grid)))
        .collect();
    (!pressures.is_empty()).then(|| pressures.iter().sum::<f64>() / pressures.len() as f64)
}
