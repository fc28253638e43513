//! Describes a run of any number of photons, which are traced in batches of bounded memory.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::position::Position;
use super::progress::{TraceProgress, Watcher};
use super::readouts::{Replay, upload_edges};
use super::tracking::Tracking;
use crate::cluster::Ranks;
use crate::device::{Buffer, lock};
use crate::error::{Result, require};
use crate::photon::detector::{Daq, Readout};
use crate::photon::geometry::Scene;
use crate::photon::photons::{Photons, counters};
use crate::photon::scoring::{Accumulators, Sensitivity, SumsWanted};
use crate::photon::source::{EarlierPhotons, Emission, Events};
use crate::schedule::{Launch, Memory, Schedule, Task, Watch, run_concurrently};

/// Additions to one address wait for each other, so the emitted power has this many sums.
pub(super) const EMITTED_SUMS: usize = 1024;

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
    /// The materials in which the hits' path lengths are kept.
    pub(super) paths: Option<Arc<[String]>>,
    pub(super) sensitivities: Vec<Sensitivity>,
    /// Whether each batch sums up its hits on the device.
    pub(crate) sums: Option<SumsWanted>,
    /// Whether blocks of events are kept near the size of a batch, so that events are complete early.
    pub(crate) is_by_event: bool,
    /// Where its batches start, and the event before which they first pause.
    pub(crate) start: Position,
    pub(crate) first_pause: u32,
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
            paths: None,
            sensitivities: Vec::new(),
            sums: None,
            is_by_event: false,
            start: Position::default(),
            first_pause: u32::MAX,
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

    /// The rest of the run from a position on, without the photons of an `earlier` one.
    pub(crate) fn resumed(mut self, start: Position, earlier: Option<EarlierPhotons>) -> Self {
        self.emission.earlier = earlier;
        Self { start, ..self }
    }

    pub(crate) fn all_ranks(&self) -> &Ranks {
        &self.ranks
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

    /// Records each hit's partial path length in the materials with these names, and how often it was
    /// scattered. See [`Batch::paths`](crate::photon::Batch::paths).
    pub fn paths<S: Into<String>>(self, materials: impl IntoIterator<Item = S>) -> Self {
        Self { paths: Some(materials.into_iter().map(Into::into).collect()), ..self }
    }

    /// Adds a sensitivity map. Each batch is emitted again for it, with the work of
    /// [`after_emission`](Self::after_emission), and the photons that its detector has seen are
    /// replayed. They have the same random numbers, and so take the same paths.
    pub fn sensitivity(mut self, sensitivity: &Sensitivity) -> Self {
        self.sensitivities.push(sensitivity.clone());
        self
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
            let sums = own.tracking.accumulators();
            Ok((sums.reset().then(own.share(clock, part, parts)?), sums))
        };
        let shares = scenes.iter().zip(scenes.len() * self.ranks.rank()..).map(share);
        let shares = shares.collect::<Result<Vec<_>>>()?;
        let (all, ranks) = (self.tracking.accumulators(), self.ranks.clone());
        let trace = move |watch: Watch<'_>| {
            let sums = Mutex::default();
            // A rank that was stopped would leave the others waiting for its sums.
            ranks.agree(run_concurrently(&shares, watch, |(work, own), watch| {
                work.run_watched(1, watch)?;
                own.add_to_host(&sums)
            }))?;
            all.merge_from_host(std::mem::take(&mut lock(&sums)), &ranks)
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
        let (tracking, emitted) =
            (self.scaled_tracking()?, counters(scene.device(), EMITTED_SUMS)?);
        (start..end).step_by(size as usize).try_fold(scene.refresh(), |all, first| {
            let (photons, round) =
                (batch.first((end - first).min(size) as usize), |own: Launch| own.flips(clock));
            Ok(all
                .then(self.emit(&photons, &tracking, (&events, first), round, &emitted)?)
                .then(photons.propagate(scene, tracking.clone())?)
                .then(self.propagated.on(&photons)?))
        })
    }

    /// Its rules, for photons that get their energy scales from their sources if they need any.
    pub(super) fn scaled_tracking(&self) -> Result<Tracking> {
        let mut tracking = self.tracking.clone();
        tracking.readouts.is_scaled_by_source = tracking.counts_energies(&self.scene)
            || (tracking.scores_power() && !self.emission.has_equal_photons()?);
        if !self.sensitivities.is_empty() {
            tracking.readouts.replay = Replay::Later;
        }
        Ok(tracking)
    }

    /// Returns the work of emitting a batch, and of all that precedes its propagation by those rules.
    /// If the photons have energy scales, their relative powers are added to the sums in `emitted`.
    pub(super) fn emit(
        &self,
        photons: &Photons,
        tracking: &Tracking,
        (events, first): (&Events, u64),
        round: impl Fn(Launch) -> Launch,
        emitted: &Buffer<u64>,
    ) -> Result<Schedule> {
        let mut work =
            photons.emit_in_round(events, first, &round)?.then(self.emitted.on(photons)?);
        if tracking.readouts.is_scaled_by_source {
            work = work.then(photons.scale_by_source(
                &self.emission,
                (events, first),
                round,
                emitted,
            )?);
        }
        if let Some(tally) = &tracking.readouts.band_tally {
            let edges = upload_edges(self.scene.device(), &tally.bands)?;
            work =
                work.then(tally.count_emitted(photons, &tracking.program(&self.scene)?, &edges)?);
        }
        Ok(tracking.readouts.paths.iter().fold(work, |work, own| work.then(own.reset())))
    }

    /// All that its batches add to on the first device.
    pub(crate) fn accumulators(&self) -> Accumulators {
        let mut all = self.tracking.accumulators();
        for own in &self.sensitivities {
            all.0.extend(own.paths.quantities().chain([&own.counts]).cloned());
        }
        all
    }

    /// The scenes of this rank's workers.
    pub(super) fn scenes(&self) -> Vec<Scene> {
        [&self.scene].into_iter().chain(&self.others).cloned().collect()
    }

    /// The number of workers on all ranks together.
    pub fn worker_count(&self) -> usize {
        (1 + self.others.len()) * self.ranks.count()
    }

    /// The same run on one scene alone, with sums of its own.
    pub(super) fn for_worker(&self, scene: &Scene) -> Result<Self> {
        let sensitivities = self.sensitivities.iter().map(|own| own.empty_copy(scene));
        Ok(Self {
            scene: scene.clone(),
            others: Vec::new(),
            ranks: Ranks::alone(),
            tracking: self.tracking.empty_copy(scene)?,
            sensitivities: sensitivities.collect::<Result<_>>()?,
            ..self.clone()
        })
    }

    pub(super) fn block(&self, first: u32, most: u32) -> Result<Arc<Events>> {
        let range = first..first.saturating_add(most).min(self.emission.event_range().end);
        self.emission.prepare(&self.scene, range, self.seed).map(Arc::new)
    }

    pub(super) fn readout(&self, events: Range<u32>) -> Result<Option<Readout>> {
        self.daq.as_ref().map(|daq| Readout::new(daq, &self.scene, events, self.seed)).transpose()
    }
}
