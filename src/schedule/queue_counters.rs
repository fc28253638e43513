//! The counters of a work queue, which the host shares with `cl/include/queue.cl`.

use bytemuck::{Pod, Zeroable};

use super::Memory;
use crate::device::{Buffer, Device, Stream};
use crate::error::{Error, Result};

/// The number of items that one round has pushed, and that the next round has taken.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct QueueCursor {
    pub length: u32,
    taken: u32,
}

/// The capacity of a queue, and the number of items that were lost because it was full.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct QueueLimits {
    capacity: u32,
    lost: u32,
}

/// The part of a queue that does not depend on the type of its items.
#[derive(Clone, Debug)]
pub(super) struct QueueCounters {
    pub cursors: Memory<QueueCursor>,
    pub limits: Buffer<QueueLimits>,
    capacity: u32,
}

impl QueueCounters {
    pub fn new(device: &Device, label: &str, capacity: u32) -> Result<Self> {
        let cursor = || Buffer::pooled(device, label, 1).and_then(|own| own.clear().map(|()| own));
        Ok(Self {
            cursors: Memory::of_pair([cursor()?, cursor()?]),
            limits: Buffer::pooled_copy(device, label, &[QueueLimits { capacity, lost: 0 }])?,
            capacity,
        })
    }

    /// Waits for the stream and returns the queue's length. An overflow is reported once.
    pub fn length(&self, stream: &Stream) -> Result<u32> {
        let (mut limits, mut cursor) = ([QueueLimits::default()], [QueueCursor::default()]);
        // NVIDIA's driver stalls other threads during a blocking read, so wait on an event first.
        stream.record()?.wait()?;
        self.limits.read_on(stream, 0, &mut limits)?;
        self.require_no_loss(limits[0].lost)?;
        self.cursors.current(0).read_on(stream, 0, &mut cursor).map(|()| cursor[0].length)
    }

    /// Reports the items that the device has counted as lost, and resets that count.
    pub fn require_no_loss(&self, lost: u32) -> Result<()> {
        if lost == 0 {
            return Ok(());
        }
        let (label, capacity) = (self.limits.raw().label(), self.capacity);
        self.limits.write(0, &[QueueLimits { capacity, lost: 0 }])?;
        Err(Error::Memory(format!(
            "{label} overflowed: it has room for {capacity} items, and {lost} more were pushed"
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Source;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_counters_have_the_layout_of_the_public_header() {
        assert_shared(
            Source::new().include("include/queue.cl"),
            &[
                layout!(QueueCursor as "QueueCursor" { length, taken }),
                layout!(QueueLimits as "QueueLimits" { capacity, lost }),
            ],
        );
    }
}
