//! Times a benchmark and checks its result.

use std::fmt;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::device::Device;
use crate::error::{Error, Result};
use crate::photon::{Tally, history};
use crate::schedule::Profile;

const TIMED_RUNS: usize = 7;

/// One measured value of a benchmark.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measurement {
    /// The name, such as `flow/in-place/f16`.
    pub name: String,
    /// The median of the timed runs.
    pub value: f64,
    /// The unit of the value and of the spread.
    pub unit: &'static str,
    /// The largest value of the timed runs minus the smallest.
    pub spread: f64,
    /// The device's name.
    pub device: String,
    /// A description of the problem size, which is smaller on a CPU.
    pub size: String,
}

/// Work that is ready to be timed.
pub(super) trait Work {
    /// Does the untimed preparation before each run.
    fn reset(&mut self) -> Result<()> {
        Ok(())
    }

    /// Does the work once and waits for it.
    fn run(&mut self) -> Result<()>;

    /// Returns the device time of each task in one run, if the work is a single schedule.
    fn profile(&mut self) -> Result<Profile> {
        Ok(Profile::default())
    }

    /// Compares the result of the runs with theory or a reference.
    fn check(&mut self) -> Result<()>;
}

/// One benchmark, set up on a device.
pub struct Benchmark {
    name: String,
    device: String,
    size: String,
    unit: &'static str,
    /// The value from the seconds of one run.
    value: Box<dyn Fn(f64) -> f64>,
    /// The device memory in use, and its unit.
    memory: Option<(f64, &'static str)>,
    work: Box<dyn Work>,
}

impl Benchmark {
    pub(super) fn of(device: &Device, name: &str, size: String, work: impl Work + 'static) -> Self {
        let (name, device) = (name.to_owned(), device.info().name.clone());
        let (value, work) = (Box::new(|seconds| seconds), Box::new(work));
        Self { name, device, size, unit: "s", value, memory: None, work }
    }

    /// Reports a rate instead of a time. `amount` is the work in one run.
    pub(super) fn rate(self, amount: f64, unit: &'static str) -> Self {
        Self { value: Box::new(move |seconds| amount / seconds), unit, ..self }
    }

    /// Reports the time of each of the steps in one run.
    pub(super) fn per_step(self, steps: u64) -> Self {
        Self {
            value: Box::new(move |seconds| 1e6 * seconds / steps as f64),
            unit: "us/step",
            ..self
        }
    }

    /// Also reports the device memory in use.
    pub(super) fn memory(self, amount: f64, unit: &'static str) -> Self {
        Self { memory: Some((amount, unit)), ..self }
    }

    /// Runs once, and returns the wall-clock time until the device has finished.
    pub fn time(&mut self) -> Result<Duration> {
        self.work.reset()?;
        let start = Instant::now();
        self.work.run()?;
        Ok(start.elapsed())
    }

    /// Runs once more, and returns the device's time for each kernel, if it has several.
    pub fn profile(&mut self) -> Result<Profile> {
        self.work.reset()?;
        self.work.profile()
    }

    /// Checks that the runs so far gave the right result.
    pub fn check(&mut self) -> Result<()> {
        self.work.check()
    }

    /// Warms up, times several runs and checks their result. A second measurement, if any, is the
    /// memory use.
    pub fn measure(&mut self) -> Result<Vec<Measurement>> {
        self.time()?;
        let seconds =
            (0..TIMED_RUNS).map(|_| Ok(self.time()?.as_secs_f64())).collect::<Result<Vec<_>>>()?;
        self.check()?;
        let mut values: Vec<f64> = seconds.into_iter().map(&self.value).collect();
        values.sort_by(f64::total_cmp);
        let figure = |name: String, value, unit, spread| Measurement {
            name,
            value,
            unit,
            spread,
            device: self.device.clone(),
            size: self.size.clone(),
        };
        let speed = figure(
            self.name.clone(),
            values[TIMED_RUNS / 2],
            self.unit,
            values[TIMED_RUNS - 1] - values[0],
        );
        let memory = self
            .memory
            .map(|(value, unit)| figure(format!("{}/memory", self.name), value, unit, 0.0));
        Ok([speed].into_iter().chain(memory).collect())
    }
}

impl fmt::Debug for Benchmark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Benchmark({}, {})", self.name, self.size)
    }
}

/// Checks that a result is within an absolute tolerance of its expected value.
pub(super) fn verify(what: &str, got: f64, expected: f64, within: f64) -> Result<()> {
    if (got - expected).abs() <= within {
        return Ok(());
    }
    Err(Error::Device(format!(
        "the benchmark's result is wrong: {what} is {got}, not {expected} within {within}"
    )))
}

/// Compares a count with an expected fraction. It allows four binomial standard deviations, plus
/// `slack` times the fraction.
pub(super) fn verify_fraction(
    what: &str,
    count: u64,
    total: u64,
    fraction: f64,
    slack: f64,
) -> Result<()> {
    let sigma = (fraction * (1.0 - fraction) / total as f64).sqrt();
    verify(
        &format!("the fraction {what}"),
        count as f64 / total as f64,
        fraction,
        4.0 * sigma + slack * fraction,
    )
}

/// Checks that no photon was aborted or ran out of steps.
pub(super) fn verify_none_lost(tally: &Tally) -> Result<()> {
    let lost = tally.count(history::ABORTED) + tally.alive();
    verify("the number of photons that were lost", lost as f64, 0.0, 0.0)
}
