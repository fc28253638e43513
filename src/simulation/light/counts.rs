//! Counts the photons of a trace, and reports its progress.

use std::time::Instant;

use super::interruption::require_uninterrupted;
use crate::cluster::Failure;
use crate::error::Result;
use crate::photon::{Batch, Batches, Scene, Tally, TraceProgress};
use crate::simulation::log::Log;
use crate::text::figure;

/// The fates of the photons so far, in total and by solid.
pub(super) struct Counts {
    pub tally: Tally,
    pub detected: Vec<u64>,
    pub aborted: Vec<u64>,
    /// By material, in units of `Batch::WEIGHT_UNIT`.
    pub absorbed: Vec<u128>,
    start: Instant,
    /// The most photons that have been reported as done. Devices work ahead of the tally.
    reported: u64,
}

impl Counts {
    pub fn new(scene: &Scene) -> Self {
        let (solids, absorbed) = (scene.solids().len(), vec![0; scene.materials().len()]);
        let (detected, aborted) = (vec![0; solids], vec![0; solids]);
        Self {
            tally: Tally::default(),
            detected,
            aborted,
            absorbed,
            start: Instant::now(),
            reported: 0,
        }
    }

    /// Traces and counts the next batch, and keeps in touch with the sink meanwhile.
    pub fn next_batch(
        &mut self,
        batches: &mut Batches,
        log: &mut Log<'_>,
    ) -> Result<Option<Batch>> {
        let watch = &mut |TraceProgress { done, total }| {
            require_uninterrupted(log.sink)?;
            // Only the last batch reports that all is done.
            self.report(done.min(total.saturating_sub(1)), total, log);
            Ok(())
        };
        let batch = batches.next_watched(watch).transpose()?;
        batch.iter().try_for_each(|batch| self.add(batch, log)).map(|()| batch)
    }

    fn add(&mut self, batch: &Batch, log: &mut Log<'_>) -> Result<()> {
        require_uninterrupted(log.sink)?;
        self.tally += batch.tally;
        for (sums, counts) in
            [(&mut self.detected, &batch.detected), (&mut self.aborted, &batch.aborted)]
        {
            sums.iter_mut().zip(counts).for_each(|(sum, &count)| *sum += u64::from(count));
        }
        self.absorbed
            .iter_mut()
            .zip(batch.absorbed())
            .for_each(|(sum, &own)| *sum += u128::from(own));
        for Failure { worker, error } in &batch.failures {
            log.warn(format_args!(
                "worker {worker} has failed, and the others have done its work: {error}"
            ));
        }
        let done = self.tally.photons();
        self.report(done, (done as f64 / batch.done).round() as u64, log);
        Ok(())
    }

    fn report(&mut self, done: u64, total: u64, log: &mut Log<'_>) {
        self.reported = self.reported.max(done);
        if total > 0 {
            let rate = format!("{} M photons/s", figure(self.rate() / 1e6));
            log.progress("light", self.reported, Some(total.max(self.reported)), rate);
        }
    }

    pub fn rate(&self) -> f64 {
        self.reported as f64 / self.start.elapsed().as_secs_f64()
    }
}
