//! Traces the light of a case batch by batch, and sums up what arrives. The batches pause where the
//! error is tested, and where a snapshot is taken.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::arrivals::{ArrivalSums, BackgroundSums};
use super::counts::Counts;
use super::results::LightResults;
use super::snapshot::Snapshot;
use super::state::{Allocated, LightState, OpenTrace, record_tracks};
use super::stop::{StopTest, Traced, next_test};
use super::summary::{review, summarize, summary_so_far};
use crate::error::{Result, invalid, require};
use crate::photon::{Batch, Emission, Pause, Position, Transport};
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
    /// Whether it takes snapshots even without `[light.checkpoint]`.
    pub takes_snapshots: bool,
}

/// What a trace has come to.
#[derive(PartialEq)]
enum Reached {
    Events,
    Snapshot,
    End,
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
            (power, viewpoint, transport.first_pause) = (photons.total_power(), None, u32::MAX);
            transport.sums.iter_mut().for_each(|own| own.viewpoint = None);
        } else if setup.sources.is_empty() && setup.daq.is_none() && setup.cameras.is_empty() {
            let cause = "there is no source; add a [light.source.NAME] table, or call `propagate`";
            return Err(setup.location.error(cause));
        }
        transport = options.seed.into_iter().fold(transport, Transport::seed);
        transport.is_by_event = options.is_by_event;
        let is_of_case = options.photons.is_none() && options.seed.is_none();
        let resumed = self.resumed.take_if(|_| is_of_case);
        if let Some(Snapshot { position, earlier, .. }) = &resumed {
            transport = transport.resumed(*position, earlier.clone());
            transport.first_pause = self.pause_after(*position, &transport);
        }

        (self.results, self.open_trace, self.snapshot, self.unfinished) = (None, None, None, None);
        let is_usual = is_of_case && !options.is_by_event && resumed.is_none();
        let Allocated { batches, analysis, map } = match self.allocated.take().filter(|_| is_usual)
        {
            Some(allocated) => allocated,
            None => {
                transport.accumulators().reset().run(1).and_then(|()| self.allocate(&transport))?
            }
        };
        let mut trace = OpenTrace {
            position: transport.start,
            next_event: transport.start.event,
            stop: setup
                .stop
                .as_ref()
                .filter(|_| options.photons.is_none())
                .map(|_| StopTest::default()),
            takes_snapshots: is_of_case && (options.takes_snapshots || setup.checkpoints.is_some()),
            resumed_from: resumed.as_ref().map(Snapshot::photons),
            sums: BackgroundSums::Here(ArrivalSums::new(&setup, &self.scene, viewpoint).into()),
            counts: Counts::new(&setup, &self.scene),
            batches: Some(batches),
            snapped: Instant::now(),
            leg: None,
            transport,
            power,
            analysis,
            map,
        };
        if trace.transport.leads() {
            resumed.map_or(Ok(()), |own| trace.restore(own))?;
            self.snapshot =
                trace.takes_snapshots.then(|| trace.snapshot().map(Arc::new)).transpose()?;
            trace
                .resumed_from
                .iter()
                .for_each(|own| log.fact("resumed", format_args!("after {own} photons")));
            log.sink.begin_trace()?;
        }
        self.open_trace = Some(trace);
        Ok(())
    }

    /// Traces until further events are complete, and returns those. An error ends the trace.
    pub fn next_events(&mut self, log: &mut Log<'_>) -> Result<Option<Range<u32>>> {
        let first = self.open_trace.as_ref().map_or(0, |own| own.next_event);
        while self.advance(log)? == Reached::Snapshot {}
        let events = first..self.open_trace.as_ref().map_or(0, |own| own.next_event);
        Ok(Some(events).filter(|own| !own.is_empty()))
    }

    /// Traces until the next snapshot has been taken. Returns false if the trace has ended first.
    pub fn next_snapshot(&mut self, log: &mut Log<'_>) -> Result<bool> {
        loop {
            match self.advance(log)? {
                Reached::Events => {}
                reached => return Ok(reached == Reached::Snapshot),
            }
        }
    }

    /// Traces the rest, and sets `results`. The other ranks send their shares to the first.
    pub fn finish_trace(&mut self, log: &mut Log<'_>) -> Result<()> {
        while self.advance(log)? != Reached::End {}
        let OpenTrace {
            transport,
            power,
            analysis,
            counts,
            sums,
            map,
            position,
            stop,
            resumed_from,
            ..
        } = self.take_open_trace()?;
        let (setup, mut results, sums) = (&*self.setup, LightResults::default(), sums.finish()?);
        if !transport.leads() {
            self.results = Some(results);
            return Ok(());
        }
        if let Some((map, MapPoints([x, y, z]))) = map.zip(setup.map.as_ref()) {
            let shape = (x.len(), y.len(), z.len(), self.scene.channels().len());
            let map = map.into_array()?.into_shape_with_order(shape);
            results.light_map = Some(map.map_err(|cause| invalid!("{cause}"))?);
        }
        let (rate, totals) = (counts.rate(), &counts.totals);
        results.tracks = record_tracks(setup, &transport, log.sink)?;
        if totals.is_renumbered && results.tracks.is_some() {
            log.warn("light.tracks: photons were added to several sources, so a track may not be that of the hit with its number");
        }
        // The results need the memory of a snapshot that nothing will save.
        self.snapshot.take_if(|_| setup.checkpoints.is_none() && resumed_from.is_none());
        (results.tally, results.detected) = (totals.tally, totals.detected.clone());
        (results.arrival_map, results.arrivals) = (sums.arrival_map(), sums.arrivals.clone());
        (results.seed, results.power, results.events) = (transport.seed, power, position.event);
        review(self, &results, &totals.aborted, log);
        summarize(self, &mut results, &sums, totals, rate, log)?;
        if let Some(photons) = resumed_from {
            results.summary["resumed_from_photon"] = photons.into();
        }
        if let Some((test, stop)) = stop.zip(setup.stop.as_ref()) {
            results.summary["stop"] = test.conclude(stop, position.event, log);
        }
        analysis.map_or(Ok(()), |analysis| analysis.finish(&mut results, log))?;
        (self.results, self.unfinished) = (Some(results), None);
        Ok(())
    }

    /// The event before which a trace at this position pauses next, to test its error.
    pub(super) fn pause_after(&self, position: Position, transport: &Transport) -> u32 {
        let least = transport.emission().earlier.as_ref().map_or(0, |own| own.events);
        let next = next_test(position.event.saturating_add(1));
        let next = if position.event < least { least } else { next };
        self.setup.stop.as_ref().map_or(u32::MAX, |_| next)
    }

    fn advance(&mut self, log: &mut Log<'_>) -> Result<Reached> {
        let mut trace = self.take_open_trace()?;
        let reached = self.advance_open(&mut trace, log);
        if reached.is_err() || trace.batches.is_none() {
            self.unfinished = Some(summary_so_far(&trace.counts.totals.tally));
        }
        self.open_trace = reached.is_ok().then_some(trace);
        reached
    }

    fn advance_open(&mut self, trace: &mut OpenTrace, log: &mut Log<'_>) -> Result<Reached> {
        while let Some(batches) = &mut trace.batches {
            if trace.leg.is_none() {
                if self.begin_leg(trace, log)? {
                    return Ok(Reached::Snapshot);
                }
            } else if !trace.transport.leads() {
                // The other ranks send their batches to the first.
                batches.try_for_each(|batch| batch.map(drop))?;
                (trace.position, trace.leg) = (batches.paused_at(), None);
            } else if let Some(batch) = trace.counts.next_batch(batches, log)? {
                let complete = batch.complete_events;
                self.add(batch, trace, log)?;
                if let Some(events) = complete {
                    trace.next_event = events;
                    return Ok(Reached::Events);
                }
            } else {
                trace.position = batches.paused_at();
                trace.counts.note_rate(trace.leg.take());
            }
        }
        Ok(Reached::End)
    }

    /// Lets the batches run to their next pause, or ends them. The first rank decides that for all.
    /// Returns whether it has taken a snapshot.
    fn begin_leg(&mut self, trace: &mut OpenTrace, log: &mut Log<'_>) -> Result<bool> {
        let (setup, position, leads) =
            (self.setup.clone(), trace.position, trace.transport.leads());
        let emission = trace.transport.emission();
        let mut is_last = position.event == emission.event_range().end;
        let is_whole = position.photon == 0
            && position.event >= emission.earlier.as_ref().map_or(1, |own| own.events);
        let is_tested = is_last || (is_whole && next_test(position.event) == position.event);
        let mut pause = Pause::NEVER;
        if let Some((test, stop)) = trace.stop.as_mut().zip(setup.stop.as_ref()) {
            if leads && is_tested {
                let (Self { scene, scorers, .. }, totals) = (&*self, &trace.counts.totals);
                let detected = self.by_body(totals.detected.iter().copied());
                test.take(stop, Traced { scene, scorers, totals, detected }, log)?;
                is_last |= test.ends(stop);
                trace.counts.expected = test.expected_photons(stop);
            }
            pause.event = self.pause_after(position, &trace.transport);
        }
        let (longest, mut is_snapped) = (setup.checkpoints.unwrap_or(Duration::MAX), false);
        if trace.takes_snapshots && leads {
            let is_kept = setup.checkpoints.is_some() || trace.resumed_from.is_some();
            let is_new = self.snapshot.as_ref().is_none_or(|own| own.position != position);
            is_snapped =
                is_new && if is_last { is_kept } else { trace.until_snapshot(longest).is_zero() };
            if is_snapped {
                // It may be as large as a grid, so two are never held at once.
                self.snapshot = None;
                self.snapshot = Some(trace.snapshot()?.into());
            }
            pause.photons = trace.counts.photons_in(trace.until_snapshot(longest));
        }
        if trace.stop.is_some() || trace.takes_snapshots {
            let decided = if leads { vec![is_last.into(), pause.photons] } else { Vec::new() };
            let decided = trace.transport.all_ranks().concat(decided)?;
            (is_last, pause.photons) = (decided[0] == 1, decided[1]);
        }
        trace.batches.iter_mut().for_each(|batches| batches.run_to(pause));
        trace.leg = Some(trace.counts.mark());
        if trace.batches.take_if(|_| is_last).is_some() && leads {
            log.sink.end_trace()?;
        }
        Ok(is_snapped)
    }

    fn add(&self, batch: Batch, trace: &mut OpenTrace, log: &mut Log<'_>) -> Result<()> {
        if let Some(readout) = &batch.readout {
            trace.map.iter_mut().try_for_each(|map| map.add(readout))?;
            let hits = trace.analysis.as_mut().map(|own| own.add(readout)).transpose()?;
            let kept = hits.filter(|_| self.setup.keeps_channels);
            kept.map_or(Ok(()), |hits| log.sink.channel_hits(&Arc::new(hits)))?;
        }
        let hits = Arc::new(batch.hits);
        if self.setup.keeps_hits {
            self.setup
                .paths
                .as_ref()
                .map_or(Ok(()), |_| log.sink.hit_paths(&Arc::new(batch.paths)))?;
            log.sink.hits(&hits)?;
        }
        trace.sums.add(hits, batch.sums)
    }

    fn take_open_trace(&mut self) -> Result<OpenTrace> {
        self.open_trace.take().ok_or_else(|| {
            invalid!("no trace is open: it has not begun, or an error or a change has ended it")
        })
    }
}
