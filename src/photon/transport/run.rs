//! Describes a run of any number of photons, which are traced in batches of bounded memory.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::progress::{TraceProgress, Watcher};
use super::tracking::Tracking;
use crate::cluster::Ranks;
use crate::device::lock;
use crate::error::{Result, require};
use crate::photon::detector::{Daq, Readout};
use crate::photon::geometry::Scene;
use crate::photon::photons::Photons;
use crate::photon::scoring::{Fluence, SumsWanted};
use crate::photon::source::{Emission, Events};
use crate::schedule::{Memory, Schedule, Task, Watch, run_concurrently};

/// Describes a run of an [`Emission`] through a [`Scene`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Transport {
    pub(super) scene: Scene,
    pub(super) emission: Emission,
    pub(crate) seed: u64,
    pub(super) tracking: Tracking,
    pub(super) batch: Option<usize>,
    pub(super) daq: Option<Daq>,
    pub(super) hits: bool,
    /// Whether each batch sums up its hits on the device.
    pub(crate) sums: Option<SumsWanted>,
    /// Whether blocks of events are kept near the size of a batch, so that events are complete early.
    pub(crate) is_by_event: bool,
    pub(super) emitted: BatchHooks,
    pub(super) propagated: BatchHooks,
    pub(super) watcher: Watcher,
    /// The scenes of the workers after the first.
    others: Vec<Scene>,
    pub(super) ranks: Ranks,
}

type BatchHook = dyn Fn(&Photons) -> Result<Schedule> + Send + Sync;

/// The user's own work on each batch.
#[derive(Clone, Default)]
pub(super) struct BatchHooks(Vec<Arc<BatchHook>>);

impl BatchHooks {
    pub fn on(&self, photons: &Photons) -> Result<Schedule> {
        self.0.iter().try_fold(Schedule::new(), |all, stage| Ok(all.then(stage(photons)?)))
    }
}

impl std::fmt::Debug for BatchHooks {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} hooks", self.0.len())
    }
}

impl Transport {
    /// A run with seed 0.
    pub fn new(scene: &Scene, emission: Emission) -> Self {
        Self {
            scene: scene.clone(),
            emission,
            seed: 0,
            tracking: Tracking::default(),
            batch: None,
            daq: None,
            hits: true,
            sums: None,
            is_by_event: false,
            emitted: BatchHooks::default(),
            propagated: BatchHooks::default(),
            watcher: Watcher::default(),
            others: Vec::new(),
            ranks: Ranks::alone(),
        }
    }

    pub(crate) fn emitting(self, emission: Emission) -> Self {
        Self { emission, ..self }
    }

    /// Whether this rank gets the results.
    pub(crate) fn leads(&self) -> bool {
        self.ranks.leads()
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the rules, or only the number of steps after which a photon is left and counted as
    /// alive.
    pub fn tracking(self, tracking: impl Into<Tracking>) -> Self {
        Self { tracking: tracking.into(), ..self }
    }

    /// The rules that [`Transport::tracking`] has set.
    pub fn rules(&self) -> &Tracking {
        &self.tracking
    }

    /// The scene of the first worker.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The sources of the run.
    pub fn emission(&self) -> &Emission {
        &self.emission
    }

    /// Sets the number of photons in a batch, which changes no result. The default fits the
    /// device's memory.
    pub fn batch(self, photons: usize) -> Self {
        Self { batch: Some(photons), ..self }
    }

    /// Adds a worker for each of these scenes. Each must be the first scene built again, on any
    /// device. Workers take batches from one queue, and the batch of a worker that fails goes to
    /// another.
    pub fn workers(mut self, scenes: impl IntoIterator<Item = Scene>) -> Self {
        self.others.extend(scenes);
        self
    }

    /// Distributes the batches over MPI ranks in turn. The first rank gets all results, and the
    /// others only the fluence.
    pub fn ranks(self, ranks: &Ranks) -> Self {
        Self { ranks: ranks.clone(), ..self }
    }

    /// Digitises the events. See [`Batch::readout`](crate::photon::Batch::readout).
    pub fn daq(self, daq: Daq) -> Self {
        Self { daq: Some(daq), ..self }
    }

    /// Whether each batch copies its detected photons to the host, as it does by default.
    pub fn hits(self, hits: bool) -> Self {
        Self { hits, ..self }
    }

    /// Adds work on each batch before it is propagated, such as a task from [`Photons::launch`].
    pub fn after_emission(
        mut self,
        stage: impl Fn(&Photons) -> Result<Schedule> + Send + Sync + 'static,
    ) -> Self {
        self.emitted.0.push(Arc::new(stage));
        self
    }

    /// Adds work on each batch before it is counted and digitised.
    pub fn after_propagation(
        mut self,
        stage: impl Fn(&Photons) -> Result<Schedule> + Send + Sync + 'static,
    ) -> Self {
        self.propagated.0.push(Arc::new(stage));
        self
    }

    /// Calls `watch` several times a second while a batch or a track takes long, on the thread that
    /// has asked for it. An error from `watch`, such as
    /// [`Error::Interrupted`](crate::Error::Interrupted), stops all workers and ends the run. The
    /// work from [`Transport::schedule`] is watched by [`Schedule::run_watched`] instead.
    pub fn watch(
        self,
        watch: impl Fn(TraceProgress) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { watcher: Watcher::new(watch), ..self }
    }

    /// Returns the whole run as work that can be joined with other work. Its only result is what
    /// its [`Tracking`] scores. It draws new random numbers whenever `clock` has been flipped.
    pub fn schedule<T>(&self, clock: &Memory<T>) -> Result<Schedule> {
        require!(self.batch != Some(0), "a batch needs at least one photon");
        let (scenes, parts) = (self.scenes(), self.worker_count());
        Scene::require_alike(&scenes)?;
        if parts == 1 {
            return self.share(clock, 0, 1);
        }
        let share = |(scene, part)| {
            let own = self.for_worker(scene)?;
            let clear = own.tracking.fluence.as_ref().map(Fluence::reset).unwrap_or_default();
            Ok((clear.then(own.share(clock, part, parts)?), own.tracking.fluence))
        };
        let shares = scenes.iter().zip(scenes.len() * self.ranks.rank()..).map(share);
        let shares = shares.collect::<Result<Vec<_>>>()?;
        let (fluence, ranks) = (self.tracking.fluence.clone(), self.ranks.clone());
        let trace = move |watch: Watch<'_>| {
            let sums = Mutex::default();
            // A rank that was stopped would leave the others waiting for its sums.
            ranks.agree(run_concurrently(&shares, watch, |(work, own), watch| {
                work.run_watched(1, watch)?;
                own.iter().try_for_each(|own| own.add_to_host(&sums))
            }))?;
            fluence.iter().try_for_each(|own| own.merge_from_host(&mut lock(&sums), &ranks))
        };
        Ok(Task::watched_host(trace).into())
    }

