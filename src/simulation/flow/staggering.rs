//! Finds a force that alternates from step to step, which an even sampling interval would hide.
//!
//! The lattice conserves a staggered momentum, whose sign changes from cell to cell and from step
//! to step. A flow that stagnates on a coarse grid amplifies it.

use glam::DVec3;

use crate::setup::flow::{FlowSetup, Wall};
use crate::simulation::log::Log;
use crate::text::significant;

/// The fourth difference over 16 is an alternation's amplitude, and leaves little of any sound.
const STENCIL: [f64; 5] = [1.0 / 16.0, -0.25, 0.375, -0.25, 1.0 / 16.0];
/// The first window of consecutive steps starts here, and each later one a quarter later.
const FIRST_WINDOW: u64 = 200;
/// An alternation is reported from this share of the force on.
const LEAST_SHARE: f64 = 0.05;
/// A force counts as at least this share of the dynamic pressure on its body's largest side.
const LEAST_FORCE: f64 = 0.1;

/// The monitored forces in a window of consecutive steps. No checkpoint holds them, since they give
/// only a warning.
#[derive(Default)]
pub(in crate::simulation) struct Staggering {
    /// A row of forces for each step so far of the window that is open.
    window: Vec<Vec<DVec3>>,
    /// The same for the last whole window.
    last: Vec<Vec<DVec3>>,
}

/// The start of the first window that does not end before a step.
fn window_from(step: u64) -> u64 {
    let mut starts = std::iter::successors(Some(FIRST_WINDOW), |own| own.checked_add(own / 4));
    starts.find(|start| step < start + STENCIL.len() as u64).unwrap_or(u64::MAX)
}

/// The first step after this one that lies in a window.
pub(super) fn next_window_step(step: u64) -> u64 {
    window_from(step + 1).max(step + 1)
}

impl Staggering {
    /// Whether this step is the next of a window. A run may have resumed in the middle of one.
    pub fn is_due(&self, step: u64) -> bool {
        let place = step.checked_sub(window_from(step));
        place.is_some_and(|place| place == 0 || place == self.window.len() as u64)
    }

    /// Takes the force on each monitored body at a step that is due.
    pub fn add(&mut self, step: u64, forces: Vec<DVec3>) {
        self.window.truncate((step - window_from(step)) as usize);
        self.window.push(forces);
        if self.window.len() == STENCIL.len() {
            self.last = std::mem::take(&mut self.window);
        }
    }

    /// Warns if the force on a body alternates, and returns whether it does.
    pub fn review(&self, flow: &FlowSetup, body: usize, log: &mut Log<'_>) -> bool {
        let Some((n, _)) = flow.recording.force_on(Wall::Body(body)) else {
            return false;
        };
        let filtered = |weight: fn(f64) -> f64| {
            self.last
                .iter()
                .zip(STENCIL)
                .map(|(row, own)| weight(own) * row[n])
                .sum::<DVec3>()
                .length()
        };
        let body = &flow.bodies[body];
        let side = |k| body.area_across(k, &flow.grid);
        let area = (0..flow.grid.dimensions()).map(side).fold(0.0, f64::max);
        let force = filtered(f64::abs).max(LEAST_FORCE * flow.dynamic_pressure() * area);
        let share = filtered(|own| own) / force;
        if share > LEAST_SHARE {
            let model = if flow.wall_model.is_none() { ", or a wall model" } else { "" };
            log.warn(format_args!(
                "{}: its force alternates by {} % from step to step, through the lattice's staggered momentum, which distorts its last value, its spread, and its mean if `every` is an even number of steps; use finer cells{model}",
                body.location,
                significant(100.0 * share, 2)
            ));
        }
        share > LEAST_SHARE
    }
}
