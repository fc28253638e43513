//! The physics, apart from any grid or device: velocity sets, collisions, scalars and units.

mod collision;
mod conductor;
mod descriptor;
mod frame;
mod motion;
mod scalar;
mod scales;
mod subgrid;
mod synthetic_turbulence;
mod viscosity;
mod wall;

#[cfg(test)]
pub use collision::Rates;
pub use collision::{Collision, CollisionModel, MomentClosure};
pub use conductor::Conductor;
pub use descriptor::Descriptor;
pub use frame::LevelFrame;
pub use motion::{Motion, Pose};
#[cfg(test)]
pub use scalar::Diffusion;
pub use scalar::{Fixer, Scalar, fluid_fields};
pub use scales::Scales;
pub use subgrid::SubgridModel;
pub use synthetic_turbulence::{FourierMode, SyntheticTurbulence};
pub use viscosity::Viscosity;
pub use wall::WallModel;
