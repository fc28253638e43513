//! Counts our buffers against the device's memory, since drivers allocate late and fail badly.

use std::fmt;

use super::pool::Pool;
use super::{Device, DeviceInfo, lock};
use crate::error::{Error, Result};
use crate::text::bytes;

/// Device memory by buffer: what a job will need, or what is in use.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MemoryPlan {
    entries: Vec<(String, u64)>,
}

impl MemoryPlan {
    /// Adds bytes under a label.
    pub fn add(&mut self, label: &str, bytes: u64) {
        match self.entries.iter_mut().find(|entry| entry.0 == label) {
            Some(entry) => entry.1 = entry.1.saturating_add(bytes),
            None => self.entries.push((label.to_owned(), bytes)),
        }
    }

    /// Each label with its bytes.
    pub fn entries(&self) -> impl Iterator<Item = (&str, u64)> {
        self.entries.iter().map(|(label, bytes)| (label.as_str(), *bytes))
    }

    /// The sum in bytes.
    pub fn total(&self) -> u64 {
        self.entries().fold(0, |sum, (_, bytes)| sum.saturating_add(bytes))
    }
}

impl fmt::Display for MemoryPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> =
            self.entries().map(|(label, size)| format!("{label} {}", bytes(size as f64))).collect();
        write!(f, "{} ({})", bytes(self.total() as f64), parts.join(", "))
    }
}

pub(super) struct Ledger {
    budget: u64,
    largest_buffer: u64,
    in_use: MemoryPlan,
    pub pool: Pool,
}

impl Ledger {
    pub fn new(info: &DeviceInfo) -> Self {
        Self {
            budget: info.memory,
            largest_buffer: info.largest_buffer,
            in_use: <_>::default(),
            pool: Pool::default(),
        }
    }

    fn available(&self) -> u64 {
        self.budget.saturating_sub(self.in_use.total())
    }

    fn admit(&self, plan: &MemoryPlan) -> Result<()> {
        if plan.total() <= self.available() {
            return Ok(());
        }
        Err(Error::Memory(format!(
            "not enough device memory: {plan} is needed, and {} of {} is free",
            bytes(self.available() as f64),
            bytes(self.budget as f64),
        )))
    }

    pub fn reserve(&mut self, label: &str, size: u64) -> Result<()> {
        self.admit(&MemoryPlan { entries: vec![(label.to_owned(), size)] })?;
        if size > self.largest_buffer {
            return Err(Error::Memory(format!(
                "not enough device memory: a buffer for {label} needs {}, and the largest is {}",
                bytes(size as f64),
                bytes(self.largest_buffer as f64),
            )));
        }
        self.in_use.add(label, size);
        // Idle blocks may hold half of what is free, which leaves room for the driver and others.
        if self.pool.statistics.idle_bytes > self.available() / 2 {
            self.pool.release();
        }
        Ok(())
    }

    pub fn release(&mut self, label: &str, size: u64) {
        self.in_use.entries.retain_mut(|entry| {
            entry.1 -= if entry.0 == label { size } else { 0 };
            entry.1 > 0
        });
    }
}

/// Puts the earlier budget back when it is dropped.
pub(crate) struct Limit(Device, u64);

impl Drop for Limit {
    fn drop(&mut self) {
        self.0.limit_memory(self.1);
    }
}

impl Device {
    /// Lowers the budget for as long as the result is kept.
    pub(crate) fn limit_memory_for_now(&self, bytes: u64) -> Limit {
        let earlier = lock(&self.0.ledger).budget;
        self.limit_memory(bytes.min(earlier));
        Limit(self.clone(), earlier)
    }

    /// Limits the sum of our buffers on this device. The device's own size still applies.
    pub fn limit_memory(&self, bytes: u64) {
        lock(&self.0.ledger).budget = bytes.min(self.info().memory);
    }

    /// Limits the size of one buffer, to try a job against the limits of a smaller device.
    pub fn limit_buffer_size(&self, bytes: u64) {
        lock(&self.0.ledger).largest_buffer = bytes.min(self.info().largest_buffer);
    }

    /// Our buffers on this device, by label.
    pub fn memory_in_use(&self) -> MemoryPlan {
        lock(&self.0.ledger).in_use.clone()
    }

    /// Our buffers by label and the pool's idle blocks, against the budget, as a line of text.
    pub fn memory_report(&self) -> String {
        let Ledger { budget, in_use, pool, .. } = &*lock(&self.0.ledger);
        let [budget, idle] = [*budget, pool.statistics.idle_bytes].map(|size| bytes(size as f64));
        format!("{in_use} in use and {idle} idle in the pool, of {budget}")
    }

    /// The bytes that are left in the budget.
    pub fn memory_available(&self) -> u64 {
        lock(&self.0.ledger).available()
    }

    /// The size of the largest buffer that the device takes.
    pub(crate) fn largest_buffer(&self) -> u64 {
        lock(&self.0.ledger).largest_buffer
    }

    /// An [`Error::Memory`] unless the plan fits beside what is already in use.
    pub fn admit(&self, plan: &MemoryPlan) -> Result<()> {
        lock(&self.0.ledger).admit(plan)
    }
}
