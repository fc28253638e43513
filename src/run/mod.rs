//! Runs a [`Simulation`](crate::simulation::Simulation) into a folder of results.

mod abort;
mod flow;
mod fluence;
mod light;
mod light_checkpoint;
mod pictures;
mod plots;
mod readouts;
mod render;
mod report;
mod sink;
mod start;
mod surface_picture;
mod surfaces;
mod vtk_series;

pub use abort::Abort;
pub use start::Run;
