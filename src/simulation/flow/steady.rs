//! The test for a steady state.

use ndarray::ArrayD;
use serde::{Deserialize, Serialize};

use super::fields::{flat, spaced_cells};
use crate::error::{Result, require};
use crate::lattice::{Lattice, Region};
use crate::setup::flow::{FlowSetup, MOST_STEPS};

/// Larger grids are compared at evenly spaced cells.
const COMPARED_CELLS: usize = 1 << 20;

/// The measure that `flow.stop.steady` bounds: the RMS of a field's change over the RMS of the field,
/// which is taken over both samples.
///
/// ```
/// let change = schlieren::simulation::relative_change(&[1.0, -1.0], &[1.01, -1.01])?;
/// assert!((change - 0.01).abs() < 1e-4);
/// # Ok::<(), schlieren::Error>(())
/// ```
pub fn relative_change(before: &[f64], now: &[f64]) -> Result<f64> {
    require!(
        before.len() == now.len(),
        "two samples of a field have the same length, not {} and {}",
        before.len(),
        now.len()
    );
    require!(before.iter().chain(now).all(|own| own.is_finite()), "a field must be finite");
    Ok(change_of(now.iter().zip(before)))
}

fn change_of<'a>(pairs: impl Iterator<Item = (&'a f64, &'a f64)>) -> f64 {
    let (moved, size) = pairs.fold((0.0, 0.0), |(moved, size), (now, before)| {
        (moved + (now - before).powi(2), size + (now * now + before * before) / 2.0)
    });
    if moved == 0.0 { 0.0 } else { f64::sqrt(moved / size) }
}

/// What `read` gives in the compared cells.
fn sample(
    lattice: &mut Lattice,
    read: impl Fn(&mut Lattice, &Region) -> Result<ArrayD<f64>>,
) -> Result<Vec<f64>> {
    let levels = spaced_cells(lattice, COMPARED_CELLS)?.into_iter();
    Ok(levels.map(|cells| read(lattice, &cells).map(flat)).collect::<Result<Vec<_>>>()?.concat())
}

/// The velocity in the compared cells, with components varying fastest.
pub(super) fn sample_velocity(lattice: &mut Lattice) -> Result<Vec<f64>> {
    let moments = sample(lattice, Lattice::moments_in)?;
    Ok(moments.chunks(lattice.size().len() + 1).flat_map(|cell| &cell[1..]).copied().collect())
}

/// Compares the velocity and the scalars with what they were one flow-through time before.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::simulation) struct SteadyTest {
    /// The interval is even, so that a mode that alternates from step to step is not taken for
    /// change.
    interval: u64,
    /// The step of the last sample.
    since: u64,
    /// The velocity then, followed by each scalar's difference from its reference.
    #[serde(skip)]
    pub samples: Vec<f64>,
    /// The last relative change of the field that changed most.
    pub change: Option<f64>,
}

impl SteadyTest {
    pub fn new(flow: &FlowSetup, lattice: &mut Lattice) -> Result<Self> {
        Ok(Self {
            interval: 2 * ((flow.flow_through_steps() / 2.0).round() as u64).clamp(1, MOST_STEPS),
            since: lattice.steps(),
            samples: sample_fields(flow, lattice)?.concat(),
            change: None,
        })
    }

    /// Whether this state is consistent with a simulation at this step.
    pub fn suits(&self, step: u64) -> bool {
        (1..=2 * MOST_STEPS).contains(&self.interval)
            && self.since <= step
            && step < self.next_sample()
    }

    pub fn next_sample(&self) -> u64 {
        self.since + self.interval
    }

    /// Takes a sample if one is due, and tells whether the flow has been found steady at this step.
    /// It is not steady if any forcing has changed since the previous sample, or is still to
    /// change.
    pub fn finds_steady(&mut self, flow: &FlowSetup, lattice: &mut Lattice) -> Result<bool> {
        if lattice.steps() >= self.next_sample() {
            let (fields, mut before) = (sample_fields(flow, lattice)?, self.samples.iter());
            let changes = fields.iter().map(|field| change_of(field.iter().zip(&mut before)));
            self.change = Some(changes.fold(0.0, f64::max));
            (self.samples, self.since) = (fields.concat(), lattice.steps());
        }
        let is_still = self.change.is_some() && self.change < flow.stop.steady;
        let is_settled = || flow.last_change().0.saturating_add(self.interval) <= self.since;
        Ok(self.since == lattice.steps() && is_still && is_settled())
    }
}

fn sample_fields(flow: &FlowSetup, lattice: &mut Lattice) -> Result<Vec<Vec<f64>>> {
    let mut fields = vec![sample_velocity(lattice)?];
    for scalar in &flow.scalars {
        fields.push(sample(lattice, |own, cells| {
            Ok(own.scalar_in(&scalar.name, cells)? - scalar.reference)
        })?);
    }
    Ok(fields)
}
