//! The frequency of an oscillating force.

/// Periods that differ by more than this share of their mean are no steady shedding.
const IRREGULARITY: f64 = 0.35;

/// The frequency of `(time, value)` samples, from the times at which they rise through their mean.
/// There is none without two whole periods of about the same length.
pub(super) fn frequency(samples: &[[f64; 2]], mean: f64, spread: f64) -> Option<f64> {
    // A rise counts only after a dip, so that ripples about the mean do not.
    let (mut rises, mut dipped) = (Vec::new(), false);
    for pair in samples.windows(2) {
        let [[t0, before], [t1, after]] = [pair[0], pair[1]];
        dipped |= before < mean - spread / 2.0;
        if dipped && before < mean && after >= mean {
            rises.push(t0 + (t1 - t0) * (mean - before) / (after - before));
            dipped = false;
        }
    }
    let count = rises.len().checked_sub(1).filter(|&periods| periods >= 2)? as f64;
    let period = (rises.last()? - rises[0]) / count;
    let scatter =
        rises.windows(2).map(|pair| (pair[1] - pair[0] - period).powi(2)).sum::<f64>() / count;
    (scatter.sqrt() < IRREGULARITY * period).then_some(1.0 / period)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    fn of(signal: impl Fn(f64) -> f64) -> Option<f64> {
        let samples: Vec<_> =
            (0..2000).map(|n| f64::from(n) / 100.0).map(|t| [t, signal(t)]).collect();
        frequency(&samples, 0.0, 0.7)
    }

    #[test]
    fn ripples_do_not_count_and_a_drift_has_no_frequency() {
        let found = of(|t| (TAU * 0.5 * t).sin() + 0.15 * (TAU * 11.0 * t).sin()).unwrap();
        assert!((found - 0.5).abs() < 1e-9, "{found}");
        assert_eq!(of(|t| t / 10.0 - 1.0), None);
    }
}
