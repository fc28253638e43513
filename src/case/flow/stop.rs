//! `[flow.stop]`, and the test for a steady state.

use serde::{Deserialize, Serialize};

use super::quantities::flat;
use super::{Flow, Grid};
use crate::case::document::Node;
use crate::case::values::demand;
use crate::error::Result;
use crate::lattice::{Lattice, Region};
use crate::units::Dimension;

/// Larger grids are compared at evenly spaced cells.
const COMPARED_CELLS: usize = 1 << 20;
const MOST_STEPS: u64 = 1 << 53;

#[derive(Debug)]
pub(super) struct Stop {
    /// The last step, and the key that sets it.
    pub limit: Option<(u64, &'static str)>,
    pub steady: Option<f64>,
}

impl Stop {
    pub fn read(node: &Node, grid: &Grid) -> Result<Self> {
        let table = node.table(&["time", "steps", "steady"])?;
        let steps = table.optional("steps", |node| node.count(0..=MOST_STEPS))?;
        let time = table.optional("time", |node| {
            // A time that is a whole number of steps must not gain one through rounding.
            let steps =
                (node.positive(Dimension::TIME)? / grid.scales.time_step() - 1e-6).ceil().max(1.0);
            demand!(
                node,
                steps <= MOST_STEPS as f64,
                "that is {steps:e} steps; check the time and `flow.speed`"
            );
            Ok(steps as u64)
        })?;
        let limit = [(steps, "steps"), (time, "time")]
            .into_iter()
            .filter_map(|(last, key)| Some((last?, key)))
            .min();
        let steady = table.optional("steady", |node| node.positive(Dimension::NUMBER))?;
        demand!(
            table,
            limit.is_some() || steady.is_some(),
            "the run would never end; give `time`, `steps` or `steady`"
        );
        Ok(Self { limit, steady })
    }

    pub fn last_step(&self) -> Option<u64> {
        self.limit.map(|limit| limit.0)
    }
}

/// Up to so many evenly spaced cells.
pub(super) fn spaced_cells(lattice: &Lattice, most: usize) -> Region {
    let count = |stride: usize| {
        lattice.size().iter().map(|cells| cells.div_ceil(stride)).product::<usize>()
    };
    // An odd stride does not fall in step with patterns of two or four cells.
    let stride = (1..).step_by(2).find(|&stride| count(stride) <= most).unwrap_or(1);
    lattice.region().every(stride)
}

/// The velocity in the compared cells, with components varying fastest.
pub(super) fn sample_velocity(lattice: &mut Lattice) -> Result<Vec<f64>> {
    let moments = flat(lattice.moments_in(&spaced_cells(lattice, COMPARED_CELLS))?);
    Ok(moments.chunks(lattice.size().len() + 1).flat_map(|cell| &cell[1..]).copied().collect())
}

/// Compares the velocity and the scalars with what they were one passage through the domain before.
#[derive(Serialize, Deserialize)]
pub(super) struct Watch {
    /// Even, so that a mode that alternates from step to step is not taken for change.
    interval: u64,
    /// The step of the last look.
    since: u64,
    /// What it saw: the velocity, then each scalar's difference from its reference.
    #[serde(skip)]
    pub seen: Vec<f64>,
    /// The root mean square of the last change over that of the field, for the one that changed most.
    pub change: Option<f64>,
}

impl Watch {
    pub fn new(flow: &Flow, lattice: &mut Lattice) -> Result<Self> {
        Ok(Self {
            interval: 2 * ((flow.passage() / 2.0).round() as u64).clamp(1, MOST_STEPS),
            since: lattice.steps(),
            seen: Self::fields(flow, lattice)?.concat(),
            change: None,
        })
    }

    /// Whether a run at this step can have left it so.
    pub fn suits(&self, step: u64) -> bool {
        (1..=2 * MOST_STEPS).contains(&self.interval)
            && self.since <= step
            && step < self.next_look()
    }

    pub fn next_look(&self) -> u64 {
        self.since + self.interval
    }

    /// Looks if that is due, and tells whether the flow has been found steady at this step. It has
    /// not while anything prescribed has changed since the look before, or is still to change.
    pub fn finds_steady(&mut self, flow: &Flow, lattice: &mut Lattice) -> Result<bool> {
        if lattice.steps() >= self.next_look() {
            let (fields, mut seen) = (Self::fields(flow, lattice)?, self.seen.iter());
            let changes = fields.iter().map(|field| {
                let (moved, size) =
                    field.iter().zip(&mut seen).fold((0.0, 0.0), |sums, (now, before)| {
                        (
                            sums.0 + (now - before).powi(2),
                            sums.1 + (now * now + before * before) / 2.0,
                        )
                    });
                if moved == 0.0 { 0.0 } else { f64::sqrt(moved / size) }
            });
            self.change = Some(changes.fold(0.0, f64::max));
            (self.seen, self.since) = (fields.concat(), lattice.steps());
        }
        let is_still = self.change.is_some() && self.change < flow.stop.steady;
        let is_settled = || flow.last_change().0.saturating_add(self.interval) <= self.since;
        Ok(self.since == lattice.steps() && is_still && is_settled())
    }

    fn fields(flow: &Flow, lattice: &mut Lattice) -> Result<Vec<Vec<f64>>> {
        let mut fields = vec![sample_velocity(lattice)?];
        for species in &flow.scalars {
            let values =
                lattice.scalar_in(&species.name, &spaced_cells(lattice, COMPARED_CELLS))?;
            fields.push(flat(values - species.reference));
        }
        Ok(fields)
    }
}
