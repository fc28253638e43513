//! An in-order command queue that keeps the host from running too far ahead.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use ocl::core::{self, CommandQueue, CommandQueueProperties, DeviceId, ProfilingInfo};

use super::{failure, lock};
use crate::error::Result;

/// Drivers queue without limit, at some hundred bytes a command. The host therefore marks every
/// so many commands, and waits for the oldest mark once there are too many: the device stays busy.
const COMMANDS_PER_MARK: u64 = 128;
const MOST_MARKS: usize = 4;

/// The completion of one command.
#[derive(Clone)]
pub(crate) struct Event(core::Event);

impl Event {
    fn wait(&self) -> Result<()> {
        core::wait_for_event(&self.0).map_err(failure("running queued work"))
    }

    /// Waits for the command and returns how long the device spent on it.
    pub fn duration(&self) -> Result<Duration> {
        self.wait()?;
        let clock = |moment| {
            core::get_event_profiling_info(&self.0, moment)
                .and_then(|answer| answer.time())
                .map_err(failure("timing a task"))
        };
        let nanoseconds = clock(ProfilingInfo::End)?.saturating_sub(clock(ProfilingInfo::Start)?);
        Ok(Duration::from_nanos(nanoseconds))
    }
}

pub(super) struct Stream {
    queue: CommandQueue,
    backlog: Mutex<Backlog>,
}

#[derive(Default)]
struct Backlog {
    commands: u64,
    marks: VecDeque<Event>,
}

impl Stream {
    pub fn new(context: &core::Context, device: DeviceId) -> Result<Self> {
        let properties = Some(CommandQueueProperties::PROFILING_ENABLE);
        let queue = core::create_command_queue(context, device, properties)
            .map_err(failure("creating a command queue"))?;
        Ok(Self { queue, backlog: Mutex::default() })
    }

    pub fn queue(&self) -> &CommandQueue {
        &self.queue
    }

    /// Queues one command, and returns its event if it is `timed`.
    pub fn enqueue(
        &self,
        timed: bool,
        command: impl FnOnce(&CommandQueue, Option<&mut core::Event>) -> Result<()>,
    ) -> Result<Option<Event>> {
        let mut backlog = lock(&self.backlog);
        backlog.commands += 1;
        let marked = backlog.commands.is_multiple_of(COMMANDS_PER_MARK);
        let mut event = (timed || marked).then(core::Event::null);
        command(&self.queue, event.as_mut())?;
        let event = event.map(Event);
        if marked {
            self.flush()?;
            backlog.marks.extend(event.clone());
            if backlog.marks.len() > MOST_MARKS {
                backlog.marks.pop_front().map_or(Ok(()), |oldest| oldest.wait())?;
            }
        }
        Ok(event.filter(|_| timed))
    }

    pub fn flush(&self) -> Result<()> {
        core::flush(&self.queue).map_err(failure("submitting work"))
    }

    pub fn finish(&self) -> Result<()> {
        core::finish(&self.queue).map_err(failure("running queued work"))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // pocl crashes if the process ends while its threads are still compiling a kernel.
        let _ = self.finish();
    }
}
