//! The `flow` part of the summary.

use serde_json::{Map as Object, Value as Json, json};

use super::acoustics::remedy_for_resonance;
use super::advice;
use super::forces::{Force, ForceStatistics};
use super::levels::summarize_levels;
use super::state::FlowState;
use super::steady::sample_velocity;
use super::tracers::summarize_tracers;
use crate::error::Result;
use crate::lattice::{Load, Loads};
use crate::setup::flow::{FlowSetup, ForceMonitor, StoppedBy, Wall};
use crate::simulation::log::Log;
use crate::statistics::Statistics;
use crate::text::{figure, significant};

impl FlowState {
    /// Sets `summary`, and gives the warnings that need a result.
    pub fn summarize(&mut self, log: &mut Log<'_>) -> Result<()> {
        let (setup, stopped_by, [mlups, fluid_mlups]) =
            (self.setup.clone(), self.stopped_by(log.sink)?, self.pace.mlups());
        let (flow, grid, steps) = (&*setup, &setup.grid, self.lattice.steps());
        if let Some(reason) = stopped_by {
            let (time, rate) = (figure(self.time()), figure(fluid_mlups));
            let value = format!("by `{reason}` at step {steps}, t = {time} s; {rate} MLUP/s");
            log.fact("stopped", value);
        }
        let velocity = sample_velocity(&mut self.lattice)?;
        let squares = velocity.chunks(grid.dimensions()).map(|u| u.iter().map(|u| u * u).sum());
        let top_speed = squares.fold(0.0, f64::max).sqrt() * grid.scales.speed();
        advice::review_speed(flow, top_speed, self.gap, log);
        advice::review_outlets(flow, &mut self.lattice, top_speed, log)?;
        stopped_by.into_iter().for_each(|reason| self.review_ending(reason, log));

        let (loads, means) = (self.lattice.loads()?, flow.state_in_si(&self.lattice.means()?));
        let (mean_velocity, means) = means.split_at(grid.dimensions());
        advice::review_pressure(
            flow,
            means[0] - self.lattice.common_pressure()? * grid.scales.pressure(),
            log,
        );
        let levels = self.lattice.levels()?;
        let mut summary = json!({
            "descriptor": flow.descriptor.name(),
            "collision": flow.collision.name(),
            "subgrid": flow.subgrid.map(|own| own.0.name()),
            "wall_model": flow.wall_model.map(|own| own.name()),
            "storage": self.storage.to_string(),
            "precision": flow.precision.to_string(),
            "blocks": self.lattice.block_count(),
            "sparse": levels.iter().any(|level| level.is_sparse),
            "cells": grid.size,
            "updated_cells": levels.iter().map(|level| level.fluid_cells).sum::<usize>(),
            "levels": summarize_levels(flow, &levels),
            "time_step": grid.scales.time_step(),
            "relaxation_time": flow.relaxation_time(),
            "reynolds": flow.reynolds().0,
            "mach": flow.mach,
            "steps": steps,
            "time": self.time(),
            "resumed_from_step": self.resumed_from,
            "stopped_by": stopped_by.map(|reason| reason.to_string()),
            "change": self.change(),
            "mlups": mlups,
            "fluid_mlups": fluid_mlups,
            "top_speed": top_speed,
            "mean_velocity": mean_velocity,
            "mean_pressure": means[0],
            "mean_scalars": flow.by_scalar(means[1..].iter().copied()),
            "imbalance": self.imbalances(log)?,
            "averaged_samples": self.lattice.samples(),
            "bodies": self.bodies(&loads, log)?,
            "faces": self.faces(&loads, log)?,
            "openings": self.summarize_openings(&loads, log)?,
        });
        self.summarize_sample(&loads, mean_velocity, &mut summary, log)?;
        let fluid_cells = levels.iter().map(|level| level.fluid_cells).sum();
        if let Some(own) = advice::review_viscosity(flow, &mut self.lattice, fluid_cells, log)? {
            summary["viscosity"] = own;
        }
        for (monitor, output) in self.surfaces.iter().zip(&flow.recording.output.surfaces) {
            let part = match output.wall {
                Wall::Body(_) => &mut summary["bodies"][&output.name],
                Wall::Face(_) => &mut summary["faces"][&output.name],
            };
            monitor.summarize(flow, output, &mut self.lattice, (part, log))?;
        }
        if let Some((tracers, doses)) = flow.tracers.as_ref().zip(self.doses()?) {
            summary["tracers"] = summarize_tracers(tracers, &doses, grid, log);
        }
        self.summary = Some(summary);
        Ok(())
    }

