//! Takes the samples that are due at each step, and steps from one sample to the next.

use super::openings::opening_columns;
use super::staggering::next_window_step;
use super::state::FlowState;
use super::steady::SteadyTest;
use crate::error::{Error, Result, invalid, suggestion};
use crate::lattice::{Lattice, Loads, Probe};
use crate::setup::flow::{FlowGrid, FlowSetup, PointProbe, next_multiple};
use crate::simulation::log::Log;
use crate::simulation::sink::{Series, SeriesKind, Sink};
use crate::text::figure;

/// In the order of [`FlowState::series`].
pub(super) fn list_series(flow: &FlowSetup) -> Vec<Series> {
    let (recording, mut all) = (&flow.recording, Vec::new());
    let mut add = |kind, name: &str, file_name: String, columns: Vec<String>| {
        let columns = [vec!["time".to_owned()], columns].concat();
        all.push(Series { kind, name: name.to_owned(), file_name, columns });
    };
    let with_state = |first: &[&str]| {
        first.iter().map(|&name| name.to_owned()).chain(flow.state_columns()).collect()
    };
    for probe in &recording.probes {
        add(
            SeriesKind::Probe,
            &probe.name,
            probe.file_name(),
            with_state(&flow.grid.variables(&[])),
        );
    }
    for monitor in &recording.forces {
        let (name, columns) = (&flow.bodies[monitor.body].name, monitor.columns(&flow.grid));
        add(SeriesKind::Force, name, monitor.file_name("csv"), columns);
    }
    for opening in &flow.openings {
        add(SeriesKind::Opening, &opening.name, opening.file_name(), opening_columns(flow));
    }
    if recording.totals.is_some() {
        let columns = with_state(&["kinetic_energy", "enstrophy"]);
        add(SeriesKind::Totals, "", FlowSetup::TOTALS_FILE.to_owned(), columns);
    }
    all
}

pub(super) fn attach_probes(flow: &FlowSetup, lattice: &mut Lattice) -> Result<Vec<Probe>> {
    flow.recording.probes.iter().map(|own| attach(own, lattice, &flow.grid)).collect()
}

fn attach(probe: &PointProbe, lattice: &mut Lattice, grid: &FlowGrid) -> Result<Probe> {
    let inside = |&point: &[f64; 3]| {
        let cells = grid.size.iter().zip(grid.scales.point_to_lattice(point));
        Vec::from_iter(cells.map(|(&size, at)| at.clamp(0.0, size as f64)))
    };
    probe.location.wrap(lattice.probe(probe.points.iter().map(inside)))
}

impl FlowState {
    /// An index into `series`.
    pub fn find_series(&self, kind: SeriesKind, name: &str) -> Result<usize> {
        let index = self.series.iter().position(|own| own.kind == kind && own.name == name);
        index.ok_or_else(|| {
            let known = self.series.iter().filter(|own| own.kind == kind).map(|own| &own.name);
            let hint = suggestion(name, &Vec::from_iter(known));
            match kind {
                SeriesKind::Probe => invalid!("[flow.probe] has no point or line `{name}`; {hint}"),
                SeriesKind::Force => invalid!("[flow.force] has no body `{name}`; {hint}"),
                SeriesKind::Opening => invalid!("there is no [flow.opening.{name}]; {hint}"),
                SeriesKind::Totals => invalid!("the case has no [flow.series]"),
            }
        })
    }

    pub fn record(&mut self, is_last: bool, sink: &mut dyn Sink) -> Result<()> {
        self.catch_up_light(sink)?;
        let (setup, step) = (self.setup.clone(), self.lattice.steps());
        let (recording, earlier) = (&setup.recording, self.recorded.filter(|own| own.0 == step));
        if earlier.is_some_and(|(_, was_last)| was_last || !is_last) {
            return Ok(());
        }
        (self.recorded, self.summary) = (Some((step, is_last)), None);
        let is_due = |every: Option<u64>| match every.is_some_and(|own| step.is_multiple_of(own)) {
            true => earlier.is_none(),
            false => is_last,
        };
        // A checkpoint may hold this step's sample already.
        let sample = recording.averaging.and_then(|averaging| averaging.sample_at(step));
        if earlier.is_none() && sample.is_some_and(|sample| sample != self.lattice.samples()) {
            self.lattice.accumulate()?;
        }
        for (monitor, output) in self.surfaces.iter_mut().zip(&recording.output.surfaces) {
            monitor.record(output, &mut self.lattice)?;
        }
        for index in (0..recording.probes.len()).filter(|&n| is_due(recording.probes[n].every)) {
            let rows = self.probe_rows(index)?;
            sink.append(&self.series[index], &rows)?;
        }
        if !recording.forces.is_empty() {
            self.acoustics.sample(&setup, &mut self.lattice)?;
            if self.staggering.is_due(step) {
                let loads = self.monitored_loads()?;
                let forces = recording.forces.iter().map(|own| self.force(own.body, &loads));
                let forces = forces.map(|own| Ok(own?.force.into())).collect::<Result<_>>()?;
                self.staggering.add(step, forces);
            }
        }
        // Before the first step no momentum has been exchanged with the bodies.
        let monitors = (recording.probes.len()..).zip(&recording.forces);
        let due: Vec<_> =
            monitors.filter(|own| is_due((step > 0).then_some(own.1.every))).collect();
        if !due.is_empty() {
            let loads = self.monitored_loads()?;
            for (index, monitor) in due {
                let row = self.force(monitor.body, &loads)?.row(self.time(), monitor, &setup.grid);
                sink.append(&self.series[index], &[row])?;
            }
        }
        let due = Vec::from_iter(
            (0..setup.openings.len()).filter(|&n| is_due(Some(setup.openings[n].every))),
        );
        if !due.is_empty() {
            let loads = self.lattice.loads_on(&self.tasks.openings)?;
            for index in due {
                let row = self.opening_row(index, &loads)?;
                sink.append(
                    &self.series[recording.probes.len() + recording.forces.len() + index],
                    &[row],
                )?;
            }
        }
        if recording.totals.is_some() && is_due(recording.totals) {
            let row = self.totals_row()?;
            sink.append(&self.series[self.series.len() - 1], &[row])?;
        }
        Ok(())
    }

