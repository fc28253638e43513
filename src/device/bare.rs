//! A launch through the `ocl` crate alone, against which the scheduler's cost is measured.

use ocl::core::{self, ArgVal, CommandQueue};

use super::{Buffer, Program, failure};
use crate::error::Result;

/// One work-item of a kernel that takes one buffer, on a plain queue.
pub(crate) struct BareLaunch {
    queue: CommandQueue,
    kernel: core::Kernel,
    _buffer: Buffer<u32>,
}

impl BareLaunch {
    /// # Safety
    /// The kernel must stay inside the buffer.
    pub unsafe fn new(program: &Program, name: &str, buffer: &Buffer<u32>) -> Result<Self> {
        let (device, handle) = (program.device(), buffer.raw().handle());
        let make = || {
            let kernel = core::create_kernel(&program.built.handle, name)?;
            // SAFETY: the pointer is to one handle, which OpenCL copies at once.
            let memory =
                unsafe { ArgVal::from_raw(size_of_val(&handle), (&raw const handle).cast(), true) };
            core::set_kernel_arg(&kernel, 0, memory)?;
            let queue = core::create_command_queue(&device.0.context, device.info().id, None)?;
            Ok(Self { queue, kernel, _buffer: buffer.clone() })
        };
        make().map_err(failure("making a bare launch"))
    }

    pub fn enqueue(&self, times: u64) -> Result<()> {
        // SAFETY: promised by the caller of `new`.
        let once = |_| unsafe {
            let (no_wait, no_event) = (None::<&core::Event>, None::<&mut core::Event>);
            core::enqueue_kernel(
                &self.queue,
                &self.kernel,
                1,
                None,
                &[1; 3],
                Some([1; 3]),
                no_wait,
                no_event,
            )
        };
        (0..times)
            .try_for_each(once)
            .and_then(|()| core::flush(&self.queue))
            .map_err(failure("launching"))
    }

    pub fn finish(&self) -> Result<()> {
        core::finish(&self.queue).map_err(failure("running queued work"))
    }
}
