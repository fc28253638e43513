//! The statistics and the frequency of each column of a series, which is read row by row.

use crate::error::Result;
use crate::output::Series;

/// Periods that differ by more than this share of their mean are no steady oscillation.
const IRREGULARITY: f64 = 0.35;

/// The mean, the standard deviation and the range of some values, by Welford's updates.
#[derive(Clone, Copy, Default)]
pub(super) struct Statistics {
    pub count: u64,
    pub mean: f64,
    squares: f64,
    pub min: f64,
    pub max: f64,
}

impl Statistics {
    pub fn add(&mut self, value: f64) {
        (self.min, self.max) = match self.count {
            0 => (value, value),
            _ => (self.min.min(value), self.max.max(value)),
        };
        self.count += 1;
        let before = value - self.mean;
        self.mean += before / self.count as f64;
        self.squares += before * (value - self.mean);
    }

    pub fn spread(&self) -> f64 {
        (self.squares / self.count as f64).sqrt()
    }
}

/// One column, with the times at which it rises through its mean.
#[derive(Clone, Default)]
pub(super) struct Signal {
    pub values: Statistics,
    periods: Statistics,
    last_sample: Option<[f64; 2]>,
    last_rise: Option<f64>,
    has_dipped: bool,
}

impl Signal {
    /// Each of so many columns from a time on, which is the first of them.
    pub fn read_all(series: &Series, columns: usize, after: f64) -> Result<Vec<Self>> {
        let mut signals = vec![Self::default(); columns];
        // The mean must be known before the rises through it.
        for pass in [|own: &mut Self, [_, value]: [f64; 2]| own.values.add(value), Self::follow] {
            series.for_each_row(|row| {
                let columns = signals.iter_mut().zip(row).filter(|_| row[0] >= after);
                columns.for_each(|(signal, &value)| pass(signal, [row[0], value]));
            })?;
        }
        Ok(signals)
    }

    fn follow(&mut self, [time, value]: [f64; 2]) {
        let Some([earlier, before]) = self.last_sample.replace([time, value]) else { return };
        let mean = self.values.mean;
        // A rise counts only after a dip, so that ripples about the mean do not.
        self.has_dipped |= before < mean - self.values.spread() / 2.0;
        if self.has_dipped && before < mean && value >= mean {
            let rise = earlier + (time - earlier) * (mean - before) / (value - before);
            self.last_rise.replace(rise).into_iter().for_each(|last| self.periods.add(rise - last));
            self.has_dipped = false;
        }
    }

    /// The mean frequency, if there is a whole period.
    pub fn frequency(&self) -> Option<f64> {
        (self.periods.count > 0).then(|| 1.0 / self.periods.mean)
    }

    /// Whether there are two whole periods or more, of about the same length.
    pub fn is_periodic(&self) -> bool {
        self.periods.count >= 2 && self.periods.spread() < IRREGULARITY * self.periods.mean
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    fn of(curve: impl Fn(f64) -> f64) -> Option<f64> {
        let samples = (0..2000).map(|n| f64::from(n) / 100.0).map(|t| [t, curve(t)]);
        let mut signal = Signal::default();
        samples.clone().for_each(|sample| signal.values.add(sample[1]));
        samples.for_each(|sample| signal.follow(sample));
        signal.frequency().filter(|_| signal.is_periodic())
    }

    #[test]
    fn ripples_do_not_count_and_a_drift_has_no_frequency() {
        let found = of(|t| (TAU * 0.5 * t).sin() + 0.15 * (TAU * 11.0 * t).sin()).unwrap();
        assert!((found - 0.5).abs() < 1e-9, "{found}");
        assert_eq!(of(|t| t / 10.0 - 1.0), None);
    }
}
