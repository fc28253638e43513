//! The flow of a simulation: its set-up, its steps, its samples and the advice on it.

mod acoustics;
mod advice;
mod boundaries;
mod build;
mod changes;
mod coupled_light;
mod forces;
mod image;
mod memory;
mod pace;
mod reader;
mod recording;
mod staggering;
mod state;
mod steady;
mod stop;
mod summary;
mod surface;
mod surface_mesh;
mod tracers;
mod wall_values;
mod writer;

pub(super) use acoustics::Acoustics;
pub(super) use build::Restart;
pub use forces::{Force, ForceStatistics};
pub(crate) use image::FieldImage;
pub(super) use memory::Deployment;
pub(super) use reader::read_field;
pub(super) use state::FlowState;
pub(super) use steady::SteadyTest;
pub use steady::relative_change;
pub(super) use surface::SurfaceSums;
pub(crate) use tracers::tracer_columns;
