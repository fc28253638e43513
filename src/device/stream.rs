//! In-order command queues, and the events that tell how far they have got.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, ptr};

use ocl::core::{self, CommandQueue, CommandQueueProperties, DeviceId, ProfilingInfo};
use ocl::ffi::{self, cl_command_queue, cl_event, cl_int};

use super::{Device, checked, failure, lock};
use crate::error::Result;

/// Drivers queue without limit, at some hundred bytes a command. The host therefore marks every
/// so many commands, and waits for the oldest mark once there are too many: the device stays busy.
const COMMANDS_PER_MARK: u64 = 128;
const MOST_MARKS: usize = 4;

/// The completion of one command, or a mark from [`Stream::record`].
#[derive(Clone, Debug)]
pub struct Event(core::Event, Option<Device>);

impl Event {
    /// Waits for it.
    pub fn wait(&self) -> Result<()> {
        core::wait_for_event(&self.0).map_err(failure("running queued work"))
    }

    /// Whether it has passed, without waiting.
    pub fn is_done(&self) -> Result<bool> {
        core::event_is_complete(&self.0).map_err(failure("running queued work"))
    }

    /// Waits for both, and returns the time by the device's clock from an earlier event to this.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        earlier.require_of(self.1.as_ref())?;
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

    fn require_of(&self, device: Option<&Device>) -> Result<()> {
        self.1.iter().zip(device).try_for_each(|(own, other)| other.require_same(own, "the event"))
    }
}

/// A queue whose work runs in order, and may overlap with that of the device's other streams.
/// Clones are handles to the same queue.
///
/// Whatever names no stream uses the device's own, [`Device::stream`]. Work on two streams that
/// shares memory must be ordered with [`Stream::record`] and [`Stream::wait_for`].
#[derive(Clone)]
pub struct Stream {
    pub(super) queue: Arc<Queue>,
    device: Device,
}

impl Device {
    /// The stream that is used unless another is named.
    pub fn stream(&self) -> Stream {
        Stream { queue: self.0.queue.clone(), device: self.clone() }
    }
}

impl Stream {
    /// A further stream.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { queue: Queue::new(&device.0.context, device.info().id)?, device: device.clone() })
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// An event that passes once the work queued so far is done.
    pub fn record(&self) -> Result<Event> {
        let event = self.queue.awaitable(&"recording an event", |queue, event| {
            // SAFETY: the list of events to wait for is empty.
            unsafe { ffi::clEnqueueMarkerWithWaitList(queue, 0, ptr::null(), event) }
        })?;
        Ok(Event(event.0, Some(self.device.clone())))
    }

    /// Holds back the work that is queued from now on until an event has passed. The host goes on.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        event.require_of(Some(&self.device))?;
        let wait = |queue, own| {
            // SAFETY: the list is one live event of the same context.
            unsafe { ffi::clEnqueueBarrierWithWaitList(queue, 1, event.0.as_ptr_ref(), own) }
        };
        self.queue.enqueue(&"waiting for an event", false, wait).map(drop)
    }

    /// Holds it back until another has done what is queued there so far.
    pub(crate) fn follow(&self, other: &Self) -> Result<()> {
        if Arc::ptr_eq(&self.queue, &other.queue) {
            Ok(())
        } else {
            self.wait_for(&other.record()?)
        }
    }

    /// Waits until its queued work is done.
    pub fn finish(&self) -> Result<()> {
        self.queue.finish()
    }

    pub(crate) fn flush(&self) -> Result<()> {
        self.queue.flush()
    }

    pub(super) fn is_devices_own(&self) -> bool {
        Arc::ptr_eq(&self.queue, &self.device.0.queue)
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({})", self.device.info())
    }
}

pub(super) struct Queue {
    pub handle: CommandQueue,
    commands: AtomicU64,
    marks: Mutex<VecDeque<Event>>,
}

impl Queue {
    pub fn new(context: &core::Context, device: DeviceId) -> Result<Arc<Self>> {
        let properties = Some(CommandQueueProperties::PROFILING_ENABLE);
        let handle = core::create_command_queue(context, device, properties)
            .map_err(failure("creating a command queue"))?;
        Ok(Arc::new(Self { handle, commands: AtomicU64::new(0), marks: Mutex::default() }))
    }

    /// Queues one command, and returns its event if it is `timed`.
    pub fn enqueue(
        &self,
        doing: &dyn fmt::Display,
        timed: bool,
        command: impl FnOnce(cl_command_queue, *mut cl_event) -> cl_int,
    ) -> Result<Option<Event>> {
        let marked = self.commands.fetch_add(1, Ordering::Relaxed) % COMMANDS_PER_MARK == 1;
        if !timed && !marked {
            return checked(command(self.handle.as_ptr(), ptr::null_mut()), doing).map(|()| None);
        }
        let event = self.with_event(doing, command)?;
        if marked {
            self.flush()?;
            let mut marks = lock(&self.marks);
            marks.push_back(event.clone());
            if marks.len() > MOST_MARKS {
                marks.pop_front().map_or(Ok(()), |oldest| oldest.wait())?;
            }
        }
        Ok(timed.then_some(event))
    }

    /// Queues one command and sends it on its way, so that anything may wait for it.
    pub fn awaitable(
        &self,
        doing: &dyn fmt::Display,
        command: impl FnOnce(cl_command_queue, *mut cl_event) -> cl_int,
    ) -> Result<Event> {
        let event = self.with_event(doing, command)?;
        self.flush().or_else(|_| event.wait()).map(|()| event)
    }

    fn with_event(
        &self,
        doing: &dyn fmt::Display,
        command: impl FnOnce(cl_command_queue, *mut cl_event) -> cl_int,
    ) -> Result<Event> {
        let mut event = ptr::null_mut();
        checked(command(self.handle.as_ptr(), &mut event), doing)?;
        // SAFETY: the command succeeded, and so made this event.
        Ok(Event(unsafe { core::Event::from_raw_create_ptr(event) }, None))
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
