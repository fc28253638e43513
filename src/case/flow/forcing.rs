//! What a case prescribes as a function of time: when it stops changing, and how fast it changes.

use super::Flow;
use super::faces::Side;
use super::statistics::Statistics;
use crate::Formula;
use crate::case::document::Place;

/// What still changes at this step is taken to change for ever.
const NEVER: u64 = 1 << 50;
/// A forcing is sampled at so many times, in each of so many places.
const TIMES: usize = 1 << 14;
const PLACES: usize = 7;
/// A run with no last step is taken to last this many passages through the domain.
const PASSAGES: f64 = 100.0;

/// A formula of time that moves the fluid along an axis, in SI.
pub(super) struct Forcing<'a> {
    pub place: &'a Place,
    formula: &'a Formula,
    axis: usize,
    /// Some of the places where it acts.
    points: Vec<[f64; 3]>,
}

impl Flow {
    /// `wetted` has the points of each face that the fluid touches.
    pub(super) fn forcings<'a>(&'a self, wetted: &[Vec<[f64; 3]>]) -> Vec<Forcing<'a>> {
        let mut all = Vec::new();
        let mut add = |place, (axis, formula): (usize, &'a Formula), points: &[[f64; 3]]| {
            let points = points.iter().step_by((points.len() / PLACES) | 1).copied().collect();
            all.extend(formula.uses("t").then_some(Forcing { place, formula, axis, points }));
        };
        for (side, points) in self.sides.iter().zip(wetted) {
            let pressure = side.pressure.iter().map(|pressure| (side.face.axis(), pressure));
            let formulas = side.velocity.iter().enumerate().chain(pressure);
            formulas.for_each(|own| add(&side.place, own, points));
        }
        let diagonal = self.grid.diagonal(PLACES);
        self.acceleration.iter().enumerate().for_each(|own| add(&self.place, own, &diagonal));
        for body in &self.obstacles {
            let points = [&diagonal[..], &[body.center]].concat();
            body.velocity().iter().enumerate().for_each(|own| add(&body.place, own, &points));
        }
        all
    }

    /// The step from which nothing prescribed changes, unless one thing never stops, with its place.
    pub(super) fn last_change(&self) -> Result<u64, &Place> {
        let faces = self
            .sides
            .iter()
            .flat_map(|side: &Side| side.formulas().map(move |own| (&side.place, own)));
        let bodies = self
            .obstacles
            .iter()
            .flat_map(|body| body.formulas().map(move |own| (&body.place, own)));
        let sources = self.scalars.iter().map(|species| (&species.place, &species.source));
        let forces = self.acceleration.iter().map(|own| (&self.place, own));
        let ramps = self
            .sides
            .iter()
            .map(|side| side.ramp)
            .chain(self.obstacles.iter().map(|body| body.ramp));
        let ramps = ramps.flatten().map(|time| (time / self.grid.scales.time_step()).ceil() as u64);
        let known =
            ramps.chain(self.dosimetry.iter().map(|own| own.last_release)).max().unwrap_or(0);
        faces.chain(bodies).chain(sources).chain(forces).try_fold(
            known,
            |last, (place, formula)| {
                self.settling_step(formula).map(|own| own.max(last)).ok_or(place)
            },
        )
    }

    /// The first step from which a formula keeps its value everywhere, found by bisection.
    fn settling_step(&self, formula: &Formula) -> Option<u64> {
        let (grid, far) = (&self.grid, self.grid.far_corner());
        let [low, high] = [[0.0; 3], far].map(|corner| grid.scales.point_to_si(corner));
        let [x, y, z] = [0, 1, 2].map(|k| [low[k], high[k]]);
        let is_steady =
            |step| formula.is_steady_in([x, y, z, [grid.time(step), grid.time(8 * NEVER)]]);
        let (mut first, mut last) = (0, is_steady(NEVER).then_some(NEVER)?);
        while first < last {
            let middle = first.midpoint(last);
            (first, last) = if is_steady(middle) { (first, middle) } else { (middle + 1, last) };
        }
        Some(last)
    }
}

impl Forcing<'_> {
    /// The root mean square of its rate of change over that of its departure from its mean, which
    /// for a sine is the angular frequency. A start that rises once to its final value has none.
    pub fn angular_frequency(&self, flow: &Flow) -> Option<f64> {
        let grid = &flow.grid;
        let passage =
            grid.size.iter().copied().fold(1, usize::max) as f64 * grid.scales.cell() / flow.speed;
        let run = flow.stop.last_step().map_or(PASSAGES * passage, |last| grid.time(last));
        let settled = flow.settling_step(self.formula).map(|step| grid.time(step));
        let interval = settled.map_or(run, |time| (2.0 * time).min(run)) / TIMES as f64;
        let (mut rates, mut departures, mut is_monotonic) = (0.0, 0.0, true);
        for &point in &self.points {
            let (mut values, mut changes) = (Statistics::default(), Statistics::default());
            let mut before = self.formula.evaluate(point, interval / 2.0);
            for n in 1..TIMES {
                let value = self.formula.evaluate(point, (n as f64 + 0.5) * interval);
                values.add(value);
                changes.add(value - std::mem::replace(&mut before, value));
            }
            // Fields and places outside a formula's range give no number.
            if values.mean.is_finite() {
                rates += changes.mean.powi(2) + changes.spread().powi(2);
                departures += values.spread().powi(2);
                is_monotonic &= changes.min >= 0.0 || changes.max <= 0.0;
            }
        }
        let ends_early =
            settled.is_some_and(|time| time <= run / 2.0) || flow.stop.steady.is_some();
        (departures > 0.0 && !(is_monotonic && ends_early))
            .then(|| (rates / departures).sqrt() / interval)
    }

    /// The cells that its sound has to cross. Pushing evenly along a periodic axis makes none.
    pub fn compressed_cells(&self, flow: &Flow) -> Option<usize> {
        let (size, axis) = (&flow.grid.size, self.axis);
        let is_even = flow.sides[2 * axis].kind == "periodic"
            && !self.formula.uses(["x", "y", "z"][axis])
            && flow
                .obstacles
                .iter()
                .all(|body| body.size[axis] >= 0.999 * size[axis] as f64 * flow.grid.scales.cell());
        (!is_even).then_some(size[axis])
    }
}
