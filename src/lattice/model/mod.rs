//! The physics, apart from any grid or device: velocity sets, collisions, scalars and units.

mod collision;
mod descriptor;
mod frame;
mod scalar;
mod scales;
mod subgrid;
mod synthetic_turbulence;
mod viscosity;
mod wall;

#[cfg(test)]
pub use collision::Rates;
pub use collision::{Collision, CollisionModel};
pub use descriptor::Descriptor;
pub use frame::LevelFrame;
#[cfg(test)]
pub use scalar::Diffusion;
pub use scalar::{Scalar, fluid_fields};
pub use scales::Scales;
pub use subgrid::SubgridModel;
pub use synthetic_turbulence::{FourierMode, SyntheticTurbulence};
pub use viscosity::Viscosity;
pub use wall::WallModel;
