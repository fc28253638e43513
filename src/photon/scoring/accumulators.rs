//! All the integer sums that a run keeps on a device, so that workers can merge and save them alike.

use std::sync::Mutex;

use crate::cluster::Ranks;
use crate::device::{Buffer, lock};
use crate::error::Result;
use crate::schedule::{Schedule, Task};

/// On the host they follow each other in one list.
#[derive(Clone, Debug, Default)]
pub(crate) struct Accumulators(pub(in crate::photon) Vec<Buffer<u64>>);

impl Accumulators {
    pub fn len(&self) -> usize {
        self.0.iter().map(Buffer::len).sum()
    }

    pub fn buffers(self) -> impl Iterator<Item = Buffer<u8>> {
        self.0.into_iter().map(|sums| sums.as_bytes())
    }

    /// Returns the work of setting all to zero.
    pub fn reset(&self) -> Schedule {
        self.0.iter().map(|sums| Task::fill(sums, 0)).fold(Schedule::new(), Schedule::then)
    }

    /// Waits for the queued work.
    fn to_vec(&self) -> Result<Vec<u64>> {
        let (mut all, mut first) = (vec![0; self.len()], 0);
        for sums in &self.0 {
            sums.read(0, &mut all[first..first + sums.len()])?;
            first += sums.len();
        }
        Ok(all)
    }

    fn write(&self, mut all: &[u64]) -> Result<()> {
        self.0.iter().try_for_each(|sums| sums.write(0, all.split_off(..sums.len()).unwrap_or(&[])))
    }

    /// Adds them to the sums on the host, or fails and adds nothing.
    pub(in crate::photon) fn add_to_host(&self, all: &Mutex<Vec<u64>>) -> Result<()> {
        let own = self.to_vec()?;
        add(&mut lock(all), &own);
        Ok(())
    }

    /// Sums the host's sums over all ranks, and adds the result to those on the device.
    pub(in crate::photon) fn merge_from_host(
        &self,
        mut all: Vec<u64>,
        ranks: &Ranks,
    ) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        all.resize(self.len(), 0);
        ranks.sum(&mut all)?;
        add(&mut all, &self.to_vec()?);
        self.write(&all)
    }
}

fn add(all: &mut Vec<u64>, more: &[u64]) {
    all.resize(more.len(), 0);
    all.iter_mut().zip(more).for_each(|(sum, part)| *sum = sum.wrapping_add(*part));
}
