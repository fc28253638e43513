//! What the file of a collision operator defines.

use crate::error::Result;
use crate::lattice::model::Descriptor;

/// The definition of a collision operator.
pub struct CollisionOperator {
    /// Its name in a case file.
    pub name: &'static str,
    /// Its file under `cl/`, which defines `update_cell`.
    pub kernel: &'static str,
    /// Chooses the relaxation of the odd moments, if the operator has a free rate for them. It gets
    /// the relaxation time, and the top speed of a stream through an opening if there is one.
    pub odd_relaxation: fn(f64, Option<f64>) -> Option<OddRelaxation>,
    /// Whether the moments beyond the stress relax at a rate of 1.
    pub damps_higher_moments: bool,
    /// How the density, the velocity and the stress determine its result, if they do.
    pub closure: Option<MomentClosure>,
    /// The smallest built-in velocity set in three dimensions that it runs on.
    pub descriptor_in_3d: &'static str,
    /// Refuses a velocity set that it cannot run on.
    pub check: fn(&Descriptor) -> Result<()>,
}

/// A rule that builds the populations from the moments up to the stress.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MomentClosure {
    /// The file under `cl/` that defines the function.
    pub kernel: &'static str,
    pub function: &'static str,
}

impl MomentClosure {
    /// The Hermite expansion up to third order.
    pub const HERMITE: Self =
        Self { kernel: "lattice/model/hermite.cl", function: "rebuild_regularized" };
}

/// The relaxation of the odd moments at a rate of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OddRelaxation {
    /// The magic parameter, `(tau - 0.5) * (tau_odd - 0.5)`.
    pub magic: f64,
    /// The share of a velocity inlet's correction for inertia that is applied.
    pub inlet_correction: f64,
}
