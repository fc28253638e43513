//! Boundary conditions, which act on the links that they cut and so suit every storage scheme.
//!
//! On the host, each kind of boundary in `kinds` turns a cut link into weights. On the device, the
//! same kernels apply those weights for every kind before each sweep.

mod advection;
mod amendments;
mod bounce_back;
mod condition;
mod connected;
mod definition;
mod developed;
mod fade;
mod groups;
mod kernels;
mod kinds;
mod link;
mod load_log;
mod loads;
mod outlets;
mod program;
mod pull;
mod reflections;
mod sponge;
mod table;
mod turbulent_inlet;
mod values;
mod wall_model;
mod weights;
mod windkessel;

pub use advection::ContactBuffers;
#[cfg(test)]
pub use advection::ScalarLink;
pub use amendments::Amendment;
pub use bounce_back::bouzidi_share;
pub use condition::Boundary;
pub use definition::{Prescribes, Requirement};
#[cfg(test)]
pub use fade::FadingLink;
pub use groups::{LinkGroup, LinkGroups};
pub use kernels::BoundaryKernels;
pub use kinds::BoundaryKind;
pub use link::{Contact, LinkSet};
#[cfg(test)]
pub use link::{Link, LinkPopulations, LinkWeights};
#[cfg(test)]
pub use loads::LoadSums;
pub use outlets::{advance_outlets, circuits, starting_pressure};
pub use program::DistributionSet;
#[cfg(test)]
pub use program::include_link_kernels;
#[cfg(test)]
pub use pull::PulledLink;
pub use pull::PulledLinks;
#[cfg(test)]
pub use reflections::ReflectingCell;
#[cfg(test)]
pub use sponge::SpongeLayer;
pub use table::BoundaryTable;
#[cfg(test)]
pub use turbulent_inlet::InletMode;
pub use values::{ScalarCondition, VelocityProfile};
pub use wall_model::{BlockWalls, ElementRecord, ModelledWalls, WallState};
#[cfg(test)]
pub use wall_model::{EdgeRecord, SlipLink, WallLink, wall_model_source};
pub use weights::{NonFiniteLink, fluid_links, scalar_links};
#[cfg(test)]
pub use windkessel::Circuit;
pub use windkessel::Windkessel;
