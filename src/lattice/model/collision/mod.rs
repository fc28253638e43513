//! The registry of collision operators.
//!
//! To add one, write its `.rs` file here and its `.cl` file in `cl/lattice/model/collision`, and
//! list it below.

mod bgk;
mod cumulant;
mod operator;
mod parameters;
mod regularized;
mod trt;

use operator::CollisionOperator;
pub use operator::MomentClosure;
pub use parameters::Collision;
#[cfg(test)]
pub use parameters::Rates;

use crate::lattice::registry::registry;

registry! {
    /// A collision operator, without its parameters.
    pub enum CollisionModel: CollisionOperator {
        /// One relaxation time (Bhatnagar, Gross and Krook).
        Bgk => bgk::OPERATOR,
        /// Two relaxation times.
        Trt => trt::OPERATOR,
        /// Recursive regularisation.
        Regularized => regularized::OPERATOR,
        /// The cumulant collision.
        Cumulant => cumulant::OPERATOR,
    }
}

impl CollisionModel {
    /// Whether it resets the moments beyond the stress in every step. That damps the noise from
    /// cell to cell that makes the other models diverge at a high cell Reynolds number.
    pub fn damps_higher_moments(self) -> bool {
        self.definition().damps_higher_moments
    }

    /// The name of the smallest built-in [`Descriptor`](super::Descriptor) that it runs on.
    pub fn default_descriptor(self, dimensions: usize) -> &'static str {
        if dimensions == 2 { "D2Q9" } else { self.definition().descriptor_in_3d }
    }
}
