//! GDML's materials and optical surfaces, with the meanings that Geant4 gives their properties.

mod composition;
mod material;
mod properties;
mod scintillation;
mod surface;
mod table;

pub(super) use composition::Composition;
pub(super) use material::MaterialDefinition;
pub use material::WlsDelay;
pub(super) use surface::SurfaceDefinition;
