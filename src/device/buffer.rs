//! Typed device memory, and blocking transfers to and from the host.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use bytemuck::Pod;
use ndarray::{Array, ArrayRef, Dimension, IntoDimension};

use super::allocation::Direction;
use super::{Allocation, Command, Device, Stream};
use crate::error::{Result, invalid, require};

/// An array of `T` on a device. Clones are handles to the same memory.
///
/// Transfers wait for the work queued so far on the device's default stream. On the device an
/// ndarray is in row-major order, whatever its order on the host.
#[derive(Clone)]
pub struct Buffer<T> {
    raw: Allocation,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Allocates `len` elements with arbitrary content. The label appears in memory reports.
    pub fn new(device: &Device, label: &str, len: usize) -> Result<Self> {
        Ok(Self {
            raw: Allocation::exact(device, label, Self::size(len))?,
            len,
            element: PhantomData,
        })
    }

    /// Allocates like [`Buffer::new`], but from the device's memory pool, to which the buffer
    /// returns when dropped. That is much faster for short-lived buffers, and takes up to an eighth
    /// more memory.
    pub fn pooled(device: &Device, label: &str, len: usize) -> Result<Self> {
        Ok(Self {
            raw: Allocation::pooled(device, label, Self::size(len))?,
            len,
            element: PhantomData,
        })
    }

    /// The size in bytes. It is never zero, because OpenCL has no empty buffers.
    fn size(len: usize) -> usize {
        len.max(1).saturating_mul(size_of::<T>().max(1))
    }

    /// Allocates `len` elements and clears them.
    pub fn zeroed(device: &Device, label: &str, len: usize) -> Result<Self> {
        let buffer = Self::new(device, label, len)?;
        buffer.clear().map(|()| buffer)
    }

    /// Allocates a copy of `data`.
    pub fn from_slice(device: &Device, label: &str, data: &[T]) -> Result<Self> {
        let buffer = Self::new(device, label, data.len())?;
        buffer.write(0, data).map(|()| buffer)
    }

    /// Like [`Buffer::from_slice`], from the memory pool.
    pub(crate) fn pooled_copy(device: &Device, label: &str, data: &[T]) -> Result<Self> {
        let buffer = Self::pooled(device, label, data.len())?;
        buffer.write(0, data).map(|()| buffer)
    }

    /// Allocates a copy of an array.
    pub fn from_array<D: Dimension>(
        device: &Device,
        label: &str,
        array: &ArrayRef<T, D>,
    ) -> Result<Self> {
        let buffer = Self::new(device, label, array.len())?;
        buffer.write_array(array).map(|()| buffer)
    }

    /// The device that holds the buffer.
    pub fn device(&self) -> &Device {
        self.raw.device()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A view of a range of elements. The range needs no alignment.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<T>> {
        let offset = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len.max(offset),
        };
        require!(
            offset <= end,
            "a view of {} cannot start at {offset} and end at {end}",
            self.raw.label()
        );
        self.require_inside(offset, end - offset)?;
        Ok(View { buffer: self.clone(), offset, len: end - offset })
    }

    /// Queues setting every byte to zero.
    pub fn clear(&self) -> Result<()> {
        // Wide patterns fill faster on the CPU.
        let width = 1 << self.raw.bytes().trailing_zeros().min(4);
        Command::fill(&self.raw, 0..self.raw.bytes(), &[0; 16][..width]).run()
    }

    /// Copies `data` to the elements from `offset` on.
    pub fn write(&self, offset: usize, data: &[T]) -> Result<()> {
        self.require_inside(offset, data.len())?;
        if size_of_val(data) == 0 {
            return Ok(());
        }
        let (bytes, host) = (Self::byte_range(offset, data.len()), data.as_ptr().cast_mut().cast());
        // SAFETY: an upload only reads `data`. The call blocks, so `data` outlives the transfer.
        let write = unsafe { self.raw.transfer(Direction::Upload, bytes, host, true) };
        let queue = &self.device().0.queue;
        queue.enqueue(&format_args!("writing {}", self.raw.label()), false, write).map(drop)
    }

