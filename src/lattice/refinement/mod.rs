//! Local grid refinement: nested levels, each with half the cell and half the time step of the one
//! before it, and the interfaces between them.
//!
//! The levels are cell-centred. At an interface each overlaps the other by two of its own cells.
//! After each coarse step the mass is refluxed, and both overlaps are set again. They then last for
//! one coarse step, so nothing is interpolated in time.

mod crossings;
mod hierarchy;
mod interface;
mod level_pair;
mod morphology;
mod nesting;
mod overlap;
mod reflux;
mod route;
mod samples;
mod stencils;
mod zone;

pub use hierarchy::Hierarchy;
pub use nesting::Nest;
#[cfg(test)]
pub use overlap::OverlapCell;
#[cfg(test)]
pub use reflux::{CrossingCell, RefluxCell};
#[cfg(test)]
pub use samples::SampledCell;
pub use zone::Refinement;
