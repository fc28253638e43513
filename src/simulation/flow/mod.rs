//! The flow of a simulation: its set-up, its steps, its samples and the advice on it.

mod acoustics;
mod advice;
mod boundaries;
mod build;
mod changes;
mod coupled_light;
mod fields;
mod forces;
mod initial;
mod kernels;
mod levels;
mod memory;
mod openings;
mod pace;
mod porous;
mod recording;
mod staggering;
mod state;
mod steady;
mod stop;
mod summary;
mod surface;
mod surface_mesh;
mod tracers;
mod writer;

pub(super) use acoustics::Acoustics;
pub(super) use build::Restart;
pub(super) use fields::read_field;
pub(crate) use fields::{FieldImage, LeafFields};
pub use forces::{Force, ForceStatistics};
pub(super) use memory::Deployment;
pub(super) use state::FlowState;
pub(super) use steady::SteadyTest;
pub use steady::relative_change;
pub(super) use surface::SurfaceSums;
pub(crate) use tracers::tracer_columns;
