//! Host memory that the driver has pinned, and copies that run while the host goes on.

use std::any::Any;
use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::{fmt, slice};

use bytemuck::Pod;
use ocl::core::Mem;
use ocl::ffi;

use super::stream::Queue;
use super::{Device, Event, Stream, View, checked};
use crate::error::{Result, invalid, require};

/// A slice in host memory that a GPU reaches at full speed, and without the host's help.
pub struct Pinned<T> {
    start: NonNull<T>,
    len: usize,
    mapped: NonNull<u8>,
    mem: Mem,
    queue: Arc<Queue>,
    /// Of registered memory. It is dropped after the driver's handle.
    owner: Option<Box<dyn Any + Send>>,
}

// SAFETY: the memory belongs to this value alone, and OpenCL's handles may pass between threads.
unsafe impl<T: Send> Send for Pinned<T> {}

impl<T: Pod> Pinned<T> {
    /// `len` zeros.
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>()).saturating_add(align_of::<T>());
        let (mem, mapped) = map(device, ffi::CL_MEM_ALLOC_HOST_PTR, bytes, ptr::null_mut())?;
        // SAFETY: the mapping has room for the padding and the elements.
        let start = unsafe {
            mapped.write_bytes(0, bytes);
            mapped.add(mapped.align_offset(align_of::<T>())).cast()
        };
        Ok(Self { start, len, mapped, mem, queue: device.0.queue.clone(), owner: None })
    }

    /// Pins memory that exists, such as a `Vec` or a mapped file, without moving it. The owner's
    /// elements are seen as `T`, so a vector of aligned pages serves. Drivers are fastest with memory
    /// that starts on a page.
    pub fn register<U: Pod>(
        device: &Device,
        owner: impl DerefMut<Target = [U]> + Send + 'static,
    ) -> Result<Self> {
        // On the heap, so that the slice stays where it is even if the owner holds it inline.
        let mut owner = Box::new(owner);
        let data: &mut [T] = bytemuck::try_cast_slice_mut(&mut owner[..]).map_err(|_| {
            invalid!("that memory is not aligned or sized for {}", std::any::type_name::<T>())
        })?;
        require!(size_of_val(data) > 0, "there is no memory to register");
        let (bytes, len, start) = (size_of_val(data), data.len(), NonNull::from(data).cast::<T>());
        let (mem, mapped) = map(device, ffi::CL_MEM_USE_HOST_PTR, bytes, start.as_ptr().cast())?;
        Ok(Self { start, len, mapped, mem, queue: device.0.queue.clone(), owner: Some(owner) })
    }
}

fn map(
    device: &Device,
    flags: ffi::cl_mem_flags,
    bytes: usize,
    host: *mut u8,
) -> Result<(Mem, NonNull<u8>)> {
    let (doing, mut status) = (format!("pinning {}", crate::text::bytes(bytes as f64)), 0);
    // SAFETY: `host` is null or has so many bytes, which outlive the buffer. The mapping blocks.
    unsafe {
        let mem =
            ffi::clCreateBuffer(device.0.context.as_ptr(), flags, bytes, host.cast(), &mut status);
        checked(status, &doing)?;
        let (mem, queue) = (Mem::from_raw_create_ptr(mem), device.0.queue.handle.as_ptr());
        let (both, no_event) = (ffi::CL_MAP_READ | ffi::CL_MAP_WRITE, ptr::null_mut());
        let start = ffi::clEnqueueMapBuffer(
            queue,
            mem.as_ptr(),
            1,
            both,
            0,
            bytes,
            0,
            ptr::null(),
            no_event,
            &mut status,
        );
        checked(status, &doing)?;
        Ok((
            mem,
            NonNull::new(start.cast())
                .ok_or_else(|| crate::Error::Device(format!("{doing} failed")))?,
        ))
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory lasts as long as `self`, and a transfer would own `self`.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        let (queue, mapped) = (self.queue.handle.as_ptr(), self.mapped.as_ptr().cast());
        // SAFETY: this is the pointer that mapping `mem` gave.
        unsafe {
            ffi::clEnqueueUnmapMemObject(
                queue,
                self.mem.as_ptr(),
                mapped,
                0,
                ptr::null(),
                ptr::null_mut(),
            )
        };
        if self.queue.finish().is_err() {
            // The driver may still touch it.
            std::mem::forget(self.owner.take());
        }
    }
}

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pinned({} elements)", self.len)
    }
}

/// A copy under way, which owns its host memory until it is done. Dropping it waits.
#[derive(Debug)]
#[must_use = "dropping a transfer waits for it"]
pub struct Transfer<T> {
    done: Completion,
    host: Pinned<T>,
}

/// Waits when dropped. It is the first field, and so goes before the memory.
#[derive(Debug)]
struct Completion(Option<Event>);

impl Drop for Completion {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(Event::wait);
    }
}

impl<T> Transfer<T> {
    /// Whether it is done, without waiting.
    pub fn is_done(&self) -> Result<bool> {
        self.done.0.as_ref().map_or(Ok(true), Event::is_done)
    }

    /// Waits for it, and gives the host memory back.
    pub fn wait(mut self) -> Result<Pinned<T>> {
        self.done.0.take().map_or(Ok(()), |event| event.wait()).map(|()| self.host)
    }
}

impl Stream {
    /// Queues a copy of the first elements of host memory into a buffer or a view.
    pub fn upload<T: Pod>(&self, from: Pinned<T>, to: impl Into<View<T>>) -> Result<Transfer<T>> {
        self.transfer(from, &to.into(), true)
    }

    /// Queues a copy of a buffer or a view into the first elements of host memory.
    pub fn download<T: Pod>(&self, from: impl Into<View<T>>, to: Pinned<T>) -> Result<Transfer<T>> {
        self.transfer(to, &from.into(), false)
    }

    fn transfer<T: Pod>(
        &self,
        host: Pinned<T>,
        view: &View<T>,
        upward: bool,
    ) -> Result<Transfer<T>> {
        let (memory, bytes, start) = (view.buffer.raw(), view.bytes(), host.start.as_ptr().cast());
        let (label, count) = (memory.label(), view.len());
        require!(
            count <= host.len,
            "{count} elements of {label} do not fit in pinned memory of {}",
            host.len
        );
        memory.lend_to(self)?;
        // SAFETY: both ranges are checked, and the transfer holds the host's until the event has passed.
        let copy = |queue, event| unsafe {
            let (mem, offset, size) = (memory.handle(), bytes.start, bytes.len());
            if upward {
                ffi::clEnqueueWriteBuffer(queue, mem, 0, offset, size, start, 0, ptr::null(), event)
            } else {
                ffi::clEnqueueReadBuffer(queue, mem, 0, offset, size, start, 0, ptr::null(), event)
            }
        };
        let done = (!bytes.is_empty())
            .then(|| self.queue.awaitable(&format_args!("copying {label}"), copy));
        Ok(Transfer { done: Completion(done.transpose()?), host })
    }
}
