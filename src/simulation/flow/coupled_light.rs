//! Interrupts the light that acts on a flow, and traces it again before the flow goes on.
//!
//! Light is the last work of a step, and depends only on the flow and the step's number. So tracing
//! it later gives the same bits.

use super::state::FlowState;
use crate::error::{Error, Result};
use crate::schedule::Watch;
use crate::simulation::sink::Sink;

impl FlowState {
    /// Does work whose light the sink can interrupt.
    pub(super) fn interruptibly(
        &mut self,
        sink: &dyn Sink,
        work: impl FnOnce(&mut Self, Watch<'_>) -> Result<()>,
    ) -> Result<()> {
        let watch = &mut |_| match sink.is_interrupted() {
            true => Err(Error::Interrupted(String::new())),
            false => Ok(()),
        };
        let outcome = work(self, watch);
        self.light_is_due = matches!(outcome, Err(Error::Interrupted(_)));
        if self.light_is_due {
            return Err(Error::Interrupted(format!(" at step {}", self.lattice.steps())));
        }
        outcome
    }

    pub(super) fn catch_up_light(&mut self, sink: &dyn Sink) -> Result<()> {
        if !self.light_is_due {
            return Ok(());
        }
        self.interruptibly(sink, |flow, watch| flow.light.run_watched(1, watch))
    }
}
