//! Listed photons or steps, grouped by event.

use std::borrow::Cow;
use std::ops::Range;

/// Items sorted by event. A run with more events than these cycles through them again.
pub(super) struct ByEvent<T> {
    items: Vec<T>,
    events: Vec<u32>,
}

impl<T: Copy> ByEvent<T> {
    /// `events` has the event of each item.
    pub fn new(mut items: Vec<T>, mut events: Vec<u32>) -> Self {
        if !events.is_sorted() {
            let mut pairs = Vec::from_iter(events.into_iter().zip(items));
            pairs.sort_by_key(|pair| pair.0);
            (events, items) = pairs.into_iter().unzip();
        }
        Self { items, events }
    }

    /// The items of some events in turn.
    pub fn of_all(&self, events: Range<u32>) -> Cow<'_, [T]> {
        match events.end <= self.event_count() {
            true => self.between(events).into(),
            false => events.flat_map(|event| self.of(event)).copied().collect(),
        }
    }
}

impl<T> ByEvent<T> {
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// The event of each item.
    pub fn events(&self) -> &[u32] {
        &self.events
    }

    fn event_count(&self) -> u32 {
        events_spanned(&self.events)
    }

    pub fn of(&self, event: u32) -> &[T] {
        let event = event % self.event_count();
        self.between(event..event + 1)
    }

    fn between(&self, events: Range<u32>) -> &[T] {
        let first_of = |event| self.events.partition_point(|&own| own < event);
        &self.items[first_of(events.start)..first_of(events.end)]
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

/// The number of events from 0 up to the last of these sorted ones, and at least 1.
pub(super) fn events_spanned(events: &[u32]) -> u32 {
    events.last().map_or(1, |last| last.saturating_add(1))
}
