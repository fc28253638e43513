//! Advances a flow to its stop, and writes what is due on the way.

use std::time::{Duration, Instant};

use ndarray::Axis;
use serde_json::{Value as Json, json};

use super::Flow;
use super::fields::Snapshots;
use super::stop::{Watch, sample_velocity};
use crate::case::report::{Progress, Report};
use crate::error::Result;
use crate::lattice::{Lattice, Probe};
use crate::output::Folder;
use crate::text::figure;

/// The host queues about this much work before it looks at the device, for progress and divergence.
const BETWEEN_LOOKS: Duration = Duration::from_millis(250);

/// A flow that is checked and allocated, and has not been advanced.
pub(in crate::case) struct Prepared<'a> {
    pub(super) flow: &'a Flow,
    pub(super) lattice: Lattice,
    pub(super) probes: Vec<Probe>,
    pub(super) body_cells: Vec<usize>,
    pub(super) face_cells: Vec<usize>,
}

impl Prepared<'_> {
    /// Returns the `flow` part of the summary.
    pub fn run(mut self, title: &str, folder: &Folder, report: &mut Report<'_>) -> Result<Json> {
        self.advance(title, folder, report).map_err(|error| self.flow.explain(error))
    }

    fn advance(&mut self, title: &str, folder: &Folder, report: &mut Report<'_>) -> Result<Json> {
        let (flow, lattice) = (self.flow, &mut self.lattice);
        let grid = &flow.grid;
        let mut series =
            flow.probes.iter().map(|line| line.open(folder, grid)).collect::<Result<Vec<_>>>()?;
        let mut snapshots = Snapshots::new(&flow.output, grid, flow.precision, title, folder);
        let mut watch = flow
            .stop
            .steady
            .map(|_| Watch::new(lattice, flow.speed / grid.scales.speed()))
            .transpose()?;
        let intervals = flow
            .probes
            .iter()
            .map(|line| line.every)
            .chain([flow.output.every, watch.as_ref().map(|w| w.interval)]);
        let intervals: Vec<u64> = intervals.flatten().collect();
        let mut pace = Pace::new(lattice);

        let stopped_by = loop {
            let step = lattice.steps();
            let mut stopped_by =
                flow.stop.limit.filter(|limit| step >= limit.0).map(|limit| limit.1);
            if let Some(watch) =
                watch.as_mut().filter(|watch| step > 0 && step.is_multiple_of(watch.interval))
                && Some(watch.look(lattice)?) < flow.stop.steady
            {
                stopped_by = Some("steady");
            }
            let due = |every: Option<u64>| {
                stopped_by.is_some() || every.is_some_and(|every| step.is_multiple_of(every))
            };
            for ((line, probe), series) in flow
                .probes
                .iter()
                .zip(&self.probes)
                .zip(&mut series)
                .filter(|entry| due(entry.0.0.every))
            {
                line.record(lattice, probe, grid, series)?;
            }
            if due(flow.output.every) {
                snapshots.take(lattice)?;
            }
            if let Some(reason) = stopped_by {
                break reason;
            }
            let next = intervals
                .iter()
                .map(|every| (step / every + 1).saturating_mul(*every))
                .chain(flow.stop.last_step())
                .min();
            pace.advance(lattice, next.unwrap_or(u64::MAX) - step)?;
            let change = watch
                .as_ref()
                .and_then(|watch| watch.change)
                .map_or(String::new(), |change| format!(", change {change:.1e}"));
            report.progress(Progress::new(
                "flow",
                lattice.steps(),
                flow.stop.last_step(),
                format!("{} MLUP/s{change}", figure(pace.mlups())),
            ));
        };

        let velocity = sample_velocity(lattice)?;
        let speeds = velocity.lanes(Axis(grid.dimensions())).into_iter().map(|u| u.dot(&u).sqrt());
        let top_speed = speeds.fold(0.0, f64::max) * grid.scales.speed();
        snapshots.finish()?;
        let (steps, change) = (lattice.steps(), watch.and_then(|watch| watch.change));
        let time = steps as f64 * grid.scales.time_step();
        report.fact(
            "stopped",
            format_args!(
                "by `{stopped_by}` at step {steps}, t = {} s; {} MLUP/s",
                figure(time),
                figure(pace.mlups())
            ),
        );
        flow.review(top_speed, report);
        if flow.stop.steady.is_some() && stopped_by != "steady" {
            let change = change
                .map_or(String::new(), |change| format!(": its last change was {change:.1e}"));
            report.warn(format_args!("the flow was not yet steady when it stopped{change}"));
        }

        let bodies = flow
            .obstacles
            .iter()
            .zip(&self.body_cells)
            .map(|(body, cells)| (&body.name, json!({ "cells": cells })));
        let faces =
            flow.sides.iter().zip(&self.face_cells).map(|(side, cells)| {
                (side.face.name(), json!({ "type": side.kind, "cells": cells }))
            });
        Ok(json!({
            "descriptor": flow.descriptor.name(),
            "collision": flow.collision,
            "storage": flow.storage.to_string(),
            "precision": flow.precision.to_string(),
            "blocks": 1,
            "cells": grid.size,
            "time_step": grid.scales.time_step(),
            "relaxation_time": flow.relaxation_time(),
            "reynolds": flow.reynolds().0,
            "mach": flow.mach,
            "steps": steps,
            "time": time,
            "stopped_by": stopped_by,
            "change": change,
            "mlups": pace.mlups(),
            "top_speed": top_speed,
            "bodies": bodies.collect::<Json>(),
            "faces": faces.collect::<Json>(),
        }))
    }
}

/// Times the steps, and from that chooses how many to queue at once.
struct Pace {
    cells: f64,
    at_once: u64,
    steps: u64,
    spent: Duration,
}

impl Pace {
    fn new(lattice: &Lattice) -> Self {
        Self { cells: lattice.cell_count() as f64, at_once: 2, steps: 0, spent: Duration::ZERO }
    }

    /// Runs at most this many steps.
    fn advance(&mut self, lattice: &mut Lattice, most: u64) -> Result<()> {
        let (steps, start) = (most.min(self.at_once), Instant::now());
        lattice.evolve(steps)?;
        lattice.sync()?;
        let spent = start.elapsed();
        // Some drivers finish compiling in the first launch of each kernel.
        (self.steps, self.spent) = if lattice.steps() - steps <= 2 {
            (steps, spent)
        } else {
            (self.steps + steps, self.spent + spent)
        };
        self.at_once = ((steps as f64 * BETWEEN_LOOKS.div_duration_f64(spent)) as u64)
            .clamp(1, 16 * self.at_once);
        Ok(())
    }

    /// Million cell updates per second.
    fn mlups(&self) -> f64 {
        self.cells * self.steps as f64 / self.spent.as_secs_f64().max(1e-9) / 1e6
    }
}
