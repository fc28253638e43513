//! Cherenkov light and scintillation from the steps of charged particles.

use std::path::Path;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::by_event::ByEvent;
use super::emission::Emission;
use super::generator::{
    EmitKernel, EventBlock, Generator, PreparedSource, require_band, running_sums,
};
use crate::device::{Buffer, Range};
use crate::error::{Result, require};
use crate::io::table::{NumericTable, TableSpec};
use crate::photon::geometry::Scene;
use crate::photon::optics::{DistributionBuffer, MEV, SPEED_OF_LIGHT};
use crate::photon::record::GROUP;
use crate::photon::vector::float4;
use crate::schedule::Launch;
use crate::text::figure;
use crate::units::Dimension;

const COLUMNS: [&str; 12] = [
    "x", "y", "z", "end_x", "end_y", "end_z", "beta", "time", "charge", "deposit", "event",
    "length",
];

/// A file's lengths add up to this many times its chords, unless their unit is wrong.
const LENGTH_OVER_CHORD: std::ops::Range<f64> = 0.5..50.0;

/// A straight piece of a charged particle's track, in SI. It lies in the material at its midpoint.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// Its event.
    pub event: u32,
    /// Where it starts.
    pub from: [f64; 3],
    /// Where it ends.
    pub to: [f64; 3],
    /// When it starts.
    pub time: f64,
    /// The particle's mean speed as a fraction of the speed of light in vacuum.
    pub beta: f64,
    /// The particle's charge, in elementary charges.
    pub charge: f64,
    /// The energy that it deposits in the material.
    pub deposit: f64,
    /// The length of its true path, which multiple scattering makes longer than the chord between
    /// its ends. Without it the chord is taken.
    pub length: Option<f64>,
}

/// `Step` in `cl/photon/source/step.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct StepRecord {
    from_time: [f32; 4],
    to_time: [f32; 4],
    beta: f32,
    charge: f32,
    deposit: f32,
    event: u32,
    rank: u32,
    medium: i32,
    max_index: f32,
    length: f32,
}

/// The steps of a block of events, on the device.
pub(super) struct DeviceSteps {
    pub records: Buffer<StepRecord>,
    /// The number of records in each event.
    pub sizes: Vec<usize>,
}

#[derive(Debug)]
struct ChargedSteps {
    steps: ByEvent<Step>,
    /// The wavelengths of the Cherenkov light.
    band: [f64; 2],
}

impl Step {
    /// A step of a particle of unit charge that deposits no energy, at time zero in event 0.
    pub fn new(from: [f64; 3], to: [f64; 3], beta: f64) -> Self {
        Self { event: 0, from, to, time: 0.0, beta, charge: 1.0, deposit: 0.0, length: None }
    }

    /// Reads a Parquet, CSV or `.npz` file with the columns `x y z`, `end_x end_y end_z` and
    /// `beta`, and optionally `time`, `charge`, `deposit`, `length` and `event`. A column is in SI
    /// unless its name ends in a unit, as `deposit_MeV` does. Any other column must be listed in
    /// `ignored`.
    pub fn read(path: impl AsRef<Path>, ignored: &[&str]) -> Result<Vec<Self>> {
        Self::read_with(path.as_ref(), ignored, &drop)
    }

    /// Like [`Self::read`], and passes each warning about a file that it accepts to `warn`.
    pub fn read_with(path: &Path, ignored: &[&str], warn: &dyn Fn(String)) -> Result<Vec<Self>> {
        Self::of_table(&NumericTable::read(path, Self::columns(ignored), warn)?)
    }

