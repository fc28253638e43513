//! Streams, which are in-order command queues, and the events that order and time their work.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, ptr};

use ocl::core::{self, ProfilingInfo};
use ocl::ffi::{self, cl_command_queue, cl_event, cl_int};

use super::Device;
use super::driver::{Queue, failure, wait_for_event};
use crate::error::Result;

/// The completion of a command, or a marker from [`Stream::record`].
#[derive(Clone, Debug)]
pub struct Event(core::Event, Option<Device>);

impl Event {
    /// Waits for the event to complete.
    pub fn wait(&self) -> Result<()> {
        wait_for_event(&self.0)
    }

    /// Whether the event has completed. This does not wait.
    pub fn is_done(&self) -> Result<bool> {
        core::event_is_complete(&self.0).map_err(failure("running queued work"))
    }

    /// Waits for both events, and returns the time from the earlier one to this one by the device's
    /// clock.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        earlier.require_device(self.1.as_ref())?;
        let [from, to] = [earlier.clock(ProfilingInfo::End)?, self.clock(ProfilingInfo::End)?];
        Ok(to.saturating_sub(from))
    }

    /// Waits for the command and returns how long the device spent on it.
    pub(crate) fn duration(&self) -> Result<Duration> {
        Ok(self.clock(ProfilingInfo::End)?.saturating_sub(self.clock(ProfilingInfo::Start)?))
    }

    fn clock(&self, moment: ProfilingInfo) -> Result<Duration> {
        self.wait()?;
        let time = core::get_event_profiling_info(&self.0, moment).and_then(|answer| answer.time());
        time.map(Duration::from_nanos).map_err(failure("timing a task"))
    }

    fn require_device(&self, device: Option<&Device>) -> Result<()> {
        self.1.iter().zip(device).try_for_each(|(own, other)| other.require_same(own, "the event"))
    }
}

/// An in-order command queue, whose work may overlap with that of the device's other streams.
/// Clones are handles to the same queue.
///
/// Calls that take no stream use the default stream, [`Device::stream`]. Work on two streams that
/// shares memory must be ordered with [`Stream::record`] and [`Stream::wait_for`].
#[derive(Clone)]
pub struct Stream {
    pub(super) queue: Arc<Queue>,
    device: Device,
}

impl Device {
    /// The default stream, which is used unless another is given.
    pub fn stream(&self) -> Stream {
        Stream { queue: self.0.queue.clone(), device: self.clone() }
    }
}

impl Stream {
    /// Creates an additional stream.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { queue: Queue::new(&device.0.context, device.info().id)?, device: device.clone() })
    }

    /// The device that the stream runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Returns an event that completes once the work queued so far is done.
    pub fn record(&self) -> Result<Event> {
        let event = self.queue.submit(&"recording an event", |queue, event| {
            // SAFETY: the list of events to wait for is empty.
            unsafe { ffi::clEnqueueMarkerWithWaitList(queue, 0, ptr::null(), event) }
        })?;
        Ok(Event(event, Some(self.device.clone())))
    }

    /// Makes the work that is queued from now on wait for an event. The host does not wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        event.require_device(Some(&self.device))?;
        let wait = |queue, barrier| {
            // SAFETY: the list is one live event of the same context.
            unsafe { ffi::clEnqueueBarrierWithWaitList(queue, 1, event.0.as_ptr_ref(), barrier) }
        };
        self.queue.enqueue(&"waiting for an event", false, wait).map(drop)
    }

    /// Makes this stream wait for the work queued so far on another.
    pub(crate) fn follow(&self, other: &Self) -> Result<()> {
        if Arc::ptr_eq(&self.queue, &other.queue) {
            Ok(())
        } else {
            self.wait_for(&other.record()?)
        }
    }

    /// Waits until the queued work is done.
    pub fn finish(&self) -> Result<()> {
        self.queue.finish()
    }

    pub(crate) fn flush(&self) -> Result<()> {
        self.queue.flush()
    }

    /// Queues one command, and returns its event if it is `timed`.
    pub(super) fn enqueue(
        &self,
        doing: &dyn fmt::Display,
        timed: bool,
        command: impl FnOnce(cl_command_queue, *mut cl_event) -> cl_int,
    ) -> Result<Option<Event>> {
        Ok(self.queue.enqueue(doing, timed, command)?.map(|event| Event(event, None)))
    }

    /// Queues one command and flushes the stream, so that anything may wait for its event.
    pub(super) fn submit(
        &self,
        doing: &dyn fmt::Display,
        command: impl FnOnce(cl_command_queue, *mut cl_event) -> cl_int,
    ) -> Result<Event> {
        self.queue.submit(doing, command).map(|event| Event(event, None))
    }

    pub(crate) fn is_default(&self) -> bool {
        Arc::ptr_eq(&self.queue, &self.device.0.queue)
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({})", self.device.info())
    }
}
