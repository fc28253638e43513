//! `[flow.faces]`: what lies beyond each side of the domain.

use super::Grid;
use super::scalars::{Conditions, Species, Units};
use crate::Formula;
use crate::case::document::{Node, Place};
use crate::case::values::demand;
use crate::error::Result;
use crate::lattice::{Boundary, Face};
use crate::text::figure;
use crate::units::Dimension;

const TYPES: [(&str, &[&str]); 7] = [
    ("wall", &["velocity", "ramp", "scalars"]),
    ("slip", &["scalars"]),
    ("symmetry", &[]),
    ("velocity", &["velocity", "ramp", "scalars"]),
    ("pressure", &["pressure", "ramp", "scalars"]),
    ("outflow", &["pressure", "scalars"]),
    ("periodic", &[]),
];
/// Formulas are tried at so many times, and at about the square of that many places.
const SAMPLES: usize = 33;

/// A place and a time, in SI.
pub(super) type Event = ([f64; 3], f64);

/// One face, in SI.
#[derive(Debug)]
pub(super) struct Side {
    pub place: Place,
    pub face: Face,
    pub kind: &'static str,
    /// Empty at rest.
    pub velocity: Vec<Formula>,
    pub pressure: Option<Formula>,
    pub ramp: Option<f64>,
    conditions: Conditions,
}

impl Side {
    pub fn read_all(node: &Node, grid: &Grid, units: &Units<'_>) -> Result<Vec<Self>> {
        let faces = &Face::ALL[..2 * grid.dimensions()];
        let table = node.table(&faces.iter().map(|face| face.name()).collect::<Vec<_>>())?;
        let sides = faces
            .iter()
            .map(|&face| Self::read(face, table.need(face.name())?, grid, units))
            .collect::<Result<Vec<_>>>()?;
        for side in sides.iter().filter(|side| side.kind == "periodic") {
            let other = side.face.opposite();
            demand!(
                side,
                sides[other as usize].kind == "periodic",
                "periodic faces come in pairs; make {other} periodic too"
            );
        }
        Ok(sides)
    }

    fn read(face: Face, node: &Node, grid: &Grid, units: &Units<'_>) -> Result<Self> {
        demand!(
            node,
            node.text().is_err(),
            "a face is a table; write {{ type = {:?} }}",
            node.text()?
        );
        let (kind, table) = node.typed(&[], &TYPES)?;
        let velocity =
            if kind == "velocity" { Some(table.need("velocity")?) } else { table.get("velocity") };
        let velocity = velocity
            .map(|node| grid.formulas(node, Dimension::SPEED, &["t"]))
            .transpose()?
            .unwrap_or_default();
        let through =
            velocity.get(face.axis()).is_some_and(|normal| normal.constant() != Some(0.0));
        demand!(
            node,
            !(kind == "wall" && through),
            "a wall only slides along itself; for flow through it use the type `velocity`"
        );
        let pressure = matches!(kind, "pressure" | "outflow")
            .then(|| table.need("pressure")?.formula(Dimension::PRESSURE, &grid.variables(&["t"])));
        if velocity.is_empty() && pressure.is_none() {
            table.forbid(&["ramp"], "a wall at rest has nothing to ramp up")?;
        }
        Ok(Self {
            place: node.place.clone(),
            face,
            kind,
            velocity,
            pressure: pressure.transpose()?,
            ramp: table.optional("ramp", |node| node.positive(Dimension::TIME))?,
            conditions: units.conditions(table, grid, matches!(kind, "wall" | "slip"))?,
        })
    }

    /// The scalars that it holds at a value, with that value in its middle at the start.
    pub fn held(&self, grid: &Grid) -> Vec<(&str, f64)> {
        self.conditions.values_at(self.middle(grid))
    }

