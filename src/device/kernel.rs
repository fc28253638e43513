//! One kernel with its arguments, and the range of work-items it is launched over.

use ocl::core::{self, ArgVal, KernelInfo, KernelInfoResult};

use super::{Device, Event, Program, RawBuffer, failure};
use crate::error::{Result, invalid, require};

/// The work-items of a launch. There is no default work-group size: pocl's overflows its stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    items: [usize; 3],
    group: [usize; 3],
}

impl Range {
    /// At least `items` work-items in groups of `group`. The kernel must skip the surplus.
    pub fn linear(items: usize, group: usize) -> Self {
        Self::grid([items, 1, 1], [group, 1, 1])
    }

    /// At least `items` work-items along each axis. The kernel must skip the surplus.
    pub fn grid(items: [usize; 3], group: [usize; 3]) -> Self {
        let group = group.map(|size| size.max(1));
        Self { items: std::array::from_fn(|k| items[k].next_multiple_of(group[k])), group }
    }
}

pub(crate) struct Kernel {
    name: String,
    handle: core::Kernel,
    device: Device,
}

impl Kernel {
    pub fn new(program: &Program, name: &str, arguments: usize) -> Result<Self> {
        let handle = core::create_kernel(&program.handle, name)
            .map_err(|_| invalid!("the program has no kernel `{name}`"))?;
        if let Ok(KernelInfoResult::NumArgs(count)) =
            core::get_kernel_info(&handle, KernelInfo::NumArgs)
        {
            require!(
                count as usize == arguments,
                "`{name}` takes {count} arguments, not {arguments}"
            );
        }
        Ok(Self { name: name.to_owned(), handle, device: program.device.clone() })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The caller keeps the buffer alive for as long as it is bound.
    pub fn set_buffer(&mut self, index: usize, buffer: &RawBuffer) -> Result<()> {
        self.device.require_same(buffer.device(), buffer.label())?;
        self.set(index, ArgVal::mem(buffer.mem()))
    }

    pub fn set_value(&mut self, index: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the pointer and the size are one slice's, which OpenCL copies at once.
        self.set(index, unsafe { ArgVal::from_raw(bytes.len(), bytes.as_ptr().cast(), false) })
    }

    fn set(&mut self, index: usize, value: ArgVal<'_>) -> Result<()> {
        core::set_kernel_arg(&self.handle, index as u32, value)
            .map_err(failure(format_args!("setting argument {index} of `{}`", self.name)))
    }

    /// Queues the kernel; an empty range queues nothing.
    ///
    /// # Safety
    /// With its present arguments the kernel must stay inside its buffers.
    pub unsafe fn enqueue(&mut self, range: Range, timed: bool) -> Result<Option<Event>> {
        if range.items.contains(&0) {
            return Ok(None);
        }
        self.device.0.stream.enqueue(timed, |queue, event| {
            let (group, no_wait) = (Some(range.group), None::<&core::Event>);
            // SAFETY: passed on to the caller.
            unsafe {
                core::enqueue_kernel(
                    queue,
                    &self.handle,
                    3,
                    None,
                    &range.items,
                    group,
                    no_wait,
                    event,
                )
            }
            .map_err(failure(format_args!("launching `{}`", self.name)))
        })
    }
}
