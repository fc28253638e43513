//! The rules by which photons are followed, and what is scored on their way.

use crate::device::{Program, Range, Source};
use crate::error::{Result, require};
use crate::photon::geometry::Scene;
use crate::photon::record::GROUP;
use crate::photon::scoring::{Fluence, NarrowSums};
use crate::schedule::Pace;

const KERNEL: &str = "photon/transport/propagate.cl";

/// The rules of a propagation. A number of steps converts to the default rules with that limit.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tracking {
    pub(super) max_steps: u32,
    pub(super) max_time: f64,
    pub(in crate::photon) roulette: Option<f64>,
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

    /// Sets the number of steps after which a photon is left alive. A step is one flight and the
    /// interaction that ends it.
    pub fn max_steps(self, max_steps: u32) -> Self {
        Self { max_steps, ..self }
    }

    /// Ends each photon that is still in flight at this time.
    pub fn max_time(self, max_time: f64) -> Self {
        Self { max_time, ..self }
    }

    /// Turns on implicit capture: absorption reduces a photon's weight instead of ending it, which
    /// makes a fluence less noisy. Below the weight `roulette` it plays Russian roulette, and
    /// either ends or goes on with ten times that weight, without bias. A detected photon plays for
    /// a weight of 1, so hits have the same statistics as without weights.
    pub fn weights(self, roulette: f64) -> Self {
        Self { roulette: Some(roulette), ..self }
    }

    /// Scores the photons' track lengths on a grid.
    pub fn fluence(self, fluence: &Fluence) -> Self {
        Self { fluence: Some(fluence.clone()), ..self }
    }

    /// Whether [`Tracking::weights`] has turned implicit capture on.
    pub fn has_weights(&self) -> bool {
        self.roulette.is_some()
    }

    /// The kernel is compiled without the features that these rules do not use.
    pub(super) fn program(&self, scene: &Scene) -> Result<Program> {
        require!(!self.max_time.is_nan(), "the time at which photons end cannot be NaN");
        require!(
            self.roulette.is_none_or(|weight| (1e-7..=1.0).contains(&weight)),
            "the weight of the roulette is from 1e-7 to 1"
        );
        let key = (KERNEL, self.switches(scene).map(|switch| switch.1).into());
        scene.cached_program(key, || self.source(scene))
    }

    /// The pace of that program. It differs with the number of work-items, which share the device.
    pub(super) fn pace(&self, scene: &Scene, range: Range) -> Pace {
        let key = (KERNEL, self.switches(scene).map(|switch| switch.1).into());
        scene.pace(key, range.work_items().next_power_of_two())
    }

    pub(in crate::photon) fn source(&self, scene: &Scene) -> Source {
        let features = &scene.tables().features;
        let source = self
            .switches(scene)
            .into_iter()
            .fold(scene.source().define("GROUP", GROUP), |source, (name, on)| {
                source.switch(name, on)
            });
        let source = features.surfaces.append_to(source).include(KERNEL);
        source.registers(scene.device(), self.registers(scene))
    }

    /// The most registers that a work-item gets. The higher occupancy mostly gains more than the
    /// spills cost. A walk through voxels spills most, and that drives narrow sums from the cache.
    pub(super) fn registers(&self, scene: &Scene) -> usize {
        match scene.solids() {
            [] if !scene.tables().features.varying => 72,
            _ if scene.has_navigation_loop() => 96,
            _ if scene.has_labels() && self.narrowed(scene).is_some() => 168,
            _ => 128,
        }
    }

    /// They are empty if the fluence gains nothing from them.
    pub(super) fn narrow_sums(&self, scene: &Scene) -> Result<NarrowSums> {
        let wide = self.narrowed(scene).into_iter().flat_map(Fluence::quantities);
        NarrowSums::new(scene.device(), wide.cloned().collect())
    }

    fn narrowed(&self, scene: &Scene) -> Option<&Fluence> {
        self.fluence.as_ref().filter(|fluence| fluence.gains_from_narrow_sums(scene))
    }

    fn switches(&self, scene: &Scene) -> [(&'static str, bool); 6] {
        let scores = |has: fn(&Fluence) -> bool| self.fluence.as_ref().is_some_and(has);
        [
            ("TIME_LIMIT", self.max_time < f64::INFINITY),
            ("WEIGHTS", self.has_weights()),
            ("SCORING", scores(|_| true)),
            ("LOSSES", scores(|fluence| fluence.losses.is_some())),
            ("NARROW_SUMS", self.narrowed(scene).is_some()),
            ("GATES", scores(|fluence| fluence.gates.is_some())),
        ]
    }
}
