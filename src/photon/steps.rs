//! The steps of charged particles, and the light that they make.

use std::path::Path;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::MEV;
use super::emission::ByEvent;
use super::events::{Block, Maker, running_sums};
use super::gun::GUN_STEPS;
use super::photons::GROUP;
use super::record::float4;
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::{Result, require};
use crate::io::sheet::{Expected, Sheet};
use crate::schedule::Launch;
use crate::units::Dimension;

const SPEED_OF_LIGHT: f64 = 299_792_458.0;

/// A straight piece of a particle's track, in SI. It lies in the material at its middle.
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
    /// The particle's mean speed over that of light in vacuum.
    pub beta: f64,
    /// The particle's charge, in elementary charges.
    pub charge: f64,
    /// The energy that it leaves in the material.
    pub deposit: f64,
}

/// `Step` in `cl/photon/steps.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct StepRecord {
    ends: [[f32; 4]; 2],
    beta: f32,
    charge: f32,
    deposit: f32,
    event: u32,
    rank: u32,
    found: [u32; 3],
}

/// Steps on the device, with how many each event has.
pub(super) type Loaded = (Buffer<StepRecord>, Vec<usize>);

impl Step {
    /// A step of a particle of unit charge, at time zero in event 0, that leaves no energy.
    pub fn new(from: [f64; 3], to: [f64; 3], beta: f64) -> Self {
        Self { event: 0, from, to, time: 0.0, beta, charge: 1.0, deposit: 0.0 }
    }

    /// Reads a Parquet, CSV or `.npz` file with the columns `x y z`, `end_x end_y end_z` and `beta`,
    /// and optionally `time`, `charge`, `deposit` and `event`. A column is in SI unless it ends in a
    /// unit, as `deposit_MeV` does. Others must be `ignored`.
    pub fn read(path: impl AsRef<Path>, ignored: &[&str]) -> Result<Vec<Self>> {
        Self::read_with(path.as_ref(), ignored, &drop)
    }

    /// Like [`Self::read`], and passes each warning about a file that it accepts to `warn`.
    pub fn read_with(path: &Path, ignored: &[&str], warn: &dyn Fn(String)) -> Result<Vec<Self>> {
        const COLUMNS: [&str; 11] = [
            "x", "y", "z", "end_x", "end_y", "end_z", "beta", "time", "charge", "deposit", "event",
        ];
        let sheet = Sheet::read(path, Expected::columns(&COLUMNS).ignoring(ignored), warn)?;
        let (from, to) = (
            sheet.vectors(&COLUMNS[..3], Dimension::LENGTH)?,
            sheet.vectors(&COLUMNS[3..6], Dimension::LENGTH)?,
        );
        let (beta, events) = (sheet.quantity("beta", Dimension::NUMBER, None)?, sheet.events()?);
        let time = sheet.quantity("time", Dimension::TIME, Some(0.0))?;
        let charge = sheet.quantity("charge", Dimension::NUMBER, Some(1.0))?;
        let deposit = sheet.quantity("deposit", Dimension::ENERGY, Some(0.0))?;
        let step = |n: usize| {
            let step = Self {
                event: events[n],
                time: time[n],
                charge: charge[n],
                deposit: deposit[n],
                ..Self::new(from[n], to[n], beta[n])
            };
            step.validate().map(|()| step).map_err(|error| sheet.blame(n, error))
        };
        (0..sheet.rows()).map(step).collect()
    }

    pub(super) fn validate(&self) -> Result<()> {
        let Self { from, to, time, beta, charge, deposit, .. } = *self;
        require!(
            [from, to, [time, charge, 0.0]].as_flattened().iter().all(|&v| (v as f32).is_finite()),
            "its places, time and charge must be finite"
        );
        // A speed that was worked out in single precision may be a hair above 1.
        require!((0.0..=1.000_001).contains(&beta), "`beta` is from 0 to 1, not {beta}");
        // Keeps a step's photons within 32 bits.
        require!(
            (0.0..=4e3 * MEV).contains(&deposit)
                && charge * charge * DVec3::from(from).distance(to.into()) < 1e4,
            "a step leaves from 0 to 4 GeV, over some kilometres at most; a column is in joules and metres unless it ends in a unit, as `deposit_MeV` does"
        );
        Ok(())
    }

