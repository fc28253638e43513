//! Brings values from the blocks of one level to the blocks that need them, on that level or on
//! another.

use glam::IVec3;
use rayon::prelude::*;

use crate::device::Buffer;
use crate::error::{Error, Result};
use crate::lattice::partition::{Messages, Partition, transport};
use crate::schedule::Schedule;

/// The label of all the interfaces' device memory.
pub const LABEL: &str = "interfaces";

/// Which block makes each value, and which one reads it. A value has the name `T`.
pub struct Route<T> {
    partition: Partition,
    /// The reader, the maker and the name of each value, in that order.
    entries: Vec<(u32, u32, T)>,
    cell_of: fn(&T) -> IVec3,
}

/// The buffers of one set of values on this rank's blocks, and the work that moves them.
pub struct Delivery {
    pub made: Vec<Buffer<u8>>,
    pub read: Vec<Buffer<u8>>,
    pub schedule: Schedule,
}

impl<T: Copy + Ord + Send + Sync> Route<T> {
    /// `wanted` has each value after the block that reads it. The block of `makers` that has the
    /// value's cell makes it.
    pub fn new(
        makers: &Partition,
        wanted: impl ParallelIterator<Item = (usize, T)>,
        cell_of: fn(&T) -> IVec3,
    ) -> Result<Self> {
        let local = makers.local_blocks();
        let entries = wanted.map(|(reader, own)| (reader, makers.block_at(cell_of(&own)), own));
        let entries = entries.filter(|own| local.contains(&own.0) || local.contains(&own.1));
        let mut entries: Vec<_> = entries.map(|own| (own.0 as u32, own.1 as u32, own.2)).collect();
        entries.par_sort_unstable();
        entries.dedup();
        if entries.len() >= 1 << 30 {
            return Err(Error::Memory("an interface exchanges more than 2^30 values".to_owned()));
        }
        Ok(Self { partition: makers.clone(), entries, cell_of })
    }

    /// The values that a block makes, in the order of its buffer.
    pub fn made_by(&self, block: usize) -> impl Iterator<Item = T> {
        self.entries.iter().filter(move |own| own.1 as usize == block).map(|own| own.2)
    }

    /// The place of a value in the buffer that a block reads.
    pub fn place(&self, reader: usize, value: T) -> u32 {
        let entry = (reader as u32, self.partition.block_at((self.cell_of)(&value)) as u32, value);
        let first = self.entries.partition_point(|own| own.0 < entry.0);
        self.entries[first..].partition_point(|own| *own < entry) as u32
    }

    /// Allocates the buffers for values of this many bytes. A single block reads what it makes.
    pub fn delivery(&self, bytes: usize) -> Result<Delivery> {
        let (partition, mut all) = (&self.partition, Vec::new());
        for (device, block) in partition.cluster.devices().iter().zip(partition.local_blocks()) {
            let (mut sent, mut received) =
                (vec![0; partition.block_count()], vec![0; partition.block_count()]);
            for &(reader, maker, _) in &self.entries {
                sent[reader as usize] += if maker as usize == block { bytes } else { 0 };
                received[maker as usize] += if reader as usize == block { bytes } else { 0 };
            }
            let messages = |lengths: Vec<usize>| -> Result<Messages> {
                Ok(Messages {
                    buffer: Buffer::zeroed(device, LABEL, lengths.iter().sum())?,
                    lengths,
                })
            };
            if partition.block_count() == 1 {
                let made = vec![messages(sent)?.buffer];
                return Ok(Delivery { read: made.clone(), made, schedule: Schedule::new() });
            }
            all.push([messages(sent)?, messages(received)?]);
        }
        let [made, read] = [0, 1].map(|n| all.iter().map(|own| own[n].buffer.clone()).collect());
        let [send, receive] = transport(partition, all)?;
        Ok(Delivery { made, read, schedule: Schedule::from(send).then(receive) })
    }
}
