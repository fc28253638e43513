//! The work for the scalars that follows the steps of all levels.

mod conjugate;
mod mass_fixer;

pub use conjugate::ConductingSolids;
pub use mass_fixer::{Budget, MassFixer, ScalarBalance};