    /// Adds the rows of the forces that the device has kept, up to a step.
    fn record_logged_forces(&mut self, before: u64, sink: &mut dyn Sink) -> Result<()> {
        let (logged, flow) = (self.lattice.logged_loads()?, &self.setup);
        for (index, monitor) in (flow.recording.probes.len()..).zip(&flow.recording.forces) {
            let due =
                logged.iter().filter(|own| own.0 < before && own.0.is_multiple_of(monitor.every));
            let rows = due.map(|(step, loads)| {
                let time = flow.grid.time(*step);
                Ok(self.force_at(time, monitor.body, loads)?.row(time, monitor, &flow.grid))
            });
            let rows = rows.collect::<Result<Vec<_>>>()?;
            if !rows.is_empty() {
                sink.append(&self.series[index], &rows)?;
            }
        }
        Ok(())
    }

    fn monitored_loads(&mut self) -> Result<Loads> {
        let bodies = self.setup.recording.forces.iter().map(|own| self.tasks.bodies[own.body]);
        self.lattice.loads_on(&Vec::from_iter(bodies))
    }

    pub fn probe_rows(&mut self, index: usize) -> Result<Vec<Vec<f64>>> {
        let (states, flow, time) =
            (self.lattice.read(&self.probes[index])?, &self.setup, self.time());
        let rows =
            flow.recording.probes[index].points.iter().zip(states.rows()).map(|(at, state)| {
                [&[time], &at[..flow.grid.dimensions()], &flow.state_in_si(&state.to_vec())]
                    .concat()
            });
        Ok(rows.collect())
    }

    fn totals_row(&mut self) -> Result<Vec<f64>> {
        let (energy, scales) = (self.lattice.energy()?, self.setup.grid.scales);
        let kinetic = energy.kinetic * scales.speed().powi(2);
        let enstrophy = energy.enstrophy / scales.time_step().powi(2);
        let means = self.setup.state_in_si(&self.lattice.means()?);
        Ok([vec![self.time(), kinetic, enstrophy], means].concat())
    }

    /// The first step after this one at which the stop is due, or a sample other than a force's.
    fn next_due(&self) -> u64 {
        let (step, recording) = (self.lattice.steps(), &self.setup.recording);
        let intervals = (recording.probes.iter().filter_map(|probe| probe.every))
            .chain(self.setup.openings.iter().map(|opening| opening.every))
            .chain(recording.totals);
        let of_surfaces = recording.output.surfaces.iter().filter_map(|own| own.averaging);
        let steps = (intervals.map(|every| next_multiple(step, every)))
            .chain(of_surfaces.chain(recording.averaging).map(|own| own.next_after(step)))
            .chain(self.next_error_test(step + 1))
            .chain(recording.forces.first().map(|_| self.acoustics.next_sample()))
            .chain(recording.forces.first().map(|_| next_window_step(step)))
            .chain(self.steady_test.as_ref().map(SteadyTest::next_sample))
            .chain(self.next_level_start())
            .chain(self.setup.stop.last_step());
        steps.filter(|&due| due > step).min().unwrap_or(u64::MAX)
    }

    pub fn advance_briefly(&mut self, toward: u64, log: &mut Log<'_>) -> Result<()> {
        let (now, due) = (self.lattice.steps(), self.next_due().min(toward));
        if due <= now {
            return Ok(());
        }
        self.summary = None;
        self.catch_up_light(log.sink)?;
        // Steps may have been taken through the lattice itself.
        self.start_levels(log)?;
        let setup = self.setup.clone();
        let next_force = |&step: &u64| {
            setup
                .recording
                .forces
                .iter()
                .map(|own| next_multiple(step, own.every))
                .min()
                .filter(|&own| own < due)
        };
        let has_forces = next_force(&now).is_some();
        let forces = std::iter::successors(next_force(&now), next_force);
        let end = has_forces
            .then(|| self.lattice.log_loads(forces))
            .transpose()?
            .flatten()
            .unwrap_or(due);
        let outcome = self.interruptibly(log.sink, |flow, watch| {
            flow.pace.advance(&mut flow.lattice, end - now, watch)
        });
        let before = match outcome {
            Err(Error::Diverged { step, .. }) => step,
            _ => u64::MAX,
        };
        let recorded =
            if has_forces { self.record_logged_forces(before, log.sink) } else { Ok(()) };
        outcome.and(recorded)?;
        self.start_levels(log)?;
        let (done, last) = (self.lattice.steps(), self.target.or(self.setup.stop.last_step()));
        if self.pace.report_is_due() || Some(done) == last {
            let change = self.change().map_or(String::new(), |own| format!(", change {own:.1e}"));
            let rate = format!("{} MLUP/s{change}", figure(self.pace.mlups()[1]));
            log.progress("flow", done, last.filter(|&last| last >= done), rate);
        }
        Ok(())
    }
}
