//! The statistics and the frequency of a time series, which is read sample by sample.

use std::f64::consts::{PI, SQRT_2};

use crate::error::{Result, require};

/// Periods that differ by more than this share of their mean are no regular oscillation.
const IRREGULARITY: f64 = 0.35;

/// The standard error comes from at most this many cosines, and from at least an eighth of them.
const COSINES: usize = 48;
/// The two halves of a series drift apart if they differ by this many standard errors. With those
/// from six cosines, Student's distribution gives a stationary series a chance of 1.3 % for that.
const DRIFT: f64 = 3.5;

/// The mean, the standard deviation and the range of some values, by Welford's algorithm.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    count: u64,
    mean: f64,
    squares: f64,
    min: f64,
    max: f64,
}

impl Statistics {
    pub(crate) fn add(&mut self, value: f64) {
        (self.min, self.max) = match self.count {
            0 => (value, value),
            _ => (self.min.min(value), self.max.max(value)),
        };
        self.count += 1;
        let before = value - self.mean;
        self.mean += before / self.count as f64;
        self.squares += before * (value - self.mean);
    }

    /// The number of values.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The arithmetic mean.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The standard deviation of the values themselves, which is not the error of their mean.
    pub fn standard_deviation(&self) -> f64 {
        (self.squares / self.count as f64).sqrt()
    }

    /// The least value.
    pub fn min(&self) -> f64 {
        self.min
    }

    /// The greatest value.
    pub fn max(&self) -> f64 {
        self.max
    }
}

/// A time series' statistics, and its frequency from the upward crossings of its mean.
///
/// ```
/// use schlieren::simulation::Signal;
///
/// let times: Vec<f64> = (0..1000).map(|n| f64::from(n) / 100.0).collect();
/// let lift: Vec<f64> = times.iter().map(|t| (std::f64::consts::TAU * 2.0 * t).sin()).collect();
/// let signal = Signal::new(&times, &lift)?;
/// assert!(signal.is_periodic() && (signal.frequency().unwrap() - 2.0).abs() < 1e-6);
/// # Ok::<(), schlieren::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Signal {
    values: Statistics,
    periods: Statistics,
    last_sample: Option<[f64; 2]>,
    last_crossing: Option<f64>,
    has_dipped: bool,
    spectrum: CosineSpectrum,
    /// The values of its first half and of its second, and the spectrum of the second.
    halves: [Statistics; 2],
    late_spectrum: CosineSpectrum,
}

impl Signal {
    /// The times increase, and there is a finite value for each.
    pub fn new(times: &[f64], values: &[f64]) -> Result<Self> {
        require!(
            !times.is_empty() && times.len() == values.len(),
            "a signal has one value for each time, not {} for {}",
            values.len(),
            times.len()
        );
        require!(
            times.iter().chain(values).all(|number| number.is_finite()),
            "a signal's times and values must be finite"
        );
        require!(times.is_sorted_by(|a, b| a < b), "a signal's times must increase");
        let replay = |visit: &mut dyn FnMut(&[f64])| {
            times.iter().zip(values).for_each(|(&time, &value)| visit(&[time, value]));
            Ok(())
        };
        Ok(Self::of_columns(replay, 2, f64::MIN)?.swap_remove(1))
    }

    /// Each of so many columns from a time on. `replay` visits the rows, which start with the time.
    pub(crate) fn of_columns(
        replay: impl Fn(&mut dyn FnMut(&[f64])) -> Result<()>,
        columns: usize,
        after: f64,
    ) -> Result<Vec<Self>> {
        let mut signals = vec![Self::default(); columns];
        // The mean must be known before its crossings, so this takes two passes.
        for pass in [|own: &mut Self, [_, value]: [f64; 2]| own.values.add(value), Self::follow] {
            replay(&mut |row| {
                let columns = signals.iter_mut().zip(row).filter(|_| row[0] >= after);
                columns.for_each(|(signal, &value)| pass(signal, [row[0], value]));
            })?;
        }
        Ok(signals)
    }

    fn follow(&mut self, [time, value]: [f64; 2]) {
        let (count, deviation) = (self.values.count, value - self.values.mean);
        let is_late = self.spectrum.added >= count / 2;
        self.halves[usize::from(is_late)].add(value);
        self.spectrum.add(deviation, count);
        if is_late {
            self.late_spectrum.add(deviation, count - count / 2);
        }

        let Some([earlier, before]) = self.last_sample.replace([time, value]) else { return };
        let mean = self.values.mean;
        // This hysteresis keeps ripples about the mean from counting as crossings.
        self.has_dipped |= before < mean - self.values.standard_deviation() / 2.0;
        if self.has_dipped && before < mean && value >= mean {
            let crossing = earlier + (time - earlier) * (mean - before) / (value - before);
            if let Some(last) = self.last_crossing.replace(crossing) {
                self.periods.add(crossing - last);
            }
            self.has_dipped = false;
        }
    }

    /// The statistics of its values.
    pub fn values(&self) -> &Statistics {
        &self.values
    }

    /// The standard error of the mean, which allows for correlation in time. It needs a dozen
    /// values or more at even intervals, and is itself uncertain by up to a third.
    pub fn standard_error(&self) -> Option<f64> {
        self.spectrum.standard_error()
    }

