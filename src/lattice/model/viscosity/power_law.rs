//! The power law of Ostwald and de Waele.

use super::Viscosity;
use crate::Formula;

impl Viscosity {
    /// `consistency * shear_rate^(index - 1)`. An index below 1 thins with shear.
    pub fn power_law(consistency: impl Into<Formula>, index: f64) -> Self {
        Self::new(consistency.into().times(&Self::shear_rate().power(index - 1.0)))
    }
}
