//! Drains a queue in launches of bounded duration, and carries over what a launch did not reach.

use bytemuck::{Pod, Zeroable};

use super::binding::BoundKernel;
use super::memory::Counter;
use super::pace::{Pace, TimedLaunch};
use super::queue_counters::QueueCounters;
use crate::device::{Buffer, Event, Source, Stream};
use crate::error::Result;

/// The most rounds between two polls.
pub(super) const REPORTS: usize = 16;

/// `RoundReport` in `cl/schedule/carry_over.cl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RoundReport {
    length: u32,
    taken: u32,
    left: u32,
    lost: u32,
}

/// The kernels that end a round, for items of this many bytes.
pub(super) fn carry_over_source(item_bytes: usize) -> Source {
    let power = item_bytes.trailing_zeros().min(4) as usize;
    Source::new()
        .define("WORD", ["uchar", "ushort", "uint", "uint2", "uint4"][power])
        .define("WORDS_PER_ITEM", item_bytes >> power)
        .define("REPORTS", REPORTS)
        .include("schedule/carry_over.cl")
}

pub(super) struct PacedDrain {
    pub kernel: BoundKernel,
    pub work_items: usize,
    /// The kernel's last argument.
    pub budget: Counter,
    pub pace: Pace,
    /// The rounds that are known to be needed, beyond those of any drain.
    pub extra_rounds: usize,
    pub counters: QueueCounters,
    pub reports: Buffer<RoundReport>,
}

impl PacedDrain {
    /// Waits for the latest rounds, adjusts the budget to their times, and returns the number of
    /// items that are left. `launches` has the event of each round's kernel.
    pub fn poll(&self, stream: &Stream, launches: &[Option<Event>]) -> Result<u64> {
        let mut reports = [RoundReport::default(); REPORTS];
        // NVIDIA's driver stalls other threads during a blocking read, so wait on an event first.
        stream.record()?.wait()?;
        self.reports.read_on(stream, 0, &mut reports)?;
        let (budget, end) = (self.budget.get(), self.counters.cursors.flips());
        let mut last = RoundReport::default();
        for (round, event) in (end - launches.len() as u64..).zip(launches) {
            last = reports[(round % REPORTS as u64) as usize];
            let Some(event) = event.as_ref().filter(|_| last.length > 0) else { continue };
            let starved = f64::from(last.taken.saturating_sub(last.length));
            let busy = (1.0 - starved / self.work_items as f64).max(0.0);
            let launch = TimedLaunch { budget, time: event.duration()?, busy };
            self.budget.set(self.pace.learn(launch, self.budget.get()));
        }
        self.counters.require_no_loss(last.lost).map(|()| last.left.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_a_report_as_the_host_does() {
        assert_shared(
            carry_over_source(4),
            &[layout!(RoundReport as "RoundReport" { length, taken, left, lost })],
        );
    }
}
