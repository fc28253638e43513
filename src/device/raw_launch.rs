//! A kernel launch through the `ocl` crate alone. It is the baseline for the scheduler's overhead.

use ocl::core::{self, ArgVal, CommandQueue};

use super::driver::failure;
use super::{Buffer, Program};
use crate::error::Result;

/// A launch of one work-item on a plain command queue. The kernel takes one buffer.
pub(crate) struct RawLaunch {
    queue: CommandQueue,
    kernel: core::Kernel,
    _buffer: Buffer<u32>,
}

impl RawLaunch {
    /// # Safety
    /// The kernel must stay inside the buffer.
    pub unsafe fn new(program: &Program, name: &str, buffer: &Buffer<u32>) -> Result<Self> {
        let (device, handle) = (program.device(), buffer.raw().handle());
        let make = || {
            let kernel = core::create_kernel(&program.compiled.handle, name)?;
            // SAFETY: the pointer is to one handle, which OpenCL copies at once.
            let memory =
                unsafe { ArgVal::from_raw(size_of_val(&handle), (&raw const handle).cast(), true) };
            core::set_kernel_arg(&kernel, 0, memory)?;
            let queue = core::create_command_queue(&device.0.context, device.info().id, None)?;
            Ok(Self { queue, kernel, _buffer: buffer.clone() })
        };
        make().map_err(failure("preparing a raw launch"))
    }

    pub fn enqueue(&self, times: u64) -> Result<()> {
        // SAFETY: the caller of `new` has promised that the kernel stays inside the buffer.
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