    /// All that it prescribes.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.velocity.iter().chain(&self.pressure).chain(self.conditions.formulas())
    }

    /// Whether fluid may pass.
    pub fn is_open(&self) -> bool {
        matches!(self.kind, "velocity" | "pressure" | "outflow")
    }

    /// Whether it does. A `velocity` along the face makes it a sliding wall.
    pub fn passes_fluid(&self) -> bool {
        self.pressure.is_some()
            || self.velocity.get(self.face.axis()).is_some_and(|u| u.constant() != Some(0.0))
    }

    /// Whether fluid is ever blown in at one of these points.
    fn blows_in(&self, grid: &Grid, wetted: &[[f64; 3]]) -> bool {
        let Some(normal) = self.velocity.get(self.face.axis()) else { return false };
        let inward = if self.face.is_upper() { -1.0 } else { 1.0 };
        // The times must not depend on the stop, or a resumed run could decide otherwise.
        let mut times = grid.all_times().take(if normal.uses("t") { usize::MAX } else { 1 });
        times.any(|t| sampled(wetted).any(|at| inward * normal.evaluate(at, t) > 0.0))
    }

    /// In lattice units. A periodic face has none. Fluid that is blown in at the `wetted` points has
    /// each scalar's initial value, unless the face gives another.
    pub fn boundary(
        &self,
        grid: &Grid,
        scalars: &[Species],
        wetted: &[[f64; 3]],
    ) -> Option<Boundary> {
        let mut conditions = self.conditions.clone();
        if !scalars.is_empty() && self.blows_in(grid, wetted) {
            conditions.complete(scalars);
        }
        let velocity = self.velocity.iter().map(|u| grid.scales.velocity_to_lattice(u));
        let pressure = self.pressure.as_ref().map(|p| grid.scales.pressure_to_lattice(p));
        let boundary = match self.kind {
            "wall" => Boundary::moving_wall(velocity),
            "slip" | "symmetry" => Boundary::slip(),
            "velocity" => Boundary::velocity(velocity),
            "outflow" => Boundary::outflow(pressure?),
            _ => Boundary::pressure(pressure?),
        };
        let ramp = self.ramp.map(|time| time / grid.scales.time_step());
        Some(conditions.apply(ramp.into_iter().fold(boundary, Boundary::ramp), grid))
    }

    /// In metres.
    fn middle(&self, grid: &Grid) -> [f64; 3] {
        let mut middle = grid.far_corner().map(|side| side / 2.0);
        middle[self.face.axis()] *= if self.face.is_upper() { 2.0 } else { 0.0 };
        grid.scales.point_to_si(middle)
    }

    /// Some of the points that the fluid touches, at times spread over the run. A formula means
    /// nothing where a body covers the face.
    pub fn events(&self, grid: &Grid, wetted: &[[f64; 3]], last_step: Option<u64>) -> Vec<Event> {
        let unsteady = self.velocity.iter().chain(&self.pressure).any(|formula| formula.uses("t"));
        let steps = last_step.filter(|_| unsteady).map_or(vec![0.5], |last| {
            (0..SAMPLES)
                .map(|n| 0.5 + last.saturating_sub(1) as f64 * n as f64 / (SAMPLES - 1) as f64)
                .collect()
        });
        let times = steps.iter().map(|step| step * grid.scales.time_step());
        times.flat_map(|time| sampled(wetted).map(move |at| (at, time))).collect()
    }

    fn speed(&self, at: [f64; 3], time: f64) -> f64 {
        self.velocity.iter().map(|u| u.evaluate(at, time).powi(2)).sum::<f64>().sqrt()
    }

    pub fn top_speed(&self, events: &[Event]) -> f64 {
        events.iter().map(|&(at, time)| self.speed(at, time)).fold(0.0, f64::max)
    }

    /// The largest difference from the reference pressure.
    pub fn top_pressure(&self, grid: &Grid, events: &[Event]) -> f64 {
        let pressures =
            events.iter().filter_map(|&(at, t)| Some(self.pressure.as_ref()?.evaluate(at, t)));
        pressures.map(|own| (own - grid.scales.reference_pressure()).abs()).fold(0.0, f64::max)
    }

    /// An error if a formula is not finite, or asks for more than the lattice can carry.
    pub fn check(&self, grid: &Grid, events: &[Event]) -> Result<()> {
        for &(at, time) in events {
            let (speed, pressure) = (
                self.speed(at, time),
                self.pressure.as_ref().map_or(0.0, |p| p.evaluate(at, time)),
            );
            let place = || {
                format!(
                    "at {} and t = {} s",
                    grid.describe(grid.scales.point_to_lattice(at)),
                    figure(time)
                )
            };
            demand!(
                self,
                speed.is_finite() && pressure.is_finite(),
                "the formula is not finite {}",
                place()
            );
            demand!(
                self,
                3.0 * (speed / grid.scales.speed()).powi(2) < 1.0,
                "{} m/s {} is supersonic on the lattice; set `flow.speed` to the highest speed",
                figure(speed),
                place()
            );
        }
        Ok(())
    }
}

fn sampled(points: &[[f64; 3]]) -> impl Iterator<Item = [f64; 3]> {
    points.iter().step_by((points.len() / SAMPLES.pow(2)) | 1).copied()
}

/// The mean over the faces that hold a pressure, at the start.
pub(super) fn mean_pressure(sides: &[Side], grid: &Grid) -> Option<f64> {
    let at_middle = |side: &Side| Some(side.pressure.as_ref()?.evaluate(side.middle(grid), 0.0));
    let pressures: Vec<f64> = sides.iter().filter_map(at_middle).collect();
    (!pressures.is_empty()).then(|| pressures.iter().sum::<f64>() / pressures.len() as f64)
}
