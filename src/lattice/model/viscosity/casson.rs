//! Casson's model of a fluid with a yield stress, in Rheology of Disperse Systems (1959).

use super::Viscosity;
use crate::Formula;

impl Viscosity {
    /// `(sqrt(infinite) + sqrt(yield_stress / shear_rate))^2`, where `infinite` is the viscosity at
    /// infinite shear. Below the yield stress the fluid creeps with the greatest viscosity allowed.
    pub fn casson(infinite: impl Into<Formula>, yield_stress: impl Into<Formula>) -> Self {
        let plastic = yield_stress.into().times(&Self::shear_rate().inverse());
        Self::new(infinite.into().power(0.5).plus(&plastic.power(0.5)).power(2.0))
    }
}