    /// The work for one of `parts` equal parts of the photons, on the first scene.
    fn share<T>(&self, clock: &Memory<T>, part: usize, parts: usize) -> Result<Schedule> {
        let (scene, events) = (&self.scene, self.block(0, u32::MAX)?);
        let each = events.photons().div_ceil(parts as u64);
        let [start, end] = [part, part + 1].map(|n| (each * n as u64).min(events.photons()));
        let fitting = scene.device().memory_available().min(scene.device().largest_buffer())
            as usize
            / 4
            / Photons::BYTES;
        let default = scene.default_batch();
        let size = (self.batch.unwrap_or(default.min(fitting).max(1024)) as u64).min(each.max(1));
        require!(
            each / size < 1 << 16,
            "a schedule has under 65,536 batches; trace fewer photons in each pass"
        );
        let batch = Photons::allocate(scene.device(), size as usize)?.seed(self.seed);
        (start..end).step_by(size as usize).try_fold(scene.refresh(), |all, first| {
            let photons = batch.first((end - first).min(size) as usize);
            let made = photons
                .emit_in_round(&events, first, |launch| launch.flips(clock))?
                .then(self.emitted.on(&photons)?);
            Ok(all
                .then(made)
                .then(photons.propagate(scene, self.tracking.clone())?)
                .then(self.propagated.on(&photons)?))
        })
    }

    /// The scenes of this rank's workers.
    pub(super) fn scenes(&self) -> Vec<Scene> {
        [&self.scene].into_iter().chain(&self.others).cloned().collect()
    }

    /// The number of workers on all ranks together.
    pub fn worker_count(&self) -> usize {
        (1 + self.others.len()) * self.ranks.count()
    }

    /// The same run on one scene alone, with a fluence of its own.
    pub(super) fn for_worker(&self, scene: &Scene) -> Result<Self> {
        let mut own = Self {
            scene: scene.clone(),
            others: Vec::new(),
            ranks: Ranks::alone(),
            ..self.clone()
        };
        own.tracking.fluence =
            own.tracking.fluence.map(|own| own.empty_copy(scene.device())).transpose()?;
        Ok(own)
    }

    pub(super) fn block(&self, first: u32, most: u32) -> Result<Arc<Events>> {
        let range = first..first.saturating_add(most).min(self.emission.event_range().end);
        self.emission.prepare(&self.scene, range, self.seed).map(Arc::new)
    }

    pub(super) fn readout(&self, events: Range<u32>) -> Result<Option<Readout>> {
        self.daq.as_ref().map(|daq| Readout::new(daq, &self.scene, events, self.seed)).transpose()
    }
}
