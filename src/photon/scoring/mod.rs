//! What a run records: tallies, hits, arrival times and the fluence.

mod absorption;
mod arrivals;
mod bins;
mod estimate;
mod fluence;
mod hit;
mod hit_readback;
mod hit_sums;
mod narrow_sums;
mod tally;

pub(super) use absorption::AbsorptionSums;
pub use arrivals::Arrivals;
pub use bins::Bins;
pub use estimate::Estimate;
pub use fluence::{Fluence, FluenceBuilder, Scored};
pub use hit::Hit;
pub(super) use hit::HitRecord;
pub(super) use hit_readback::DeviceHits;
pub(crate) use hit_sums::{HitSums, SKY, SumsWanted};
pub(super) use narrow_sums::NarrowSums;
pub(super) use tally::PhotonCounts;
pub use tally::Tally;
