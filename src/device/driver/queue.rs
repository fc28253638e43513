//! An in-order OpenCL command queue that keeps the host from running too far ahead.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::{fmt, ptr};

use ocl::core::{self, CommandQueue, CommandQueueProperties, DeviceId, Event};
use ocl::ffi::{cl_command_queue, cl_event, cl_int};

use super::status::{checked, failure};
use crate::device::lock;
use crate::error::Result;

/// Drivers queue commands without limit, at a few hundred bytes each. As backpressure, the host
/// keeps the event of one command in this many, and waits for the oldest once it holds more than
/// [`MAX_FENCES`]. The device stays busy meanwhile.
const COMMANDS_PER_FENCE: u64 = 128;
const MAX_FENCES: usize = 4;

pub(in crate::device) struct Queue {
    pub handle: CommandQueue,
    commands: AtomicU64,
    fences: Mutex<VecDeque<Event>>,
}

impl Queue {
    pub fn new(context: &core::Context, device: DeviceId) -> Result<Arc<Self>> {
        let properties = Some(CommandQueueProperties::PROFILING_ENABLE);
        let handle = core::create_command_queue(context, device, properties)
            .map_err(failure("creating a command queue"))?;
        Ok(Arc::new(Self { handle, commands: AtomicU64::new(0), fences: Mutex::default() }))
    }

    /// Queues one command, and returns its event if it is `timed`.
    pub fn enqueue(
        &self,
        doing: &dyn fmt::Display,
        timed: bool,
        command: impl FnOnce(cl_command_queue, *mut cl_event) -> cl_int,
    ) -> Result<Option<Event>> {
        let is_fence = self.commands.fetch_add(1, Ordering::Relaxed) % COMMANDS_PER_FENCE == 1;
        if !timed && !is_fence {
            return checked(command(self.handle.as_ptr(), ptr::null_mut()), doing).map(|()| None);
        }
        let event = self.with_event(doing, command)?;
        if is_fence {
            self.flush()?;
            let mut fences = lock(&self.fences);
            fences.push_back(event.clone());
            if fences.len() > MAX_FENCES {
                fences.pop_front().map_or(Ok(()), |oldest| wait_for_event(&oldest))?;
            }
        }
        Ok(timed.then_some(event))
    }

    /// Queues one command and flushes the queue, so that the host or another queue may wait for its
    /// event.
    pub fn submit(
        &self,
        doing: &dyn fmt::Display,
        command: impl FnOnce(cl_command_queue, *mut cl_event) -> cl_int,
    ) -> Result<Event> {
        let event = self.with_event(doing, command)?;
        self.flush().or_else(|_| wait_for_event(&event)).map(|()| event)
    }

    fn with_event(
        &self,
        doing: &dyn fmt::Display,
        command: impl FnOnce(cl_command_queue, *mut cl_event) -> cl_int,
    ) -> Result<Event> {
        let mut event = ptr::null_mut();
        checked(command(self.handle.as_ptr(), &mut event), doing)?;
        // SAFETY: the command succeeded, so it has created this event.
        Ok(unsafe { Event::from_raw_create_ptr(event) })
    }

    pub fn flush(&self) -> Result<()> {
        core::flush(&self.handle).map_err(failure("submitting work"))
    }

    pub fn finish(&self) -> Result<()> {
        core::finish(&self.handle).map_err(failure("running queued work"))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // pocl crashes if the process ends while its threads are still compiling a kernel.
        let _ = self.finish();
    }
}

pub(in crate::device) fn wait_for_event(event: &Event) -> Result<()> {
    core::wait_for_event(event).map_err(failure("running queued work"))
}
