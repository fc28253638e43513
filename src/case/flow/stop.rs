//! `[flow.stop]`, and the test for a steady state.

use ndarray::{ArrayD, Axis, Slice};

use super::Grid;
use crate::case::document::Node;
use crate::case::values::demand;
use crate::error::Result;
use crate::lattice::Lattice;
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

/// The velocity at up to about a million cells, with components along the last axis.
pub(super) fn sample_velocity(lattice: &mut Lattice) -> Result<ArrayD<f64>> {
    let count = |stride: usize| {
        lattice.size().iter().map(|cells| cells.div_ceil(stride)).product::<usize>()
    };
    // An odd stride does not fall in step with patterns of two or four cells.
    let stride = (1..).step_by(2).find(|&stride| count(stride) <= COMPARED_CELLS).unwrap_or(1);
    let mut moments = lattice.moments_in(&lattice.region().every(stride))?;
    moments.slice_axis_inplace(Axis(moments.ndim() - 1), Slice::from(1..));
    Ok(moments)
}

/// Compares the velocity with what it was one passage through the domain before.
pub(super) struct Watch {
    /// Even, so that a mode that alternates from step to step is not taken for change.
    pub interval: u64,
    previous: ArrayD<f64>,
    /// The root mean square of the last change over that of the velocity.
    pub change: Option<f64>,
}

impl Watch {
    /// `speed` is in lattice units.
    pub fn new(lattice: &mut Lattice, speed: f64) -> Result<Self> {
        let passage = lattice.size().iter().copied().max().unwrap_or(1) as f64 / speed;
        Ok(Self {
            interval: 2 * ((passage / 2.0).round() as u64).clamp(1, MOST_STEPS),
            previous: sample_velocity(lattice)?,
            change: None,
        })
    }

    pub fn look(&mut self, lattice: &mut Lattice) -> Result<f64> {
        let now = sample_velocity(lattice)?;
        let moved: f64 =
            now.iter().zip(&self.previous).map(|(now, before)| (now - before).powi(2)).sum();
        let size: f64 = now
            .iter()
            .zip(&self.previous)
            .map(|(now, before)| (now * now + before * before) / 2.0)
            .sum();
        self.previous = now;
        Ok(*self.change.insert(if moved == 0.0 { 0.0 } else { (moved / size).sqrt() }))
    }
}
