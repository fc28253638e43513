//! The 32-bit sums in front of a fluence's 64-bit ones. `cl/photon/scoring/narrow_sums.cl` explains
//! them.

use crate::device::{Buffer, Device, Program, Range};
use crate::error::Result;
use crate::photon::record::GROUP;
use crate::schedule::{Launch, Schedule, Task};

/// They serve one propagation at a time.
#[derive(Debug)]
pub(in crate::photon) struct NarrowSums {
    pub(super) sums: Buffer<u32>,
    wide: Vec<Buffer<u64>>,
}

impl NarrowSums {
    /// The wide sums are equally long. Narrow ones change no result, so there are none where memory
    /// is short.
    pub fn new(device: &Device, mut wide: Vec<Buffer<u64>>) -> Result<Self> {
        let count = |wide: &[Buffer<u64>]| wide.iter().map(Buffer::len).sum::<usize>();
        if (count(&wide) * size_of::<u32>()) as u64 > device.memory_available() / 4 {
            wide.clear();
        }
        Ok(Self { sums: Buffer::pooled(device, "fluence", count(&wide))?, wide })
    }

    /// The amount from which an addition goes straight to a wide sum.
    pub(super) fn limit(&self) -> u32 {
        if self.wide.is_empty() { 0 } else { 1 << 31 }
    }

    /// Returns the work of a propagation, whose program this is, and of emptying the narrow sums
    /// into the wide ones after it, or after its interruption.
    pub fn around(&self, steps: Schedule, program: &Program) -> Result<Schedule> {
        if self.wide.is_empty() {
            return Ok(steps);
        }
        let widen =
            self.wide.iter().zip(0..).try_fold(Schedule::new(), |all, (wide, quantity)| {
                let launch = Launch::new(program, "widen_sums", Range::linear(wide.len(), GROUP));
                let count = wide.len() as u32;
                let launch = launch.buffer(wide).buffer(&self.sums).value(quantity * count);
                launch.value(count).builtin().map(|task| all.then(task))
            })?;
        Ok(Schedule::from(Task::fill(&self.sums, 0)).then(steps.finally(widen)))
    }
}
