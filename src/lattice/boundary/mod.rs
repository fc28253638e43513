//! Boundary conditions, which act on the links that they cut and so suit every storage scheme.
//!
//! On the host, each kind of boundary in `kinds` turns a cut link into weights. On the device, the
//! same kernels apply those weights for every kind before each sweep.

mod bounce_back;
mod condition;
mod definition;
mod groups;
mod kernels;
mod kinds;
mod link;
mod loads;
mod program;
mod table;
mod values;
mod weights;

pub use condition::Boundary;
pub use definition::{Prescribes, Requirement};
pub use groups::{LinkGroup, LinkGroups};
pub use kernels::BoundaryKernels;
pub use kinds::BoundaryKind;
pub use link::LinkSet;
#[cfg(test)]
pub use link::{Link, LinkPopulations, LinkWeights};
#[cfg(test)]
pub use loads::LoadSums;
pub use program::DistributionSet;
#[cfg(test)]
pub use program::include_link_kernels;
pub use table::BoundaryTable;
pub use values::ScalarCondition;
pub use weights::{NonFiniteLink, fluid_links, scalar_links};
