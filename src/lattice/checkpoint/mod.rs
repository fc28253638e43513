//! Checkpoints: a lattice's whole state in one file, from which a run continues bit for bit.

mod checksum;
mod format;
mod restore;
mod save;
mod sections;

pub use format::Checkpoint;
pub use restore::restore;
pub use save::save;
