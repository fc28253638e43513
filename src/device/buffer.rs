//! Typed device memory, and its way to and from the host.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::{fmt, ptr};

use bytemuck::Pod;
use ndarray::{Array, ArrayRef, Dimension, IntoDimension};
use ocl::ffi;

use super::{Allocation, Command, Device, Stream};
use crate::error::{Result, invalid, require};

/// An array of `T` on a device. Clones are handles to the same memory.
///
/// Transfers wait for the work queued so far on the device's own stream. On the device an ndarray
/// lies with its last index varying fastest, whatever its order on the host.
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

    /// The same from the device's pool, to which it returns when dropped. That is much faster for
    /// buffers that come and go, and takes up to an eighth more memory.
    pub fn pooled(device: &Device, label: &str, len: usize) -> Result<Self> {
        Ok(Self {
            raw: Allocation::pooled(device, label, Self::size(len))?,
            len,
            element: PhantomData,
        })
    }

    /// OpenCL has no empty buffers.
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

    /// Allocates a copy of an array.
    pub fn from_array<D: Dimension>(
        device: &Device,
        label: &str,
        array: &ArrayRef<T, D>,
    ) -> Result<Self> {
        let buffer = Self::new(device, label, array.len())?;
        buffer.write_array(array).map(|()| buffer)
    }

    /// The device that it is on.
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

    /// A stretch of it, which may start at any element.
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
            "a view of {} cannot go from {offset} back to {end}",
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
        let (mem, start, bytes) = (self.raw.handle(), offset * size_of::<T>(), size_of_val(data));
        // SAFETY: the call blocks, so `data` outlives the transfer.
        let write = |queue, event| unsafe {
            ffi::clEnqueueWriteBuffer(
                queue,
                mem,
                1,
                start,
                bytes,
                data.as_ptr().cast(),
                0,
                ptr::null(),
                event,
            )
        };
        self.device()
            .0
            .queue
            .enqueue(&format_args!("writing {}", self.raw.label()), false, write)
            .map(drop)
    }

    /// Fills `data` from the elements at `offset`.
    pub fn read(&self, offset: usize, data: &mut [T]) -> Result<()> {
        self.require_inside(offset, data.len())?;
        if self.is_worth_staging(data.len()) {
            return self.read_staged(offset, data);
        }
        self.read_on(&self.device().stream(), offset, data)
    }

    /// The caller has checked the range.
    pub(crate) fn read_on(&self, stream: &Stream, offset: usize, data: &mut [T]) -> Result<()> {
        if size_of_val(data) == 0 {
            return Ok(());
        }
        let (mem, start, bytes) = (self.raw.handle(), offset * size_of::<T>(), size_of_val(data));
        // SAFETY: the call blocks, so `data` outlives the transfer.
        let read = |queue, event| unsafe {
            ffi::clEnqueueReadBuffer(
                queue,
                mem,
                1,
                start,
                bytes,
                data.as_mut_ptr().cast(),
                0,
                ptr::null(),
                event,
            )
        };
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

    /// Sets every element from an array of as many.
    pub fn write_array<D: Dimension>(&self, array: &ArrayRef<T, D>) -> Result<()> {
        self.require_shape(array.shape())?;
        match array.as_slice() {
            Some(data) => self.write(0, data),
            None => self.write(0, &array.iter().copied().collect::<Vec<_>>()),
        }
    }

    /// Copies every element into an array of as many.
    pub fn read_array<D: Dimension>(&self, array: &mut ArrayRef<T, D>) -> Result<()> {
        self.require_shape(array.shape())?;
        match array.as_slice_mut() {
            Some(data) => self.read(0, data),
            None => self.to_array(array.raw_dim()).map(|own| array.assign(&own)),
        }
    }

    pub(crate) fn raw(&self) -> &Allocation {
        &self.raw
    }

    pub(super) fn as_bytes(&self) -> Buffer<u8> {
        Buffer { raw: self.raw.clone(), len: self.len * size_of::<T>(), element: PhantomData }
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

/// A stretch of a buffer. A `&Buffer` converts to the view of all of it.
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

    pub(crate) fn bytes(&self) -> std::ops::Range<usize> {
        self.offset * size_of::<T>()..(self.offset + self.len) * size_of::<T>()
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
