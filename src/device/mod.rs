//! OpenCL devices, their memory and their programs. No other module uses OpenCL directly.

mod budget;
mod buffer;
mod discovery;
mod kernel;
mod pinned;
mod program;
mod stream;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ocl::core;

pub use budget::MemoryPlan;
pub use buffer::Buffer;
pub(crate) use buffer::RawBuffer;
pub use bytemuck::{Pod, Zeroable};
pub use discovery::{DeviceInfo, DeviceKind, list};
pub(crate) use kernel::Kernel;
pub use kernel::Range;
pub(crate) use program::embedded;
pub use program::{Program, Source};
pub(crate) use stream::Event;

use crate::error::{Error, Result, invalid};

/// Names the device that [`Device::preferred`] opens, by its index in [`list`].
const CHOICE: &str = "SCHLIEREN_DEVICE";

/// An open device with one in-order command queue. Clones share both.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    info: DeviceInfo,
    /// Made when first needed.
    pinned: Mutex<Vec<pinned::Pinned>>,
    stream: stream::Stream,
    programs: Mutex<HashMap<String, core::Program>>,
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
        let properties = core::ContextProperties::new().platform(info.platform_id);
        let context = core::create_context(Some(&properties), &[info.id], None, None)
            .map_err(failure("opening the device"))?;
        Ok(Self(Arc::new(Shared {
            stream: stream::Stream::new(&context, info.id)?,
            programs: Mutex::default(),
            pinned: Mutex::default(),
            ledger: Mutex::new(budget::Ledger::new(&info)),
            info,
            context,
        })))
    }

    /// What the device is and what it has.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Waits until all queued work is done.
    pub fn finish(&self) -> Result<()> {
        self.0.stream.finish()
    }

    /// Sends queued work on its way without waiting for it.
    pub(crate) fn flush(&self) -> Result<()> {
        self.0.stream.flush()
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

/// Turns an OpenCL status into our error, saying what was being done.
fn failure(doing: impl fmt::Display) -> impl FnOnce(core::Error) -> Error {
    move |error| match error.api_status() {
        Some(core::Status::CL_MEM_OBJECT_ALLOCATION_FAILURE) => Error::Memory(format!(
            "the device ran out of memory while {doing}; another program may be using it"
        )),
        Some(status) => Error::Device(format!("OpenCL reported {status:?} while {doing}")),
        None => Error::Device(format!("OpenCL failed while {doing}: {error}")),
    }
}

/// Locks a mutex whose data stays whole even if another thread panicked while holding it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
