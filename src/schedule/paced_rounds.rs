//! Describes the rounds of a paced drain.

use std::sync::Arc;

use super::action::Action;
use super::memory::Counter;
use super::paced_drain::{PacedDrain, REPORTS, carry_over_source};
use super::{Launch, Pace, Schedule, Task, WorkQueue};
use crate::device::{Buffer, Pod, Program, Range};
use crate::error::Result;

impl<T: Pod> WorkQueue<T> {
    /// Drains the queue in launches of one of the crate's kernels that each take about 50 ms.
    ///
    /// `launch` lacks its last argument, a `ulong` budget in any unit of work. Each work-item takes
    /// items with `QUEUE_TAKE` until it has spent the budget, or has once found the queue used up.
    /// Items that none took stay queued, in order, behind those that were pushed. The host does not
    /// wait before it has queued `extra_rounds` more rounds than any drain gets.
    pub(crate) fn drain_paced(
        &self,
        launch: Launch,
        pace: &Pace,
        extra_rounds: usize,
    ) -> Result<Schedule> {
        let (counters, range, budget) = (self.counters.clone(), launch.range, Counter::default());
        let (cursors, device) = (&counters.cursors, counters.limits.device());
        let program = Program::build(device, &carry_over_source(size_of::<T>()))?;
        let reports = Buffer::pooled(device, counters.limits.raw().label(), REPORTS)?;
        let carry = Launch::new(&program, "carry_over", range).consume(self).produce(self);
        let close = Launch::new(&program, "close_round", Range::linear(1, 1));
        let close = close.current(cursors).next(cursors).buffer(&counters.limits);
        let close = close.buffer(&reports).flips(cursors);
        let end_of_round =
            Schedule::from(carry.builtin()?).then(close.builtin()?).then(self.flip()).tasks;
        let drain = Arc::new(PacedDrain {
            kernel: launch.count(&budget).bind_builtin()?,
            work_items: range.work_items(),
            budget,
            pace: pace.clone(),
            extra_rounds,
            counters,
            reports,
        });
        let drain = Task(Action::PacedDrain { drain, end_of_round });
        Ok(Schedule::from(self.empty_output()).then(drain))
    }
}
