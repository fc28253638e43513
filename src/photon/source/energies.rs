//! The power that each photon stands for. It differs between sources that are given powers, and it
//! is inversely proportional to a photon's wavelength.

use std::sync::LazyLock;

use super::emission::Emission;
use super::events::Events;
use super::generator::MeanEvent;
use crate::device::{Buffer, Program, Range, Source};
use crate::error::{Result, invalid, require};
use crate::photon::history;
use crate::photon::photons::Photons;
use crate::photon::record::GROUP;
use crate::schedule::{Launch, Task};

static KERNELS: LazyLock<Source> =
    LazyLock::new(|| history::prelude().include("photon/source/energies.cl"));

/// Charged particles' spectra are not known beforehand. A photon of theirs with this wavelength has
/// the relative power 1.
const NOMINAL_WAVELENGTH: f64 = 450e-9;
/// Photons whose powers agree this well count as equal.
const EQUAL: f64 = 1e-4;

impl Emission {
    /// Gives the source that was added last a radiant power, in watts. If one source has a power,
    /// all need one. They then count in that proportion in a fluence, an irradiance and a far field,
    /// whatever their numbers of photons.
    pub fn power(mut self, watts: f64) -> Self {
        self.powers.last_mut().into_iter().for_each(|power| *power = Some(watts));
        self
    }

    /// The power of all sources together, if they have one.
    pub fn total_power(&self) -> Option<f64> {
        self.powers.iter().copied().sum::<Option<f64>>().filter(|_| !self.is_empty())
    }

    /// The number of photons in all events, if all sources are lists or have a fixed number.
    pub(crate) fn known_photons(&self) -> Option<u64> {
        let each =
            self.mean_events().map(|own| own.filter(|own| own.is_fixed).map(|own| own.photons));
        Some((each.sum::<Option<f64>>()? * f64::from(self.event_range().end)).round() as u64)
    }

    /// For each source, the wavelength at which a photon of weight 1 has the relative power 1. The
    /// mean over all photons is then their mean weight, or 1 if the sources have powers.
    pub(crate) fn energy_scales(&self) -> Result<Vec<f64>> {
        let sum = |of: fn(MeanEvent) -> f64| self.mean_events().flatten().map(of).sum::<f64>();
        if self.powers.iter().all(Option::is_none) {
            let mean = sum(|own| own.weight) / sum(|own| own.wave_number);
            return Ok(vec![
                if mean.is_normal() { mean } else { NOMINAL_WAVELENGTH };
                self.powers.len()
            ]);
        }
        let total =
            self.total_power().ok_or(invalid!("if one source has a power, each needs one"))?;
        let photons = sum(|own| own.photons);
        let scale = |(own, power): (Option<MeanEvent>, &f64)| {
            require!(power.is_normal() && *power > 0.0, "a power must be positive, not {power} W");
            let own =
                own.ok_or(invalid!("the light of charged particles cannot be given a power"))?;
            require!(
                own.wave_number > 0.0,
                "a source that has a power needs photons with a weight"
            );
            Ok(power / total * photons / own.wave_number)
        };
        self.mean_events().zip(self.powers.iter().flatten()).map(scale).collect()
    }

    /// Whether all new photons have the same power.
    pub(in crate::photon) fn has_equal_photons(&self) -> Result<bool> {
        let is_usual = |(own, scale): (Option<MeanEvent>, f64)| {
            let wavelength =
                own.filter(|own| own.weight == own.photons).and_then(|own| own.wavelength);
            wavelength.is_some_and(|own| (scale / own - 1.0).abs() <= EQUAL)
        };
        Ok(self.mean_events().zip(self.energy_scales()?).all(is_usual))
    }

    fn mean_events(&self) -> impl Iterator<Item = Option<MeanEvent>> {
        self.generators.iter().map(|generator| generator.mean_event())
    }
}

impl Photons {
    /// A scale for each photon; see `cl/photon/source/energies.cl`.
    pub(in crate::photon) fn energy_scales(&self) -> Result<&Buffer<f32>> {
        if let Some(scales) = self.energy_scales.get() {
            return Ok(scales);
        }
        let scales = Buffer::zeroed(&self.device, "photons", self.records.len())?;
        Ok(self.energy_scales.get_or_init(|| scales))
    }

    /// The task of giving new photons their sources' scales, and of adding their relative powers to
    /// the sums in `emitted`. The other arguments are those of [`Photons::emit_in_round`].
    pub(in crate::photon) fn scale_by_source(
        &self,
        emission: &Emission,
        (events, first): (&Events, u64),
        round: impl Fn(Launch) -> Launch,
        emitted: &Buffer<u64>,
    ) -> Result<Task> {
        let scales = Vec::from_iter(emission.energy_scales()?.into_iter().map(|own| own as f32));
        let program = Program::build(&self.device, &KERNELS)?;
        let launch = round(self.over_slots(&program, "scale_by_source", events, first));
        let launch = launch.buffer(&Buffer::pooled_copy(&self.device, "sources", &scales)?);
        launch.buffer(self.energy_scales()?).value(emitted.len() as u32).buffer(emitted).builtin()
    }

    /// The task of giving each photon the relative power 1, unless it has been re-emitted.
    pub(in crate::photon) fn scale_by_start(&self) -> Result<Task> {
        let program = Program::build(&self.device, &KERNELS)?;
        let launch = Launch::new(&program, "scale_by_start", Range::linear(self.len(), GROUP));
        launch
            .buffer(&self.records)
            .value(self.len() as u32)
            .buffer(self.energy_scales()?)
            .builtin()
    }
}
