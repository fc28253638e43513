//! A flow on its devices.

use std::sync::Arc;

use serde_json::Value as Json;

use super::acoustics::Acoustics;
use super::advice::explain_divergence;
use super::pace::Pace;
use super::staggering::Staggering;
use super::steady::SteadyTest;
use super::surface::SurfaceMonitor;
use super::tasks::Tasks;
use crate::error::Error;
use crate::lattice::{Lattice, OpeningProbe, Probe, Storage, Tracers};
use crate::schedule::Schedule;
use crate::setup::flow::FlowSetup;
use crate::simulation::sink::Series;

pub(in crate::simulation) struct FlowState {
    pub setup: Arc<FlowSetup>,
    pub lattice: Lattice,
    pub(super) storage: Storage,
    pub(super) tasks: Tasks,
    /// The mean distance between no-slip walls, in cells.
    pub(super) gap: f64,
    /// The cells of sealed pores, which were made solid.
    pub(super) sealed_cells: usize,
    pub(super) probes: Vec<Probe>,
    pub(super) openings: Vec<OpeningProbe>,
    /// One for each of `flow.output.surfaces`.
    pub surfaces: Vec<SurfaceMonitor>,
    pub(super) tracers: Option<Tracers>,
    /// The time series of the probes, of the force monitors, of the openings, and then the totals.
    pub series: Vec<Series>,
    /// The last step that was recorded, and whether every series got a row at it.
    pub(super) recorded: Option<(u64, bool)>,
    pub steady_test: Option<SteadyTest>,
    pub acoustics: Acoustics,
    pub(super) staggering: Staggering,
    pub(super) pace: Pace,
    /// The step that progress is measured against, in place of the case's stop.
    pub target: Option<u64>,
    /// The work of tracing the light that acts on the flow.
    pub light: Schedule,
    /// Whether that work was interrupted in the last step, and has to be done again.
    pub light_is_due: bool,
    pub(super) resumed_from: Option<u64>,
    /// The `flow` part of the summary, unless the flow has changed since.
    pub summary: Option<Json>,
}

impl FlowState {
    pub fn time(&self) -> f64 {
        self.setup.grid.time(self.lattice.steps())
    }

    pub fn change(&self) -> Option<f64> {
        self.steady_test.as_ref()?.change
    }

    pub fn explain(&self, error: Error) -> Error {
        explain_divergence(&self.setup, error)
    }
}
