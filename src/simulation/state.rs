//! What a simulation holds. The files beside this one give it its methods.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value as Json;

use super::flow::FlowState;
use super::in_memory::InMemory;
use super::light::LightState;
use super::log::{Log, Topic, Warnings};
use super::sink::Sink;
use crate::case::Case;
use crate::cluster::Cluster;
use crate::device::Limit;
use crate::error::{Error, Result, invalid};
use crate::setup::Setup;

/// A case that has been set up on its devices. All that it takes and gives is in SI.
///
/// Its time series and hits go to a [`Sink`], which by default keeps them in memory. With several
/// MPI ranks, each rank makes the same calls in the same order.
pub struct Simulation<S = InMemory> {
    /// The case as it is now, and its set-up.
    pub(super) case: Case,
    pub(super) setup: Arc<Setup>,
    /// The set-up before any change, by which a checkpoint is recognised.
    pub(super) first_setup: Arc<Setup>,
    /// The keys of the flow that have changed since, with their values as they are written.
    pub(super) changes: BTreeMap<String, Json>,
    pub(super) cluster: Cluster,
    pub(super) flow: Option<FlowState>,
    pub(super) light: Option<LightState>,
    /// The first entries of the summary.
    pub(super) heading: Json,
    pub(super) started: Instant,
    pub(super) warnings: Warnings,
    pub(super) sink: S,
    /// The case's memory budget holds for as long as these are kept.
    pub(super) _budgets: Vec<Limit>,
}

impl<S: Sink> Simulation<S> {
    /// The warnings from the set-up: of stability, resolution, units, and keys without effect. Those
    /// that need a result are in the [summary](Self::summary) too.
    pub fn advice(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().filter(|warning| warning.0 == Topic::SetUp).map(|warning| warning.1)
    }

    /// Adds a warning of the caller's own to the advice and the summary.
    pub fn warn(&mut self, warning: impl Display) {
        self.warnings.log(Topic::SetUp, &mut self.sink).warn(warning);
    }

    /// The devices and the ranks that it runs on.
    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// The sink.
    pub fn sink(&self) -> &S {
        &self.sink
    }

    /// The sink, to change it.
    pub fn sink_mut(&mut self) -> &mut S {
        &mut self.sink
    }

    /// Frees the devices' memory and hands the sink back.
    pub fn into_sink(self) -> S {
        self.sink
    }

    pub(super) fn flow(&self) -> Result<&FlowState> {
        self.flow.as_ref().ok_or_else(|| lacks("flow"))
    }

    /// Works on the flow, and adds the position and time in SI and a remedy to a divergence error.
    pub(super) fn with_flow<T>(
        &mut self,
        work: impl FnOnce(&mut FlowState, &mut Log<'_>) -> Result<T>,
    ) -> Result<T> {
        let flow = self.flow.as_mut().ok_or_else(|| lacks("flow"))?;
        let outcome = work(flow, &mut self.warnings.log(Topic::Flow, &mut self.sink));
        outcome.map_err(|error| flow.explain(error))
    }
}

pub(super) fn lacks(table: &str) -> Error {
    invalid!("the case has no [{table}]")
}

impl<S> fmt::Debug for Simulation<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Simulation({:?})", self.setup.title)
    }
}
