//! Domain decomposition: the blocks of a grid on their devices, and the data that moves between
//! them and the host.

mod bisection;
mod block;
mod decomposition;
mod exact_sum;
mod gather;
mod halo;
mod running_total;
mod staging;
mod transport;

pub use bisection::{Bisection, Workload};
pub use block::{AT_INTERFACE, Block, BlockFields, MOST_OUTLETS, MassDebt, ScalarLattice};
#[cfg(test)]
pub use block::{DivergenceRecord, OutletState};
pub use decomposition::Partition;
pub use exact_sum::ExactSum;
pub use gather::{Gather, zeros};
#[cfg(test)]
pub use halo::HaloCell;
pub use halo::{GhostRequest, Halo, HaloContents, HaloPopulations};
pub use running_total::RunningTotal;
pub use staging::RunChunk;
pub use transport::{Messages, transport};
