//! The sources of a run, and its events.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::by_event::events_spanned;
use super::generator::Generator;
use crate::error::{Result, require};
use crate::photon::geometry::Scene;

/// The photons of a run: what each source emits in each event. An event's photons are numbered
/// through its sources in order. The default has no source, and emits nothing.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Emission {
    pub(super) generators: Vec<Arc<dyn Generator>>,
    /// In watts, for each of those.
    pub(super) powers: Vec<Option<f64>>,
    events: Option<u32>,
    pub(super) shifts: Arc<[[f64; 3]]>,
    /// What an earlier run has traced already, and this one leaves out.
    pub(crate) earlier: Option<EarlierPhotons>,
}

/// The photons of each source in the first events. Those that are added to such an event are numbered
/// after all of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EarlierPhotons {
    pub events: u32,
    pub photons: Vec<u64>,
}

impl Emission {
    /// Adds the sources of another emission.
    pub fn and_all(mut self, other: Self) -> Self {
        self.generators.extend(other.generators);
        self.powers.extend(other.powers);
        self
    }

    /// Sets the number of events. The default is 1, or as many as a list or the steps have.
    pub fn events(self, events: u32) -> Self {
        Self { events: Some(events), ..self }
    }

    /// Makes one event for each of these vectors, in which every [`Source`](crate::photon::Source)
    /// is moved by it.
    pub fn shifted_by_event(self, shifts: &[[f64; 3]]) -> Self {
        Self {
            shifts: shifts.into(),
            ..self.events(u32::try_from(shifts.len()).unwrap_or(u32::MAX))
        }
    }

    /// The range of its events.
    pub fn event_range(&self) -> Range<u32> {
        let own = self
            .generators
            .iter()
            .map(|generator| generator.listed_events().map_or(1, events_spanned));
        0..self.events.or(own.max()).unwrap_or(1)
    }

    /// The number of events that have an entry in the first photon list or table of steps, or
    /// `None` if there is no such source.
    pub fn listed_events(&self) -> Option<usize> {
        let events = self.generators.iter().find_map(|generator| generator.listed_events());
        events.map(|events| events.chunk_by(|a, b| a == b).count())
    }

    /// The number of photons in all events together, or `None` unless every source has a fixed
    /// number.
    pub fn photons(&self) -> Option<u64> {
        let per_event = self.generators.iter().try_fold(0, |sum: u64, generator| {
            Some(sum.saturating_add(generator.fixed_photons()?))
        })?;
        Some(per_event.saturating_mul(self.event_range().end.into()))
    }

    /// Checks that the sources are valid and that the scene's tables cover their wavelengths.
    pub fn validate(&self, scene: &Scene) -> Result<()> {
        require!(!self.event_range().is_empty(), "a run has at least one event");
        let fixed =
            self.generators.iter().map(|generator| generator.fixed_photons().unwrap_or(0) as f64);
        require!(
            fixed.sum::<f64>() * f64::from(self.event_range().end) < 4e18,
            "a run has at most 4e18 photons"
        );
        require!(
            self.shifts.is_empty() || self.shifts.len() == self.event_range().len(),
            "there are {} shifts for {} events",
            self.shifts.len(),
            self.event_range().len()
        );
        require!(
            self.shifts.as_flattened().iter().all(|c| c.is_finite()),
            "a shift must be finite"
        );
        self.generators.iter().try_for_each(|generator| generator.validate(scene))?;
        self.powers.iter().flatten().next().map_or(Ok(()), |_| self.energy_scales().map(drop))
    }

    /// Each source's mean number of photons in an event, and whether it is a lamp with just so many.
    pub(crate) fn photons_by_source(&self) -> Vec<(f64, bool)> {
        let each = self.generators.iter().map(|own| (own.mean_event(), own.fixed_photons()));
        each.map(|(mean, fixed)| (mean.map_or(0.0, |own| own.photons), fixed.is_some())).collect()
    }

    /// Whether it has no source.
    pub(crate) fn is_empty(&self) -> bool {
        self.generators.is_empty()
    }

    pub(super) fn with(mut self, generator: impl Generator) -> Self {
        self.generators.push(Arc::new(generator));
        self.powers.push(None);
        self
    }

    /// Its sources of one type.
    pub(super) fn generators_of<T: Generator>(&self) -> impl Iterator<Item = &T> {
        self.generators.iter().filter_map(|generator| (&**generator as &dyn Any).downcast_ref())
    }
}
