//! What a case prescribes as a function of time: when it stops changing, and how fast it changes.

use glam::DVec3;

use super::{FaceSetup, FlowSetup};
use crate::Formula;
use crate::setup::Location;
use crate::statistics::Statistics;

/// A forcing that still changes at this step is assumed never to settle.
const NEVER: u64 = 1 << 50;
/// A forcing is sampled at `TIMES` times at each of `POINTS` points.
const TIMES: usize = 1 << 14;
const POINTS: usize = 7;
/// A run with no last step is taken to last this many flow-through times.
const FLOW_THROUGHS: f64 = 1000.0;
/// A transient counts as ended when only this fraction of it remains.
const TAIL: f64 = 0.01;

/// A formula of time that moves the fluid along an axis, in SI.
pub(crate) struct Forcing<'a> {
    pub location: &'a Location,
    formula: &'a Formula,
    axis: usize,
    /// Whether it changes the flow rate, which a tangential velocity does not.
    pub changes_flow_rate: bool,
    /// The size of the body on which it acts, if it acts on a body.
    body_size: Option<f64>,
    /// Some of the points where it acts.
    points: Vec<[f64; 3]>,
}

impl FlowSetup {
    /// `wetted` has the points of each face that the fluid touches.
    pub fn forcings<'a>(&'a self, wetted: &[Vec<[f64; 3]>]) -> Vec<Forcing<'a>> {
        let mut all = Vec::new();
        let mut add = |location,
                       (axis, formula): (usize, &'a Formula),
                       (changes_flow_rate, body_size),
                       points: &[[f64; 3]]| {
            let points = points.iter().step_by((points.len() / POINTS) | 1).copied().collect();
            all.extend(formula.uses("t").then_some(Forcing {
                location,
                formula,
                axis,
                changes_flow_rate,
                body_size,
                points,
            }));
        };
        for (face, points) in self.faces.iter().zip(wetted) {
            let pressure = face.pressure.iter().map(|pressure| (face.face.axis(), pressure));
            let formulas = face.velocity.iter().enumerate().chain(pressure);
            formulas.for_each(|own| {
                add(&face.location, own, (own.0 == face.face.axis(), None), points)
            });
        }
        for opening in &self.openings {
            let (axis, center) = (
                DVec3::from(opening.site.normal()).abs().max_position(),
                opening.center(&self.grid),
            );
            // What all outlets have in common does not compress the fluid.
            let is_common = opening.holds_pressure() && self.pressures_are_alike();
            let drives = opening.drives().iter().filter(|_| !is_common);
            drives.for_each(|own| add(&opening.location, (axis, own), (true, None), &[center]));
        }
        let diagonal = self.grid.diagonal(POINTS);
        self.acceleration
            .iter()
            .enumerate()
            .for_each(|own| add(&self.location, own, (true, None), &diagonal));
        for body in &self.bodies {
            let points = [&diagonal[..], &[body.center]].concat();
            let formulas = body.velocity().iter().enumerate();
            formulas
                .for_each(|own| add(&body.location, own, (false, Some(body.size[own.0])), &points));
        }
        all
    }

    /// Whether only openings hold a pressure, and all the same one.
    fn pressures_are_alike(&self) -> bool {
        let outlets = Vec::from_iter(self.outlets().map(|own| own.drives()));
        !self.has_pressure_face() && outlets.windows(2).all(|own| own[0] == own[1])
    }

    /// The steps of a run that is longer than anyone expects.
    pub fn long_run(&self) -> u64 {
        (FLOW_THROUGHS * self.flow_through_steps()) as u64
    }

    /// The step at which the last ramp has ended, and the bodies have faded in.
    pub fn last_start(&self) -> u64 {
        let ramps =
            self.faces.iter().map(|face| face.ramp).chain(self.bodies.iter().map(|body| body.ramp));
        let ramps = ramps.chain(self.openings.iter().map(|own| own.ramp));
        let ramps = ramps.flatten().map(|time| time / self.grid.scales.time_step());
        (ramps.fold(self.fade(), f64::max).ceil() as u64).max(self.last_level_start())
    }

    /// The step from which nothing prescribed changes, and the location of the formula that sets it.
    pub fn last_change(&self) -> (u64, Option<&Location>) {
        let faces = self
            .faces
            .iter()
            .flat_map(|face: &FaceSetup| face.formulas().map(move |own| (&face.location, own)));
        let bodies = self
            .bodies
            .iter()
            .flat_map(|body| body.formulas().map(move |own| (&body.location, own)));
        let openings = self
            .openings
            .iter()
            .flat_map(|own| own.formulas().map(move |formula| (&own.location, formula)));
        let viscosity = self.varying_viscosity.iter().map(|own| (&own.location, own.law.formula()));
        let sources = self.scalars.iter().map(|scalar| (&scalar.location, &scalar.source));
        let forces = self.acceleration.iter().map(|own| (&self.location, own));
        let known =
            self.tracers.iter().map(|own| own.last_release).fold(self.last_start(), u64::max);
        let formulas = faces
            .chain(openings)
            .chain(bodies)
            .chain(sources)
            .chain(forces)
            .chain(viscosity)
            .filter(|own| own.1.uses("t"));
        let steps =
            formulas.map(|(location, formula)| (self.settling_step(formula), Some(location)));
        let turbulent =
            self.faces.iter().filter(|face| face.turbulence.is_some_and(|own| own.0 > 0.0));
        let steps = steps.chain(turbulent.map(|face| (NEVER, Some(&face.location))));
        steps.fold((known, None), |last, own| if own.0 > last.0 { own } else { last })
    }

    /// The first step from which a formula is constant everywhere, found by bisection. A smooth
    /// decay counts as ended once its remainder, relative to the formula's whole range, is below
    /// `steady`.
    fn settling_step(&self, formula: &Formula) -> u64 {
        let (grid, far) = (&self.grid, self.grid.far_corner());
        let swing = |point| {
            let mut values = Statistics::default();
            grid.all_times().for_each(|time| values.add(formula.evaluate(point, time)));
            if values.mean().is_finite() { values.max() - values.min() } else { 0.0 }
        };
        let swing = grid.diagonal(POINTS).into_iter().map(swing).fold(0.0, f64::max);
        let tolerance = swing * self.stop.steady.unwrap_or(TAIL).min(TAIL);
        let [low, high] = [[0.0; 3], far].map(|corner| grid.scales.point_to_si(corner));
        let [x, y, z] = [0, 1, 2].map(|k| [low[k], high[k]]);
        let is_steady = |step| {
            formula.is_steady_in([x, y, z, [grid.time(step), grid.time(8 * NEVER)]], tolerance)
        };
        let (mut first, mut last) = (0, NEVER);
        while first < last {
            let middle = first.midpoint(last);
            (first, last) = if is_steady(middle) { (first, middle) } else { (middle + 1, last) };
        }
        last
    }
}

