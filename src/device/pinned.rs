//! Large uploads through pinned memory, which a GPU reads at full speed while the host goes on.

use std::ptr::NonNull;

use bytemuck::Pod;
use ocl::core::{self, CommandQueue, MapFlags, Mem, MemFlags};

use super::{Buffer, Device, failure, lock};
use crate::error::Result;

/// The host fills one such portion while the device reads the other.
const PORTION_BYTES: usize = 16 << 20;

const NO_WAIT: Option<&core::Event> = None;

/// Host memory that the driver has mapped, with the last transfer from it.
pub(super) struct Pinned {
    start: NonNull<u8>,
    reading: Option<core::Event>,
    mem: Mem,
    queue: CommandQueue,
}

// SAFETY: the mapping belongs to this value alone, and OpenCL's handles may pass between threads.
unsafe impl Send for Pinned {}

impl Pinned {
    fn new(device: &Device) -> core::Result<Self> {
        let (queue, flags) =
            (device.0.stream.queue().clone(), MemFlags::READ_WRITE | MemFlags::ALLOC_HOST_PTR);
        // SAFETY: no host pointer is handed over, the mapping blocks, and it is cleared before use.
        unsafe {
            let mem = core::create_buffer::<_, u8>(&device.0.context, flags, PORTION_BYTES, None)?;
            let no_event = None::<&mut core::Event>;
            let both = MapFlags::READ | MapFlags::WRITE;
            let mut map = core::enqueue_map_buffer::<u8, _, _, _>(
                &queue,
                &mem,
                true,
                both,
                0,
                PORTION_BYTES,
                NO_WAIT,
                no_event,
            )?;
            let start = NonNull::new(map.as_mut_ptr()).ok_or("the mapping is null")?;
            start.write_bytes(0, PORTION_BYTES);
            Ok(Self { start, reading: None, mem, queue })
        }
    }

    /// Waits until the device has read it.
    fn bytes(&mut self) -> core::Result<&mut [u8]> {
        self.reading.take().map_or(Ok(()), |event| core::wait_for_event(&event))?;
        // SAFETY: the mapping lasts as long as `self`, and no transfer is using it.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), PORTION_BYTES) })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: this is the pointer that mapping `mem` gave.
        let map = unsafe { core::MemMap::from_raw(self.start.as_ptr()) };
        let _ = core::enqueue_unmap_mem_object(
            &self.queue,
            &self.mem,
            &map,
            NO_WAIT,
            None::<&mut core::Event>,
        );
        let _ = core::finish(&self.queue);
    }
}

impl<T: Pod> Buffer<T> {
    /// Sets every element, after the work queued so far. `make` gets the first index of a portion
    /// and room for it.
    pub(crate) fn fill_from(&self, make: impl Fn(usize, &mut [T]) -> Result<()>) -> Result<()> {
        let (device, size) = (self.raw().device(), size_of::<T>());
        let fault = || failure(format!("writing {}", self.raw().label()));
        // Taken out, so that no lock is held while `make` runs.
        let mut portions = std::mem::take(&mut *lock(&device.0.pinned));
        for (number, first) in (0..self.len()).step_by(PORTION_BYTES / size).enumerate() {
            if portions.len() <= number % 2 {
                portions.push(Pinned::new(device).map_err(fault())?);
            }
            let (pinned, mut event) = (&mut portions[number % 2], core::Event::null());
            let count = (self.len() - first).min(PORTION_BYTES / size);
            let bytes = &mut pinned.bytes().map_err(fault())?[..count * size];
            make(first, bytemuck::cast_slice_mut(bytes))?;
            let (queue, mem) = (device.0.stream.queue(), self.raw().mem());
            // SAFETY: the portion is not touched or unmapped until the event has passed.
            unsafe {
                core::enqueue_write_buffer(
                    queue,
                    mem,
                    false,
                    first * size,
                    bytes,
                    NO_WAIT,
                    Some(&mut event),
                )
            }
            .map_err(fault())?;
            pinned.reading = Some(event);
            device.flush()?;
        }
        *lock(&device.0.pinned) = portions;
        Ok(())
    }
}