    /// Fills `data` from the elements at `offset`.
    pub fn read(&self, offset: usize, data: &mut [T]) -> Result<()> {
        self.require_inside(offset, data.len())?;
        if self.is_worth_staging(data.len()) {
            return self.read_staged(offset, data);
        }
        self.read_on(&self.device().stream(), offset, data)
    }

    /// Reads like [`Buffer::read`], on a given stream. The caller must have checked the range.
    pub(crate) fn read_on(&self, stream: &Stream, offset: usize, data: &mut [T]) -> Result<()> {
        if size_of_val(data) == 0 {
            return Ok(());
        }
        let (bytes, host) = (Self::byte_range(offset, data.len()), data.as_mut_ptr().cast());
        // SAFETY: the call blocks, so `data` outlives the transfer.
        let read = unsafe { self.raw.transfer(Direction::Download, bytes, host, true) };
        stream.queue.enqueue(&format_args!("reading {}", self.raw.label()), false, read).map(drop)
    }

    /// Returns the first `count` elements.
    pub fn first(&self, count: usize) -> Result<Vec<T>> {
        self.view(..count)?.to_vec()
    }

    /// Returns every element.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.first(self.len)
    }

    /// Returns every element, as an array of this shape.
    pub fn to_array<S: IntoDimension>(&self, shape: S) -> Result<Array<T, S::Dim>> {
        let shape = shape.into_dimension();
        self.require_shape(shape.slice())?;
        Array::from_shape_vec(shape, self.to_vec()?).map_err(|fault| invalid!("{fault}"))
    }

    /// Sets every element from an array with the same number of elements.
    pub fn write_array<D: Dimension>(&self, array: &ArrayRef<T, D>) -> Result<()> {
        self.require_shape(array.shape())?;
        match array.as_slice() {
            Some(data) => self.write(0, data),
            None => self.write(0, &array.iter().copied().collect::<Vec<_>>()),
        }
    }

    /// Copies every element into an array with the same number of elements.
    pub fn read_array<D: Dimension>(&self, array: &mut ArrayRef<T, D>) -> Result<()> {
        self.require_shape(array.shape())?;
        match array.as_slice_mut() {
            Some(data) => self.read(0, data),
            None => self.to_array(array.raw_dim()).map(|copy| array.assign(&copy)),
        }
    }

    pub(crate) fn raw(&self) -> &Allocation {
        &self.raw
    }

    pub(crate) fn as_bytes(&self) -> Buffer<u8> {
        Buffer { raw: self.raw.clone(), len: self.len * size_of::<T>(), element: PhantomData }
    }

    fn byte_range(offset: usize, count: usize) -> Range<usize> {
        offset * size_of::<T>()..(offset + count) * size_of::<T>()
    }

    fn require_shape(&self, shape: &[usize]) -> Result<()> {
        let (count, label) =
            (shape.iter().try_fold(1usize, |all, &n| all.checked_mul(n)), self.raw.label());
        require!(
            count == Some(self.len),
            "{label} has {} elements, which is not the shape {shape:?}",
            self.len
        );
        Ok(())
    }

    fn require_inside(&self, offset: usize, count: usize) -> Result<()> {
        require!(
            offset.checked_add(count).is_some_and(|end| end <= self.len),
            "{count} elements at {offset} do not fit in {}, which has {}",
            self.raw.label(),
            self.len
        );
        Ok(())
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({}, {} elements)", self.raw.label(), self.len)
    }
}

/// A range of a buffer's elements. A `&Buffer` converts to a view of all of them.
#[derive(Clone, Debug)]
pub struct View<T> {
    pub(crate) buffer: Buffer<T>,
    pub(crate) offset: usize,
    len: usize,
}

impl<T: Pod> View<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Waits for the work queued so far and returns its elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut data = bytemuck::zeroed_vec(self.len);
        self.buffer.read(self.offset, &mut data).map(|()| data)
    }

    pub(crate) fn bytes(&self) -> Range<usize> {
        Buffer::<T>::byte_range(self.offset, self.len)
    }
}

impl<T: Pod> From<&Buffer<T>> for View<T> {
    fn from(buffer: &Buffer<T>) -> Self {
        Self { buffer: buffer.clone(), offset: 0, len: buffer.len }
    }
}

impl<T: Pod> From<&View<T>> for View<T> {
    fn from(view: &Self) -> Self {
        view.clone()
    }
}
