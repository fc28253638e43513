//! Traces the light of a case batch by batch, and sums up what arrives.

use std::ops::Range;
use std::sync::Arc;

use super::arrivals::{ArrivalSums, BackgroundSums};
use super::counts::Counts;
use super::results::LightResults;
use super::state::{Allocated, LightState, OpenTrace, record_tracks};
use super::summary::{review, summarize};
use crate::error::{Result, invalid, require};
use crate::photon::{Emission, Transport};
use crate::setup::light::MapPoints;
use crate::simulation::log::Log;

/// How a trace differs from the one that the case describes.
#[derive(Default)]
pub(in crate::simulation) struct TraceOptions {
    /// These replace the sources.
    pub photons: Option<Emission>,
    pub seed: Option<u64>,
    /// Whether events are to be completed as early as possible.
    pub is_by_event: bool,
}

impl LightState {
    pub fn begin_trace(&mut self, options: TraceOptions, log: &mut Log<'_>) -> Result<()> {
        let (setup, mut transport) = (self.setup.clone(), self.transport.clone());
        let (mut power, mut viewpoint) =
            (setup.power, setup.sources.first().map(|own| own.position));
        require!(
            setup.map.is_none() || (options.photons.is_none() && !options.is_by_event),
            "a light map traces its own source as a whole; remove [light.map]"
        );
        if let Some(photons) = &options.photons {
            photons.validate(&self.scene).map_err(|error| error.within("photons"))?;
            transport = transport.emitting(photons.clone());
            (power, viewpoint) = (None, None);
            transport.sums.iter_mut().for_each(|own| own.viewpoint = None);
        } else if setup.sources.is_empty() && setup.daq.is_none() && setup.cameras.is_empty() {
            let cause = "there is no source; add a [light.source.NAME] table, or call `propagate`";
            return Err(setup.location.error(cause));
        }
        transport = options.seed.into_iter().fold(transport, Transport::seed);
        transport.is_by_event = options.is_by_event;

        (self.results, self.open_trace) = (None, None);
        let is_usual = options.photons.is_none() && options.seed.is_none() && !options.is_by_event;
        let Allocated { batches, analysis } = match self.allocated.take().filter(|_| is_usual) {
            Some(allocated) => allocated,
            None => {
                self.fluence.iter().try_for_each(|fluence| fluence.reset().run(1))?;
                self.allocate(&transport)?
            }
        };
        if batches.is_some() && transport.leads() {
            log.sink.begin_trace()?;
        }
        let sums = BackgroundSums::Here(ArrivalSums::new(&setup, &self.scene, viewpoint).into());
        let counts = Counts::new(&self.scene);
        self.open_trace =
            Some(OpenTrace { transport, power, batches, analysis, counts, sums, next_event: 0 });
        Ok(())
    }

    /// Traces until further events are complete, and returns those. An error ends the trace.
    pub fn next_events(&mut self, log: &mut Log<'_>) -> Result<Option<Range<u32>>> {
        let mut trace = self.take_open_trace()?;
        let first = trace.next_event;
        // The other ranks send their batches to the first, which also decides when to stop.
        let mut others = trace.batches.take_if(|_| !trace.transport.leads()).into_iter().flatten();
        others.try_for_each(|batch| batch.map(drop))?;
        while let Some(batches) = trace.batches.as_mut().filter(|_| trace.next_event == first) {
            let Some(batch) = trace.counts.next_batch(batches, log)? else {
                trace.batches = None;
                log.sink.end_trace()?;
                break;
            };
            if let Some((analysis, readout)) = trace.analysis.as_mut().zip(batch.readout) {
                let channel_hits = Arc::new(analysis.add(&readout)?);
                if self.setup.keeps_channels {
                    log.sink.channel_hits(&channel_hits)?;
                }
            }
            let hits = Arc::new(batch.hits);
            if self.setup.keeps_hits {
                log.sink.hits(&hits)?;
            }
            trace.sums = trace.sums.add(hits, batch.sums)?;
            trace.next_event = batch.complete_events.unwrap_or(first);
        }
        let events = first..self.open_trace.insert(trace).next_event;
        Ok(Some(events).filter(|own| !own.is_empty()))
    }

    /// Traces the rest, and sets `results`. The other ranks send their shares to the first.
    pub fn finish_trace(&mut self, log: &mut Log<'_>) -> Result<()> {
        while self.next_events(log)?.is_some() {}
        let OpenTrace { transport, power, analysis, mut counts, sums, .. } =
            self.take_open_trace()?;
        let (setup, mut results, sums) = (&*self.setup, LightResults::default(), sums.finish()?);
        if !transport.leads() {
            setup.map.iter().try_for_each(|_| transport.clone().light_map(|_| Ok(())).map(drop))?;
            self.results = Some(results);
            return Ok(());
        }
        if let Some(MapPoints([x, y, z])) = &setup.map {
            let map =
                transport.clone().light_map_from(|batches| counts.next_batch(batches, log))?;
            let map =
                map.into_shape_with_order((x.len(), y.len(), z.len(), self.scene.channels().len()));
            results.light_map = Some(map.map_err(|cause| invalid!("{cause}"))?);
        }
        let rate = counts.rate();
        results.tracks = record_tracks(setup, &transport, log.sink)?;
        (results.tally, results.detected) = (counts.tally, counts.detected);
        (results.arrival_map, results.arrivals) = (sums.arrival_map(), sums.arrivals.clone());
        (results.seed, results.power) = (transport.seed, power);
        results.events = transport.emission().event_range().end;
        review(self, &results, &counts.aborted, log);
        summarize(self, &mut results, &sums, &counts.absorbed, rate, log)?;
        analysis.map_or(Ok(()), |analysis| analysis.finish(&mut results, log))?;
        self.results = Some(results);
        Ok(())
    }

    fn take_open_trace(&mut self) -> Result<OpenTrace> {
        self.open_trace.take().ok_or_else(|| {
            invalid!("no trace is open: it has not begun, or an error or a change has ended it")
        })
    }
}
