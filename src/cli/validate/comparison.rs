//! A result beside its reference value.

/// A computed value, its reference value and the largest accepted difference.
pub struct Comparison {
    pub quantity: &'static str,
    pub computed: f64,
    pub reference: f64,
    pub tolerance: f64,
}

/// A flow result has a relative tolerance: the grid's discretisation error, or the uncertainty of the
/// reference if that is larger.
pub fn within(quantity: &'static str, computed: f64, reference: f64, relative: f64) -> Comparison {
    Comparison { quantity, computed, reference, tolerance: relative * reference.abs() }
}
