//! Tasks, and the schedules that list them. A task may itself contain a schedule.

use std::fmt;
use std::sync::Arc;

use super::action::Action;
use super::memory::Counter;
use super::profile::Profiler;
use super::replay::Replay;
use super::watch::Watch;
use super::{Memory, Profile};
use crate::device::{Buffer, Command, Image, Pitched, Pod, Stream, Texel, View};
use crate::error::Result;

/// One entry of a [`Schedule`]. Kernel tasks are made by [`Launch`](super::Launch).
#[derive(Clone)]
#[must_use = "a task does nothing until it is scheduled"]
pub struct Task(pub(super) Action);

impl Task {
    /// Sets every element of a buffer or a view. The size of `T` must be a power of two up to 128.
    pub fn fill<T: Pod>(target: impl Into<View<T>>, value: T) -> Self {
        let target = target.into();
        Self::of([Command::fill(target.buffer.raw(), target.bytes(), bytemuck::bytes_of(&value))])
    }

    /// Copies a buffer or a view into another of the same length.
    pub fn copy<T: Pod>(from: impl Into<View<T>>, to: impl Into<View<T>>) -> Self {
        let (from, to) = (from.into(), to.into());
        Self::of([Command::copy([from.buffer.raw(), to.buffer.raw()], [from.bytes(), to.bytes()])])
    }

    /// Copies a box of `[x, y, z]` elements from one grid to another. Running it is an error unless
    /// the box lies inside both.
    pub fn copy_box<T: Pod>(from: &Pitched<T>, to: &Pitched<T>, size: [usize; 3]) -> Self {
        Self::of([from.copy_to(to, size)])
    }

    /// Copies a buffer into an image with the same number of values.
    pub fn copy_to_image<T: Texel>(from: &Buffer<T>, to: &Image<T>) -> Result<Self> {
        to.copy_commands(from, true).map(Self::of)
    }

    /// Copies an image into a buffer with the same number of values.
    pub fn copy_from_image<T: Texel>(from: &Image<T>, to: &Buffer<T>) -> Result<Self> {
        from.copy_commands(to, false).map(Self::of)
    }

    fn of(commands: impl Into<Arc<[Command]>>) -> Self {
        Self(Action::Commands(commands.into()))
    }

    /// A host callback, which is called when the task's turn comes to be queued. The devices
    /// continue with the work queued before it, and a transfer inside the callback waits for that
    /// work.
    pub fn host(work: impl Fn() -> Result<()> + Send + Sync + 'static) -> Self {
        Self::watched_host(move |_| work())
    }

    /// A host callback that takes long, and so gets the watch of the schedule that runs it.
    pub(crate) fn watched_host(
        work: impl Fn(Watch<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self(Action::Host(Arc::new(work)))
    }

    /// Swaps the current and the next set of a memory.
    pub fn flip<T>(memory: &Memory<T>) -> Self {
        Self(Action::Flip(memory.flips.clone()))
    }

    /// Runs `even` after an even number of flips of the memory, and `odd` otherwise.
    pub fn alternate<T>(
        memory: &Memory<T>,
        even: impl Into<Schedule>,
        odd: impl Into<Schedule>,
    ) -> Self {
        Self(Action::Alternate {
            flips: memory.flips.clone(),
            work: [even.into().tasks, odd.into().tasks],
        })
    }

    /// Runs `work` when the memory's flip count is a multiple of `period`. Unlike
    /// [`Schedule::every`], this keeps its phase when a schedule is rebuilt.
    pub fn periodic<T>(memory: &Memory<T>, period: u64, work: impl Into<Schedule>) -> Self {
        Self(Action::Periodic { flips: memory.flips.clone(), period, work: work.into().tasks })
    }

    /// Runs the second work if the memory's flip count passes a test, and else the first.
    pub(crate) fn choose<T>(
        memory: &Memory<T>,
        test: impl Fn(u64) -> bool + Send + Sync + 'static,
        work: [Schedule; 2],
    ) -> Self {
        let (flips, work) = (memory.flips.clone(), work.map(|own| own.tasks));
        Self(Action::Choose { flips, test: Arc::new(test), work })
    }

    /// Queues the task once.
    pub fn run(self) -> Result<()> {
        Schedule::from(self).run(1)
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A list of tasks. One pass queues each of them in order.
#[derive(Clone, Debug, Default)]
#[must_use = "a schedule does nothing until it is run"]
pub struct Schedule {
    pub(super) tasks: Vec<Action>,
}

impl Schedule {
    /// A schedule with no tasks.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    /// Appends a task or another schedule.
    pub fn then(mut self, more: impl Into<Schedule>) -> Self {
        self.tasks.extend(more.into().tasks);
        self
    }

    /// Appends work that runs in every `interval`-th pass, counted over all runs. With an interval
    /// of zero it never runs.
    pub fn every(self, interval: u64, work: impl Into<Schedule>) -> Self {
        self.then(Task(Action::Every {
            interval,
            passes: Counter::default(),
            work: work.into().tasks,
        }))
    }

    /// Appends work that runs even if a watch or an error ends this schedule early.
    pub(crate) fn finally(self, last: Self) -> Self {
        Task(Action::Finally { work: self.tasks, last: last.tasks }).into()
    }

    /// Runs `aside` on a stream of its own, at the same time as this schedule (fork and join). Neither
    /// may write what the other uses, and `aside` must have no host task.
    pub(crate) fn beside(self, aside: Self, stream: &Stream) -> Self {
        Task(Action::Fork { stream: stream.clone(), aside: aside.tasks, work: self.tasks }).into()
    }

    /// A schedule that runs this one `times` times in each pass.
    pub fn repeat(self, times: u64) -> Self {
        Task(Action::Repeat { times, work: self.tasks }).into()
    }

    /// Queues `passes` passes and returns without waiting for them.
    ///
    /// The host waits only when it is several hundred commands ahead of the device, and for the
    /// length of a [`WorkQueue`](super::WorkQueue) that is being drained.
    pub fn run(&self, passes: u64) -> Result<()> {
        self.run_watched(passes, |_| Ok(()))
    }

    /// Queues `passes` passes like [`Schedule::run`], and calls `watch` whenever it finds that a
    /// [`WorkQueue`](super::WorkQueue) is not drained yet, with the number of waiting items. While
    /// photons are propagated, that happens several times a second.
    ///
    /// An error from `watch` ends the run at that task, and is returned.
    pub fn run_watched(&self, passes: u64, mut watch: impl FnMut(u64) -> Result<()>) -> Result<()> {
        self.replay(passes, None, None, &mut watch).map(drop)
    }

    /// Queues `passes` passes like [`Schedule::run`], on a given stream.
    pub fn run_on(&self, stream: &Stream, passes: u64) -> Result<()> {
        self.replay(passes, Some(stream), None, &mut |_| Ok(())).map(drop)
    }

    /// Runs `passes` passes, waits for them, and returns the device's time for each named task.
    pub fn profile(&self, passes: u64) -> Result<Profile> {
        let profiler = self.replay(passes, None, Some(Profiler::default()), &mut |_| Ok(()));
        profiler?.unwrap_or_default().finish()
    }

    fn replay(
        &self,
        passes: u64,
        stream: Option<&Stream>,
        profiler: Option<Profiler>,
        watch: Watch<'_>,
    ) -> Result<Option<Profiler>> {
        let mut replay = Replay::new(stream, profiler, watch);
        (0..passes).try_for_each(|_| replay.pass(&self.tasks))?;
        replay.submit()
    }
}

impl From<Task> for Schedule {
    fn from(task: Task) -> Self {
        Self { tasks: vec![task.0] }
    }
}
