//! Counts the photons of a trace, and reports its progress.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::interruption::require_uninterrupted;
use crate::cluster::Failure;
use crate::error::Result;
use crate::photon::{Batch, Batches, Scene, Tally, TallyFields, TraceProgress};
use crate::setup::light::LightSetup;
use crate::simulation::log::Log;
use crate::text::figure;

/// The fates of the photons so far, in total and by solid. The names of the fields are part of the
/// checkpoint's format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Totals {
    #[serde(with = "TallyFields")]
    pub tally: Tally,
    pub detected: Vec<u64>,
    pub aborted: Vec<u64>,
    /// By material, in units of `Batch::WEIGHT_UNIT`, as is the next.
    pub absorbed: Vec<u128>,
    pub emitted_power: u128,
    /// The sums of `Batch::path_sums`.
    pub paths: Vec<u128>,
    /// Whether photons were added to several sources, and so have other numbers than in one run.
    pub is_renumbered: bool,
}

impl Totals {
    fn add(&mut self, batch: &Batch) {
        fn add_each<S: From<T> + std::ops::AddAssign, T: Copy>(sums: &mut [S], more: &[T]) {
            sums.iter_mut().zip(more).for_each(|(sum, &own)| *sum += own.into());
        }
        self.tally += batch.tally;
        self.emitted_power += batch.emitted_power;
        add_each(&mut self.detected, &batch.detected);
        add_each(&mut self.aborted, &batch.aborted);
        add_each(&mut self.absorbed, batch.absorbed());
        add_each(&mut self.paths, &batch.path_sums);
    }

    pub fn has_shape_of(&self, other: &Self) -> bool {
        let shape = |own: &Self| {
            [own.detected.len(), own.aborted.len(), own.absorbed.len(), own.paths.len()]
        };
        shape(self) == shape(other)
    }
}

/// A time, and the photons that were done by then.
pub(super) type Mark = (Instant, u64);

pub(super) struct Counts {
    pub totals: Totals,
    /// The photons that the trace will have in the end, if a stop at an error decides that.
    pub expected: Option<u64>,
    is_open_ended: bool,
    start: Mark,
    /// The most photons that have been reported as done. Devices work ahead of the tally.
    reported: u64,
    /// In photons per second, between the last two pauses.
    recent_rate: f64,
}

impl Counts {
    pub fn new(setup: &LightSetup, scene: &Scene) -> Self {
        let solids = scene.solids().len();
        let totals = Totals {
            tally: Tally::default(),
            detected: vec![0; solids],
            aborted: vec![0; solids],
            absorbed: vec![0; scene.material_names().len()],
            emitted_power: 0,
            is_renumbered: false,
            paths: vec![0; setup.paths.as_ref().map_or(0, |own| solids * (1 + own.len()))],
        };
        let (start, is_open_ended) = ((Instant::now(), 0), setup.stop.is_some());
        Self { totals, expected: None, is_open_ended, start, reported: 0, recent_rate: 0.0 }
    }

    pub fn go_on_from(&mut self, totals: Totals) {
        (self.start.1, self.reported) = (totals.tally.photons(), totals.tally.photons());
        self.totals = totals;
    }

    /// Traces and counts the next batch, and keeps in touch with the sink meanwhile.
    pub fn next_batch(
        &mut self,
        batches: &mut Batches,
        log: &mut Log<'_>,
    ) -> Result<Option<Batch>> {
        require_uninterrupted(log.sink)?;
        let watch = &mut |TraceProgress { done, total }| {
            require_uninterrupted(log.sink)?;
            // Only the last batch reports that all is done.
            self.report(done.min(total.saturating_sub(1)), total, log);
            Ok(())
        };
        let Some(batch) = batches.next_watched(watch).transpose()? else { return Ok(None) };
        self.totals.add(&batch);
        for Failure { worker, error } in &batch.failures {
            log.warn(format_args!(
                "worker {worker} has failed, and the others have done its work: {error}"
            ));
        }
        let done = self.totals.tally.photons() - self.start.1;
        self.report(done, (done as f64 / batch.done).round() as u64, log);
        Ok(Some(batch))
    }

    /// Both numbers leave out the photons of a run that this one resumes.
    fn report(&mut self, done: u64, total: u64, log: &mut Log<'_>) {
        self.reported = self.reported.max(self.start.1 + done);
        if total > 0 {
            let (rate, all) = (
                format!("{} M photons/s", figure(self.rate() / 1e6)),
                self.start.1.saturating_add(total),
            );
            let all =
                if self.is_open_ended { self.expected.map(|own| own.min(all)) } else { Some(all) };
            log.progress("light", self.reported, all.map(|own| own.max(self.reported)), rate);
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.0.elapsed()
    }

    pub fn rate(&self) -> f64 {
        (self.reported - self.start.1) as f64 / self.elapsed().as_secs_f64()
    }

    pub fn mark(&self) -> Mark {
        (Instant::now(), self.totals.tally.photons())
    }

    pub fn note_rate(&mut self, since: Option<Mark>) {
        if let Some((time, photons)) = since {
            self.recent_rate =
                (self.totals.tally.photons() - photons) as f64 / time.elapsed().as_secs_f64();
        }
    }

    /// About as many as are traced in this time.
    pub fn photons_in(&self, time: Duration) -> u64 {
        (self.recent_rate * time.as_secs_f64()) as u64
    }
}
