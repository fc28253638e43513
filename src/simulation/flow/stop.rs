//! Whether a flow meets a condition of its `[flow.stop]`.

use super::state::FlowState;
use super::steady::SteadyTest;
use crate::error::Result;
use crate::setup::flow::StoppedBy;
use crate::simulation::sink::Sink;

/// To stop at an error, the statistics must span this many convective times, since a shorter series
/// can look settled between two slow swings.
const LEAST_CONVECTIVE_TIMES: f64 = 20.0;
/// They must have this many rows too, or a drift could not be told from a fluctuation.
const LEAST_ROWS: u64 = 48;
/// Each test of the error comes this much later than the one before it, so that all of them
/// together read the series only about twenty times.
const GROWTH: f64 = 1.05;

impl FlowState {
    /// Runs the tests that are due.
    pub fn stopped_by(&mut self, sink: &dyn Sink) -> Result<Option<StoppedBy>> {
        let Self { setup, lattice, steady_test, .. } = self;
        if setup.stop.steady.is_some() {
            let test = match steady_test {
                Some(test) => test,
                None => steady_test.insert(SteadyTest::new(setup, lattice)?),
            };
            if test.finds_steady(setup, lattice)? {
                return Ok(Some(StoppedBy::Steady));
            }
        }
        if self.meets_error(sink)? {
            return Ok(Some(StoppedBy::Error));
        }
        Ok(self
            .setup
            .stop
            .limit
            .filter(|limit| self.lattice.steps() >= limit.0)
            .map(|limit| limit.1))
    }

    /// The first step from this one on at which the error is tested. It depends on no earlier test,
    /// so a resumed run stops where an uninterrupted one does.
    pub(super) fn next_error_test(&self, step: u64) -> Option<u64> {
        let every = self.setup.stop.error.and(self.setup.recording.forces.first())?.every;
        let rows = std::iter::successors(Some(20.0), |rows: &f64| Some((rows * GROWTH).ceil()));
        rows.map(|rows| (rows as u64).saturating_mul(every)).find(|&due| due >= step)
    }

    /// Whether a test that is due now passes.
    fn meets_error(&self, sink: &dyn Sink) -> Result<bool> {
        let step = self.lattice.steps();
        if self.next_error_test(step) != Some(step) || step < self.setup.last_start() {
            return Ok(false);
        }
        // A formula that changes for ever is taken to be periodic.
        if (step + 1..self.setup.long_run()).contains(&self.setup.last_change().0) {
            return Ok(false);
        }
        // A run's series are on the first rank alone.
        let ranks = self.lattice.cluster().ranks();
        let error = ranks.agree(ranks.leads().then(|| self.largest_error(sink)).transpose())?;
        ranks.any(error.flatten().is_some_and(|error| Some(error) <= self.setup.stop.error))
    }

    /// The largest relative error among the bodies, unless a force drifts or its series is short.
    /// This step's row is left out, since it may or may not have been recorded.
    fn largest_error(&self, sink: &dyn Sink) -> Result<Option<f64>> {
        let (recording, mut largest) = (&self.setup.recording, 0.0f64);
        for (index, monitor) in (recording.probes.len()..).zip(&recording.forces) {
            let Some(statistics) = self.force_statistics_before(index, sink, self.time())? else {
                return Ok(None);
            };
            let is_long = self.time() - statistics.after
                >= LEAST_CONVECTIVE_TIMES * monitor.convective_time
                && statistics.of("fx")?.values().count() >= LEAST_ROWS;
            match statistics.relative_error.filter(|_| is_long && statistics.drifting.is_empty()) {
                Some(error) => largest = largest.max(error),
                None => return Ok(None),
            }
        }
        Ok(Some(largest))
    }
}
