//! The force on a body in SI, and the statistics of its time series.

use super::state::FlowState;
use crate::error::{Result, invalid, suggestion};
use crate::lattice::{Load, Loads};
use crate::setup::flow::{FlowGrid, ForceMonitor, Wall};
use crate::simulation::sink::Sink;
use crate::statistics::Signal;

/// A lift whose spread is below this share of the force counts as steady, since such a spread may
/// be rounding noise.
const LEAST_OSCILLATION: f64 = 2e-3;

/// A drift is ignored while it is less than this share of the force.
const LEAST_DRIFT: f64 = 2.5e-3;

/// The force and the torque that the fluid exerts on a body. In 2D the force and the torque are per
/// metre of depth.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Force {
    /// In newtons.
    pub force: [f64; 3],
    /// In newton metres, about the `center` of its `[flow.force.*]` or else the body's middle. That
    /// point follows the body's `motion`.
    pub torque: [f64; 3],
    /// The shaft power in watts, which the body gives to the fluid, if it has a `motion` or a `spin`.
    pub power: Option<f64>,
    /// The drag coefficient, if its `[flow.force.*]` has a reference speed and area.
    pub cd: Option<f64>,
    /// The lift coefficient, likewise.
    pub cl: Option<f64>,
}

impl Force {
    /// `center` is in metres.
    pub(super) fn of_load(load: &Load, center: [f64; 3], grid: &FlowGrid) -> Self {
        let (scales, unit) = (&grid.scales, grid.scales.force(grid.dimensions()));
        let torque = load
            .torque(load.place_of(scales.point_to_lattice(center)))
            .map(|t| t * unit * scales.cell());
        Self { force: load.force.map(|f| f * unit), torque, power: None, cd: None, cl: None }
    }

    /// The components that exist on the grid.
    pub(super) fn components(&self, grid: &FlowGrid) -> [&[f64]; 2] {
        let first_axis = if grid.dimensions() == 2 { 2 } else { 0 };
        [&self.force[..grid.dimensions()], &self.torque[first_axis..]]
    }

    /// A row of its series.
    pub(super) fn row(&self, time: f64, monitor: &ForceMonitor, grid: &FlowGrid) -> Vec<f64> {
        let loads = self.components(grid).concat();
        [time]
            .into_iter()
            .chain(loads)
            .chain(self.power.filter(|_| monitor.has_power))
            .chain(self.cd)
            .chain(self.cl)
            .collect()
    }
}

/// The statistics of a force's time series.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ForceStatistics {
    /// The time from which they are taken.
    pub after: f64,
    /// The Strouhal number of the lift, if that oscillates regularly and not through acoustic
    /// resonance.
    pub strouhal: Option<f64>,
    /// The standard error of the mean drag coefficient over that mean. Without coefficients, it is
    /// the same for the force as a vector. A short series or a mean of zero has none.
    pub relative_error: Option<f64>,
    /// The coefficients, or else the force's components, whose means still drift.
    pub drifting: Vec<String>,
    /// Each column but the time.
    pub(super) columns: Vec<(String, Signal)>,
    /// The column that acoustic resonance spoils, if any.
    pub(super) resonating: Option<usize>,
}

impl ForceStatistics {
    /// The statistics of one column of the series, such as `cd` or `fx`.
    pub fn of(&self, column: &str) -> Result<&Signal> {
        let found = self.columns.iter().find(|own| own.0 == column).map(|own| &own.1);
        found.ok_or_else(|| {
            let names = Vec::from_iter(self.columns.iter().map(|own| &own.0));
            invalid!("the force has no column `{column}`; {}", suggestion(column, &names))
        })
    }
}

impl FlowState {
    /// A body's monitor, and the index of its series.
    pub(super) fn monitor_of(&self, body: usize) -> Option<(usize, &ForceMonitor)> {
        let recording = &self.setup.recording;
        recording.force_on(Wall::Body(body)).map(|(n, own)| (recording.probes.len() + n, own))
    }

    pub fn force(&self, body: usize, loads: &Loads) -> Result<Force> {
        self.force_at(self.time(), body, loads)
    }

