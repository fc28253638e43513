//! Places in a run's sequence of photons, at which it may pause and go on.

use serde::{Deserialize, Serialize};

/// The next photon to be traced. It does not depend on the devices or on the size of a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Position {
    pub event: u32,
    /// The photons of that event that are done.
    pub photon: u64,
}

/// When the batches pause, at whichever comes first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pause {
    /// Before this event.
    pub event: u32,
    /// Soon after so many further photons.
    pub photons: u64,
}

impl Pause {
    pub const NEVER: Self = Self { event: u32::MAX, photons: u64::MAX };
}
