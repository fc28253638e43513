//! The 32-bit sums in front of a fluence's 64-bit ones. `cl/photon/scoring/narrow_sums.cl` explains
//! them.

use crate::device::{Buffer, Device, Program, Range};
use crate::error::Result;
use crate::photon::record::GROUP;
use crate::schedule::{Launch, Schedule};

#[derive(Clone, Debug)]
pub(in crate::photon) struct NarrowSums(pub(super) Buffer<u32>);

impl NarrowSums {
    pub(super) fn new(device: &Device, count: usize) -> Result<Self> {
        Buffer::zeroed(device, "fluence", count).map(Self)
    }

    /// Returns the work of emptying them into the wide sums, which are equally long.
    pub(super) fn widen<'a>(
        &self,
        program: &Program,
        wide: impl Iterator<Item = &'a Buffer<u64>>,
    ) -> Result<Schedule> {
        wide.zip(0..).try_fold(Schedule::new(), |all, (wide, quantity)| {
            let launch = Launch::new(program, "widen_sums", Range::linear(wide.len(), GROUP));
            let count = wide.len() as u32;
            let launch = launch.buffer(wide).buffer(&self.0).value(quantity * count).value(count);
            Ok(all.then(launch.builtin()?))
        })
    }
}