    pub(crate) fn columns<'a>(ignored: &'a [&'a str]) -> TableSpec<'a> {
        TableSpec::columns(&COLUMNS).ignoring(ignored)
    }

    pub(crate) fn of_table(numbers: &NumericTable) -> Result<Vec<Self>> {
        let (from, to) = (
            numbers.vectors(&COLUMNS[..3], Dimension::LENGTH)?,
            numbers.vectors(&COLUMNS[3..6], Dimension::LENGTH)?,
        );
        let (beta, events) =
            (numbers.quantity("beta", Dimension::NUMBER, None)?, numbers.events()?);
        let time = numbers.quantity("time", Dimension::TIME, Some(0.0))?;
        let charge = numbers.quantity("charge", Dimension::NUMBER, Some(1.0))?;
        let deposit = numbers.quantity("deposit", Dimension::ENERGY, Some(0.0))?;
        let length =
            numbers.has("length").then(|| numbers.quantity("length", Dimension::LENGTH, None));
        let length = length.transpose()?;
        let step = |n: usize| {
            let step = Self {
                event: events[n],
                time: time[n],
                charge: charge[n],
                deposit: deposit[n],
                length: length.as_ref().map(|own| own[n]),
                ..Self::new(from[n], to[n], beta[n])
            };
            step.validate().map(|()| step).map_err(|error| numbers.at_row(n, error))
        };
        let steps: Vec<Self> = (0..numbers.rows()).map(step).collect::<Result<_>>()?;
        let [paths, chords] = [Self::path, Self::chord].map(|of| steps.iter().map(of).sum::<f64>());
        require!(
            chords == 0.0 || LENGTH_OVER_CHORD.contains(&(paths / chords)),
            "{}: the steps' `length` adds up to {} times their chords; a column is in metres unless it ends in a unit, as `length_mm` does",
            numbers.path().display(),
            figure(paths / chords)
        );
        Ok(steps)
    }

    fn chord(&self) -> f64 {
        DVec3::from(self.from).distance(self.to.into())
    }

    fn path(&self) -> f64 {
        self.length.unwrap_or_else(|| self.chord())
    }

    pub(super) fn validate(&self) -> Result<()> {
        let Self { from, to, time, beta, charge, deposit, .. } = *self;
        require!(
            [from, to, [time, charge, 0.0]].as_flattened().iter().all(|&v| (v as f32).is_finite()),
            "its positions, time and charge must be finite"
        );
        // A speed that was computed in single precision may be slightly above 1.
        require!((0.0..=1.000_001).contains(&beta), "`beta` is from 0 to 1, not {beta}");
        require!(self.path() >= 0.0, "its `length` cannot be negative");
        // These limits keep a step's number of photons within 32 bits.
        require!(
            (0.0..=4e3 * MEV).contains(&deposit) && charge * charge * self.path() < 1e4,
            "a step deposits from 0 to 4 GeV, over some kilometres at most; a column is in joules and metres unless it ends in a unit, as `deposit_MeV` does"
        );
        Ok(())
    }

    fn record(&self, origin: DVec3, event: u32, rank: u32) -> StepRecord {
        let [from, to] = [self.from, self.to].map(|end| DVec3::from(end) - origin);
        let duration =
            if self.beta > 0.0 { self.path() / (self.beta * SPEED_OF_LIGHT) } else { 0.0 };
        let [beta, charge, deposit] =
            [self.beta, self.charge, self.deposit / MEV].map(|v| v as f32);
        StepRecord {
            from_time: float4(from, self.time),
            to_time: float4(to, self.time + duration),
            beta,
            charge,
            deposit,
            event,
            rank,
            length: self.length.unwrap_or(0.0) as f32,
            ..StepRecord::zeroed()
        }
    }

    pub(super) fn from_record(record: &StepRecord, origin: DVec3) -> Self {
        let [from, to] = [record.from_time, record.to_time]
            .map(|end| (glam::Vec3::from_slice(&end).as_dvec3() + origin).into());
        let (time, deposit) = (record.from_time[3].into(), f64::from(record.deposit) * MEV);
        Self {
            event: record.event,
            from,
            to,
            time,
            beta: record.beta.into(),
            charge: record.charge.into(),
            deposit,
            length: None,
        }
    }
}

impl Emission {
    /// Adds the scintillation of charged particles' steps, and their Cherenkov light within a band
    /// of wavelengths.
    pub fn and_steps(self, steps: &[Step], band: [f64; 2]) -> Result<Self> {
        for (n, step) in steps.iter().enumerate() {
            step.validate().map_err(|error| error.within(format_args!("step {n}")))?;
        }
        let steps = ByEvent::new(steps.to_vec(), steps.iter().map(|step| step.event).collect());
        Ok(self.with(ChargedSteps { steps, band }))
    }

