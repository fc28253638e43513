//! An array of photons on a device. The folders add the tasks that emit, propagate and count them.

use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::arrays::PhotonArrays;
use super::history;
use super::record::{GROUP, PhotonRecord};
use crate::device::{Buffer, Device, Program, Range, Source};
use crate::error::{Result, require};
use crate::schedule::{Launch, Memory, WorkQueue};

/// The number of photons that one core converts at a time.
const CHUNK: usize = 4096;

static KERNELS: LazyLock<Source> =
    LazyLock::new(|| history::prelude().include("photon/photons.cl"));
static USER_HEADER: LazyLock<Source> =
    LazyLock::new(|| history::prelude().include("photon/user.cl"));

/// `QueuedPhoton` in `cl/photon/transport/propagate.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct QueuedPhoton {
    pub photon: u32,
    pub steps: u32,
}

/// An array of photons on a device. Clones are handles to the same photons.
#[derive(Clone)]
pub struct Photons {
    pub(super) device: Device,
    pub(super) records: Buffer<PhotonRecord>,
    pub(super) queue: WorkQueue<QueuedPhoton>,
    /// The weight that materials have absorbed since emission, and the weight gained at Russian
    /// roulette.
    pub(super) weight_sums: Buffer<u64>,
    /// Its parity is odd once any weight may be under 1. Tasks that were made earlier see the
    /// change too.
    pub(super) weighted: Memory<u8>,
    /// They are allocated only when a propagation counts each photon's energy.
    pub(super) energy_scales: Arc<OnceLock<Buffer<f32>>>,
    len: usize,
    pub(super) seed: u64,
}

impl Photons {
    /// The device memory that one photon takes.
    pub(super) const BYTES: usize = size_of::<PhotonRecord>() + 2 * size_of::<QueuedPhoton>();

    /// Allocates `count` photons. They count as aborted until [`Photons::emit`] has made them.
    pub fn new(device: &Device, count: usize) -> Result<Self> {
        let photons = Self::allocate(device, count)?;
        photons.records.clear()?;
        let launch = Launch::new(
            &Program::build(device, &KERNELS)?,
            "mark_aborted",
            Range::linear(count, GROUP),
        );
        launch.buffer(&photons.records).value(count as u32).builtin()?.run()?;
        Ok(photons)
    }

    /// Copies photons to a device.
    pub fn from_arrays(device: &Device, arrays: &PhotonArrays) -> Result<Self> {
        let photons = Self::allocate(device, arrays.count()?)?;
        photons.records.fill_from(|first, records| {
            let chunks = records.par_chunks_mut(CHUNK).enumerate();
            let filled = chunks.map(|(n, chunk)| arrays.fill(first + n * CHUNK, chunk));
            filled.find_first(Result::is_err).unwrap_or(Ok(()))
        })?;
        photons.note_weights(arrays.weight.fold(false, |any, &weight| any | (weight < 1.0)));
        Ok(photons)
    }

    pub(super) fn allocate(device: &Device, len: usize) -> Result<Self> {
        require!(
            len <= 1 << 31,
            "at most 2^31 photons fit in one array; `Transport` runs more in batches"
        );
        let (records, queue) =
            (Buffer::pooled(device, "photons", len)?, WorkQueue::new(device, "photon queue", len)?);
        let weight_sums = counters(device, 2)?;
        Ok(Self {
            device: device.clone(),
            records,
            queue,
            weight_sums,
            weighted: Memory::in_place(device, "photons", 0, 0)?,
            energy_scales: Arc::default(),
            len,
            seed: 0,
        })
    }

    /// Records that some weights may be under 1. Only then are weights summed, since reading them
    /// slows the tally.
    pub(super) fn note_weights(&self, has_weights: bool) {
        if has_weights {
            self.weighted.set_flips(1);
        }
    }

    pub(super) fn has_weights(&self) -> bool {
        self.weighted.flips() == 1
    }

    /// Sets the seed of the tasks that are made from now on. The default is 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of photons.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A handle to the first `count` photons, or to all if there are fewer.
    #[must_use]
    pub fn first(&self, count: usize) -> Self {
        Self { len: self.len.min(count), ..self.clone() }
    }

    /// Waits for the queued work and copies the photons to the host.
    pub fn to_arrays(&self) -> Result<PhotonArrays> {
        Ok(PhotonArrays::from_records(&self.records.first(self.len)?))
    }

    /// A new array with `copies` copies of these photons, one after another, made on the device.
    /// Copy k of event e becomes event `e * copies + k`, so each has its own random numbers.
    pub fn copies(&self, copies: u32) -> Result<Self> {
        let made =
            Self::allocate(&self.device, self.len.saturating_mul(copies as usize))?.seed(self.seed);
        let launch = Launch::new(
            &Program::build(&self.device, &KERNELS)?,
            "copy_photons",
            Range::linear(made.len, GROUP),
        );
        launch
            .buffer(&self.records)
            .value(self.len as u32)
            .value(copies)
            .buffer(&made.records)
            .builtin()?
            .run()?;
        made.note_weights(self.has_weights());
        Ok(made)
    }

    /// Starts a launch of your own kernel, with one work-item per photon. The kernel's parameters
    /// start with `PHOTON_PARAMETERS`, which are already bound; pass its other arguments.
    /// `docs/kernels.md` describes what the kernel sees of the photons.
    pub fn launch(&self, source: &Source, kernel: &str) -> Result<Launch> {
        self.note_weights(true);
        let source = USER_HEADER.clone().then(source);
        let launch = Launch::new(
            &Program::build(&self.device, &source)?,
            kernel,
            Range::linear(self.len, GROUP),
        );
        launch
            .buffer(&self.records)
            .value(self.len as u32)
            .value(self.seed)
            .opened("photon_seed", "PHOTON_PARAMETERS")
    }
}

impl fmt::Debug for Photons {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Photons({}, seed {})", self.len, self.seed)
    }
}

/// Allocates `count` counters at zero.
pub(super) fn counters<T: Pod>(device: &Device, count: usize) -> Result<Buffer<T>> {
    let counters = Buffer::pooled(device, "tallies", count)?;
    counters.clear().map(|()| counters)
}
