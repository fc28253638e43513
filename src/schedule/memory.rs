//! Double (ping-pong) buffering: two sets of buffers that swap roles at each flip.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::device::{Buffer, Device, Pod};
use crate::error::Result;

/// A counter that its clones share.
#[derive(Clone, Debug, Default)]
pub(super) struct Counter(Arc<AtomicU64>);

impl Counter {
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    /// Adds one and returns the new count.
    pub fn advance(&self) -> u64 {
        self.0.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn set(&self, count: u64) {
        self.0.store(count, Ordering::Relaxed);
    }

    pub fn parity(&self) -> usize {
        (self.get() % 2) as usize
    }
}

/// A double buffer: a current and a next set of buffers, which a flip swaps. Clones share both sets
/// and the flip count.
///
/// Each set has one buffer per plane, so the whole may be larger than the device's largest buffer.
#[derive(Clone, Debug)]
pub struct Memory<T> {
    pub(super) sides: [Vec<Buffer<T>>; 2],
    pub(super) flips: Counter,
}

impl<T: Pod> Memory<T> {
    /// Two cleared sets of `planes` buffers with `len` elements each.
    pub fn ping_pong(device: &Device, label: &str, planes: usize, len: usize) -> Result<Self> {
        Self::of_lengths(device, label, &vec![len; planes], false)
    }

    /// One cleared set that is both current and next. Flips change only the parity.
    pub fn in_place(device: &Device, label: &str, planes: usize, len: usize) -> Result<Self> {
        Self::of_lengths(device, label, &vec![len; planes], true)
    }

    /// Either of those, with a length for each buffer.
    pub(crate) fn of_lengths(
        device: &Device,
        label: &str,
        lengths: &[usize],
        is_in_place: bool,
    ) -> Result<Self> {
        let zeroed = |&len: &usize| Buffer::zeroed(device, label, len);
        let side = || lengths.iter().map(zeroed).collect::<Result<Vec<_>>>();
        let first = side()?;
        let second = if is_in_place { first.clone() } else { side()? };
        Ok(Self { sides: [first, second], flips: Counter::default() })
    }

    pub(super) fn of_pair(buffers: [Buffer<T>; 2]) -> Self {
        Self { sides: buffers.map(|buffer| vec![buffer]), flips: Counter::default() }
    }

    /// The number of buffers in each set.
    pub fn planes(&self) -> usize {
        self.sides[0].len()
    }

    /// The buffer of a plane that the next task will read.
    ///
    /// # Panics
    /// If there is no such plane.
    pub fn current(&self, plane: usize) -> &Buffer<T> {
        &self.sides[self.flips.parity()][plane]
    }

    /// The buffer of a plane that the next task will write.
    ///
    /// # Panics
    /// If there is no such plane.
    pub fn next(&self, plane: usize) -> &Buffer<T> {
        &self.sides[1 - self.flips.parity()][plane]
    }

    /// Sets the flip count, for a run that is resumed.
    pub(crate) fn set_flips(&self, flips: u64) {
        self.flips.set(flips);
    }

    /// The number of flips that have been queued.
    pub fn flips(&self) -> u64 {
        self.flips.get()
    }
}
