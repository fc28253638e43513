//! Fill and copy commands, which are described once and can be queued any number of times.

use std::ops::Range;
use std::{fmt, ptr};

use ocl::ffi::{self, cl_command_queue, cl_event, cl_int, cl_mem};

use super::{Allocation, Device, Event, Stream};
use crate::error::{Result, require};

type Call = dyn Fn(cl_command_queue, [cl_mem; 2], *mut cl_event) -> cl_int + Send + Sync;

pub(crate) struct Command {
    /// The name in a profile, which is `fill` or `copy`.
    pub name: &'static str,
    /// The source and the target.
    memory: [Allocation; 2],
    /// The OpenCL call, `None` if there is nothing to do, or the reason why the command is invalid.
    call: Result<Option<Box<Call>>, String>,
}

impl Command {
    pub(super) fn new(
        name: &'static str,
        memory: [&Allocation; 2],
        call: Result<
            Option<
                impl Fn(cl_command_queue, [cl_mem; 2], *mut cl_event) -> cl_int + Send + Sync + 'static,
            >,
        >,
    ) -> Self {
        let call = call.map(|call| call.map(|call| Box::new(call) as Box<Call>));
        Self {
            name,
            memory: memory.map(Clone::clone),
            call: call.map_err(|error| error.to_string()),
        }
    }

    /// Fills a range of bytes, which must lie inside the memory and be a whole number of patterns.
    pub fn fill(memory: &Allocation, bytes: Range<usize>, pattern: &[u8]) -> Self {
        let (pattern, empty) = (pattern.to_vec(), bytes.is_empty());
        let call = (|| {
            let (label, size) = (memory.label(), pattern.len());
            require!(
                size.is_power_of_two() && size <= 128,
                "cannot fill {label}: OpenCL does not support a pattern of {size} bytes"
            );
            // SAFETY: the pattern is copied before the call returns.
            Ok((!empty).then_some(move |queue, [mem, _]: [cl_mem; 2], event| unsafe {
                ffi::clEnqueueFillBuffer(
                    queue,
                    mem,
                    pattern.as_ptr().cast(),
                    size,
                    bytes.start,
                    bytes.len(),
                    0,
                    ptr::null(),
                    event,
                )
            }))
        })();
        Self::new("fill", [memory; 2], call)
    }

    /// Copies between two ranges of bytes, each of which must lie inside its memory.
    pub fn copy(memory: [&Allocation; 2], [source, target]: [Range<usize>; 2]) -> Self {
        let call = (|| {
            let [from, to] = memory.map(Allocation::label);
            require!(
                source.len() == target.len(),
                "cannot copy {from} to {to}: their sizes differ"
            );
            let disjoint = source.end <= target.start || target.end <= source.start;
            require!(
                disjoint || memory[0].handle() != memory[1].handle(),
                "cannot copy {from} onto itself"
            );
            // SAFETY: the caller has checked that the ranges lie inside their buffers.
            Ok((!source.is_empty()).then_some(
                move |queue, [from, to]: [cl_mem; 2], event| unsafe {
                    ffi::clEnqueueCopyBuffer(
                        queue,
                        from,
                        to,
                        source.start,
                        target.start,
                        source.len(),
                        0,
                        ptr::null(),
                        event,
                    )
                },
            ))
        })();
        Self::new("copy", memory, call)
    }

    pub fn device(&self) -> &Device {
        self.memory[0].device()
    }

    pub fn enqueue(&self, stream: &Stream, timed: bool) -> Result<Option<Event>> {
        self.memory.iter().try_for_each(|memory| memory.record_use(stream))?;
        let call = self.call.as_ref().map_err(|cause| crate::Error::Input(cause.clone()))?;
        let (Some(call), memory) = (call, self.memory.each_ref().map(Allocation::handle)) else {
            return Ok(None);
        };
        stream.enqueue(&format_args!("queueing a {self}"), timed, |queue, event| {
            call(queue, memory, event)
        })
    }

    /// Queues the command on the device's default stream.
    pub fn run(&self) -> Result<()> {
        self.enqueue(&self.device().stream(), false).map(drop)
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.memory.each_ref().map(Allocation::label) {
            [from, to] if from == to => write!(f, "{} of {from}", self.name),
            [from, to] => write!(f, "{} of {from} to {to}", self.name),
        }
    }
}
