//! The interface between an emission and each kind of source.

use std::any::Any;
use std::fmt::Debug;
use std::ops::Range;
use std::panic::RefUnwindSafe;

use super::lamp_record::LampRecord;
use crate::device::Program;
use crate::error::{Result, require};
use crate::photon::geometry::Scene;
use crate::photon::optics::DistributionBuffer;
use crate::schedule::Launch;

/// One source of an emission.
pub(super) trait Generator: Any + Debug + Send + Sync + RefUnwindSafe {
    /// Checks the source, and that the scene's tables cover its wavelengths.
    fn validate(&self, scene: &Scene) -> Result<()>;

    /// Its number of photons in each event, if that is always the same.
    fn fixed_photons(&self) -> Option<u64>;

    /// What it emits in an event on average, if that is known beforehand.
    fn mean_event(&self) -> Option<MeanEvent> {
        None
    }

    /// The ascending event of each of its items, if it reads them from a list.
    fn listed_events(&self) -> Option<&[u32]>;

    /// The most items that it keeps on the device for one event. This sets the size of a block.
    fn items_per_event(&self) -> usize;

    /// Counts its photons in a block of events, and prepares their emission. `index` is its
    /// position among the sources. A lamp adds its distributions to `distributions`.
    fn prepare(
        &self,
        block: &EventBlock<'_>,
        index: u32,
        distributions: &mut DistributionBuffer,
    ) -> Result<PreparedSource>;
}

/// Sums over the photons of one source in one event, on average.
#[derive(Clone, Copy, Debug)]
pub(super) struct MeanEvent {
    pub photons: f64,
    /// Whether that number is not random.
    pub is_fixed: bool,
    pub weight: f64,
    /// The sum of each weight over its wavelength, to which the energy is proportional.
    pub wave_number: f64,
    /// The wavelength, if all have the same.
    pub wavelength: Option<f64>,
}

/// Consecutive events that are prepared together.
pub(super) struct EventBlock<'a> {
    pub scene: &'a Scene,
    pub events: Range<u32>,
    pub seed: u64,
}

/// One source in one block of events.
#[derive(Default)]
pub(super) struct PreparedSource {
    /// Its number of photons in each event.
    pub counts: Vec<u64>,
    /// Its record for the kernel that all lamps share, if it is a lamp.
    pub lamp: Option<LampRecord>,
    /// A kernel of its own, which runs after that one.
    pub kernel: Option<EmitKernel>,
    /// Whether any of its photons has a weight under 1.
    pub weighted: bool,
}

/// A kernel whose parameters start with `BATCH_PARAMETERS`.
pub(super) struct EmitKernel {
    pub program: Program,
    pub name: &'static str,
    /// Binds the remaining parameters.
    pub bind: Box<dyn Fn(Launch) -> Launch + Send + Sync>,
}

/// Checks a shortest and a longest wavelength against the scene's tables.
pub(super) fn require_band(scene: &Scene, band: [f64; 2]) -> Result<()> {
    require!(band[0] <= band[1], "a range of wavelengths goes from the shorter to the longer");
    scene.tables().coverage.require(band)
}

pub(super) fn running_sums(counts: impl IntoIterator<Item = u64>) -> Vec<u64> {
    let add = |sum: &mut u64, count| {
        *sum += count;
        Some(*sum)
    };
    counts.into_iter().scan(0, add).collect()
}