    /// Warns of results that are missing because the flow stopped too early.
    fn review_ending(&self, stopped_by: StoppedBy, log: &mut Log<'_>) {
        let (flow, grid) = (&self.setup, &self.setup.grid);
        if flow.stop.steady.is_some() && stopped_by != StoppedBy::Steady {
            let cause = match self.change() {
                _ if flow.last_change().0 > self.lattice.steps() => {
                    ": something prescribed was still to change".to_owned()
                }
                Some(change) => format!(": its last change was {change:.1e}"),
                None => String::new(),
            };
            log.warn(format_args!("the flow was not yet steady when it stopped{cause}"));
        }
        if flow.stop.error.is_some() && !matches!(stopped_by, StoppedBy::Error | StoppedBy::Steady)
        {
            log.warn(format_args!(
                "the run stopped by `{stopped_by}` before its mean forces met `flow.stop.error`"
            ));
        }
        advice::review_fade(flow, self.lattice.steps(), log);
        // An `after` beyond the last step has had its warning before the run.
        let last = flow.stop.last_step().map_or(f64::MAX, |last| grid.time(last));
        let is_missed = |after: f64| self.time() < after && after <= last;
        if flow.recording.averaging.is_some_and(|own| is_missed(grid.time(own.after))) {
            log.warn("the run ended before `flow.average.after`, so there are no averages");
        }
        for monitor in flow.recording.forces.iter().filter(|own| own.after.is_some_and(is_missed)) {
            let name = &flow.bodies[monitor.body].name;
            log.warn(format_args!(
                "the run ended before `flow.force.{name}.after`, so there are no means"
            ));
        }
    }

    /// Adds a boundary's area, and the mean flux of each scalar per area into the fluid.
    pub(super) fn add_exchange(&self, load: &Load, is_open: bool, summary: &mut Json) {
        let (flow, grid) = (&self.setup, &self.setup.grid);
        let per_area = if load.area > 0.0 { grid.scales.speed() / load.area } else { 0.0 };
        summary["area"] = (load.area * grid.cell_area()).into();
        let fluxes = flow.scalars.iter().enumerate().map(|(n, scalar)| {
            let inflow = load.scalar_inflows[n] - load.into_solids[n];
            let carried = if is_open { scalar.reference * load.inflow } else { 0.0 };
            per_area * scalar.capacity.map_or(inflow, |capacity| capacity * (inflow - carried))
        });
        summary["flux"] = flow.by_scalar(fluxes);
        if let Some(heat) = self.heat_flow(load, is_open) {
            summary["heat_flow"] = heat.into();
        }
    }

    fn bodies(&mut self, loads: &Loads, log: &mut Log<'_>) -> Result<Json> {
        let (flow, mut bodies) = (self.setup.clone(), Object::new());
        for (index, body) in flow.bodies.iter().enumerate() {
            let (task, force) = (self.tasks.bodies[index], self.force(index, loads)?);
            let (load, y_plus) = (loads.on(task)?, self.lattice.wall_units(task)?);
            let [components, torque] = force.components(&flow.grid);
            let mut summary = json!({
                "cells": self.lattice.cells_of(task)?,
                "force": components,
                "torque": if let [about_z] = torque { json!(about_z) } else { json!(torque) },
                "y_plus": y_plus,
            });
            self.add_exchange(load, false, &mut summary);
            self.summarize_solid(index, &mut summary, log)?;
            if let Some(power) = force.power {
                summary["power"] = power.into();
            }
            if let Some((cd, cl)) = force.cd.zip(force.cl) {
                (summary["cd"], summary["cl"]) = (cd.into(), cl.into());
            }
            if let Some((series, monitor)) = self.monitor_of(index) {
                let alternates = self.staggering.review(&flow, index, log);
                // A run's series are on the first rank alone.
                let ranks = self.lattice.cluster().ranks();
                let own = ranks.leads().then(|| {
                    if let Some(mut statistics) = self.force_statistics(series, log.sink)? {
                        // An alternation would pass for sound.
                        statistics.resonating.take_if(|_| alternates);
                        add_statistics(&flow, monitor, &statistics, &mut summary, log);
                    }
                    Ok(summary.to_string().into_bytes())
                });
                let text = ranks.concat(ranks.agree(own.unwrap_or(Ok(Vec::new())))?)?;
                summary = serde_json::from_slice(&text).unwrap_or(summary);
            }
            let areas = self.lattice.wall_areas(task)?;
            advice::review_wall(&flow, &body.location, y_plus, (&areas, self.gap), log);
            advice::review_crossing(&flow, (Wall::Body(index), &body.location), &areas, log);
            advice::review_transition(&flow, body, y_plus, log);
            bodies.insert(body.name.clone(), summary);
        }
        Ok(bodies.into())
    }