    /// The mean of its second half less that of its first, if that stands out from the fluctuations
    /// of the second half. This is Geweke's test, which finds a trend or the rest of a start-up.
    pub fn drift(&self) -> Option<f64> {
        let [early, late] = &self.halves;
        // An oscillation moves the mean of a half by up to this much, by where its periods are cut.
        let cut_period =
            self.is_periodic().then(|| late.standard_deviation() / self.periods.count as f64);
        let error = self.late_spectrum.standard_error()?.max(cut_period.unwrap_or(0.0) / 2.0);
        Some(late.mean - early.mean).filter(|change| change.abs() > DRIFT * SQRT_2 * error)
    }

    /// The mean frequency, if there is a whole period.
    pub fn frequency(&self) -> Option<f64> {
        (self.periods.count > 0).then(|| 1.0 / self.periods.mean)
    }

    /// Whether there are two whole periods or more, of about the same length.
    pub fn is_periodic(&self) -> bool {
        self.periods.count >= 2
            && self.periods.standard_deviation() < IRREGULARITY * self.periods.mean
    }
}

/// The coefficients of the slowest cosines in a series, of which the k-th has k half-periods.
#[derive(Clone, Debug, Default)]
struct CosineSpectrum {
    coefficients: Vec<f64>,
    added: u64,
}

impl CosineSpectrum {
    /// Adds the next of `count` values.
    fn add(&mut self, value: f64, count: u64) {
        let cosine = (PI * (self.added as f64 + 0.5) / count as f64).cos();
        self.coefficients.resize(COSINES.min(count as usize / 2), 0.0);
        let mut wave = [1.0, cosine];
        for coefficient in &mut self.coefficients {
            *coefficient += SQRT_2 * value * wave[1] / count as f64;
            wave = [wave[1], 2.0 * cosine * wave[1] - wave[0]];
        }
        self.added += 1;
    }

    /// Each coefficient varies as much as the mean does, as far as the spectrum is flat. This is
    /// the estimator of Müller, J. Bus. Econ. Stat. 32, 311 (2014), on the widest band whose two
    /// halves have about the same power.
    fn standard_error(&self) -> Option<f64> {
        let is_flat = |band: &&[f64]| {
            let (slow, fast) = band.split_at(band.len() / 2);
            (0.5..=2.0).contains(&(mean_square(slow) / mean_square(fast)))
        };
        let band = |parts| self.coefficients.get(..COSINES / parts);
        Some(mean_square([1, 2, 4].into_iter().filter_map(band).find(is_flat).or(band(8))?).sqrt())
    }
}

fn mean_square(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    fn frequency_of(curve: impl Fn(f64) -> f64) -> Option<f64> {
        let times: Vec<f64> = (0..2000).map(|n| f64::from(n) / 100.0).collect();
        let signal = Signal::new(&times, &Vec::from_iter(times.iter().map(|&t| curve(t)))).unwrap();
        signal.frequency().filter(|_| signal.is_periodic())
    }

    /// A first-order autoregressive process of unit variance, with this correlation between
    /// neighbours, plus a trend.
    fn correlated(count: u32, correlation: f64, seed: u64, trend: impl Fn(f64) -> f64) -> Signal {
        let (mut state, mut value) = (seed, 0.0);
        let mut next = || {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            let noise = 12f64.sqrt() * ((state >> 11) as f64 / 2f64.powi(53) - 0.5);
            value = correlation * value + (1.0 - correlation * correlation).sqrt() * noise;
            value
        };
        let times = Vec::from_iter((0..count).map(|n| f64::from(n) / f64::from(count)));
        Signal::new(&times, &Vec::from_iter(times.iter().map(|&t| next() + trend(t)))).unwrap()
    }

    #[test]
    fn the_standard_error_allows_for_correlation_and_few_stationary_series_seem_to_drift() {
        for correlation in [0.0, 0.9, 0.97] {
            let signals =
                Vec::from_iter((0..200).map(|seed| correlated(1000, correlation, seed, |_| 0.0)));
            let errors = Vec::from_iter(signals.iter().map(|own| own.standard_error().unwrap()));
            let exact = ((1.0 + correlation) / (1.0 - correlation) / 1000.0).sqrt();
            // The last series is 15 correlation times long, where six cosines miss a tenth.
            let ratio = mean_square(&errors).sqrt() / exact;
            assert!((0.8..1.1).contains(&ratio), "{ratio} of the error at {correlation}");
            // 1.3 % of 200 is 3, and a series whose halves are only 7 correlation times has more.
            assert!(signals.iter().filter_map(Signal::drift).count() < 12);
        }
    }

    #[test]
    fn a_trend_is_a_drift_and_an_oscillation_adds_little_error() {
        // The noise gives the difference of the halves a standard error of 0.28.
        let drift = correlated(1000, 0.9, 1, |t| 8.0 * t).drift().unwrap();
        assert!((drift - 4.0).abs() < 1.1, "{drift}");
        assert!(correlated(1000, 0.0, 1, |t| 20.0 * (-20.0 * t).exp()).drift().is_some());
        // The mean of 20.3 periods is off by up to 1 / (20.3 π) of the amplitude.
        let swinging = correlated(1000, 0.0, 1, |t| 1000.0 * (TAU * 20.3 * t).sin());
        assert!(swinging.standard_error().unwrap() < 2.0 * 15.7 && swinging.drift().is_none());
        assert_eq!(correlated(11, 0.0, 1, |_| 0.0).standard_error(), None);
    }

    #[test]
    fn ripples_do_not_count_and_a_drift_has_no_frequency() {
        let found = frequency_of(|t| (TAU * 0.5 * t).sin() + 0.15 * (TAU * 11.0 * t).sin());
        assert!((found.unwrap() - 0.5).abs() < 1e-9, "{found:?}");
        assert_eq!(frequency_of(|t| t / 10.0 - 1.0), None);
    }
}
