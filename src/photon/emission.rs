//! What shines in each event of a run.

use std::ops::Range;
use std::sync::Arc;

use super::record::PhotonRecord;
use super::{Gun, PhotonArrays, Scene, Source, Step};
use crate::error::{Result, require};

/// Items in the order of their events. A run with more events goes through them again.
pub(super) struct ByEvent<T> {
    items: Vec<T>,
    events: Vec<u32>,
}

impl<T> ByEvent<T> {
    fn new(mut items: Vec<(u32, T)>) -> Self {
        items.sort_by_key(|item| item.0);
        let (events, items) = items.into_iter().unzip();
        Self { items, events }
    }

    fn event_count(&self) -> u32 {
        self.events.last().map_or(1, |last| last.saturating_add(1))
    }

    pub fn of(&self, event: u32) -> &[T] {
        let event = event % self.event_count();
        &self.items[self.events.partition_point(|&e| e < event)
            ..self.events.partition_point(|&e| e <= event)]
    }

    pub fn most_in_an_event(&self) -> usize {
        self.events.chunk_by(|a, b| a == b).map(<[_]>::len).max().unwrap_or(0)
    }
}

impl<T> std::fmt::Debug for ByEvent<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} in {} events", self.items.len(), self.event_count())
    }
}

#[derive(Clone, Debug)]
pub(super) enum Feed {
    Lamp(Source, u64),
    Poisson(Source, f64),
    /// With the shortest and the longest wavelength.
    List(Arc<ByEvent<PhotonRecord>>, [f64; 2]),
    /// With the band of Cherenkov light.
    Steps(Arc<ByEvent<Step>>, [f64; 2]),
    Gun(Gun, [f64; 2]),
}

impl Feed {
    fn validate(&self, scene: &Scene) -> Result<()> {
        let covered = |band: &[f64; 2]| {
            require!(
                band[0] <= band[1],
                "a range of wavelengths goes from the shorter to the longer"
            );
            scene.tables().coverage.require(*band)
        };
        match self {
            Self::Lamp(source, _) => source.validate(scene),
            Self::Poisson(source, mean) => {
                require!(
                    (0.0..=1e9).contains(mean),
                    "a Poisson mean is from 0 to 1e9 photons, not {mean}"
                );
                source.validate(scene)
            }
            Self::List(_, band) | Self::Steps(_, band) => covered(band),
            Self::Gun(gun, band) => gun.validate(scene).and(covered(band)),
        }
    }
}

/// The photons of a run: what each source gives in each event. An event's photons are numbered
/// through its sources in order. The default has no source, and is dark.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Emission {
    pub(super) feeds: Vec<Feed>,
    events: Option<u32>,
    pub(super) shifts: Arc<[[f64; 3]]>,
}

impl Emission {
    /// So many photons from a source in each event.
    pub fn new(source: Source, photons: u64) -> Self {
        Self::default().and(source, photons)
    }

    /// Adds another such source.
    pub fn and(self, source: Source, photons: u64) -> Self {
        self.with(Feed::Lamp(source, photons))
    }

    /// Adds a source whose number of photons is drawn from Poisson's distribution in each event.
    pub fn and_poisson(self, source: Source, mean: f64) -> Self {
        self.with(Feed::Poisson(source, mean))
    }

    /// Adds photons that are given one by one, each in its `event`. They are numbered anew, and one
    /// whose polarisation is zero gets a random one.
    pub fn and_list(self, photons: &PhotonArrays) -> Result<Self> {
        let record = |n: usize| Ok((photons.event[n], photons.record(n, true)?));
        let records = (0..photons.count()?).map(record).collect::<Result<Vec<_>>>()?;
        require!(!records.is_empty(), "the list has no photon");
        let band =
            photons.wavelength.fold([f64::MAX, 0.0], |[low, high], &w| [low.min(w), w.max(high)]);
        Ok(self.with(Feed::List(Arc::new(ByEvent::new(records)), band)))
    }

    /// Adds the scintillation of charged particles' steps, and their Cherenkov light within a band
    /// of wavelengths.
    pub fn and_steps(self, steps: &[Step], band: [f64; 2]) -> Result<Self> {
        for (n, step) in steps.iter().enumerate() {
            step.validate().map_err(|error| error.within(format_args!("step {n}")))?;
        }
        Ok(self.with(Feed::Steps(
            Arc::new(ByEvent::new(steps.iter().map(|s| (s.event, *s)).collect())),
            band,
        )))
    }

    /// Adds the same for a particle that is fired in each event.
    pub fn and_gun(self, gun: Gun, band: [f64; 2]) -> Self {
        self.with(Feed::Gun(gun, band))
    }

    /// Adds the sources of another emission.
    pub fn and_all(self, other: Self) -> Self {
        other.feeds.into_iter().fold(self, Self::with)
    }

    /// Sets the number of events. The default is 1, or as many as a list or the steps have.
    pub fn events(self, events: u32) -> Self {
        Self { events: Some(events), ..self }
    }

    /// Makes one event for each of these vectors, in which every [`Source`] is moved by it.
    pub fn shifted_by_event(self, shifts: &[[f64; 3]]) -> Self {
        Self {
            shifts: shifts.into(),
            ..self.events(u32::try_from(shifts.len()).unwrap_or(u32::MAX))
        }
    }

    /// All its events.
    pub fn event_range(&self) -> Range<u32> {
        let own = self.feeds.iter().map(|feed| match feed {
            Feed::List(list, _) => list.event_count(),
            Feed::Steps(steps, _) => steps.event_count(),
            _ => 1,
        });
        0..self.events.or(own.max()).unwrap_or(1)
    }

    /// The number of events that have an entry in the first photon list or table of steps, or `None`
    /// if there is no such source.
    pub fn listed_events(&self) -> Option<usize> {
        let events = self.feeds.iter().find_map(|feed| match feed {
            Feed::List(list, _) => Some(&list.events),
            Feed::Steps(steps, _) => Some(&steps.events),
            _ => None,
        });
        events.map(|events| events.chunk_by(|a, b| a == b).count())
    }

    /// The charged-particle steps that were added with [`Emission::and_steps`].
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.feeds.iter().flat_map(|feed| match feed {
            Feed::Steps(steps, _) => &steps.items[..],
            _ => &[],
        })
    }

    /// Whether any of the sources is a [`Gun`].
    pub fn has_gun(&self) -> bool {
        self.feeds.iter().any(|feed| matches!(feed, Feed::Gun(..)))
    }

    /// The photons in all events together, if no source draws its number or reads it from a list.
    pub fn photons(&self) -> Option<u64> {
        let fixed =
            |feed: &Feed| if let Feed::Lamp(_, photons) = feed { Some(*photons) } else { None };
        let per_event = self
            .feeds
            .iter()
            .try_fold(0, |sum: u64, feed| Some(sum.saturating_add(fixed(feed)?)))?;
        Some(per_event.saturating_mul(self.event_range().end.into()))
    }

    /// An error unless the sources make sense and the scene's tables have their wavelengths.
    pub fn validate(&self, scene: &Scene) -> Result<()> {
        require!(!self.event_range().is_empty(), "a run has at least one event");
        let fixed = self
            .feeds
            .iter()
            .map(|feed| if let Feed::Lamp(_, photons) = feed { *photons as f64 } else { 0.0 });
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
        self.feeds.iter().try_for_each(|feed| feed.validate(scene))
    }

    fn with(mut self, feed: Feed) -> Self {
        self.feeds.push(feed);
        self
    }
}
