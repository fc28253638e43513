//! Listed photons or steps, grouped by event.

/// Items sorted by event. A run with more events than these cycles through them again.
pub(super) struct ByEvent<T> {
    items: Vec<T>,
    events: Vec<u32>,
}

impl<T> ByEvent<T> {
    pub fn new(mut items: Vec<(u32, T)>) -> Self {
        items.sort_by_key(|item| item.0);
        let (events, items) = items.into_iter().unzip();
        Self { items, events }
    }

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

/// The number of events from 0 up to the last of these sorted ones, and at least 1.
pub(super) fn events_spanned(events: &[u32]) -> u32 {
    events.last().map_or(1, |last| last.saturating_add(1))
}
