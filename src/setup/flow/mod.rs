//! The flow of a case: its grid, its fluid, its boundaries and what is recorded.

mod bodies;
mod catalog;
mod conduction;
mod faces;
mod forces;
mod forcing;
mod grid;
mod kernels;
mod motion;
mod openings;
mod problem;
mod recording;
mod refinement;
mod scalars;
mod turbulence;
mod viscosity;

pub(crate) use bodies::{BodySetup, Motion};
pub(crate) use catalog::{FieldCatalog, OutputField, Quantity, Statistic, VectorPart, names};
pub(crate) use conduction::ConductorSetup;
pub(crate) use faces::{FaceSetup, mean_pressure};
pub(crate) use forces::ForceMonitor;
pub use forces::ForceReference;
pub(crate) use forcing::Forcing;
pub(crate) use grid::{FlowGrid, MISFIT, MOST_STEPS, Plane, Sampling};
pub(crate) use kernels::KernelSetup;
pub(crate) use motion::{RigidMotion, Turning};
pub(crate) use openings::{Circuit, Drive, OpeningSetup, describe_end, diameter_of};
pub use problem::StoppedBy;
pub(crate) use problem::{FlowSetup, InitialState, Stop, TracerSetup, flow_width};
pub(crate) use recording::{
    Averaging, FieldOutput, PointProbe, Recording, SliceProbe, SurfaceOutput, Wall, next_multiple,
};
pub(crate) use refinement::{RefinementSetup, Zone};
pub(crate) use scalars::{ScalarCondition, ScalarConditions, ScalarSetup};
pub(crate) use turbulence::{Eddies, SpongeSetup};
pub(crate) use viscosity::VaryingViscosity;