    /// The same from the loads of another time.
    pub(super) fn force_at(&self, time: f64, body: usize, loads: &Loads) -> Result<Force> {
        let monitor = self.monitor_of(body).map(|own| own.1);
        let center = monitor.map_or(self.setup.bodies[body].center, |monitor| monitor.center);
        let (load, grid, own) =
            (loads.on(self.tasks.bodies[body])?, &self.setup.grid, &self.setup.bodies[body]);
        let of_spin = own
            .spin_at(time)
            .map(|spin| -spin.dot(Force::of_load(load, own.center, grid).torque.into()));
        let of_motion = own
            .rigid_motion()
            .map(|_| load.work * grid.scales.force(grid.dimensions()) * grid.scales.speed());
        let force = Force { power: of_spin.or(of_motion), ..Force::of_load(load, center, grid) };
        let coefficients = monitor.and_then(|own| Some(own.reference?.coefficients(force.force)));
        Ok(Force { cd: coefficients.map(|c| c[0]), cl: coefficients.map(|c| c[1]), ..force })
    }

    /// `index` is that of a force's series.
    pub fn force_statistics(
        &self,
        index: usize,
        sink: &dyn Sink,
    ) -> Result<Option<ForceStatistics>> {
        self.force_statistics_before(index, sink, f64::INFINITY)
    }

    /// The same for the rows before a time.
    pub(super) fn force_statistics_before(
        &self,
        index: usize,
        sink: &dyn Sink,
        end: f64,
    ) -> Result<Option<ForceStatistics>> {
        let (flow, series) = (&*self.setup, &self.series[index]);
        let monitor = &flow.recording.forces[index - flow.recording.probes.len()];
        let (body, after) = (&flow.bodies[monitor.body], monitor.statistics_start(self.time()));
        let replay = |visit: &mut dyn FnMut(&[f64])| {
            sink.replay(series, &mut |row| {
                (row[0] < end).then_some(row).into_iter().for_each(&mut *visit)
            })
        };
        let signals = Signal::of_columns(replay, series.columns.len(), after)?.split_off(1);
        if signals[0].values().count() == 0 {
            return Ok(None);
        }
        let forces = &signals[..flow.grid.dimensions()];
        let size = forces.iter().map(|own| own.values().mean().powi(2)).sum::<f64>().sqrt();
        let resonates = |&k: &usize| self.acoustics.resonates(flow, &forces[k], k, (body, size));
        let (mut resonating, mut strouhal) = ((0..forces.len()).find(resonates), None);
        if let Some((lift, reference)) = signals.last().zip(monitor.reference) {
            let oscillates = lift.is_periodic()
                && lift.values().standard_deviation() * reference.force > LEAST_OSCILLATION * size;
            let axis = reference.lift.abs().max_position();
            let is_sound = oscillates && self.acoustics.is_sound(flow, lift, axis, body);
            resonating = resonating.or(is_sound.then_some(signals.len() - 1));
            let frequency = lift.frequency().filter(|_| oscillates && !is_sound);
            strouhal = frequency.map(|frequency| reference.strouhal(frequency));
        }
        let headline = monitor.headline_columns(&flow.grid);
        let least = LEAST_DRIFT * size / monitor.reference.map_or(1.0, |own| own.force);
        let drifting =
            headline.clone().filter(|&k| signals[k].drift().is_some_and(|own| own.abs() > least));
        let drifting = drifting.map(|k| series.columns[1 + k].clone()).collect();
        let judged =
            &signals[headline][..if monitor.reference.is_some() { 1 } else { forces.len() }];
        let errors: Option<f64> =
            judged.iter().map(|own| Some(own.standard_error()?.powi(2))).sum();
        let means: f64 = judged.iter().map(|own| own.values().mean().powi(2)).sum();
        let relative_error = errors.filter(|_| means > 0.0).map(|errors| (errors / means).sqrt());
        let columns = series.columns[1..].iter().cloned().zip(signals).collect();
        Ok(Some(ForceStatistics { after, strouhal, relative_error, drifting, columns, resonating }))
    }
}