    fn faces(&mut self, loads: &Loads, log: &mut Log<'_>) -> Result<Json> {
        let (flow, grid, mut faces) = (&self.setup, &self.setup.grid, Object::new());
        for (index, (face, task)) in flow.faces.iter().zip(&self.tasks.faces).enumerate() {
            let cells = self.lattice.cells_on(face.face)?;
            let mut summary = json!({ "type": face.kind.name(), "cells": cells });
            if let Some(load) = task.map(|task| loads.on(task)).transpose()? {
                let inflow = if face.kind.is_open() { load.inflow } else { 0.0 };
                summary["inflow"] = (inflow * grid.flow_rate_unit()).into();
                summary["force"] = json!(Force::of_load(load, [0.0; 3], grid).components(grid)[0]);
                self.add_exchange(load, face.kind.is_open(), &mut summary);
            }
            if let Some(task) = task.filter(|_| face.is_given && face.kind.is_no_slip()) {
                let y_plus = self.lattice.wall_units(task)?;
                summary["y_plus"] = json!(y_plus);
                let areas = self.lattice.wall_areas(task)?;
                advice::review_wall(flow, &face.location, y_plus, (&areas, self.gap), log);
                advice::review_crossing(flow, (Wall::Face(index), &face.location), &areas, log);
            }
            faces.insert(face.face.name().to_owned(), summary);
        }
        Ok(faces.into())
    }
}

fn add_statistics(
    flow: &FlowSetup,
    monitor: &ForceMonitor,
    statistics: &ForceStatistics,
    summary: &mut Json,
    log: &mut Log<'_>,
) {
    let (body, columns) = (&flow.bodies[monitor.body], &statistics.columns);
    summary["after"] = statistics.after.into();
    let figures = [
        ("mean", Statistics::mean as fn(&Statistics) -> f64),
        ("spread", Statistics::standard_deviation),
        ("min", Statistics::min),
        ("max", Statistics::max),
    ];
    for (key, figure) in figures {
        summary[key] = columns.iter().map(|(name, own)| (name, figure(own.values()))).collect();
    }
    summary["standard_error"] =
        columns.iter().map(|(name, own)| (name, json!(own.standard_error()))).collect();
    summary["drifting"] = json!(statistics.drifting);
    if monitor.reference.is_some() {
        summary["strouhal"] = json!(statistics.strouhal);
    }
    let power = columns.iter().filter(|own| own.0 == "power");
    let words =
        columns[monitor.headline_columns(&flow.grid)].iter().chain(power).map(|(name, own)| {
            let error = own
                .standard_error()
                .map(|error| format!("standard error {}, ", significant(error, 2)));
            let (mean, spread) =
                (figure(own.values().mean()), significant(own.values().standard_deviation(), 2));
            format!("{name} {mean} ({}spread ± {spread})", error.unwrap_or_default())
        });
    let words = words.chain(statistics.strouhal.map(|number| format!("St {}", figure(number))));
    let (words, after) = (Vec::from_iter(words).join(", "), figure(statistics.after));
    log.fact(&format!("force {}", body.name), format_args!("{words}, from t = {after} s on"));
    for (name, signal) in columns.iter().filter(|own| statistics.drifting.contains(&own.0)) {
        log.warn(format_args!(
            "{}: `{name}` still drifts, by {} between the two halves of the time since t = {after} s, so its mean is not yet the long-time one; run longer, and take the statistics from a later `after`",
            body.location,
            significant(signal.drift().unwrap_or_default(), 2)
        ));
    }
    if let Some((name, signal)) = statistics.resonating.map(|k| &columns[k])
        && let Some(frequency) = signal.frequency()
    {
        log.warn(format_args!(
            "{}: `{name}` oscillates at {} Hz with sound that is trapped in the domain (acoustic resonance), which distorts its standard deviation and its last value; {}",
            body.location,
            significant(frequency, 3),
            remedy_for_resonance(flow)
        ));
    }
}
