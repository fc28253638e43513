//! The registry of subgrid models for large-eddy simulation.
//!
//! To add one, write its `.rs` file here and its `.cl` file in `cl/lattice/model/subgrid`, and list
//! it below.

mod definition;
mod smagorinsky;

use definition::SubgridDefinition;

use crate::lattice::registry::registry;

registry! {
    /// A subgrid-scale model for large-eddy simulation (LES), without its constant.
    pub enum SubgridModel: SubgridDefinition {
        /// An eddy viscosity in proportion to the strain rate.
        Smagorinsky => smagorinsky::DEFINITION,
    }
}

impl SubgridModel {
    /// The usual value of its constant.
    pub fn default_constant(self) -> f64 {
        self.definition().default_constant
    }
}
