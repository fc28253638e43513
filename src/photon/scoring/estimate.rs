//! A value with its uncertainty.

/// A Monte Carlo estimate with its statistical uncertainty.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The value.
    pub value: f64,
    /// Its standard deviation.
    pub uncertainty: f64,
}
