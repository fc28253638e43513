//! The memory budget. Buffers are counted against the device's memory, because drivers allocate
//! lazily and report exhaustion poorly.

use std::fmt;

use super::DeviceInfo;
use super::memory_pool::MemoryPool;
use crate::error::{Error, Result};
use crate::text::bytes;

/// Amounts of device memory by label: either what a job will need, or what is in use.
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

    /// The total in bytes.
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

/// The memory limits of one device, what is in use, and the pool of idle blocks.
pub(super) struct MemoryBudget {
    pub limit: u64,
    /// Lower limits that hold for now. They may end in any order.
    pub scoped_limits: Vec<u64>,
    pub largest_buffer: u64,
    pub in_use: MemoryPlan,
    pub pool: MemoryPool,
}

impl MemoryBudget {
    pub fn new(info: &DeviceInfo) -> Self {
        Self {
            limit: info.memory,
            scoped_limits: Vec::new(),
            largest_buffer: info.largest_buffer,
            in_use: <_>::default(),
            pool: MemoryPool::default(),
        }
    }

    pub fn effective_limit(&self) -> u64 {
        self.scoped_limits.iter().copied().fold(self.limit, u64::min)
    }

    pub fn available(&self) -> u64 {
        self.effective_limit().saturating_sub(self.in_use.total())
    }

    pub fn admit(&self, plan: &MemoryPlan) -> Result<()> {
        if plan.total() <= self.available() {
            return Ok(());
        }
        Err(Error::Memory(format!(
            "not enough device memory: {plan} is needed, and {} of {} is free",
            bytes(self.available() as f64),
            bytes(self.effective_limit() as f64),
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
        // Idle blocks may take half of the free memory, which leaves room for the driver and other
        // programs.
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
