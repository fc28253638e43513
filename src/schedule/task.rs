//! The kinds of task, and the one loop that queues them.

use std::fmt;
use std::sync::Arc;

use super::launch::Bound;
use super::memory::Counter;
use super::profile::Recorder;
use super::queue::Counts;
use super::{Memory, Schedule};
use crate::device::{Buffer, Device, Event, Pod, RawBuffer};
use crate::error::Result;

/// Reading a queue's length makes the host wait, while a round over an empty queue costs little.
const ROUNDS_PER_LOOK: usize = 3;

/// One entry of a [`Schedule`]. Kernel tasks are made by [`Launch`](super::Launch).
#[derive(Clone)]
#[must_use = "a task does nothing until it is scheduled"]
pub struct Task(pub(super) Action);

#[derive(Clone)]
pub(super) enum Action {
    Launch(Arc<Bound>),
    Fill { buffer: RawBuffer, pattern: Vec<u8> },
    Copy { from: RawBuffer, to: RawBuffer },
    Flip(Counter),
    Alternate { flips: Counter, work: [Schedule; 2] },
    Periodic { flips: Counter, period: u64, work: Schedule },
    Repeat { times: u64, work: Schedule },
    Every { interval: u64, passes: Counter, work: Schedule },
    Drain { counts: Counts, work: Schedule },
}

impl Task {
    /// Sets every element of a buffer. The size of `T` must be a power of two up to 128.
    pub fn fill<T: Pod>(buffer: &Buffer<T>, value: T) -> Self {
        let pattern = bytemuck::bytes_of(&value).to_vec();
        Self(Action::Fill { buffer: buffer.raw().clone(), pattern })
    }

    /// Copies a buffer into another of the same length.
    pub fn copy<T: Pod>(from: &Buffer<T>, to: &Buffer<T>) -> Self {
        Self(Action::Copy { from: from.raw().clone(), to: to.raw().clone() })
    }

    /// Exchanges the current and the next set of a memory.
    pub fn flip<T>(memory: &Memory<T>) -> Self {
        Self(Action::Flip(memory.flips.clone()))
    }

    /// Runs `even` after an even number of flips of the memory, and `odd` otherwise.
    pub fn alternate<T>(
        memory: &Memory<T>,
        even: impl Into<Schedule>,
        odd: impl Into<Schedule>,
    ) -> Self {
        Self(Action::Alternate { flips: memory.flips.clone(), work: [even.into(), odd.into()] })
    }

    /// Runs `work` when the memory's flips are a multiple of `period`. Unlike
    /// [`Schedule::every`], this keeps its rhythm when a schedule is made anew.
    pub fn periodic<T>(memory: &Memory<T>, period: u64, work: impl Into<Schedule>) -> Self {
        Self(Action::Periodic { flips: memory.flips.clone(), period, work: work.into() })
    }

    /// Queues the task once.
    pub fn run(self) -> Result<()> {
        Schedule::from(self).run(1)
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Action::Launch(bound) => write!(f, "launch {}", bound.name()),
            Action::Fill { buffer, .. } => write!(f, "fill {}", buffer.label()),
            Action::Copy { from, to } => write!(f, "copy {} to {}", from.label(), to.label()),
            Action::Flip(_) => f.write_str("flip"),
            Action::Alternate { work, .. } => write!(f, "alternate {work:?}"),
            Action::Periodic { period, work, .. } => write!(f, "periodic {period} {work:?}"),
            Action::Repeat { times, work } => write!(f, "repeat {times} {work:?}"),
            Action::Every { interval, work, .. } => write!(f, "every {interval} {work:?}"),
            Action::Drain { work, .. } => write!(f, "drain {work:?}"),
        }
    }
}

/// The state of one run of a schedule.
pub(super) struct Replay {
    recorder: Option<Recorder>,
    devices: Vec<Device>,
}

impl Replay {
    pub fn new(recorder: Option<Recorder>) -> Self {
        Self { recorder, devices: Vec::new() }
    }

    pub fn pass(&mut self, schedule: &Schedule) -> Result<()> {
        schedule.tasks.iter().try_for_each(|task| self.enqueue(&task.0))
    }

    /// Makes sure that the devices start on what was queued.
    pub fn submit(self) -> Result<Option<Recorder>> {
        self.devices.iter().try_for_each(Device::flush)?;
        Ok(self.recorder)
    }

    fn enqueue(&mut self, action: &Action) -> Result<()> {
        let timed = self.recorder.is_some();
        match action {
            Action::Launch(bound) => self.note(&bound.device, bound.name(), bound.enqueue(timed)?),
            Action::Fill { buffer, pattern } => {
                self.note(buffer.device(), "fill", buffer.fill(pattern, timed)?)
            }
            Action::Copy { from, to } => self.note(from.device(), "copy", from.copy_to(to, timed)?),
            Action::Flip(flips) => {
                flips.advance();
                Ok(())
            }
            Action::Alternate { flips, work } => self.pass(&work[flips.parity()]),
            Action::Periodic { flips, period, work } => {
                if flips.get().is_multiple_of(*period) {
                    self.pass(work)
                } else {
                    Ok(())
                }
            }
            Action::Repeat { times, work } => (0..*times).try_for_each(|_| self.pass(work)),
            Action::Every { interval, passes, work } => {
                if passes.advance().is_multiple_of(*interval) { self.pass(work) } else { Ok(()) }
            }
            Action::Drain { counts, work } => loop {
                (0..ROUNDS_PER_LOOK).try_for_each(|_| self.pass(work))?;
                if counts.drained()? {
                    return Ok(());
                }
            },
        }
    }

    fn note(&mut self, device: &Device, name: &str, event: Option<Event>) -> Result<()> {
        if !self.devices.contains(device) {
            self.devices.push(device.clone());
        }
        match (&mut self.recorder, event) {
            (Some(recorder), Some(event)) => recorder.record(name, event),
            _ => Ok(()),
        }
    }
}
