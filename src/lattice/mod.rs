//! Flow by the lattice Boltzmann method.
//!
//! A [`Lattice`] works in lattice units: a cell is 1 long, a step lasts 1, and the fluid's density
//! is 1. [`Scales`] converts to and from SI.
//!
//! ```
//! use schlieren::device::Device;
//! use schlieren::lattice::{Boundary, Collision, Face, Lattice, Site};
//!
//! // Couette flow: periodic along x, between a wall at rest and one that slides.
//! let mut lattice = Lattice::builder(&[16, 10]).build(&Device::preferred()?)?;
//! lattice.schedule(Collision::trt(0.9), Site::Bulk)?;
//! lattice.schedule(Boundary::wall(), Face::YMin)?;
//! lattice.schedule(Boundary::moving_wall([0.05, 0.0]), Face::YMax)?;
//! lattice.evolve(2000)?;
//! let moments = lattice.moments()?; // [x, y, moment]: density, then velocity
//! assert!((moments[[0, 4, 1]] - 0.05 * 4.5 / 10.0).abs() < 1e-6);
//! # Ok::<(), schlieren::Error>(())
//! ```

// Each folder imports only from those before it in this order: model, geometry, storage, partition,
// boundary, conduction, step, measure and tracers, scalars, refinement, checkpoint, facade.
mod boundary;
mod checkpoint;
mod conduction;
mod facade;
mod geometry;
mod measure;
mod model;
mod partition;
mod refinement;
mod registry;
mod scalars;
mod step;
mod storage;
#[cfg(test)]
mod tests;
mod tracers;

pub use boundary::{Boundary, BoundaryKind, Requirement, VelocityProfile, Windkessel};
pub use checkpoint::Checkpoint;
pub use conduction::SolidStatistics;
pub use facade::{GridLevel, Lattice, LatticeBuilder};
pub(crate) use geometry::MIN_CELLS_PER_THREAD;
pub use geometry::{Cells, Face, Obstacle, Opening, Region, Site, Wetted};
pub use measure::{
    DerivedField, Energy, Load, Loads, OpeningMeans, OpeningProbe, Probe, ViscosityRange,
    WallPoint, WallProbe, WallValue,
};
pub use model::{
    Collision, CollisionModel, Conductor, Descriptor, Motion, Scalar, Scales, SubgridModel,
    SyntheticTurbulence, Viscosity, WallModel,
};
pub use refinement::Refinement;
pub use scalars::ScalarBalance;
pub use step::{BoundaryFault, Rule, TaskId};
pub use storage::{Precision, Storage, Tuning};
pub use tracers::{Doses, Release, Tracer, Tracers};