    /// The charged-particle steps that were added with [`Emission::and_steps`].
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.generators_of::<ChargedSteps>().flat_map(|own| own.steps.items())
    }
}

impl Generator for ChargedSteps {
    fn validate(&self, scene: &Scene) -> Result<()> {
        require_band(scene, self.band)
    }

    fn fixed_photons(&self) -> Option<u64> {
        None
    }

    fn listed_events(&self) -> Option<&[u32]> {
        Some(self.steps.events())
    }

    fn items_per_event(&self) -> usize {
        self.steps.most_in_an_event()
    }

    fn prepare(
        &self,
        block: &EventBlock<'_>,
        index: u32,
        _: &mut DistributionBuffer,
    ) -> Result<PreparedSource> {
        let origin = block.scene.frame().origin;
        let of_event = |event| {
            self.steps
                .of(event)
                .iter()
                .zip(0..)
                .map(move |(step, rank)| step.record(origin, event, rank))
        };
        let records: Vec<StepRecord> = block.events.clone().flat_map(of_event).collect();
        let steps = DeviceSteps {
            records: Buffer::from_slice(block.scene.device(), "sources", &records)?,
            sizes: block.events.clone().map(|event| self.steps.of(event).len()).collect(),
        };
        steps.prepare_light(block, index, self.band)
    }
}

impl DeviceSteps {
    /// Samples each step's number of photons, and prepares the kernel that emits them.
    pub fn prepare_light(
        self,
        block: &EventBlock<'_>,
        index: u32,
        band: [f64; 2],
    ) -> Result<PreparedSource> {
        let Self { records, sizes } = self;
        let (scene, seed, band) = (block.scene.clone(), block.seed, band.map(|end| end as f32));
        let (device, count) = (block.scene.device(), records.len() as u32);
        let program = scene.program("photon/source/charged_steps.cl")?;
        let counts = Buffer::<[u32; 2]>::new(device, "sources", records.len())?;
        let launch = Launch::new(&program, "count_light", Range::linear(records.len(), GROUP));
        let launch = scene.bind(launch.buffer(&records).value(count), seed);
        launch.value(index).value(band).buffer(&counts).builtin()?.run()?;

        let ends = running_sums(counts.to_vec()?.as_flattened().iter().map(|&count| count.into()));
        let before = |step: u64| (2 * step as usize).checked_sub(1).map_or(0, |last| ends[last]);
        let firsts = [vec![0], running_sums(sizes.iter().map(|&size| size as u64))].concat();
        let starts: Vec<u64> = firsts.into_iter().map(before).collect();
        let counts = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let ends = Buffer::from_slice(device, "sources", &ends)?;
        let starts = Buffer::from_slice(device, "sources", &starts)?;
        let bind = move |launch: Launch| {
            let launch = launch.value(index).buffer(&records).value(count);
            scene.bind(launch.buffer(&ends).buffer(&starts), seed).value(band)
        };
        let kernel = EmitKernel { program, name: "emit_along_steps", bind: Box::new(bind) };
        Ok(PreparedSource { counts, kernel: Some(kernel), ..PreparedSource::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Source;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_a_step_as_the_host_does() {
        assert_shared(
            Source::new().include("photon/source/step.cl"),
            &[layout!(StepRecord as "Step" {
                from_time, to_time, beta, charge, deposit, event, rank, medium, max_index, length
            })],
        );
    }
}
