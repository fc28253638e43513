//! Loads that the steps of a small grid leave on the device, so that the host need not wait for each.
//!
//! The loads at a step are the exchange in the step that follows, which gathers the links anyway.

use std::sync::{Arc, Mutex};

use super::loads::LoadMeter;
use crate::device::lock;
use crate::error::Result;
use crate::schedule::{Memory, Schedule, Task};

/// The sums of so many patches fit into the log, over all its rows.
const ENTRIES: usize = 256;

pub struct LoadLog {
    meter: LoadMeter,
    pub rows: usize,
    /// The steps whose loads are wanted, in order.
    due: Arc<Mutex<Vec<u64>>>,
}

impl LoadLog {
    /// `meter` makes a meter with some rows. There is no log for very many patches.
    pub fn new(
        patches: usize,
        meter: impl FnOnce(usize) -> Result<LoadMeter>,
    ) -> Result<Option<Self>> {
        let rows = ENTRIES / patches;
        (rows > 1).then(|| Ok(Self { meter: meter(rows)?, rows, due: Arc::default() })).transpose()
    }

    /// Runs the `usual` work on the links, or in a step that is due, the work that `keeps` their
    /// populations and then their sums.
    pub fn around(&self, clock: &Memory<u8>, [usual, keeps]: [Schedule; 2]) -> Schedule {
        let (due, LoadMeter { bound, sum, row, .. }) = (self.due.clone(), &self.meter);
        let logged = keeps.then(bound.clone()).then(sum.clone()).then(Task::flip(row));
        Task::choose(clock, move |step| lock(&due).binary_search(&step).is_ok(), [usual, logged])
            .into()
    }

    /// There are at most as many steps as rows, and none has been passed.
    pub fn start(&self, steps: Vec<u64>) -> Result<()> {
        *lock(&self.due) = steps;
        self.meter.clear()
    }

    /// Each of those steps that has been passed, with the loads of each patch.
    pub fn finish(&self) -> Result<Vec<(u64, Vec<[f64; 7]>)>> {
        let steps = std::mem::take(&mut *lock(&self.due));
        Ok(steps.into_iter().zip(self.meter.read(self.meter.row.flips() as usize)?).collect())
    }
}
