//! The levels of a flow: what is said of them, and switching the finer ones on.

use serde_json::{Value as Json, json};

use super::openings::attach_openings;
use super::recording::attach_probes;
use super::state::FlowState;
use super::surface::SurfaceMonitor;
use crate::error::Result;
use crate::lattice::GridLevel;
use crate::setup::flow::FlowSetup;
use crate::simulation::log::Log;
use crate::text::{bytes, figure, significant};

/// Says what each level of a refined grid has, or that a uniform grid is sparse.
pub(super) fn describe_levels(flow: &FlowSetup, levels: &[GridLevel], log: &mut Log<'_>) {
    for (n, level) in levels.iter().enumerate().filter(|_| flow.grid.finest > 0) {
        let (scales, start) = (flow.grid.scales.on_level(n), flow.start_of_level(n));
        let sparse = if level.is_sparse { ", sparse" } else { "" };
        let start =
            (start > 0).then(|| format!(", from t = {} s on", figure(flow.grid.time(start))));
        log.fact(
            &format!("level {n}"),
            format_args!(
                "{} fluid cells of {} m in {}{sparse}; relaxation time {}{}",
                level.fluid_cells,
                figure(scales.cell()),
                bytes(level.memory as f64),
                significant(scales.relaxation_time(flow.viscosity), 6),
                start.unwrap_or_default()
            ),
        );
    }
    for zone in flow.refinements.iter().filter(|zone| zone.level < levels.len()) {
        if levels[zone.level..].iter().all(|level| level.fluid_cells == 0) {
            log.warn(format_args!(
                "{}: this has no effect, since it holds no fluid",
                zone.location
            ));
        }
    }
    if let [only] = levels
        && only.is_sparse
    {
        let share = significant(100.0 * only.fluid_cells as f64 / only.cells as f64, 2);
        log.fact("sparse", format_args!("{} fluid cells, {share} % of the grid", only.fluid_cells));
    }
}

/// The `levels` of the summary.
pub(super) fn summarize_levels(flow: &FlowSetup, levels: &[GridLevel]) -> Json {
    let summary = |(n, level): (usize, &GridLevel)| {
        let scales = flow.grid.scales.on_level(n);
        json!({
            "cell": scales.cell(),
            "time_step": scales.time_step(),
            "relaxation_time": scales.relaxation_time(flow.viscosity),
            "updated_cells": level.fluid_cells,
        })
    };
    levels.iter().enumerate().map(summary).collect()
}

impl FlowState {
    /// The step at which the next level starts.
    pub(super) fn next_level_start(&self) -> Option<u64> {
        let next = self.lattice.active_levels();
        (next <= self.setup.grid.finest).then(|| self.setup.start_of_level(next))
    }

    /// Switches on the levels that are due.
    pub(super) fn start_levels(&mut self, log: &mut Log<'_>) -> Result<()> {
        let Self { setup: flow, lattice, tasks, .. } = self;
        let due = flow.levels_at(lattice.steps());
        if due <= lattice.active_levels() {
            return Ok(());
        }
        flow.location.wrap(lattice.set_active_levels(due))?;
        self.openings = attach_openings(lattice, &tasks.openings)?;
        self.probes = attach_probes(flow, lattice)?;
        let surfaces = flow.recording.output.surfaces.iter();
        let surfaces = surfaces.map(|own| SurfaceMonitor::new(own, lattice, tasks.of(own.wall)?));
        self.surfaces = surfaces.collect::<Result<_>>()?;
        self.pace.count_cells(&lattice.levels()?);
        log.fact(&format!("level {}", due - 1), format_args!("starts at step {}", lattice.steps()));
        Ok(())
    }
}
