//! Device memory without a type, counted against the budget for as long as it lives.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use ocl::core::{self, Mem, MemFlags};
use ocl::ffi::cl_mem;

use super::{Device, Stream, failure, lock, pool};
use crate::error::Result;

/// A share of the budget, given back when dropped.
pub(super) struct Reservation {
    device: Device,
    label: String,
    bytes: u64,
}

impl Reservation {
    pub fn new(device: &Device, label: &str, bytes: usize) -> Result<Self> {
        lock(&device.0.ledger).reserve(label, bytes as u64)?;
        Ok(Self { device: device.clone(), label: label.to_owned(), bytes: bytes as u64 })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        lock(&self.device.0.ledger).release(&self.label, self.bytes);
    }
}

struct Block {
    mem: Mem,
    bytes: usize,
    reservation: Reservation,
    /// Only work on the device's own stream is sure to be ahead of the next owner's.
    returns_to_pool: AtomicBool,
    /// The buffer that an image lies in, and the streams that have used the image.
    under: Option<(Allocation, Mutex<Vec<Stream>>)>,
}

impl Drop for Block {
    fn drop(&mut self) {
        // pocl's queued work keeps only the buffer of such an image alive.
        if let Some((_, streams)) = &self.under {
            lock(streams).iter().for_each(|stream| drop(stream.finish()));
        }
        if *self.returns_to_pool.get_mut() {
            let Reservation { device, bytes, .. } = &self.reservation;
            lock(&device.0.ledger).pool.keep(*bytes, self.mem.clone());
        }
    }
}

/// A buffer or an image, as tasks hold it.
#[derive(Clone)]
pub(crate) struct Allocation(Arc<Block>);

impl Allocation {
    pub(super) fn of(
        mem: Mem,
        bytes: usize,
        reservation: Reservation,
        under: Option<Self>,
    ) -> Self {
        let under = under.map(|buffer| (buffer, Mutex::default()));
        Self(Arc::new(Block { mem, bytes, reservation, returns_to_pool: false.into(), under }))
    }

    pub(super) fn exact(device: &Device, label: &str, bytes: usize) -> Result<Self> {
        let reservation = Reservation::new(device, label, bytes)?;
        Ok(Self::of(create(device, label, bytes)?, bytes, reservation, None))
    }

    /// A block that the budget has room for only at its exact size stays out of the pool.
    pub(super) fn pooled(device: &Device, label: &str, bytes: usize) -> Result<Self> {
        let size = pool::bin_size(bytes as u64);
        if size > device.memory_available().min(device.largest_buffer()) {
            return Self::exact(device, label, bytes);
        }
        let idle = lock(&device.0.ledger).pool.take(size);
        let reservation = Reservation::new(device, label, size as usize)?;
        let mem = idle.map_or_else(|| create(device, label, size as usize), Ok)?;
        Ok(Self(Arc::new(Block {
            mem,
            bytes,
            reservation,
            returns_to_pool: true.into(),
            under: None,
        })))
    }

    pub(super) fn handle(&self) -> cl_mem {
        self.0.mem.as_ptr()
    }

    pub fn device(&self) -> &Device {
        &self.0.reservation.device
    }

    pub fn label(&self) -> &str {
        &self.0.reservation.label
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes
    }

    /// To be called before a command on that stream uses it.
    pub fn lend_to(&self, stream: &Stream) -> Result<()> {
        stream.device().require_same(self.device(), self.label())?;
        if !stream.is_devices_own() && self.0.returns_to_pool.swap(false, Ordering::Relaxed) {
            // Its last owner's work may still be queued.
            self.device().finish()?;
        }
        let Some((buffer, streams)) = &self.0.under else { return Ok(()) };
        let mut streams = lock(streams);
        streams.retain(|known| !Arc::ptr_eq(&known.queue, &stream.queue));
        streams.push(stream.clone());
        buffer.lend_to(stream)
    }
}

fn create(device: &Device, label: &str, bytes: usize) -> Result<Mem> {
    // SAFETY: no host pointer is handed over.
    unsafe { core::create_buffer::<_, u8>(&device.0.context, MemFlags::READ_WRITE, bytes, None) }
        .map_err(failure(format_args!("allocating {label}")))
}
