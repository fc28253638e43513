//! Domain decomposition: the blocks of a grid on their devices, and the data that moves between
//! them and the host.

mod block;
mod decomposition;
mod gather;
mod halo;

#[cfg(test)]
pub use block::DivergenceRecord;
pub use block::{Block, BlockFields, ScalarLattice};
pub use decomposition::Partition;
pub use gather::Gather;
#[cfg(test)]
pub use halo::HaloSegment;
pub use halo::{GhostRequest, Halo, HaloContents, HaloPopulations};
