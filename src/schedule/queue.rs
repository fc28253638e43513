//! A work queue that kernels fill and drain. Its length stays on the device.

use super::action::Action;
use super::queue_counters::{QueueCounters, QueueCursor};
use super::{Memory, Schedule, Task};
use crate::device::{Buffer, Device, Pod};
use crate::error::{Result, require};

/// A work queue on the device: one round of kernels produces items, and the next round consumes
/// them.
///
/// A kernel declares `QUEUE_INPUT(T, name)` for [`Launch::consume`](super::Launch::consume) and
/// `QUEUE_OUTPUT(T, name)` for [`Launch::produce`](super::Launch::produce). `<schlieren/queue.cl>` has
/// these, and the macros that take and push items.
#[derive(Clone, Debug)]
pub struct WorkQueue<T> {
    pub(super) items: Memory<T>,
    pub(super) counters: QueueCounters,
}

impl<T: Pod> WorkQueue<T> {
    /// An empty queue with room for `capacity` items in each round.
    pub fn new(device: &Device, label: &str, capacity: usize) -> Result<Self> {
        // Idle work-items increment the cursor past the end, so the 32-bit counters need headroom.
        require!(capacity <= 1 << 31, "{label} may hold at most 2^31 items");
        let side = || Buffer::pooled(device, label, capacity);
        let counters = QueueCounters::new(device, label, capacity as u32)?;
        Ok(Self { items: Memory::of_pair([side()?, side()?]), counters })
    }

    /// Waits for the default stream, and returns the items that the last round produced, in any
    /// order. It is an [`Error::Memory`](crate::Error::Memory) if the queue overflowed.
    pub fn items(&self) -> Result<Vec<T>> {
        let length = self.counters.length(&self.counters.limits.device().stream())?;
        self.items.current(0).first(length as usize)
    }

    /// The schedule of one round. It empties the output side, runs `work`, and makes the produced
    /// items current.
    pub fn round(&self, work: impl Into<Schedule>) -> Schedule {
        Schedule::from(self.empty_output()).then(work).then(self.flip())
    }

    /// Repeats rounds of `work` until one produces nothing. `work` may run a few more times on the
    /// empty queue. Running the schedule is an [`Error::Memory`](crate::Error::Memory) if the queue
    /// overflows.
    pub fn drain(&self, work: impl Into<Schedule>) -> Schedule {
        Task(Action::Drain { counters: self.counters.clone(), work: self.round(work).tasks }).into()
    }

    pub(super) fn empty_output(&self) -> Task {
        let cursors = &self.counters.cursors;
        let [even, odd] =
            [1, 0].map(|side| Task::fill(&cursors.sides[side][0], QueueCursor::default()));
        Task::alternate(cursors, even, odd)
    }

    pub(super) fn flip(&self) -> Schedule {
        Schedule::from(Task::flip(&self.items)).then(Task::flip(&self.counters.cursors))
    }
}
