//! Fills and copies on the device, described once and queued any number of times.

use std::ops::Range;
use std::{fmt, ptr};

use bytemuck::Pod;
use ocl::ffi::{self, cl_command_queue, cl_event, cl_int, cl_mem};

use super::{Allocation, Buffer, Event, Stream, View};
use crate::error::{Result, require};

type Call = dyn Fn(cl_command_queue, [cl_mem; 2], *mut cl_event) -> cl_int + Send + Sync;

pub(crate) struct Command {
    /// `fill` or `copy`.
    pub name: &'static str,
    /// The source and the target.
    memory: [Allocation; 2],
    /// None if there is nothing to do; or why it cannot be done.
    call: Result<Option<Box<Call>>, String>,
}

/// A corner of a box within a buffer that holds a grid, with x varying fastest.
#[derive(Clone, Debug)]
pub struct Pitched<T> {
    buffer: Buffer<T>,
    pitch: [usize; 2],
    origin: [usize; 3],
}

impl<T: Pod> Pitched<T> {
    /// Rows start `row` elements apart, and a slice has `rows` of them. The corner is `[x, y, z]`.
    pub fn new(buffer: &Buffer<T>, [row, rows]: [usize; 2], origin: [usize; 3]) -> Self {
        Self { buffer: buffer.clone(), pitch: [row, rows], origin }
    }

    /// The corner and the pitches as OpenCL takes them, if the box lies inside.
    fn in_bytes(&self, size: [usize; 3]) -> Result<([usize; 3], [usize; 2])> {
        let (Self { pitch: [row, rows], origin, .. }, len) = (self, self.buffer.len());
        let end = [0, 1, 2].map(|k| origin[k].saturating_add(size[k]));
        let last_row = (end[2] - 1).saturating_mul(*rows).saturating_add(end[1] - 1);
        require!(
            end[0] <= *row
                && end[1] <= *rows
                && last_row.saturating_mul(*row).saturating_add(end[0]) <= len,
            "a box of {size:?} at {origin:?} does not fit in {}, which has {len} elements in slices of {row} by {rows}",
            self.buffer.raw().label()
        );
        let row = row.saturating_mul(size_of::<T>());
        Ok(([origin[0] * size_of::<T>(), origin[1], origin[2]], [row, row.saturating_mul(*rows)]))
    }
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

    /// The bytes lie inside the memory, and are a whole number of patterns.
    pub fn fill(memory: &Allocation, bytes: Range<usize>, pattern: &[u8]) -> Self {
        let (pattern, empty) = (pattern.to_vec(), bytes.is_empty());
        let call = (|| {
            let (label, size) = (memory.label(), pattern.len());
            require!(
                size.is_power_of_two() && size <= 128,
                "cannot fill {label}: OpenCL takes no pattern of {size} bytes"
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

    pub fn copy<T: Pod>(from: &View<T>, to: &View<T>) -> Self {
        let (memory, source, target) =
            ([from.buffer.raw(), to.buffer.raw()], from.bytes(), to.bytes());
        let call = (|| {
            let [from, to] = memory.map(Allocation::label);
            require!(
                source.len() == target.len(),
                "cannot copy {from} to {to}: their sizes differ"
            );
            let apart = source.end <= target.start || target.end <= source.start;
            require!(
                apart || memory[0].handle() != memory[1].handle(),
                "cannot copy {from} onto itself"
            );
            // SAFETY: views lie inside their buffers.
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

    pub fn copy_box<T: Pod>(from: &Pitched<T>, to: &Pitched<T>, size: [usize; 3]) -> Self {
        let call = (|| {
            if size.contains(&0) {
                return Ok(None);
            }
            let ((source, a), (target, b)) = (from.in_bytes(size)?, to.in_bytes(size)?);
            let region = [size[0] * size_of::<T>(), size[1], size[2]];
            // SAFETY: each of the three lists has three numbers, and the boxes lie inside.
            Ok(Some(move |queue, [from, to]: [cl_mem; 2], event| unsafe {
                let [source, target, region] =
                    [&source, &target, &region].map(|list| list.as_ptr());
                ffi::clEnqueueCopyBufferRect(
                    queue,
                    from,
                    to,
                    source,
                    target,
                    region,
                    a[0],
                    a[1],
                    b[0],
                    b[1],
                    0,
                    ptr::null(),
                    event,
                )
            }))
        })();
        Self::new("copy", [from.buffer.raw(), to.buffer.raw()], call)
    }

    pub fn device(&self) -> &super::Device {
        self.memory[0].device()
    }

    pub fn enqueue(&self, stream: &Stream, timed: bool) -> Result<Option<Event>> {
        self.memory.iter().try_for_each(|memory| memory.lend_to(stream))?;
        let call = self.call.as_ref().map_err(|cause| crate::Error::Input(cause.clone()))?;
        let (Some(call), memory) = (call, self.memory.each_ref().map(Allocation::handle)) else {
            return Ok(None);
        };
        stream.queue.enqueue(&format_args!("doing a {self}"), timed, |queue, event| {
            call(queue, memory, event)
        })
    }

    /// Queues it on the device's own stream.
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
