//! Decides when a result is known as well as `[light.stop]` asks.

use serde_json::{Value as Json, json};

use super::counts::Totals;
use super::scorers::Scorers;
use crate::error::Result;
use crate::photon::{Batch, Estimate, Scene};
use crate::setup::light::{Goal, OverCells, StopAtError};
use crate::simulation::log::Log;
use crate::text::figure;

/// A run whose result is still zero warns of that after so many photons, and ends after so many.
const PHOTONS_TO_WARN: u64 = 1 << 20;
const PHOTONS_TO_GIVE_UP: u64 = 1_000_000_000;

/// The first number of events, from this on, at which the error is tested. Each is an eighth more
/// than the last. They are fixed, so that no device or restart changes where a run ends.
pub(super) fn next_test(events: u32) -> u32 {
    let mut tests = std::iter::successors(Some(1u32), |own| own.checked_add(own.div_ceil(8)));
    tests.find(|&own| own >= events).unwrap_or(u32::MAX)
}

/// What a trace has found so far.
pub(super) struct Traced<'a> {
    pub scene: &'a Scene,
    pub scorers: &'a Scorers,
    pub totals: &'a Totals,
    /// The photons that each body has detected.
    pub detected: Vec<u64>,
}

/// The last test of a trace.
#[derive(Clone, Copy, Default)]
pub(super) struct StopTest {
    /// Unless the result is zero.
    pub error: Option<f64>,
    photons: u64,
}

impl StopTest {
    pub fn take(&mut self, stop: &StopAtError, light: Traced<'_>, log: &mut Log<'_>) -> Result<()> {
        let (Estimate { value, uncertainty }, photons) =
            (estimate(&stop.goal, &light)?, light.totals.tally.photons());
        if value == 0.0 && (self.photons + 1..=photons).contains(&PHOTONS_TO_WARN) {
            log.warn(format_args!(
                "{}: `{}` was still zero after {photons} photons; another `result` may be meant",
                stop.location, stop.name
            ));
        }
        // A few photons that all do the same have no scatter.
        self.error = (value != 0.0).then(|| (uncertainty / value.abs()).max(1.0 / photons as f64));
        self.photons = photons;
        Ok(())
    }

    pub fn ends(&self, stop: &StopAtError) -> bool {
        self.error.map_or(self.photons >= PHOTONS_TO_GIVE_UP, |error| error <= stop.error)
    }

    /// The photons that the run will have in the end, if the error falls as the root of their number.
    pub fn expected_photons(&self, stop: &StopAtError) -> Option<u64> {
        self.error.map(|error| (self.photons as f64 * (error / stop.error).powi(2)) as u64)
    }

    /// Its part of the summary.
    pub fn conclude(&self, stop: &StopAtError, events: u32, log: &mut Log<'_>) -> Json {
        let (name, is_met) = (&stop.name, self.error.is_some() && self.ends(stop));
        let state = self.error.map_or("is zero".to_owned(), |own| {
            format!("has an error of {} %", figure(100.0 * own))
        });
        match is_met {
            true => log.fact("stop", format_args!("`{name}` {state} after {events} events")),
            false => log.warn(format_args!(
                "{}: `{name}` {state} after {events} events, and the run ends there; raise `light.events`, or choose another `result`",
                stop.location
            )),
        }
        json!({ "result": name, "error": self.error, "reached": is_met })
    }
}

fn estimate(
    goal: &Goal,
    Traced { scene, scorers, totals, detected }: &Traced<'_>,
) -> Result<Estimate> {
    let share = |weight| Estimate::of_share(weight, totals.tally.photons());
    let found = match goal {
        Goal::Fate(bit) => Some(share(totals.tally.weight(*bit))),
        Goal::Body(body) => Some(share(detected[*body] as f64)),
        Goal::Material(name) => {
            let own = scene.material_names().zip(&totals.absorbed).filter(|own| own.0 == name);
            Some(share(own.map(|own| *own.1 as f64).sum::<f64>() * Batch::WEIGHT_UNIT))
        }
        Goal::Irradiance(n, kind) => {
            let maps = scorers.irradiance.as_ref().map(|own| own.maps(1.0)).transpose()?;
            maps.map(|maps| match kind {
                OverCells::Mean => maps[*n].mean,
                OverCells::Least => maps[*n].min,
                OverCells::Greatest => maps[*n].max,
            })
        }
        Goal::AbsorbedPower => {
            scorers.fluence.as_ref().map(|own| own.absorbed_in_all(1.0)).transpose()?
        }
        Goal::FarField => scorers
            .far_field
            .as_ref()
            .map(|own| own.intensity(1.0))
            .transpose()?
            .map(|own| own.total),
    };
    Ok(found.unwrap_or(share(0.0)))
}
