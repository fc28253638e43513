//! Pinned (page-locked) host memory, and asynchronous transfers.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::{fmt, slice};

use bytemuck::Pod;

use super::allocation::Direction;
use super::context::Context;
use super::driver::Mapping;
use super::{Device, Event, Stream, View};
use crate::error::{Result, invalid, require};

/// A slice of pinned (page-locked) host memory, which a GPU copies at full speed by DMA.
pub struct Pinned<T> {
    start: NonNull<T>,
    len: usize,
    mapping: Mapping,
}

// SAFETY: the memory belongs to this value alone, and OpenCL's handles may pass between threads.
unsafe impl<T: Send> Send for Pinned<T> {}

impl<T: Pod> Pinned<T> {
    /// Allocates `len` elements and sets them to zero.
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>()).saturating_add(align_of::<T>());
        let mapping = Mapping::zeroed(&device.0.context, &device.0.queue, bytes)?;
        // SAFETY: the mapping has room for the padding and the elements, which are all zero.
        Ok(unsafe { Self::from_mapping(mapping, len) })
    }

    /// Views a mapping as `len` elements, from its first aligned address on.
    ///
    /// # Safety
    /// The mapping must be initialised, and have room for the padding and the elements.
    pub(super) unsafe fn from_mapping(mapping: Mapping, len: usize) -> Self {
        let first = mapping.start();
        // SAFETY: the caller has promised that the padding lies inside the mapping.
        let start = unsafe { first.add(first.align_offset(align_of::<T>())) }.cast();
        Self { start, len, mapping }
    }

    pub(super) fn into_mapping(self) -> Mapping {
        self.mapping
    }

    /// Pins existing memory, such as a `Vec` or a mapped file, without moving it. The owner's
    /// elements are reinterpreted as `T`, so the owner may be a vector of aligned pages. Drivers
    /// are fastest with page-aligned memory.
    pub fn register<U: Pod>(
        device: &Device,
        owner: impl DerefMut<Target = [U]> + Send + 'static,
    ) -> Result<Self> {
        // The owner is boxed, so that the slice does not move even if the owner stores it inline.
        let mut owner = Box::new(owner);
        let data: &mut [T] = bytemuck::try_cast_slice_mut(&mut owner[..]).map_err(|_| {
            invalid!("the memory is not aligned or sized for {}", std::any::type_name::<T>())
        })?;
        require!(size_of_val(data) > 0, "there is no memory to register");
        let (bytes, len, start) = (size_of_val(data), data.len(), NonNull::from(data).cast::<T>());
        let Context { context, queue, .. } = &*device.0;
        // SAFETY: the bytes belong to the boxed owner, which nothing else can reach any more.
        let mapping = unsafe { Mapping::register(context, queue, start.cast(), bytes, owner) }?;
        Ok(Self { start, len, mapping })
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory lasts as long as `self`, and a transfer would own `self`.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the memory lasts as long as `self`, and a transfer would own `self`.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pinned({} elements)", self.len)
    }
}

/// An asynchronous copy in progress, which owns its host memory until it is done. Dropping it waits
/// for the copy.
#[derive(Debug)]
#[must_use = "dropping a transfer waits for it"]
pub struct Transfer<T> {
    done: Completion,
    host: Pinned<T>,
}

/// Waits for an event when dropped. As the first field of a [`Transfer`], it is dropped before the
/// memory.
#[derive(Debug)]
struct Completion(Option<Event>);

impl Drop for Completion {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(Event::wait);
    }
}

impl<T> Transfer<T> {
    /// Whether the copy is done. This does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.done.0.as_ref().map_or(Ok(true), Event::is_done)
    }

    /// Waits for the copy, and returns the host memory.
    pub fn wait(mut self) -> Result<Pinned<T>> {
        self.done.0.take().map_or(Ok(()), |event| event.wait()).map(|()| self.host)
    }
}

impl Stream {
    /// Queues a copy of the first elements of host memory into a buffer or a view.
    pub fn upload<T: Pod>(&self, from: Pinned<T>, to: impl Into<View<T>>) -> Result<Transfer<T>> {
        self.transfer(from, &to.into(), Direction::Upload)
    }

    /// Queues a copy of a buffer or a view into the first elements of host memory.
    pub fn download<T: Pod>(&self, from: impl Into<View<T>>, to: Pinned<T>) -> Result<Transfer<T>> {
        self.transfer(to, &from.into(), Direction::Download)
    }

    fn transfer<T: Pod>(
        &self,
        host: Pinned<T>,
        view: &View<T>,
        direction: Direction,
    ) -> Result<Transfer<T>> {
        let (memory, bytes, start) = (view.buffer.raw(), view.bytes(), host.start.as_ptr().cast());
        let (label, count) = (memory.label(), view.len());
        require!(
            count <= host.len,
            "{count} elements of {label} do not fit in pinned memory of {}",
            host.len
        );
        memory.record_use(self)?;
        // SAFETY: both ranges are checked, and the transfer owns the host memory until the event
        // completes.
        let copy = unsafe { memory.transfer(direction, bytes.clone(), start, false) };
        let done = (!bytes.is_empty()).then(|| self.submit(&format_args!("copying {label}"), copy));
        Ok(Transfer { done: Completion(done.transpose()?), host })
    }
}