impl Forcing<'_> {
    /// The mean rate of change divided by the mean deviation from the mean, which for a sine is the
    /// angular frequency. A start-up transient has none: it ends before the run does, and either
    /// rises only once or does not change the flow rate.
    pub fn angular_frequency(&self, flow: &FlowSetup) -> Option<f64> {
        let grid = &flow.grid;
        let run = flow.stop.last_step().unwrap_or(flow.long_run());
        let settled = flow.settling_step(self.formula);
        let interval = grid.time(run.min(2 * settled)) / TIMES as f64;
        let (mut path, mut departure, mut net, mut late) = (0.0, 0.0, 0.0, 0.0);
        for &point in &self.points {
            let at = |n| self.formula.evaluate(point, (n as f64 + 0.5) * interval);
            let values: Vec<f64> = (0..TIMES).map(at).collect();
            let mean = values.iter().sum::<f64>() / TIMES as f64;
            let length = |values: &[f64]| {
                values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum::<f64>()
            };
            // Fields and points outside a formula's range give no number.
            if mean.is_finite() {
                path += length(&values);
                late += length(&values[TIMES - TIMES / 10..]);
                net += (values[TIMES - 1] - values[0]).abs();
                departure += values.iter().map(|value| (value - mean).abs()).sum::<f64>();
            }
        }
        let is_start =
            late <= TAIL * path && (net >= (1.0 - TAIL) * path || !self.changes_flow_rate);
        (departure > 0.0 && !is_start).then(|| path / departure / interval)
    }

    /// The length in metres that its sound has to cross. A uniform force along a periodic axis
    /// makes no sound.
    pub fn compressed_length(&self, flow: &FlowSetup) -> Option<f64> {
        let (grid, axis) = (&flow.grid, self.axis);
        let (ends, length) =
            (&flow.faces[2 * axis..][..2], grid.size[axis] as f64 * grid.scales.cell());
        let is_even = ends[0].kind.is_periodic()
            && !self.formula.uses(["x", "y", "z"][axis])
            && flow.bodies.iter().all(|body| body.size[axis] >= 0.999 * length);
        let is_straight = ends.iter().all(|end| end.kind.is_open()) && flow.bodies.is_empty();
        (!is_even).then(|| match self.body_size {
            Some(size) => size.min(length),
            // The inflow has to reach an outlet, which may be the domain's whole length away.
            None if self.changes_flow_rate && !is_straight => {
                grid.longest() as f64 * grid.scales.cell()
            }
            None => length,
        })
    }
}