    fn record(&self, origin: DVec3, event: u32, rank: u32) -> StepRecord {
        let [from, to] = [self.from, self.to].map(|end| DVec3::from(end) - origin);
        let duration =
            if self.beta > 0.0 { from.distance(to) / (self.beta * SPEED_OF_LIGHT) } else { 0.0 };
        let [beta, charge, deposit] =
            [self.beta, self.charge, self.deposit / MEV].map(|v| v as f32);
        StepRecord {
            ends: [float4(from, self.time), float4(to, self.time + duration)],
            beta,
            charge,
            deposit,
            event,
            rank,
            found: [0; 3],
        }
    }

    pub(super) fn from_record(record: &StepRecord, origin: DVec3) -> Self {
        let [from, to] =
            record.ends.map(|end| (glam::Vec3::from_slice(&end).as_dvec3() + origin).into());
        let (time, deposit) = (record.ends[0][3].into(), f64::from(record.deposit) * MEV);
        Self {
            event: record.event,
            from,
            to,
            time,
            beta: record.beta.into(),
            charge: record.charge.into(),
            deposit,
        }
    }
}

impl Block<'_> {
    pub fn step_program(&self) -> Result<Program> {
        let source =
            self.scene.source().define("GUN_STEPS", GUN_STEPS).file(embedded!("photon/batch.cl"));
        Program::build(
            self.scene.device(),
            &source.file(embedded!("photon/steps.cl")).file(embedded!("photon/gun.cl")),
        )
    }

    pub fn upload(&self, steps: &ByEvent<Step>) -> Result<Loaded> {
        let origin = self.scene.geometry().origin.as_dvec3();
        let of_event = |event| {
            steps
                .of(event)
                .iter()
                .zip(0..)
                .map(move |(step, rank)| step.record(origin, event, rank))
        };
        let records: Vec<StepRecord> = self.events.clone().flat_map(of_event).collect();
        let sizes = self.events.clone().map(|event| steps.of(event).len()).collect();
        Ok((Buffer::from_slice(self.scene.device(), "sources", &records)?, sizes))
    }

    /// Returns the photons of each event, and the kernel that makes them.
    pub fn shine(
        &self,
        source: u32,
        (steps, sizes): Loaded,
        band: [f64; 2],
    ) -> Result<(Vec<u64>, Option<Maker>)> {
        let (scene, seed, program, band) =
            (self.scene.clone(), self.seed, self.step_program()?, band.map(|end| end as f32));
        let (device, count) = (self.scene.device(), steps.len() as u32);
        let counts = Buffer::<[u32; 2]>::new(device, "sources", steps.len())?;
        let launch = Launch::new(&program, "count_light", Range::linear(steps.len(), GROUP))
            .buffer(&steps)
            .value(count);
        scene.bind(launch, seed).value(source).value(band).buffer(&counts).builtin()?.run()?;

        let ends = running_sums(counts.to_vec()?.as_flattened().iter().map(|&count| count.into()));
        let before = |step: u64| (2 * step as usize).checked_sub(1).map_or(0, |last| ends[last]);
        let firsts = [vec![0], running_sums(sizes.iter().map(|&size| size as u64))].concat();
        let starts: Vec<u64> = firsts.into_iter().map(before).collect();
        let own = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let (ends, starts) = (
            Buffer::from_slice(device, "sources", &ends)?,
            Buffer::from_slice(device, "sources", &starts)?,
        );
        let bind = move |launch: Launch| {
            scene
                .bind(
                    launch.value(source).buffer(&steps).value(count).buffer(&ends).buffer(&starts),
                    seed,
                )
                .value(band)
        };
        Ok((own, Some((program, "emit_along_steps", Box::new(bind)))))
    }
}
