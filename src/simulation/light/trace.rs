//! Traces the light of a case, and sums up what arrives.

use std::sync::Arc;
use std::time::Instant;

use super::analysis::Analysis;
use super::arrivals::HitSums;
use super::interruption::require_uninterrupted;
use super::results::LightResults;
use super::state::{Allocated, LightState, record_tracks};
use super::summary::{review, summarize};
use crate::cluster::Failure;
use crate::error::{Result, invalid};
use crate::output::Background;
use crate::photon::{Batch, Batches, Scene, Tally, TraceProgress};
use crate::setup::light::MapPoints;
use crate::simulation::log::Log;
use crate::text::figure;

/// The fates of the photons so far, in total and by solid.
struct Counts {
    tally: Tally,
    detected: Vec<u64>,
    aborted: Vec<u64>,
    /// By material, in units of `Batch::WEIGHT_UNIT`.
    absorbed: Vec<u128>,
    start: Instant,
    /// The most photons that have been reported as done. Devices work ahead of the tally.
    reported: u64,
}

impl Counts {
    fn new(scene: &Scene) -> Self {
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
    fn next_batch(&mut self, batches: &mut Batches, log: &mut Log<'_>) -> Result<Option<Batch>> {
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

    fn rate(&self) -> f64 {
        self.reported as f64 / self.start.elapsed().as_secs_f64()
    }
}

impl LightState {
    /// Sets `results`. The other ranks trace their shares and send them to the first.
    pub fn trace(&mut self, leads: bool, log: &mut Log<'_>) -> Result<()> {
        self.results = None;
        let Allocated { batches, mut analysis } = match self.allocated.take() {
            Some(allocated) => allocated,
            None => {
                self.fluence.iter().try_for_each(|fluence| fluence.reset().run(1))?;
                self.allocate()?
            }
        };
        if !leads {
            match batches {
                Some(mut batches) => batches.try_for_each(|batch| batch.map(drop))?,
                None => drop(self.transport.clone().light_map(|_| Ok(()))?),
            }
            self.results = Some(LightResults::default());
            return Ok(());
        }

        let (setup, mut counts) = (&*self.setup, Counts::new(&self.scene));
        let (mut results, mut sums) = (LightResults::default(), HitSums::new(setup, &self.scene));
        if let Some(batches) = batches {
            sums = self.trace_batches(batches, sums, analysis.as_mut(), &mut counts, log)?;
        }
        if let Some(MapPoints([x, y, z])) = &setup.map {
            let map =
                self.transport.clone().light_map_from(|batches| counts.next_batch(batches, log))?;
            let map =
                map.into_shape_with_order((x.len(), y.len(), z.len(), self.scene.channels().len()));
            results.light_map = Some(map.map_err(|cause| invalid!("{cause}"))?);
        }
        let rate = counts.rate();
        results.tracks = record_tracks(setup, &self.transport, log.sink)?;
        (results.tally, results.detected) = (counts.tally, counts.detected);
        (results.arrival_map, results.arrivals) = (sums.arrival_map(), sums.arrivals);
        review(self, &results, &counts.aborted, log);
        summarize(self, &mut results, &sums.by_body, &counts.absorbed, rate, log)?;
        analysis.map_or(Ok(()), |analysis| analysis.finish(&mut results, log))?;
        self.results = Some(results);
        Ok(())
    }

    fn trace_batches(
        &self,
        mut batches: Batches,
        sums: HitSums,
        mut analysis: Option<&mut Analysis>,
        counts: &mut Counts,
        log: &mut Log<'_>,
    ) -> Result<HitSums> {
        log.sink.begin_trace()?;
        let mut sums = Background::spawn(sums, 1);
        while let Some(batch) = counts.next_batch(&mut batches, log)? {
            if let Some((analysis, readout)) = analysis.as_mut().zip(batch.readout) {
                let channel_hits = Arc::new(analysis.add(&readout)?);
                if self.setup.keeps_channels {
                    log.sink.channel_hits(&channel_hits)?;
                }
            }
            let hits = Arc::new(batch.hits);
            if self.setup.keeps_hits {
                log.sink.hits(&hits)?;
            }
            sums.submit(move |sums| {
                sums.add(&hits);
                Ok(())
            })?;
        }
        drop(batches);
        log.sink.end_trace().and(sums.finish())
    }
}
