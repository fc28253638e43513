//! Advances a simulation's flow.

use super::sink::Sink;
use super::state::Simulation;
use crate::error::{Error, Result, require};
use crate::setup::flow::{MOST_STEPS, StoppedBy};
use crate::text::figure;

/// How far [`Simulation::advance`] goes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Until {
    /// To this step, counted from the start.
    Step(u64),
    /// To the first step that is not before this time, in seconds from the start.
    Time(f64),
    /// Until the flow meets a condition of its `[flow.stop]`, such as a steady state. Every series
    /// then gets a last row.
    Stop,
}

impl<S: Sink> Simulation<S> {
    /// The steps that the flow has taken, which are none in a case without flow.
    pub fn steps(&self) -> u64 {
        self.flow.as_ref().map_or(0, |flow| flow.lattice.steps())
    }

    /// The simulated time, in seconds.
    pub fn time(&self) -> f64 {
        self.flow.as_ref().map_or(0.0, |flow| flow.time())
    }

    /// Advances the flow, and records the case's series and averages on the way.
    ///
    /// A step or a time may lie beyond the case's stop. Advancing in several calls gives the same
    /// bits as advancing in one.
    pub fn advance(&mut self, until: Until) -> Result<()> {
        let target = self.target_of(until)?;
        self.flow.iter_mut().for_each(|flow| flow.target = target);
        let outcome = self.advance_to(target);
        self.flow.iter_mut().for_each(|flow| flow.target = None);
        outcome
    }

    fn advance_to(&mut self, target: Option<u64>) -> Result<()> {
        loop {
            // The test for a steady state takes its samples whether or not it ends this call.
            let is_last = self.stopped_by()?.is_some() && target.is_none();
            self.record(is_last)?;
            if is_last || target == Some(self.steps()) {
                return Ok(());
            }
            if self.cluster.ranks().any(self.sink.is_interrupted())? {
                return Err(Error::Interrupted(format!(" at step {}", self.steps())));
            }
            self.advance_briefly(target.unwrap_or(u64::MAX))?;
        }
    }

    /// Advances the flow by this many steps.
    pub fn step(&mut self, steps: u64) -> Result<()> {
        self.advance(Until::Step(self.steps().saturating_add(steps)))
    }

    /// The condition of `[flow.stop]` that the flow meets at this step, if any.
    pub fn stopped_by(&mut self) -> Result<Option<StoppedBy>> {
        self.with_flow(|flow, log| flow.stopped_by(log.sink))
    }

    /// The flow's [relative change](super::relative_change) during the last flow-through time that
    /// was tested, if the case has `flow.stop.steady`.
    pub fn change(&self) -> Option<f64> {
        self.flow.as_ref()?.change()
    }

    /// Takes the samples that are due at this step, unless that has been done. At the last step,
    /// every series is due.
    ///
    /// [`advance`](Self::advance) repeats [`stopped_by`](Self::stopped_by), this and
    /// [`advance_briefly`](Self::advance_briefly). Call them in that order for a loop of your own.
    pub fn record(&mut self, is_last: bool) -> Result<()> {
        self.with_flow(|flow, log| flow.record(is_last, log.sink))
    }

    /// Advances toward a step. It returns earlier where a sample or the case's stop is due, and after
    /// about a quarter of a second. Only the forces on a small grid are recorded on the way. The sink can interrupt light that acts on the
    /// flow, which is then traced again before anything is recorded or advanced.
    pub fn advance_briefly(&mut self, toward: u64) -> Result<()> {
        self.with_flow(|flow, log| flow.advance_briefly(toward, log))
    }

    /// Returns the target step, or `None` to run until the case's stop.
    fn target_of(&self, until: Until) -> Result<Option<u64>> {
        let grid = &self.flow()?.setup.grid;
        let step = match until {
            Until::Stop => return Ok(None),
            Until::Step(step) => step,
            Until::Time(time) => {
                require!(time.is_finite() && time >= 0.0, "a flow cannot advance to {time} s");
                grid.step_at(time) as u64
            }
        };
        let target = || format!("step {step} at t = {} s", figure(grid.time(step)));
        require!(
            step <= MOST_STEPS,
            "a flow takes at most 2^53 steps, and {} lies beyond",
            target()
        );
        require!(
            step >= self.steps(),
            "the flow is at step {} and t = {} s, which is past {}; both count from the start",
            self.steps(),
            figure(self.time()),
            target()
        );
        Ok(Some(step))
    }
}
