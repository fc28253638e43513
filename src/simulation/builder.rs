//! Sets a case up on its devices.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::{Value as Json, json};

use super::checkpoint::Resumed;
use super::flow::{Deployment, FlowState};
use super::in_memory::InMemory;
use super::light::{CoupledFlow, LightState, ResumedTrace};
use super::log::{Log, Topic, Warnings};
use super::sink::Sink;
use super::state::Simulation;
use crate::case::{Case, Literal};
use crate::cluster::Cluster;
use crate::error::Result;
use crate::setup::Setup;

impl Simulation {
    /// Sets a case up on a device or a [`Cluster`], at time zero. A case that has kernels of its own
    /// is refused; see [`SimulationBuilder::allow_kernels`].
    pub fn new(case: &Case, on: impl Into<Cluster>) -> Result<Self> {
        Self::builder(case).build(on)
    }

    /// Starts to describe a simulation with another sink, from a checkpoint, or with kernels.
    pub fn builder(case: &Case) -> SimulationBuilder {
        let options = Options { allows_kernels: false, will_run: true, start: Start::Initial };
        SimulationBuilder { case: case.clone(), options, sink: InMemory::default() }
    }
}

/// The options of a [`Simulation`].
#[must_use = "a simulation exists only when it is built"]
pub struct SimulationBuilder<S = InMemory> {
    case: Case,
    options: Options,
    sink: S,
}

struct Options {
    allows_kernels: bool,
    will_run: bool,
    start: Start,
}

enum Start {
    Initial,
    Checkpoint(PathBuf),
    Opened(Box<Resumed>),
}

impl<S: Sink> SimulationBuilder<S> {
    /// Sends the events, the time series and the hits to this sink.
    pub fn sink<T: Sink>(self, sink: T) -> SimulationBuilder<T> {
        SimulationBuilder { case: self.case, options: self.options, sink }
    }

    /// Lets the simulation run the OpenCL code that the case names in `[flow.kernel.*]`.
    ///
    /// # Safety
    ///
    /// That code is not checked, and on a CPU device it runs inside this process. The caller must
    /// trust it to keep within its buffers.
    pub unsafe fn allow_kernels(mut self) -> Self {
        self.options.allows_kernels = true;
        self
    }

    /// Resumes from a checkpoint of the same case, which [`Simulation::save`] or a run has written.
    /// The sink gets the time series up to there. In a case without flow the next
    /// [`trace`](Simulation::trace) goes on, and the sink gets only the further hits.
    pub fn resume(mut self, checkpoint: impl AsRef<Path>) -> Self {
        self.options.start = Start::Checkpoint(checkpoint.as_ref().to_owned());
        self
    }

    /// Like `resume`, for a caller that has taken the state of its own files out of the checkpoint.
    pub(crate) fn resume_from(mut self, resumed: Resumed) -> Self {
        self.options.start = Start::Opened(Box::new(resumed));
        self
    }

    /// Leaves out the trace that computes the light fields for a flow before the first step.
    pub(crate) fn only_to_check(mut self) -> Self {
        self.options.will_run = false;
        self
    }

    /// Allocates and checks everything, on a device or a [`Cluster`].
    pub fn build(self, on: impl Into<Cluster>) -> Result<Simulation<S>> {
        let (Self { case, options, mut sink }, cluster) = (self, on.into());
        let (started, mut warnings) = (Instant::now(), Warnings::default());
        let first_setup = case.setup().clone();
        if !options.allows_kernels {
            case.forbid_kernels()?;
        }
        let mut trace = None;
        let (resumed, earlier_series) = match options.start {
            Start::Initial => (None, None),
            Start::Checkpoint(path) if first_setup.flow.is_none() => {
                trace = first_setup
                    .light
                    .as_ref()
                    .map(|own| ResumedTrace::open(&case, own, &path))
                    .transpose()?;
                (None, None)
            }
            Start::Opened(resumed) => (Some(*resumed), None),
            Start::Checkpoint(path) => {
                let mut resumed = Resumed::open(&first_setup, &path, cluster.ranks())?;
                let series = cluster.ranks().agree(resumed.take_series(&path))?;
                (Some(resumed), Some(series))
            }
        };
        let changes = resumed.as_ref().map(|own| own.changes.clone()).unwrap_or_default();
        let values = changes.iter().map(|(key, value)| (key.clone(), Literal::of_json(value)));
        // A key that was added and removed again is not there to remove.
        let values = Vec::from_iter(values.filter(|own| own.1.is_some() || case.has(&own.0)));
        let case = if values.is_empty() { case } else { case.changed(&values)? };
        let setup = case.setup().clone();
        let limit = |bytes| cluster.distinct().map(move |own| own.limit_memory_scoped(bytes));
        let _budgets = setup.device.memory.into_iter().flat_map(limit).collect();
        let log = &mut warnings.log(Topic::SetUp, &mut sink);
        describe(&setup, &cluster, log);

        let needs_light = options.will_run && resumed.as_ref().is_none_or(|own| own.light_is_due);
        let publishes_fields =
            setup.light.as_ref().is_some_and(|light| !light.flow_fields.is_empty());
        let deployment = Deployment { cluster: &cluster, device: &setup.device, publishes_fields };
        let restart = resumed.map(|resumed| resumed.restart);
        let flow =
            setup.flow.as_ref().map(|flow| FlowState::build(flow, &deployment, restart, log));
        let mut flow = flow.transpose()?;
        let coupled = flow.as_mut().map(|flow| CoupledFlow::of(flow, needs_light));
        let light = setup.light.as_ref().map(|own| LightState::build(own, &cluster, coupled, log));
        let mut light = light.transpose()?;
        light.iter_mut().zip(trace).for_each(|(light, trace)| light.resume(trace));
        cluster.distinct().for_each(|device| log.fact("memory", device.memory_in_use()));

        let heading = heading(&setup, &cluster);
        let mut simulation = Simulation {
            case,
            setup,
            first_setup,
            changes,
            cluster,
            flow,
            light,
            heading,
            started,
            warnings,
            sink,
            _budgets,
        };
        earlier_series.map_or(Ok(()), |texts| simulation.restore_series(&texts))?;
        Ok(simulation)
    }
}

fn describe(setup: &Setup, cluster: &Cluster, log: &mut Log<'_>) {
    log.fact("case", &setup.title);
    cluster.devices().iter().for_each(|device| log.fact("device", device.info()));
    cluster.devices()[0].cache_warning().iter().for_each(|fault| log.fact("cache", fault));
    if let count @ 2.. = cluster.ranks().count() {
        log.fact("ranks", format_args!("{count}; the device and the memory are the first's"));
    }
    setup.facts.iter().for_each(|(label, value)| log.fact(label, value));
    setup.warnings.iter().for_each(|warning| log.warn(warning));
}

fn heading(setup: &Setup, cluster: &Cluster) -> Json {
    let (devices, info) = (cluster.devices(), cluster.devices()[0].info());
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "status": null,
        "device": {
            "index": info.index, "name": info.name, "platform": info.platform, "driver": info.driver,
        },
        "memory": devices[0].memory_in_use().entries().collect::<Json>(),
        "devices": devices.iter().map(|device| device.info().index).collect::<Json>(),
        "ranks": cluster.ranks().count(),
        "seed": setup.light.as_ref().map(|light| light.seed),
    })
}

impl<S> fmt::Debug for SimulationBuilder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SimulationBuilder({:?})", self.case.title())
    }
}
