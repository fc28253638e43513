//! The `flow` part of the summary, and the warnings that need the finished flow.

use serde_json::{Map as Object, Value as Json, json};

use super::recorder::Recorder;
use super::run::Prepared;
use super::stop::sample_velocity;
use super::{Flow, forces};
use crate::case::document::Place;
use crate::case::report::Report;
use crate::error::Result;
use crate::lattice::{Load, Loads};
use crate::text::{figure, significant};

/// With cells of more wall units than this, no cell lies well inside the viscous layer.
const COARSEST_WALL: f64 = 4.0;

pub(super) struct Ending {
    pub stopped_by: &'static str,
    pub resumed_from: Option<u64>,
    pub mlups: f64,
}

impl Prepared<'_> {
    pub(super) fn summarize(
        &mut self,
        recorder: &Recorder<'_>,
        ending: Ending,
        report: &mut Report<'_>,
    ) -> Result<Json> {
        let (flow, Ending { stopped_by, resumed_from, mlups }) = (self.flow, ending);
        let (grid, steps) = (&flow.grid, self.lattice.steps());
        let (time, rate) = (figure(grid.time(steps)), figure(mlups));
        report.fact(
            "stopped",
            format_args!("by `{stopped_by}` at step {steps}, t = {time} s; {rate} MLUP/s"),
        );

        let velocity = sample_velocity(&mut self.lattice)?;
        let squares = velocity.chunks(grid.dimensions()).map(|u| u.iter().map(|u| u * u).sum());
        let top_speed = squares.fold(0.0, f64::max).sqrt() * grid.scales.speed();
        flow.review(top_speed, report);
        flow.review_magic(top_speed, self.gap, report);
        flow.review_outlets(&mut self.lattice, top_speed, report)?;
        let change = recorder.notes.watch.as_ref().and_then(|watch| watch.change);
        if flow.stop.steady.is_some() && stopped_by != "steady" {
            let cause = match change {
                _ if flow.last_change().0 > steps => {
                    ": something prescribed was still to change".to_owned()
                }
                Some(change) => format!(": its last change was {change:.1e}"),
                None => String::new(),
            };
            report.warn(format_args!("the flow was not yet steady when it stopped{cause}"));
        }
        // An `after` beyond the last step has had its warning before the run.
        let last = flow.stop.last_step().map_or(f64::MAX, |last| grid.time(last));
        let is_missed = |after: f64| grid.time(steps) < after && after <= last;
        if flow.averaging.is_some_and(|own| is_missed(grid.time(own.after))) {
            report.warn("the run ended before `flow.average.after`, so there are no averages");
        }
        for balance in flow.balances.iter().filter(|own| own.after.is_some_and(is_missed)) {
            let name = &flow.obstacles[balance.body].name;
            report.warn(format_args!(
                "the run ended before `flow.force.{name}.after`, so there are no means"
            ));
        }

        let (loads, means) = (self.lattice.loads()?, flow.state_in_si(&self.lattice.means()?));
        let (mean_velocity, means) = means.split_at(grid.dimensions());
        flow.review_pressure(means[0], report);
        Ok(json!({
            "descriptor": flow.descriptor.name(),
            "collision": flow.collision,
            "storage": self.storage.to_string(),
            "precision": flow.precision.to_string(),
            "blocks": self.lattice.block_count(),
            "cells": grid.size,
            "time_step": grid.scales.time_step(),
            "relaxation_time": flow.relaxation_time(),
            "reynolds": flow.reynolds().0,
            "mach": flow.mach,
            "steps": steps,
            "time": grid.time(steps),
            "resumed_from_step": resumed_from,
            "stopped_by": stopped_by,
            "change": change,
            "mlups": mlups,
            "top_speed": top_speed,
            "mean_velocity": mean_velocity,
            "mean_pressure": means[0],
            "mean_scalars": flow.by_scalar(means[1..].iter().copied()),
            "averaged_samples": self.lattice.samples(),
            "bodies": self.bodies(recorder, &loads, report)?,
            "faces": self.faces(&loads, report)?,
        }))
    }

    fn bodies(
        &mut self,
        recorder: &Recorder<'_>,
        loads: &Loads,
        report: &mut Report<'_>,
    ) -> Result<Json> {
        let (flow, mut bodies) = (self.flow, Object::new());
        for (index, (solid, &task)) in flow.obstacles.iter().zip(&self.tasks.bodies).enumerate() {
            let balance =
                flow.balances.iter().zip(&recorder.forces).find(|entry| entry.0.body == index);
            let (load, center) =
                (loads.on(task)?, balance.map_or(solid.center, |entry| entry.0.center));
            let ([force, torque], y_plus) =
                (forces::in_si(load, center, &flow.grid), self.lattice.wall_units(task)?);
            let mut summary = json!({
                "cells": self.lattice.cells_of(task)?,
                "area": flow.area(load),
                "force": force,
                "torque": if let [about_z] = torque[..] { json!(about_z) } else { json!(torque) },
                "y_plus": y_plus,
                "flux": flow.fluxes(load),
            });
            if let Some((balance, series)) = balance {
                let last = balance.row(flow.grid.time(self.lattice.steps()), load, &flow.grid);
                let ranks = self.lattice.cluster().ranks();
                // Only the first rank has the series.
                let own = ranks.leads().then(|| {
                    balance.summarize(
                        (series, &last),
                        (flow, &recorder.notes.acoustics),
                        &mut summary,
                        report,
                    )?;
                    Ok(summary.to_string().into_bytes())
                });
                let text = ranks.concat(ranks.agree(own.unwrap_or(Ok(Vec::new())))?)?;
                summary = serde_json::from_slice(&text).unwrap_or(summary);
            }
            flow.review_wall(&solid.place, y_plus, report);
            bodies.insert(solid.name.clone(), summary);
        }
        Ok(bodies.into())
    }

    fn faces(&mut self, loads: &Loads, report: &mut Report<'_>) -> Result<Json> {
        let (flow, mut faces) = (self.flow, Object::new());
        for (side, task) in flow.sides.iter().zip(&self.tasks.faces) {
            let mut summary =
                json!({ "type": side.kind, "cells": self.lattice.cells_on(side.face)? });
            if let Some(load) = task.map(|task| loads.on(task)).transpose()? {
                let (scales, through) =
                    (&flow.grid.scales, if side.is_open() { load.inflow } else { 0.0 });
                summary["area"] = flow.area(load).into();
                summary["inflow"] = (through
                    * scales.speed()
                    * scales.cell().powi(flow.grid.dimensions() as i32 - 1))
                .into();
                summary["force"] = json!(forces::in_si(load, [0.0; 3], &flow.grid)[0]);
                summary["flux"] = flow.fluxes(load);
            }
            if let Some(task) = task.filter(|_| side.kind == "wall") {
                let y_plus = self.lattice.wall_units(task)?;
                summary["y_plus"] = json!(y_plus);
                flow.review_wall(&side.place, y_plus, report);
            }
            faces.insert(side.face.name().to_owned(), summary);
        }
        Ok(faces.into())
    }
}

impl Flow {
    fn review_wall(&self, place: &Place, y_plus: Option<f64>, report: &mut Report<'_>) {
        if let Some(y_plus) = y_plus.filter(|&y_plus| y_plus > COARSEST_WALL) {
            report.warn(format_args!(
                "{place}: a cell at its wall has y+ = {} or more, too coarse for the force to be believed; the boundary layer needs cells of {} m or less",
                significant(y_plus, 2),
                significant(self.grid.scales.cell() * COARSEST_WALL / y_plus, 2)
            ));
        }
    }

    fn by_scalar(&self, values: impl Iterator<Item = f64>) -> Json {
        self.scalars.iter().map(|species| &species.name).zip(values).collect()
    }

    fn area(&self, load: &Load) -> f64 {
        load.area * self.grid.scales.cell().powi(self.grid.dimensions() as i32 - 1)
    }

    /// Means per area, into the fluid.
    fn fluxes(&self, load: &Load) -> Json {
        let per_area = if load.area > 0.0 { self.grid.scales.speed() / load.area } else { 0.0 };
        self.by_scalar(load.scalar_inflows.iter().map(|inflow| inflow * per_area))
    }
}
