//! The benchmarks of `schlieren bench`. Each times the library's own calls and checks the result.
//! The binary and `benches/` share them; they are no part of the API.

mod copy;
mod cube;
pub mod detector;
mod flow;
mod histogram;
mod light;
mod toolkit;
mod tunnel;
mod voxels;
mod workers;

use std::time::Instant;

use serde::Serialize;

use crate::cluster::Cluster;
use crate::device::Device;
use crate::error::{Error, Result, invalid, suggestion};
use crate::lattice::{Precision, Storage, Tuning};
use crate::schedule::Profile;

const TIMED_RUNS: usize = 7;

/// One figure of one benchmark.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measurement {
    /// Such as `flow/in-place/f16`.
    pub name: String,
    /// The median of the timed runs.
    pub value: f64,
    /// The unit of the value and of the spread.
    pub unit: &'static str,
    /// The largest run minus the smallest.
    pub spread: f64,
    /// The device's name.
    pub device: String,
    /// What was run. Sizes shrink on a CPU.
    pub size: String,
}

/// Work that is ready to be timed.
trait Work {
    /// What is not to be timed, before each run.
    fn reset(&mut self) -> Result<()> {
        Ok(())
    }

    /// Does the work once and waits for it.
    fn run(&mut self) -> Result<()>;

    /// The device's time for each task of one run, where that is one schedule.
    fn profile(&mut self) -> Result<Profile> {
        Ok(Profile::default())
    }

    /// Compares what the runs left with theory or a reference.
    fn check(&mut self) -> Result<()>;
}

/// One benchmark, set up on a device.
pub struct Benchmark {
    name: String,
    device: String,
    size: String,
    unit: &'static str,
    /// How many of the unit's things a run does; none if the unit is seconds.
    amount: Option<f64>,
    /// Device memory and its unit.
    memory: Option<(f64, &'static str)>,
    work: Box<dyn Work>,
}

impl Benchmark {
    /// The names of the benchmarks that a device can run.
    pub fn names(device: &Device) -> Vec<String> {
        let flows = flows().filter(|flow| flow.2 != Precision::F64 || device.info().has_f64);
        let others = (flow::BLOCKS.into_iter().chain([tunnel::NAME, voxels::NAME]))
            .chain(light::NAMES)
            .chain(workers::NAMES)
            .chain(cube::NAMES)
            .chain(toolkit::NAMES)
            .map(str::to_owned);
        ["copy".to_owned()].into_iter().chain(flows.map(|flow| flow.0)).chain(others).collect()
    }

    /// The shapes of the work among which a benchmark's solver chooses, if it has any.
    pub fn tunings(device: &Device, name: &str) -> Vec<Tuning> {
        let flow = flows().find(|flow| flow.0 == name);
        flow.map_or(Vec::new(), |flow| Tuning::candidates(device.info(), flow.1, flow.2))
    }

    /// Sets a benchmark up. A tuning overrides the shape of the work in those of the flow.
    pub fn new(device: &Device, name: &str, tuning: Option<Tuning>) -> Result<Self> {
        match flows().find(|flow| flow.0 == name) {
            Some((_, storage, precision)) => {
                flow::shear_wave(&device.into(), name, storage, precision, tuning)
            }
            None if flow::BLOCKS.contains(&name) => {
                let cluster =
                    Cluster::new(vec![device.clone(); 1 + usize::from(name == flow::BLOCKS[1])])?;
                flow::shear_wave(&cluster, name, Storage::InPlace, Precision::F32, tuning)
            }
            None if workers::NAMES.contains(&name) => workers::workers(device, name),
            None if name == tunnel::NAME => tunnel::sphere(device, tuning),
            None if name == voxels::NAME => voxels::sphere(device),
            None if name == "copy" => copy::buffers(device),
            None if toolkit::NAMES.contains(&name) => toolkit::set_up(device, name),
            None if cube::NAMES.contains(&name) => cube::turbid(device, name),
            None if light::NAMES.contains(&name) => light::in_detector(device, name),
            None => Err(invalid!(
                "no benchmark is called `{name}`; {}",
                suggestion(name, &Self::names(device))
            )),
        }
    }

    fn of(device: &Device, name: &str, size: String, work: impl Work + 'static) -> Self {
        let (name, device) = (name.to_owned(), device.info().name.clone());
        Self { name, device, size, unit: "s", amount: None, memory: None, work: Box::new(work) }
    }

    fn rate(self, amount: f64, unit: &'static str) -> Self {
        Self { amount: Some(amount), unit, ..self }
    }

    /// Runs once, and returns the time by the wall clock until the device has finished.
    pub fn time(&mut self) -> Result<std::time::Duration> {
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

    /// An error unless the runs so far gave the right result.
    pub fn check(&mut self) -> Result<()> {
        self.work.check()
    }

    /// Warms up, times some runs and checks their result. A second figure, if any, is the memory.
    pub fn measure(&mut self) -> Result<Vec<Measurement>> {
        self.time()?;
        let seconds =
            (0..TIMED_RUNS).map(|_| Ok(self.time()?.as_secs_f64())).collect::<Result<Vec<_>>>()?;
        self.check()?;
        let mut values: Vec<f64> =
            seconds.iter().map(|&s| self.amount.map_or(s, |amount| amount / s)).collect();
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

impl std::fmt::Debug for Benchmark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Benchmark({}, {})", self.name, self.size)
    }
}

fn flows() -> impl Iterator<Item = (String, Storage, Precision)> {
    let of = |&storage| {
        Precision::ALL
            .iter()
            .map(move |&precision| (format!("flow/{storage}/{precision}"), storage, precision))
    };
    Storage::ALL.iter().flat_map(of)
}

fn verify(what: &str, got: f64, expected: f64, within: f64) -> Result<()> {
    if (got - expected).abs() <= within {
        return Ok(());
    }
    Err(Error::Device(format!(
        "the benchmark's result is wrong: {what} is {got}, not {expected} within {within}"
    )))
}
