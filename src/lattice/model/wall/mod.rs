//! The registry of wall models for large-eddy simulation.
//!
//! To add one, write its `.rs` file here and its `.cl` file in `cl/lattice/model/wall`, and list it
//! below.

mod definition;
mod spalding;

use definition::WallDefinition;

use crate::lattice::registry::registry;

registry! {
    /// A law of the wall, which gives the shear stress of a turbulent boundary layer that the cells
    /// do not resolve.
    pub enum WallModel: WallDefinition {
        /// Spalding's law, which spans the viscous sublayer and the logarithmic layer.
        Spalding => spalding::DEFINITION,
    }
}

impl WallModel {
    /// The distance from the wall at which the flow is sampled, in cells. Nearer samples lie in the
    /// poorly resolved cells at the wall, which gives the log-layer mismatch of Kawai and Larsson,
    /// Phys. Fluids 24, 015105 (2012).
    pub const SAMPLING_HEIGHT: f64 = 2.5;
}
