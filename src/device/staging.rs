//! Large transfers through pinned staging buffers. They are double-buffered: the host works on one
//! buffer while the device copies another.

use std::collections::VecDeque;
use std::ops::Range;

use bytemuck::Pod;
use rayon::prelude::*;

use super::{Buffer, Pinned, Stream, Transfer, lock};
use crate::error::Result;

const STAGING_BYTES: usize = 48 << 20;
/// The amount that one core copies at a time.
const CHUNK_BYTES: usize = 1 << 20;

impl<T: Pod> Buffer<T> {
    /// Sets every element, after the work queued so far. `make` is called for each part of the
    /// buffer, with the index of its first element and a slice to fill.
    pub(crate) fn fill_from(&self, make: impl Fn(usize, &mut [T]) -> Result<()>) -> Result<()> {
        if !self.is_worth_staging(self.len()) {
            let mut all = bytemuck::zeroed_vec(self.len());
            return make(0, &mut all).and_then(|()| self.write(0, &all));
        }
        let (bytes, mut in_flight) = (self.as_bytes(), VecDeque::<Transfer<u8>>::new());
        for first in (0..self.len()).step_by(STAGING_BYTES / size_of::<T>()) {
            let oldest = (in_flight.len() == 2).then(|| in_flight.pop_front()).flatten();
            let mut staged = oldest.map_or_else(|| self.staging_buffer(), Transfer::wait)?;
            let size = (self.len() - first).min(STAGING_BYTES / size_of::<T>()) * size_of::<T>();
            make(first, bytemuck::cast_slice_mut(&mut staged[..size]))?;
            let start = first * size_of::<T>();
            in_flight.push_back(
                self.device().stream().upload(staged, bytes.view(start..start + size)?)?,
            );
        }
        in_flight
            .into_iter()
            .try_for_each(|transfer| transfer.wait().map(|staged| self.recycle(staged)))
    }

    pub(super) fn is_worth_staging(&self, count: usize) -> bool {
        !self.device().info().is_cpu()
            && count * size_of::<T>() >= 8 * CHUNK_BYTES
            && align_of::<T>() <= 16
    }

    /// Reads in parallel. A plain read spends most of its time on page faults, which one core
    /// handles.
    pub(super) fn read_staged(&self, offset: usize, data: &mut [T]) -> Result<()> {
        let (range, mut done) = (offset..offset + data.len(), 0);
        self.visit(&self.device().stream(), range, |staged| {
            let from: &[u8] = bytemuck::cast_slice(staged);
            let to: &mut [u8] = bytemuck::cast_slice_mut(&mut data[done..][..staged.len()]);
            let chunks = to.par_chunks_mut(CHUNK_BYTES).zip(from.par_chunks(CHUNK_BYTES));
            chunks.for_each(|(to, from)| to.copy_from_slice(from));
            done += staged.len();
        })
    }

    /// Passes a range of elements to `take`, one part at a time, after the work queued on a stream.
    pub(crate) fn visit(
        &self,
        stream: &Stream,
        range: Range<usize>,
        mut take: impl FnMut(&[T]),
    ) -> Result<()> {
        let all = self.view(range.clone())?.bytes();
        if !self.is_worth_staging(range.len()) {
            let mut data = bytemuck::zeroed_vec(range.len());
            return self.read_on(stream, range.start, &mut data).map(|()| take(&data));
        }
        let mut unload = |(transfer, size): (Transfer<u8>, usize)| {
            let staged = transfer.wait()?;
            take(bytemuck::cast_slice(&staged[..size]));
            self.recycle(staged);
            Ok(())
        };
        let (most, mut in_flight) = (STAGING_BYTES - STAGING_BYTES % size_of::<T>(), None);
        for start in all.clone().step_by(most) {
            let size = most.min(all.end - start);
            let next = stream
                .download(self.as_bytes().view(start..start + size)?, self.staging_buffer()?)?;
            in_flight.replace((next, size)).map_or(Ok(()), &mut unload)?;
        }
        in_flight.map_or(Ok(()), unload)
    }

    /// Allocates what reading all of it needs. That stalls the device, so it is best done early.
    pub(crate) fn prepare_staging(&self) -> Result<()> {
        if self.is_worth_staging(self.len()) {
            let both = [self.staging_buffer()?, self.staging_buffer()?];
            both.into_iter().for_each(|staged| self.recycle(staged));
        }
        Ok(())
    }

    fn staging_buffer(&self) -> Result<Pinned<u8>> {
        let idle = lock(&self.device().0.staging).pop();
        // SAFETY: the list holds only the mappings of staging buffers, which all have this size.
        let idle = idle.map(|mapping| unsafe { Pinned::from_mapping(mapping, STAGING_BYTES) });
        idle.map_or_else(|| Pinned::new(self.device(), STAGING_BYTES), Ok)
    }

    fn recycle(&self, staged: Pinned<u8>) {
        lock(&self.device().0.staging).push(staged.into_mapping());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Device;

    #[test]
    fn a_staging_buffer_is_reused_with_its_full_size() {
        let buffer = Buffer::<u8>::new(&Device::preferred().unwrap(), "target", 1).unwrap();
        let mut staged = buffer.staging_buffer().unwrap();
        staged[STAGING_BYTES - 1] = 7;
        buffer.recycle(staged);
        assert_eq!(buffer.staging_buffer().unwrap().last(), Some(&7));
    }
}
