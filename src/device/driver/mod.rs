//! Thin wrappers of the OpenCL driver, on which [`Device`](super::Device) is built.

pub(super) mod choice;
mod discovery;
#[cfg(all(feature = "load-opencl", target_os = "linux"))]
mod loader;
mod makers;
mod mapping;
pub(super) mod pocl;
mod queue;
mod status;

pub use discovery::{DeviceInfo, DeviceKind, list};
pub(super) use mapping::Mapping;
pub(super) use queue::{Queue, wait_for_event};
pub(super) use status::{checked, failure};
