//! Untyped device memory, which counts against the memory budget until it is dropped.

use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use ocl::core::{self, Mem, MemFlags};
use ocl::ffi::{self, cl_command_queue, cl_event, cl_int, cl_mem};

use super::driver::failure;
use super::{Device, Stream, lock, memory_pool};
use crate::error::Result;

/// A part of the memory budget, which is released when dropped.
pub(super) struct Reservation {
    device: Device,
    label: String,
    bytes: u64,
}

impl Reservation {
    pub fn new(device: &Device, label: &str, bytes: usize) -> Result<Self> {
        lock(&device.0.budget).reserve(label, bytes as u64)?;
        Ok(Self { device: device.clone(), label: label.to_owned(), bytes: bytes as u64 })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        lock(&self.device.0.budget).release(&self.label, self.bytes);
    }
}

struct MemoryBlock {
    mem: Mem,
    bytes: usize,
    reservation: Reservation,
    /// Whether the block may be reused. Only work on the default stream is sure to finish before
    /// the next owner's starts.
    returns_to_pool: AtomicBool,
    /// For an image that shares a buffer's memory: that buffer, and the streams that used the
    /// image.
    backing: Option<(Allocation, Mutex<Vec<Stream>>)>,
}

impl Drop for MemoryBlock {
    fn drop(&mut self) {
        // pocl's queued commands keep only the buffer alive, not the image, so they must finish
        // first.
        if let Some((_, streams)) = &self.backing {
            lock(streams).iter().for_each(|stream| drop(stream.finish()));
        }
        if *self.returns_to_pool.get_mut() {
            let Reservation { device, bytes, .. } = &self.reservation;
            lock(&device.0.budget).pool.keep(*bytes, self.mem.clone());
        }
    }
}

/// The direction of a transfer between the host and a device.
#[derive(Clone, Copy)]
pub(super) enum Direction {
    Upload,
    Download,
}

/// A shared handle to the memory of a buffer or an image.
#[derive(Clone)]
pub(crate) struct Allocation(Arc<MemoryBlock>);

impl Allocation {
    pub(super) fn new(
        mem: Mem,
        bytes: usize,
        reservation: Reservation,
        backing: Option<Self>,
    ) -> Self {
        let backing = backing.map(|buffer| (buffer, Mutex::default()));
        Self(Arc::new(MemoryBlock {
            mem,
            bytes,
            reservation,
            returns_to_pool: false.into(),
            backing,
        }))
    }

    pub(super) fn exact(device: &Device, label: &str, bytes: usize) -> Result<Self> {
        let reservation = Reservation::new(device, label, bytes)?;
        Ok(Self::new(create(device, label, bytes)?, bytes, reservation, None))
    }

    /// Takes a block from the memory pool. If the budget has room only for the exact size, the pool
    /// is bypassed.
    pub(super) fn pooled(device: &Device, label: &str, bytes: usize) -> Result<Self> {
        let size = memory_pool::bin_size(bytes as u64);
        if size > device.memory_available().min(device.largest_buffer()) {
            return Self::exact(device, label, bytes);
        }
        let idle = lock(&device.0.budget).pool.take(size);
        let reservation = Reservation::new(device, label, size as usize)?;
        let mem = idle.map_or_else(|| create(device, label, size as usize), Ok)?;
        Ok(Self(Arc::new(MemoryBlock {
            mem,
            bytes,
            reservation,
            returns_to_pool: true.into(),
            backing: None,
        })))
    }

    pub(super) fn handle(&self) -> cl_mem {
        self.0.mem.as_ptr()
    }

    pub fn device(&self) -> &Device {
        &self.0.reservation.device
    }

    pub fn label(&self) -> &str {
        &self.0.reservation.label
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes
    }

    /// The OpenCL call that copies a range of this buffer's bytes from or to the host.
    ///
    /// # Safety
    /// `host` must be valid for that many bytes until the copy is done. A download writes to them.
    pub(super) unsafe fn transfer(
        &self,
        direction: Direction,
        bytes: Range<usize>,
        host: *mut u8,
        blocking: bool,
    ) -> impl FnOnce(cl_command_queue, *mut cl_event) -> cl_int {
        let (host, blocking, none) = (host.cast(), blocking.into(), ptr::null());
        let (mem, at, size) = (self.handle(), bytes.start, bytes.len());
        // SAFETY: the caller vouches for `host`, and the list of events to wait for is empty.
        move |queue, event| unsafe {
            match direction {
                Direction::Download => {
                    ffi::clEnqueueReadBuffer(queue, mem, blocking, at, size, host, 0, none, event)
                }
                Direction::Upload => {
                    ffi::clEnqueueWriteBuffer(queue, mem, blocking, at, size, host, 0, none, event)
                }
            }
        }
    }

    /// Records that a stream uses the memory. Call it before queueing the command.
    pub fn record_use(&self, stream: &Stream) -> Result<()> {
        stream.device().require_same(self.device(), self.label())?;
        if !stream.is_default() && self.0.returns_to_pool.swap(false, Ordering::Relaxed) {
            // The previous owner's work may still be queued on the default stream.
            self.device().finish()?;
        }
        let Some((buffer, streams)) = &self.0.backing else { return Ok(()) };
        let mut streams = lock(streams);
        streams.retain(|known| !Arc::ptr_eq(&known.queue, &stream.queue));
        streams.push(stream.clone());
        buffer.record_use(stream)
    }
}

fn create(device: &Device, label: &str, bytes: usize) -> Result<Mem> {
    // SAFETY: no host pointer is handed over.
    unsafe { core::create_buffer::<_, u8>(&device.0.context, MemFlags::READ_WRITE, bytes, None) }
        .map_err(failure(format_args!("allocating {label}")))
}
