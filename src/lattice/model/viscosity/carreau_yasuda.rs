//! The model of Yasuda, Armstrong and Cohen, Rheol. Acta 20, 163 (1981), for polymers and blood.

use super::Viscosity;
use crate::Formula;

impl Viscosity {
    /// `infinite + (zero - infinite) * (1 + (time * shear_rate)^exponent)^((index - 1) / exponent)`,
    /// between the viscosities at `zero` and at `infinite` shear. An exponent of 2 gives Carreau's
    /// model.
    pub fn carreau_yasuda(
        [zero, infinite]: [impl Into<Formula>; 2],
        time: impl Into<Formula>,
        index: f64,
        exponent: f64,
    ) -> Self {
        let (zero, infinite) = (zero.into(), infinite.into());
        let base = time.into().times(&Self::shear_rate()).power(exponent).scaled(1.0, 1.0);
        let span = zero.plus(&infinite.scaled(-1.0, 0.0));
        Self::new(infinite.plus(&span.times(&base.power((index - 1.0) / exponent))))
    }
}
