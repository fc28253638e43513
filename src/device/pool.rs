//! Keeps dropped buffers for the next of their size, since a driver takes milliseconds for one.

use std::collections::HashMap;

use ocl::core::Mem;

use super::{Device, lock};

/// The size of the block that the pool gives for a request. It is larger by less than an eighth.
pub fn bin_size(bytes: u64) -> u64 {
    let step = 1 << bytes.max(8).ilog2().saturating_sub(3);
    bytes.checked_next_multiple_of(step).unwrap_or(bytes)
}

/// What a device's pool holds, and how well it has served.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStatistics {
    /// The blocks that wait to be used again.
    pub idle_blocks: usize,
    /// Their size together.
    pub idle_bytes: u64,
    /// The requests that got such a block.
    pub reused: u64,
    /// The requests that went to the driver.
    pub allocated: u64,
}

#[derive(Default)]
pub(super) struct Pool {
    idle: HashMap<u64, Vec<Mem>>,
    pub statistics: PoolStatistics,
}

impl Pool {
    pub fn take(&mut self, size: u64) -> Option<Mem> {
        let (found, counts) = (self.idle.get_mut(&size).and_then(Vec::pop), &mut self.statistics);
        if found.is_some() {
            counts.idle_blocks -= 1;
            counts.idle_bytes -= size;
            counts.reused += 1;
        } else {
            counts.allocated += 1;
        }
        found
    }

    pub fn keep(&mut self, size: u64, mem: Mem) {
        self.statistics.idle_blocks += 1;
        self.statistics.idle_bytes += size;
        self.idle.entry(size).or_default().push(mem);
    }

    pub fn release(&mut self) {
        self.idle.clear();
        (self.statistics.idle_blocks, self.statistics.idle_bytes) = (0, 0);
    }
}

impl Device {
    /// The state of the pool behind [`Buffer::pooled`](super::Buffer::pooled).
    pub fn pool_statistics(&self) -> PoolStatistics {
        lock(&self.0.ledger).pool.statistics
    }

    /// Gives the pool's idle blocks back to the driver. That also happens whenever the budget
    /// needs their room.
    pub fn release_pool(&self) {
        lock(&self.0.ledger).pool.release();
    }
}
