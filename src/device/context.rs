//! An open device: its OpenCL context, its default queue, its memory budget and its program cache.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use ocl::core;

use super::budget::MemoryBudget;
use super::cache::ProgramCache;
use super::driver::{Mapping, Queue, choice, failure, pocl};
use super::{DeviceInfo, MemoryPlan, PoolStatistics, list, lock};
use crate::error::{Error, Result, invalid};
use crate::text;

/// The environment variable that selects the device of [`Device::preferred`], by its index in
/// [`list`].
const DEVICE_VARIABLE: &str = "SCHLIEREN_DEVICE";

/// An open device, with its own OpenCL context and a default [`Stream`](super::Stream). Clones share both, and
/// anything that was created on the device keeps it open.
#[derive(Clone)]
pub struct Device(pub(super) Arc<Context>);

/// The state that the clones of a device share. The OpenCL context is last, so it is dropped last.
pub(super) struct Context {
    info: DeviceInfo,
    /// The idle staging buffers for large transfers. They are allocated on first use.
    pub staging: Mutex<Vec<Mapping>>,
    /// The queue of the default stream.
    pub queue: Arc<Queue>,
    pub cache: ProgramCache,
    pub budget: Mutex<MemoryBudget>,
    pub context: core::Context,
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
        Self::with_info(info)
    }

    pub(super) fn with_info(info: DeviceInfo) -> Result<Self> {
        if info.platform == pocl::PLATFORM {
            pocl::require_cache()?;
        }
        let properties = core::ContextProperties::new().platform(info.platform_id);
        let context = core::create_context(Some(&properties), &[info.id], None, None)
            .map_err(failure("opening the device"))?;
        Ok(Self(Arc::new(Context {
            queue: Queue::new(&context, info.id)?,
            staging: Mutex::default(),
            cache: ProgramCache::new(&info),
            budget: Mutex::new(MemoryBudget::new(&info)),
            info,
            context,
        })))
    }

    /// The identity, the limits and the capabilities of the device.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Waits until the work on the default stream is done.
    pub fn finish(&self) -> Result<()> {
        self.0.queue.finish()
    }

    /// Checks that `other`, which holds `what`, is a clone of this device.
    pub(crate) fn require_same(&self, other: &Self, what: &str) -> Result<()> {
        match self == other {
            true => Ok(()),
            false => Err(invalid!("{what} belongs to another `Device`; open one and clone it")),
        }
    }

    /// Sets the folder in which compiled programs are cached between runs, or disables the cache.
    /// The default is `SCHLIEREN_CACHE`, or else `schlieren` in the user's cache folder.
    pub fn set_cache(&self, folder: Option<&Path>) {
        self.0.cache.set_folder(folder);
    }

    /// A warning with advice, if the cache folder cannot be written.
    pub(crate) fn cache_warning(&self) -> Option<String> {
        self.0.cache.warning()
    }

    /// Memoises a choice, such as the result of autotuning, in memory and in the disk cache. `find`
    /// is called only if no run has stored an answer under `question`.
    pub(crate) fn memoize(&self, question: &str, find: impl FnOnce() -> u8) -> u8 {
        self.0.cache.memoize(question, find)
    }

    /// Lowers the memory budget until the returned guard is dropped.
    pub(crate) fn limit_memory_scoped(&self, bytes: u64) -> Limit {
        lock(&self.0.budget).scoped_limits.push(bytes);
        Limit { device: self.clone(), bytes }
    }

    /// Sets the memory budget, which limits the total size of this library's buffers on the device.
    /// The device's own size still applies.
    pub fn limit_memory(&self, bytes: u64) {
        lock(&self.0.budget).limit = bytes.min(self.info().memory);
    }

    /// Limits the size of one buffer, to try a job against the limits of a smaller device.
    pub fn limit_buffer_size(&self, bytes: u64) {
        lock(&self.0.budget).largest_buffer = bytes.min(self.info().largest_buffer);
    }

    /// The memory of this library's buffers on the device, by label.
    pub fn memory_in_use(&self) -> MemoryPlan {
        lock(&self.0.budget).in_use.clone()
    }

    /// A line of text with the memory in use by label, the idle memory in the pool, and the budget.
    pub fn memory_report(&self) -> String {
        let budget @ MemoryBudget { in_use, pool, .. } = &*lock(&self.0.budget);
        let [limit, idle] = [budget.effective_limit(), pool.statistics.idle_bytes]
            .map(|size| text::bytes(size as f64));
        format!("{in_use} in use and {idle} idle in the pool, of {limit}")
    }

    /// The number of bytes that are left in the budget.
    pub fn memory_available(&self) -> u64 {
        lock(&self.0.budget).available()
    }

    /// The size of the largest buffer that can be allocated.
    pub(crate) fn largest_buffer(&self) -> u64 {
        lock(&self.0.budget).largest_buffer
    }

    /// Returns an [`Error::Memory`] unless the plan fits beside the memory that is already in use.
    pub fn admit(&self, plan: &MemoryPlan) -> Result<()> {
        lock(&self.0.budget).admit(plan)
    }

    /// The state of the memory pool behind [`Buffer::pooled`](super::Buffer::pooled).
    pub fn pool_statistics(&self) -> PoolStatistics {
        lock(&self.0.budget).pool.statistics
    }

    /// Returns the memory pool's idle blocks to the driver. That also happens whenever the budget
    /// needs their memory.
    pub fn release_pool(&self) {
        lock(&self.0.budget).pool.release();
    }
}

/// A guard that lifts its limit from the memory budget when it is dropped.
pub(crate) struct Limit {
    device: Device,
    bytes: u64,
}

impl Drop for Limit {
    fn drop(&mut self) {
        let limits = &mut lock(&self.device.0.budget).scoped_limits;
        if let Some(index) = limits.iter().position(|&bytes| bytes == self.bytes) {
            limits.swap_remove(index);
        }
    }
}

/// Clones are equal. A device that was opened twice is not equal to itself, because the two
/// contexts cannot share buffers.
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
    match std::env::var(DEVICE_VARIABLE) {
        Ok(text) if !text.is_empty() => text.trim().parse().map_err(|_| {
            invalid!("{DEVICE_VARIABLE} is `{text}`; it takes an index from `schlieren devices`")
        }),
        _ => choice::best(&list()?).ok_or(Error::NoDevice),
    }
}

/// The indices of all devices of the best class, such as every discrete GPU. A card that two
/// drivers offer counts once. For a CPU it is the preferred device alone.
pub fn best_indices() -> Result<Vec<usize>> {
    let devices = list()?;
    Ok(choice::peers(&devices, choice::best(&devices).ok_or(Error::NoDevice)?))
}
