//! The rules by which photons are followed, and what is scored on their way.

use super::readouts::{Readouts, Replay};
use crate::device::{Program, Range, Source};
use crate::error::{Result, require};
use crate::photon::geometry::Scene;
use crate::photon::record::GROUP;
use crate::photon::scoring::{
    Accumulators, BandTally, Bands, FarField, Fluence, Irradiance, NarrowSums,
};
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
    pub(super) readouts: Readouts,
}

impl From<u32> for Tracking {
    fn from(max_steps: u32) -> Self {
        Self {
            max_steps,
            max_time: f64::INFINITY,
            roulette: None,
            fluence: None,
            readouts: Readouts::default(),
        }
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

    /// Scores the light that arrives on planes and on bodies.
    pub fn irradiance(mut self, irradiance: &Irradiance) -> Self {
        self.readouts.irradiance = Some(irradiance.clone());
        self
    }

    /// Scores the directions of the light that escapes.
    pub fn far_field(mut self, far_field: &FarField) -> Self {
        self.readouts.far_field = Some(far_field.clone());
        self
    }

    /// Sums the photons' fates by band. All that one tracking scores by band must have the same bands.
    pub fn band_tally(mut self, tally: &BandTally) -> Self {
        self.readouts.band_tally = Some(tally.clone());
        self
    }

    /// Whether [`Tracking::weights`] has turned implicit capture on.
    pub fn has_weights(&self) -> bool {
        self.roulette.is_some()
    }

    /// The same rules with nothing scored.
    pub(super) fn bare(&self) -> Self {
        let readouts = Readouts { replay: self.readouts.replay, ..Readouts::default() };
        Self { fluence: None, readouts, ..self.clone() }
    }

    /// The same rules with empty sums of their own, for another worker's scene.
    pub(super) fn empty_copy(&self, scene: &Scene) -> Result<Self> {
        let fluence =
            self.fluence.as_ref().map(|own| own.empty_copy(scene.device())).transpose()?;
        Ok(Self { fluence, readouts: self.readouts.empty_copy(scene)?, ..self.clone() })
    }

    pub(super) fn accumulators(&self) -> Accumulators {
        let fluence = self.fluence.iter().flat_map(Fluence::quantities);
        Accumulators(fluence.chain(self.readouts.sums()).cloned().collect())
    }

    pub(super) fn scores_power(&self) -> bool {
        let Readouts { irradiance, far_field, replay, .. } = &self.readouts;
        *replay != Replay::Running
            && (self.fluence.is_some() || irradiance.is_some() || far_field.is_some())
    }

    /// Whether photons of one weight differ in the power that they score.
    pub(super) fn counts_energies(&self, scene: &Scene) -> bool {
        self.readouts.is_scaled_by_source
            || (self.scores_power() && scene.tables().features.reemission)
    }

    pub(super) fn bands(&self) -> impl Iterator<Item = &Bands> {
        self.fluence.iter().flat_map(|own| &own.bands).chain(self.readouts.bands())
    }

    /// The kernel is compiled without the features that these rules do not use.
    pub(super) fn program(&self, scene: &Scene) -> Result<Program> {
        require!(!self.max_time.is_nan(), "the time at which photons end cannot be NaN");
        require!(
            self.roulette.is_none_or(|weight| (1e-7..=1.0).contains(&weight)),
            "the weight of the roulette is from 1e-7 to 1"
        );
        require!(
            self.bands().all(|own| Some(own) == self.bands().next()),
            "all that is scored by band must have the same bands"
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

    /// Narrow sums cut flights at the grid's cells, which a replay on another grid would not.
    fn narrowed(&self, scene: &Scene) -> Option<&Fluence> {
        let fluence = self.fluence.as_ref().filter(|_| self.readouts.replay == Replay::Never);
        fluence.filter(|fluence| fluence.gains_from_narrow_sums(scene))
    }

    fn switches(&self, scene: &Scene) -> [(&'static str, bool); 16] {
        let Readouts { irradiance, far_field, band_tally, paths, replay, .. } = &self.readouts;
        let scores = |has: fn(&Fluence) -> bool| self.fluence.as_ref().is_some_and(has);
        [
            ("TIME_LIMIT", self.max_time < f64::INFINITY),
            ("WEIGHTS", self.has_weights()),
            ("SCORING", scores(|_| true)),
            ("LOSSES", scores(|fluence| fluence.losses.is_some())),
            ("SURFACE_LOSSES", scores(Fluence::has_surfaces)),
            ("NARROW_SUMS", self.narrowed(scene).is_some()),
            ("GATES", scores(|fluence| fluence.gates.is_some())),
            ("ENERGIES", self.counts_energies(scene)),
            ("BANDS", self.bands().next().is_some()),
            ("BAND_TALLY", band_tally.is_some()),
            ("PLANES", irradiance.as_ref().is_some_and(Irradiance::has_planes)),
            ("FACETS", irradiance.as_ref().is_some_and(Irradiance::has_facets)),
            ("FAR_FIELD", far_field.is_some()),
            ("PATHS", paths.is_some()),
            ("REPLAYABLE", *replay != Replay::Never),
            ("REPLAY", *replay == Replay::Running),
        ]
    }
}
