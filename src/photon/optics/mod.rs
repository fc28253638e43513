//! Optical materials and surfaces, and the tables that the kernels read them from.

mod absorption;
mod coverage;
mod distribution;
mod entry;
mod features;
mod index_jump;
mod knots;
mod material;
mod matter;
mod phase_function;
mod properties;
mod reemission;
mod refractiveindex;
mod scintillation;
mod spectrum;
mod surface;
mod tables;
mod timing;
mod voxel_media;

pub use distribution::Distribution;
pub(super) use distribution::DistributionBuffer;
pub use index_jump::IndexJump;
pub use material::Material;
pub use matter::{MEV, Matter};
pub use phase_function::PhaseFunction;
pub use reemission::Reemission;
pub use refractiveindex::OpticalConstants;
pub use scintillation::Scintillation;
pub use spectrum::Spectrum;
pub(crate) use spectrum::WAVELENGTHS;
pub(super) use spectrum::require_wavelength;
pub use surface::*;
pub(super) use tables::{OpticalTables, TableIndex};
pub(crate) use timing::SPEED_OF_LIGHT;
pub use timing::Timing;
pub(super) use voxel_media::VoxelMedia;
