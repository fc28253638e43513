//! The scheduler: kernel tasks over ping-pong buffers, which are described once and replayed.
//!
//! This module knows nothing of flow or light. Both solvers return their steps as a [`Schedule`],
//! so they can be combined with each other and with your own tasks.
//!
//! ```
//! use schlieren::device::{Device, Program, Range, Source};
//! use schlieren::schedule::{Launch, Memory, Schedule, Task};
//!
//! let device = Device::preferred()?;
//! let text = "kernel void twice(global const int *from, global int *to) {
//!     to[get_global_id(0)] = 2 * from[get_global_id(0)];
//! }";
//! let program = Program::build(&device, &Source::new().file(("twice.cl", text)))?;
//! let memory = Memory::ping_pong(&device, "numbers", 1, 4)?;
//! memory.current(0).write(0, &[1, 2, 3, 4])?;
//!
//! let launch = Launch::new(&program, "twice", Range::linear(4, 4)).current(&memory).next(&memory);
//! // SAFETY: four work-items touch the four elements of each buffer.
//! let twice = unsafe { launch.task()? };
//! Schedule::from(twice).then(Task::flip(&memory)).run(3)?;
//! assert_eq!(memory.current(0).to_vec()?, [8, 16, 24, 32]);
//! # Ok::<(), schlieren::Error>(())
//! ```

mod action;
mod binding;
mod call;
mod launch;
#[cfg(test)]
pub(crate) mod layout;
mod memory;
mod pace;
mod paced_drain;
mod paced_rounds;
mod prepared;
mod profile;
mod queue;
mod queue_counters;
mod replay;
mod task;
mod watch;

pub use call::Call;
pub use launch::Launch;
pub use memory::Memory;
pub(crate) use pace::Pace;
pub use prepared::Prepared;
pub use profile::{Profile, TaskTime};
pub use queue::WorkQueue;
pub use task::{Schedule, Task};
pub(crate) use watch::{Stop, Watch, run_concurrently};
