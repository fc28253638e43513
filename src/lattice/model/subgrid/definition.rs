//! What the file of a subgrid model defines.

use crate::error::Result;

/// The definition of a subgrid model.
pub struct SubgridDefinition {
    /// Its name in a case file.
    pub name: &'static str,
    /// Its file under `cl/`, which defines `turbulent_time`.
    pub kernel: &'static str,
    pub default_constant: f64,
    /// Refuses a constant that is out of range.
    pub check: fn(f64) -> Result<()>,
    /// Turns the constant into the last argument of `turbulent_time`.
    pub coefficient: fn(f64) -> f64,
}
