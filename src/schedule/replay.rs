//! The loop that walks a schedule and queues its tasks.

use super::action::Action;
use super::paced_drain::{PacedDrain, REPORTS};
use super::profile::Profiler;
use super::watch::Watch;
use crate::device::{Device, Event, Stream};
use crate::error::Result;

/// A queue's length is read only once in this many rounds. Reading it makes the host wait, whereas
/// a round over an empty queue costs little.
const ROUNDS_PER_POLL: usize = 3;

/// The state of one run of a schedule.
pub(super) struct Replay<'a> {
    profiler: Option<Profiler>,
    /// The stream that the caller chose, or else the default stream of each device used so far.
    streams: Vec<Stream>,
    chosen: bool,
    watch: Watch<'a>,
}

impl<'a> Replay<'a> {
    pub fn new(stream: Option<&Stream>, profiler: Option<Profiler>, watch: Watch<'a>) -> Self {
        Self {
            profiler,
            streams: stream.cloned().into_iter().collect(),
            chosen: stream.is_some(),
            watch,
        }
    }

    pub fn pass(&mut self, actions: &[Action]) -> Result<()> {
        actions.iter().try_for_each(|action| self.enqueue(action))
    }

    /// Flushes the streams, so that the devices start on the queued work.
    pub fn submit(self) -> Result<Option<Profiler>> {
        self.streams.iter().try_for_each(Stream::flush)?;
        Ok(self.profiler)
    }

    fn enqueue(&mut self, action: &Action) -> Result<()> {
        let timed = self.profiler.is_some();
        match action {
            Action::Launch(kernel) => {
                let event = kernel.enqueue(self.stream_for(&kernel.device)?, timed)?;
                self.record(&kernel.name, event)
            }
            Action::Commands(commands) => commands.iter().try_for_each(|command| {
                let event = command.enqueue(self.stream_for(command.device())?, timed)?;
                self.record(command.name, event)
            }),
            Action::Flip(flips) => {
                flips.advance();
                Ok(())
            }
            Action::Host(work) => {
                self.streams.iter().try_for_each(Stream::flush).and_then(|()| work(self.watch))
            }
            Action::Alternate { flips, work } => self.pass(&work[flips.parity()]),
            Action::Periodic { flips, period, work } => {
                if flips.get().is_multiple_of(*period) {
                    self.pass(work)
                } else {
                    Ok(())
                }
            }
            Action::Choose { flips, test, work } => {
                self.pass(&work[usize::from(test(flips.get()))])
            }
            Action::Repeat { times, work } => (0..*times).try_for_each(|_| self.pass(work)),
            Action::Every { interval, passes, work } => {
                if passes.advance().is_multiple_of(*interval) { self.pass(work) } else { Ok(()) }
            }
            Action::Drain { counters, work } => loop {
                (0..ROUNDS_PER_POLL).try_for_each(|_| self.pass(work))?;
                match counters.length(self.stream_for(counters.limits.device())?)? {
                    0 => return Ok(()),
                    left => (self.watch)(left.into())?,
                }
            },
            Action::PacedDrain { drain, end_of_round } => self.drain_paced(drain, end_of_round),
            Action::Finally { work, last } => self.pass(work).and(self.pass(last)),
            // Kernels that overlap would slow each other down in a profile.
            Action::Fork { aside, work, .. } if timed => {
                self.pass(aside).and_then(|()| self.pass(work))
            }
            Action::Fork { stream, aside, work } => self.fork(stream, aside, work),
        }
    }

    /// The streams are joined even after an error, so that whatever follows sees all queued work.
    fn fork(&mut self, stream: &Stream, aside: &[Action], work: &[Action]) -> Result<()> {
        let main = self.stream_for(stream.device())?.clone();
        stream.follow(&main)?;
        let mut forked = Replay::new(Some(stream), None, &mut *self.watch);
        let queued = forked.pass(aside);
        let done = stream.record()?;
        queued.and_then(|()| self.pass(work)).and(main.wait_for(&done))
    }

    fn drain_paced(&mut self, drain: &PacedDrain, end_of_round: &[Action]) -> Result<()> {
        let stream = self.stream_for(&drain.kernel.device)?.clone();
        let mut rounds = (ROUNDS_PER_POLL + drain.extra_rounds).min(REPORTS);
        drain.budget.set(drain.pace.budget());
        loop {
            let round = |_| {
                let event = drain.kernel.enqueue(&stream, true)?;
                self.record(&drain.kernel.name, event.clone())?;
                self.pass(end_of_round).map(|()| event)
            };
            let launches = (0..rounds).map(round).collect::<Result<Vec<_>>>()?;
            match drain.poll(&stream, &launches)? {
                0 => return Ok(()),
                left => (self.watch)(left)?,
            }
            rounds = ROUNDS_PER_POLL;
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

    fn record(&mut self, name: &str, event: Option<Event>) -> Result<()> {
        match (&mut self.profiler, event) {
            (Some(profiler), Some(event)) => profiler.record(name, event),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::device::{Buffer, Device, Stream};
    use crate::schedule::{Schedule, Task};

    #[test]
    fn forked_work_follows_what_came_before_and_precedes_what_comes_after() {
        let device = Device::preferred().unwrap();
        let buffer = |()| Buffer::<u32>::zeroed(&device, "numbers", 1 << 22).unwrap();
        let ([before, aside, after], stream) = ([(); 3].map(buffer), Stream::new(&device).unwrap());
        for value in 1..=8 {
            let fork = Schedule::new().beside(Task::copy(&before, &aside).into(), &stream);
            let all = Schedule::from(Task::fill(&before, value)).then(fork);
            all.then(Task::copy(&aside, &after)).run(1).unwrap();
            assert!(after.to_vec().unwrap() == vec![value; 1 << 22], "round {value}");
        }
    }
}
