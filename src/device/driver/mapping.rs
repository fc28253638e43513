//! Pinned host memory without a type. OpenCL pins memory by mapping a buffer that lives on the host.

use std::any::Any;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use ocl::core::{Context, Mem};
use ocl::ffi;

use super::queue::Queue;
use super::status::checked;
use crate::error::{Error, Result};
use crate::text;

/// A mapped buffer, which is unmapped when dropped.
pub(in crate::device) struct Mapping {
    start: NonNull<u8>,
    mem: Mem,
    queue: Arc<Queue>,
    /// The owner of registered memory. It is the last field, so that it outlives the driver's handle.
    owner: Option<Box<dyn Any + Send>>,
}

// SAFETY: the memory belongs to this value alone, and OpenCL's handles may pass between threads.
unsafe impl Send for Mapping {}

impl Mapping {
    /// Lets the driver allocate pinned memory, and sets it to zero.
    pub fn zeroed(context: &Context, queue: &Arc<Queue>, bytes: usize) -> Result<Self> {
        // SAFETY: no host pointer is handed over, and the mapping has `bytes` bytes.
        unsafe {
            let mapping =
                Self::new(context, queue, ffi::CL_MEM_ALLOC_HOST_PTR, bytes, ptr::null_mut())?;
            mapping.start.write_bytes(0, bytes);
            Ok(mapping)
        }
    }

    /// Pins existing memory, and keeps its owner alive.
    ///
    /// # Safety
    /// `host` must point to `bytes` bytes that stay valid until `owner` is dropped.
    pub unsafe fn register(
        context: &Context,
        queue: &Arc<Queue>,
        host: NonNull<u8>,
        bytes: usize,
        owner: Box<dyn Any + Send>,
    ) -> Result<Self> {
        // SAFETY: the mapping keeps the owner, so the bytes outlive the buffer.
        let mut mapping =
            unsafe { Self::new(context, queue, ffi::CL_MEM_USE_HOST_PTR, bytes, host.as_ptr()) }?;
        mapping.owner = Some(owner);
        Ok(mapping)
    }

    /// # Safety
    /// `host` must be null, or point to `bytes` bytes that outlive the mapping.
    unsafe fn new(
        context: &Context,
        queue: &Arc<Queue>,
        flags: ffi::cl_mem_flags,
        bytes: usize,
        host: *mut u8,
    ) -> Result<Self> {
        let (doing, mut status) = (format!("pinning {}", text::bytes(bytes as f64)), 0);
        // SAFETY: the caller vouches for `host`. The call that maps the buffer blocks.
        let (mem, start) = unsafe {
            let mem = ffi::clCreateBuffer(context.as_ptr(), flags, bytes, host.cast(), &mut status);
            checked(status, &doing)?;
            let mem = Mem::from_raw_create_ptr(mem);
            let start = ffi::clEnqueueMapBuffer(
                queue.handle.as_ptr(),
                mem.as_ptr(),
                ffi::CL_TRUE,
                ffi::CL_MAP_READ | ffi::CL_MAP_WRITE,
                0,
                bytes,
                0,
                ptr::null(),
                ptr::null_mut(),
                &mut status,
            );
            (mem, start)
        };
        checked(status, &doing)?;
        let start =
            NonNull::new(start.cast()).ok_or_else(|| Error::Device(format!("{doing} failed")))?;
        Ok(Self { start, mem, queue: queue.clone(), owner: None })
    }

    pub fn start(&self) -> NonNull<u8> {
        self.start
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let (queue, mem, start) =
            (self.queue.handle.as_ptr(), self.mem.as_ptr(), self.start.as_ptr().cast());
        // SAFETY: this is the pointer that mapping `mem` returned.
        unsafe { ffi::clEnqueueUnmapMemObject(queue, mem, start, 0, ptr::null(), ptr::null_mut()) };
        if self.queue.finish().is_err() {
            // The driver may still access the memory, so it is leaked.
            std::mem::forget(self.owner.take());
        }
    }
}
