//! Typed device memory.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use ocl::core::{self, Mem, MemFlags};

use super::{Device, Event, failure, lock};
use crate::error::{Result, require};

const NO_WAIT: Option<&core::Event> = None;

/// A share of the budget, given back when dropped.
struct Reservation {
    device: Device,
    label: String,
    bytes: usize,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        lock(&self.device.0.ledger).release(&self.label, self.bytes as u64);
    }
}

/// A buffer without its element type, as tasks hold it.
#[derive(Clone)]
pub(crate) struct RawBuffer(Arc<(Mem, Reservation)>);

impl RawBuffer {
    pub(super) fn mem(&self) -> &Mem {
        &self.0.0
    }

    pub fn device(&self) -> &Device {
        &self.0.1.device
    }

    pub fn label(&self) -> &str {
        &self.0.1.label
    }

    pub fn bytes(&self) -> usize {
        self.0.1.bytes
    }

    /// Queues a fill with a pattern whose size is a power of two up to 128 bytes.
    pub fn fill(&self, pattern: &[u8], timed: bool) -> Result<Option<Event>> {
        let label = self.label();
        require!(
            pattern.len().is_power_of_two() && pattern.len() <= 128,
            "cannot fill {label}: OpenCL takes no pattern of {} bytes",
            pattern.len()
        );
        self.device().0.stream.enqueue(timed, |queue, event| {
            let event = event
                .map_or(std::ptr::null_mut(), |e| core::ClNullEventPtr::alloc_new(&mut &mut *e));
            // SAFETY: the pattern is copied before the call returns, and the range is the buffer's.
            let status = unsafe {
                ocl::ffi::clEnqueueFillBuffer(
                    queue.as_ptr(),
                    self.mem().as_ptr(),
                    pattern.as_ptr().cast(),
                    pattern.len(),
                    0,
                    self.bytes(),
                    0,
                    std::ptr::null(),
                    event,
                )
            };
            match status {
                0 => Ok(()),
                _ => {
                    Err(failure(format_args!("filling {label}"))(format!("status {status}").into()))
                }
            }
        })
    }

    /// Queues a copy of the whole buffer into one of the same size.
    pub fn copy_to(&self, target: &Self, timed: bool) -> Result<Option<Event>> {
        let (from, to) = (self.label(), target.label());
        self.device().require_same(target.device(), to)?;
        require!(self.bytes() == target.bytes(), "cannot copy {from} to {to}: their sizes differ");
        self.device().0.stream.enqueue(timed, |queue, event| {
            let (source, target, bytes) = (self.mem(), target.mem(), self.bytes());
            core::enqueue_copy_buffer::<u8, _, _, _>(
                queue, source, target, 0, 0, bytes, NO_WAIT, event,
            )
            .map_err(failure(format_args!("copying {from} to {to}")))
        })
    }
}

/// An array of `T` on a device. Clones are handles to the same memory.
#[derive(Clone)]
pub struct Buffer<T> {
    raw: RawBuffer,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Allocates `len` elements with arbitrary content. The label appears in memory reports.
    pub fn new(device: &Device, label: &str, len: usize) -> Result<Self> {
        // OpenCL has no empty buffers.
        let bytes = len.max(1).saturating_mul(size_of::<T>().max(1));
        lock(&device.0.ledger).reserve(label, bytes as u64)?;
        let reservation = Reservation { device: device.clone(), label: label.to_owned(), bytes };
        // SAFETY: no host pointer is handed over.
        let mem = unsafe {
            core::create_buffer::<_, u8>(&device.0.context, MemFlags::READ_WRITE, bytes, None)
        }
        .map_err(failure(format_args!("allocating {label}")))?;
        Ok(Self { raw: RawBuffer(Arc::new((mem, reservation))), len, element: PhantomData })
    }

    /// Allocates `len` elements and clears them.
    pub fn zeroed(device: &Device, label: &str, len: usize) -> Result<Self> {
        let buffer = Self::new(device, label, len)?;
        buffer.clear()?;
        Ok(buffer)
    }

    /// Allocates a copy of `data`.
    pub fn from_slice(device: &Device, label: &str, data: &[T]) -> Result<Self> {
        let buffer = Self::new(device, label, data.len())?;
        buffer.write(0, data)?;
        Ok(buffer)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Queues setting every byte to zero.
    pub fn clear(&self) -> Result<()> {
        // Wide patterns fill faster on the CPU.
        let width = 1 << self.raw.bytes().trailing_zeros().min(4);
        self.raw.fill(&[0; 16][..width], false).map(drop)
    }

    /// Copies `data` to the elements from `offset` on, after the work queued so far.
    pub fn write(&self, offset: usize, data: &[T]) -> Result<()> {
        let Some(start) = self.byte_offset(offset, data.len())? else { return Ok(()) };
        let (queue, bytes) =
            (self.raw.device().0.stream.queue(), bytemuck::cast_slice::<T, u8>(data));
        let no_event = None::<&mut core::Event>;
        // SAFETY: the call blocks, so `data` outlives the transfer.
        unsafe {
            core::enqueue_write_buffer(queue, self.raw.mem(), true, start, bytes, NO_WAIT, no_event)
        }
        .map_err(failure(format_args!("writing {}", self.raw.label())))
    }

    /// Waits for the work queued so far, and fills `data` from the elements at `offset`.
    pub fn read(&self, offset: usize, data: &mut [T]) -> Result<()> {
        let Some(start) = self.byte_offset(offset, data.len())? else { return Ok(()) };
        let (queue, bytes) =
            (self.raw.device().0.stream.queue(), bytemuck::cast_slice_mut::<T, u8>(data));
        let no_event = None::<&mut core::Event>;
        // SAFETY: the call blocks, so `data` outlives the transfer.
        unsafe {
            core::enqueue_read_buffer(queue, self.raw.mem(), true, start, bytes, NO_WAIT, no_event)
        }
        .map_err(failure(format_args!("reading {}", self.raw.label())))
    }

    /// Waits for the work queued so far and returns the first `count` elements.
    pub fn first(&self, count: usize) -> Result<Vec<T>> {
        self.byte_offset(0, count)?;
        let mut data = bytemuck::zeroed_vec(count);
        self.read(0, &mut data)?;
        Ok(data)
    }

    /// Waits for the work queued so far and returns every element.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.first(self.len)
    }

    pub(crate) fn raw(&self) -> &RawBuffer {
        &self.raw
    }

    /// Where a range starts, or `None` if it is empty.
    fn byte_offset(&self, offset: usize, count: usize) -> Result<Option<usize>> {
        require!(
            offset.checked_add(count).is_some_and(|end| end <= self.len),
            "{count} elements at {offset} do not fit in {}, which has {}",
            self.raw.label(),
            self.len
        );
        Ok((count > 0).then_some(offset * size_of::<T>()))
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({}, {} elements)", self.raw.label(), self.len)
    }
}
