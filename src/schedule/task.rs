//! The kinds of task, and the one loop that queues them.

use std::fmt;
use std::sync::Arc;

use super::memory::Counter;
use super::prepared::Bound;
use super::profile::Recorder;
use super::queue::Counts;
use super::{Memory, Schedule};
use crate::device::{Buffer, Command, Device, Event, Image, Pitched, Pod, Stream, Texel, View};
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
    Commands(Arc<[Command]>),
    Flip(Counter),
    Host(Arc<dyn Fn() -> Result<()> + Send + Sync>),
    Alternate { flips: Counter, work: [Schedule; 2] },
    Periodic { flips: Counter, period: u64, work: Schedule },
    Repeat { times: u64, work: Schedule },
    Every { interval: u64, passes: Counter, work: Schedule },
    Drain { counts: Counts, work: Schedule },
}

impl Task {
    /// Sets every element of a buffer or a view. The size of `T` must be a power of two up to 128.
    pub fn fill<T: Pod>(target: impl Into<View<T>>, value: T) -> Self {
        let target = target.into();
        Self::of([Command::fill(target.buffer.raw(), target.bytes(), bytemuck::bytes_of(&value))])
    }

    /// Copies a buffer or a view into another of the same length.
    pub fn copy<T: Pod>(from: impl Into<View<T>>, to: impl Into<View<T>>) -> Self {
        Self::of([Command::copy(&from.into(), &to.into())])
    }

    /// Copies a box of `[x, y, z]` elements from one grid to another. Running it is an error unless
    /// the box lies inside both.
    pub fn copy_box<T: Pod>(from: &Pitched<T>, to: &Pitched<T>, size: [usize; 3]) -> Self {
        Self::of([Command::copy_box(from, to, size)])
    }

    /// Copies a buffer into an image of as many values.
    pub fn copy_to_image<T: Texel>(from: &Buffer<T>, to: &Image<T>) -> Result<Self> {
        to.copies(from, true).map(Self::of)
    }

    /// Copies an image into a buffer of as many values.
    pub fn copy_from_image<T: Texel>(from: &Image<T>, to: &Buffer<T>) -> Result<Self> {
        from.copies(to, false).map(Self::of)
    }

    fn of(commands: impl Into<Arc<[Command]>>) -> Self {
        Self(Action::Commands(commands.into()))
    }

    /// Work for the host, which does it when the task's turn comes to be queued. The devices go on
    /// with what was queued before; a transfer within it waits for that.
    pub fn host(work: impl Fn() -> Result<()> + Send + Sync + 'static) -> Self {
        Self(Action::Host(Arc::new(work)))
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
            Action::Launch(bound) => write!(f, "launch {}", bound.name),
            Action::Commands(all) => {
                f.debug_list().entries(all.iter().map(ToString::to_string)).finish()
            }
            Action::Flip(_) => f.write_str("flip"),
            Action::Host(_) => f.write_str("host"),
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
    /// The one that was asked for, or else each device's own.
    streams: Vec<Stream>,
    chosen: bool,
}

impl Replay {
    pub fn new(stream: Option<&Stream>, recorder: Option<Recorder>) -> Self {
        Self { recorder, streams: stream.cloned().into_iter().collect(), chosen: stream.is_some() }
    }

    pub fn pass(&mut self, schedule: &Schedule) -> Result<()> {
        schedule.tasks.iter().try_for_each(|task| self.enqueue(&task.0))
    }

    /// Makes sure that the devices start on what was queued.
    pub fn submit(self) -> Result<Option<Recorder>> {
        self.streams.iter().try_for_each(Stream::flush)?;
        Ok(self.recorder)
    }

    fn enqueue(&mut self, action: &Action) -> Result<()> {
        let timed = self.recorder.is_some();
        match action {
            Action::Launch(bound) => {
                let event = bound.enqueue(self.stream_for(&bound.device)?, timed)?;
                self.note(&bound.name, event)
            }
            Action::Commands(commands) => commands.iter().try_for_each(|command| {
                let event = command.enqueue(self.stream_for(command.device())?, timed)?;
                self.note(command.name, event)
            }),
            Action::Flip(flips) => {
                flips.advance();
                Ok(())
            }
            Action::Host(work) => {
                self.streams.iter().try_for_each(Stream::flush).and_then(|()| work())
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
                if counts.drained(self.stream_for(counts.limits.device())?)? {
                    return Ok(());
                }
            },
        }
    }

    fn stream_for(&mut self, device: &Device) -> Result<&Stream> {
        if self.chosen {
            device.require_same(self.streams[0].device(), "the stream")?;
        }
        let index =
            self.streams.iter().position(|stream| stream.device() == device).unwrap_or_else(|| {
                self.streams.push(device.stream());
                self.streams.len() - 1
            });
        Ok(&self.streams[index])
    }

    fn note(&mut self, name: &str, event: Option<Event>) -> Result<()> {
        match (&mut self.recorder, event) {
            (Some(recorder), Some(event)) => recorder.record(name, event),
            _ => Ok(()),
        }
    }
}
