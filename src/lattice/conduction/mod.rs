//! Conduction in solids, for conjugate heat transfer.
//!
//! The solids are a finite-volume network, with a node for each body's part of each cell. The
//! fluid's links meet its nodes through a Robin condition at the true surface, and each node loses
//! exactly what its links have given. Every device has the whole network.

mod false_transient;
mod link;
mod network;
mod parts;
mod solids;
mod stepping;

pub use link::LinkConductance;
pub use network::{Network, Stencil};
pub use parts::LevelGeometry;
pub use solids::{LABEL, SolidStatistics, SolidValue, Solids};
pub use stepping::advance_solids;
#[cfg(test)]
pub use stepping::{NodeRecord, TermRecord};
#[cfg(test)]
pub use {network::Edge, solids::NodeState, solids::conduction_source};
