//! Work that is described once and replayed: kernel tasks over ping-pong buffers.
//!
//! This module knows neither flow nor light. Both solvers hand out their steps as a [`Schedule`],
//! so they can be joined with each other and with tasks of your own.
//!
//! ```
//! use schlieren::device::{Device, Program, Range, Source};
//! use schlieren::schedule::{Launch, Memory, Schedule, Task};
//!
//! let device = Device::preferred()?;
//! let text = "kernel void twice(global const int *from, global int *to) {
//!     to[get_global_id(0)] = 2 * from[get_global_id(0)];
//! }";
//! let program = Program::build(&device, &Source::new().file(("twice.cl", text)))?;
//! let memory = Memory::ping_pong(&device, "numbers", 1, 4)?;
//! memory.current(0).write(0, &[1, 2, 3, 4])?;
//!
//! let launch = Launch::new(&program, "twice", Range::linear(4, 4)).current(&memory).next(&memory);
//! // SAFETY: four work-items touch the four elements of each buffer.
//! let twice = unsafe { launch.task()? };
//! Schedule::from(twice).then(Task::flip(&memory)).run(3)?;
//! assert_eq!(memory.current(0).to_vec()?, [8, 16, 24, 32]);
//! # Ok::<(), schlieren::Error>(())
//! ```

mod call;
mod launch;
#[cfg(test)]
pub(crate) mod layout;
mod memory;
mod prepared;
mod profile;
mod queue;
mod task;

pub use call::Call;
pub use launch::Launch;
pub use memory::Memory;
pub use prepared::Prepared;
pub use profile::{Profile, TaskTime};
pub use queue::WorkQueue;
pub use task::Task;

use crate::device::Stream;
use crate::error::Result;
use memory::Counter;
use profile::Recorder;
use task::{Action, Replay};

/// A list of tasks. One pass queues each of them in order.
#[derive(Clone, Debug, Default)]
#[must_use = "a schedule does nothing until it is run"]
pub struct Schedule {
    tasks: Vec<Task>,
}

impl Schedule {
    /// A schedule with no tasks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a task or another schedule.
    pub fn then(mut self, more: impl Into<Schedule>) -> Self {
        self.tasks.extend(more.into().tasks);
        self
    }

    /// Appends work that runs in every `interval`-th pass, counted over all runs. Zero is never.
    pub fn every(self, interval: u64, work: impl Into<Schedule>) -> Self {
        self.then(Task(Action::Every { interval, passes: Counter::default(), work: work.into() }))
    }

    /// A schedule whose one pass is `times` passes of this one.
    pub fn repeat(self, times: u64) -> Self {
        Task(Action::Repeat { times, work: self }).into()
    }

    /// Queues `passes` passes and returns without waiting for them.
    ///
    /// The host waits only when it is several hundred commands ahead of the device, and for the
    /// length of a [`WorkQueue`] that is being drained.
    pub fn run(&self, passes: u64) -> Result<()> {
        self.replay(passes, None, None).map(drop)
    }

    /// The same on a stream other than the device's own.
    pub fn run_on(&self, stream: &Stream, passes: u64) -> Result<()> {
        self.replay(passes, Some(stream), None).map(drop)
    }

    /// Runs `passes` passes, waits for them, and returns the device's time for each named task.
    pub fn profile(&self, passes: u64) -> Result<Profile> {
        self.replay(passes, None, Some(Recorder::default()))?.unwrap_or_default().finish()
    }

    fn replay(
        &self,
        passes: u64,
        stream: Option<&Stream>,
        recorder: Option<Recorder>,
    ) -> Result<Option<Recorder>> {
        let mut replay = Replay::new(stream, recorder);
        (0..passes).try_for_each(|_| replay.pass(self))?;
        replay.submit()
    }
}

impl From<Task> for Schedule {
    fn from(task: Task) -> Self {
        Self { tasks: vec![task] }
    }
}
