//! A result beside its reference value.

use crate::text::significant;

/// A computed value, its reference value and the largest accepted difference.
pub struct Comparison {
    pub quantity: &'static str,
    pub computed: f64,
    pub reference: f64,
    pub tolerance: f64,
}

impl Comparison {
    pub fn passes(&self) -> bool {
        (self.computed - self.reference).abs() <= self.tolerance
    }

    /// The computed value, the reference, the tolerance and the verdict, as they are shown.
    pub fn cells(&self) -> [String; 4] {
        let [computed, reference] = [self.computed, self.reference].map(|own| significant(own, 5));
        let verdict = if self.passes() { "pass" } else { "FAIL" };
        [computed, reference, significant(self.tolerance, 2), verdict.to_owned()]
    }
}

/// A flow result has a relative tolerance: the grid's discretisation error, or the uncertainty of the
/// reference if that is larger.
pub fn within(quantity: &'static str, computed: f64, reference: f64, relative: f64) -> Comparison {
    Comparison { quantity, computed, reference, tolerance: relative * reference.abs() }
}
