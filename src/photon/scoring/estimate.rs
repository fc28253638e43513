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

impl Estimate {
    /// The sum of independent parts that have one distribution. The uncertainty is infinite if there
    /// is only one.
    pub(super) fn of_sum(mut parts: impl ExactSizeIterator<Item = f64>) -> Self {
        let (count, first) = (parts.len() as f64, parts.next().unwrap_or(0.0));
        let [sum, squares] = parts.fold([0.0; 2], |[sum, squares], part| {
            [sum + part - first, squares + (part - first).powi(2)]
        });
        let variance = (count * squares - sum * sum).max(0.0) / (count - 1.0);
        let uncertainty = if count > 1.0 { variance.sqrt() } else { f64::INFINITY };
        Self { value: sum + count * first, uncertainty }
    }

    pub(crate) fn times(self, factor: f64) -> Self {
        Self { value: self.value * factor, uncertainty: self.uncertainty * factor }
    }

    /// The share of some trials that have succeeded, with its binomial error. That is an upper bound
    /// if each counts with a weight of at most 1.
    pub(crate) fn of_share(successes: f64, trials: u64) -> Self {
        let (value, trials) = (successes / trials.max(1) as f64, trials.max(1) as f64);
        Self { value, uncertainty: (value * (1.0 - value).max(0.0) / trials).sqrt() }
    }
}
