//! A memory pool, which keeps dropped buffers for reuse, because a driver takes milliseconds to
//! allocate one.

use std::collections::HashMap;

use ocl::core::Mem;

/// The size of the block that the memory pool returns for a request. It exceeds the request by less
/// than an eighth.
pub fn bin_size(bytes: u64) -> u64 {
    let step = 1 << bytes.max(8).ilog2().saturating_sub(3);
    bytes.checked_next_multiple_of(step).unwrap_or(bytes)
}

/// The contents and the hit counts of a device's memory pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStatistics {
    /// The number of blocks that are waiting to be reused.
    pub idle_blocks: usize,
    /// The total size of the idle blocks.
    pub idle_bytes: u64,
    /// The number of requests that were served by an idle block.
    pub reused: u64,
    /// The number of requests that were passed to the driver.
    pub allocated: u64,
}

#[derive(Default)]
pub(super) struct MemoryPool {
    idle: HashMap<u64, Vec<Mem>>,
    pub statistics: PoolStatistics,
}

impl MemoryPool {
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
