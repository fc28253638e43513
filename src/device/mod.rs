//! OpenCL devices, their memory and their programs. No other module uses OpenCL directly.
//!
//! Kernels are launched through [`schedule`](crate::schedule). `docs/kernels.md` teaches both.

mod allocation;
mod argument;
mod array;
mod bare;
mod budget;
mod buffer;
mod cache;
mod command;
mod discovery;
mod image;
mod kernel;
mod pinned;
mod pocl;
mod pool;
mod program;
mod signature;
mod source;
mod staging;
mod stream;

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ocl::core;

pub(crate) use allocation::Allocation;
pub(crate) use argument::Argument;
pub use array::{Array, Number};
pub(crate) use bare::BareLaunch;
pub(crate) use budget::Limit;
pub use budget::MemoryPlan;
pub use buffer::{Buffer, View};
#[doc(no_inline)]
pub use bytemuck::{Pod, Zeroable};
pub(crate) use command::Command;
pub use command::Pitched;
pub use discovery::{DeviceInfo, DeviceKind, list};
pub use image::{Extent, Image, Texel};
pub(crate) use kernel::Kernel;
pub use kernel::Range;
pub use pinned::{Pinned, Transfer};
pub use pool::{PoolStatistics, bin_size};
pub use program::Program;
pub(crate) use signature::{Element, Space};
pub use source::Source;
pub(crate) use source::embedded;
pub use stream::{Event, Stream};

use crate::error::{Error, Result, invalid};

/// Names the device that [`Device::preferred`] opens, by its index in [`list`].
const CHOICE: &str = "SCHLIEREN_DEVICE";

/// An open device, with a context and a [`Stream`] of its own. Clones share them, and whatever was
/// made on it keeps it open.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    info: DeviceInfo,
    /// For large transfers; made when first needed.
    portions: Mutex<Vec<Pinned<u8>>>,
    queue: Arc<stream::Queue>,
    programs: Mutex<HashMap<String, Arc<program::Built>>>,
    answers: Mutex<HashMap<String, u8>>,
    cache: Mutex<Option<PathBuf>>,
    ledger: Mutex<budget::Ledger>,
    context: core::Context,
}

impl Device {
    /// Opens the best GPU, or a CPU if there is none. `SCHLIEREN_DEVICE` overrides the choice.
    pub fn preferred() -> Result<Self> {
        Self::open(preferred_index()?)
    }

    /// Opens the device with this index in [`list`].
    pub fn open(index: usize) -> Result<Self> {
        let devices = list()?;
        let Some(info) = devices.get(index).cloned() else {
            let known: Vec<String> = devices.iter().map(|d| format!("\n  {d}")).collect();
            return Err(invalid!("there is no device {index}; choose one of{}", known.concat()));
        };
        if info.platform == pocl::PLATFORM {
            pocl::require_cache()?;
        }
        let properties = core::ContextProperties::new().platform(info.platform_id);
        let context = core::create_context(Some(&properties), &[info.id], None, None)
            .map_err(failure("opening the device"))?;
        Ok(Self(Arc::new(Shared {
            queue: stream::Queue::new(&context, info.id)?,
            programs: Mutex::default(),
            answers: Mutex::default(),
            portions: Mutex::default(),
            cache: Mutex::new(cache::default_folder()),
            ledger: Mutex::new(budget::Ledger::new(&info)),
            info,
            context,
        })))
    }

    /// What the device is and what it has.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Waits until the work on its own stream is done.
    pub fn finish(&self) -> Result<()> {
        self.0.queue.finish()
    }

    /// An error unless `other`, on which `what` lives, is a clone of this device.
    pub(crate) fn require_same(&self, other: &Self, what: &str) -> Result<()> {
        match self == other {
            true => Ok(()),
            false => Err(invalid!("{what} belongs to another `Device`; open one and clone it")),
        }
    }
}

/// Clones are equal; a device that was opened twice is not, since buffers cannot pass between them.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({})", self.info())
    }
}

/// The index of the device that [`Device::preferred`] opens.
pub fn preferred_index() -> Result<usize> {
    match std::env::var(CHOICE) {
        Ok(text) if !text.is_empty() => text.trim().parse().map_err(|_| {
            invalid!("{CHOICE} is `{text}`; it takes an index from `schlieren devices`")
        }),
        _ => discovery::best(&list()?).ok_or(Error::NoDevice),
    }
}

/// The indices of all devices of the best kind: every card, or else the preferred device alone.
pub fn best_indices() -> Result<Vec<usize>> {
    let devices = list()?;
    Ok(discovery::peers(&devices, discovery::best(&devices).ok_or(Error::NoDevice)?))
}

/// Turns an OpenCL status into our error, saying what was being done.
fn failure(doing: impl fmt::Display) -> impl FnOnce(core::Error) -> Error {
    move |error| match error.api_status() {
        Some(status) => reported(status as _, doing),
        None => Error::Device(format!("OpenCL failed while {doing}: {error}")),
    }
}

/// The same for the status of a direct call.
#[inline]
fn checked(status: ocl::ffi::cl_int, doing: &dyn fmt::Display) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    Err(reported(status, doing))
}

fn reported(status: ocl::ffi::cl_int, doing: impl fmt::Display) -> Error {
    let meaning = match status {
        ocl::ffi::CL_MEM_OBJECT_ALLOCATION_FAILURE | ocl::ffi::CL_OUT_OF_HOST_MEMORY => {
            return Error::Memory(format!(
                "memory ran out while {doing}; another program may be using it"
            ));
        }
        ocl::ffi::CL_OUT_OF_RESOURCES => {
            ": a kernel left its buffers, or needs too much for its work-group"
        }
        ocl::ffi::CL_MEM_COPY_OVERLAP => ": the source and the target overlap",
        ocl::ffi::CL_INVALID_WORK_GROUP_SIZE | ocl::ffi::CL_INVALID_WORK_ITEM_SIZE => {
            ": the work-group does not suit the kernel"
        }
        _ => "",
    };
    Error::Device(format!("OpenCL reported status {status} while {doing}{meaning}"))
}

/// Locks a mutex whose data stays whole even if another thread panicked while holding it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
