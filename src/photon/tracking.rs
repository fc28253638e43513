//! How photons are followed, and what is scored on their way.

use super::{Fluence, Scene};
use crate::device::{Program, embedded};
use crate::error::{Result, require};

/// The rules of a propagation. A number of steps converts to the plain rules with that limit.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tracking {
    pub(super) max_steps: u32,
    pub(super) max_time: f64,
    pub(super) roulette: Option<f64>,
    pub(super) fluence: Option<Fluence>,
}

impl From<u32> for Tracking {
    fn from(max_steps: u32) -> Self {
        Self { max_steps, max_time: f64::INFINITY, roulette: None, fluence: None }
    }
}

impl Default for Tracking {
    fn default() -> Self {
        Self::MAX_STEPS.into()
    }
}

impl Tracking {
    /// The default of [`Tracking::max_steps`].
    pub const MAX_STEPS: u32 = 1000;
    /// A usual value for [`Tracking::weights`].
    pub const ROULETTE: f64 = 1e-4;

    /// Sets the steps after which a photon is left alive. A step is one flight and what ends it.
    pub fn max_steps(self, max_steps: u32) -> Self {
        Self { max_steps, ..self }
    }

    /// Ends each photon where it is at this time.
    pub fn max_time(self, max_time: f64) -> Self {
        Self { max_time, ..self }
    }

    /// Lets materials wear a photon's weight down in place of ending it, which makes a fluence less
    /// noisy. Below `roulette` it ends, or goes on with ten times that, so that on average nothing
    /// changes. It plays for a weight of 1 when it is detected, so hits are as they are without weights.
    pub fn weights(self, roulette: f64) -> Self {
        Self { roulette: Some(roulette), ..self }
    }

    /// Adds the photons' paths to a grid.
    pub fn fluence(self, fluence: &Fluence) -> Self {
        Self { fluence: Some(fluence.clone()), ..self }
    }

    /// Whether [`Tracking::weights`] has turned implicit capture on.
    pub fn has_weights(&self) -> bool {
        self.roulette.is_some()
    }

    /// What it does not ask for is left out of the kernel.
    pub(super) fn program(&self, scene: &Scene) -> Result<Program> {
        require!(!self.max_time.is_nan(), "the time at which photons end cannot be NaN");
        require!(
            self.roulette.is_none_or(|weight| (1e-7..=1.0).contains(&weight)),
            "the weight of the roulette is from 1e-7 to 1"
        );
        let scores = |has: fn(&Fluence) -> bool| self.fluence.as_ref().is_some_and(has);
        let source = (scene.source().switch("TIME_LIMIT", self.max_time < f64::INFINITY))
            .switch("WEIGHTS", self.has_weights())
            .switch("SCORING", scores(|_| true))
            .switch("LOSSES", scores(|fluence| fluence.losses.is_some()))
            .switch("GATES", scores(|fluence| fluence.gates.is_some()))
            .file(embedded!("photon/surfaces.cl"))
            .file(embedded!("photon/leg.cl"))
            .file(embedded!("photon/fluence.cl"))
            .file(embedded!("photon/warp.cl"))
            .file(embedded!("photon/propagate.cl"));
        // More work-items at once gain more than the spills cost.
        let is_plain = scene.solids().is_empty() && !scene.tables().has("VARYING");
        Program::build(
            scene.device(),
            &source.registers(scene.device(), if is_plain { 72 } else { 128 }),
        )
    }
}
