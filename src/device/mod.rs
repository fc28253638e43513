//! OpenCL devices, their memory and their programs. No other module uses OpenCL directly.
//!
//! Kernels are launched through [`schedule`](crate::schedule). `docs/kernels.md` teaches both.

mod allocation;
mod argument;
mod array;
mod budget;
mod buffer;
mod cache;
mod command;
mod context;
mod driver;
mod image;
mod kernel;
mod memory_pool;
mod narrowing;
mod pinned;
mod pitched;
mod program;
mod range;
mod raw_launch;
mod signature;
mod source;
mod staging;
mod stream;
mod sync;

pub(crate) use allocation::Allocation;
pub(crate) use argument::Argument;
pub use array::{Array, Number};
pub use budget::MemoryPlan;
pub use buffer::{Buffer, View};
#[doc(no_inline)]
pub use bytemuck::{Pod, Zeroable};
pub(crate) use command::Command;
pub(crate) use context::Limit;
pub use context::{Device, best_indices, preferred_index};
pub use driver::{DeviceInfo, DeviceKind, list};
pub use image::{Extent, Image, Texel};
pub(crate) use kernel::Kernel;
pub use memory_pool::{PoolStatistics, bin_size};
#[doc(hidden)]
pub use narrowing::Narrowing;
pub use pinned::{Pinned, Transfer};
pub use pitched::Pitched;
pub use program::Program;
pub use range::Range;
pub(crate) use raw_launch::RawLaunch;
pub(crate) use signature::{Element, Space};
pub use source::Source;
pub use stream::{Event, Stream};
pub(crate) use sync::lock;
