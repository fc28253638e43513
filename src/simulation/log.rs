//! Sends events to the sink, and keeps the warnings for the summary.

use std::fmt::Display;

use super::sink::{Event, Progress, Sink};

/// The subject of a warning. The warnings about a result are replaced along with that result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    SetUp,
    /// The values that the last change has given to keys.
    Changes,
    Flow,
    Cameras,
    Light,
    /// Jumps in an index that depends on the flow. These stay, as earlier light has crossed them.
    IndexJumps,
    OutdatedTrace,
}

#[derive(Debug, Default)]
pub(super) struct Warnings(Vec<(Topic, String)>);

impl Warnings {
    pub fn iter(&self) -> impl Iterator<Item = (Topic, &str)> {
        self.0.iter().map(|(topic, text)| (*topic, text.as_str()))
    }

    pub fn forget(&mut self, topic: Topic) {
        self.0.retain(|warning| warning.0 != topic);
    }

    pub fn without(&self, topic: Topic) -> Self {
        Self(self.0.iter().filter(|warning| warning.0 != topic).cloned().collect())
    }

    pub fn log<'a>(&'a mut self, topic: Topic, sink: &'a mut dyn Sink) -> Log<'a> {
        Log { sink, warnings: self, topic }
    }
}

pub(super) struct Log<'a> {
    pub sink: &'a mut dyn Sink,
    warnings: &'a mut Warnings,
    topic: Topic,
}

impl Log<'_> {
    pub fn fact(&mut self, label: &str, value: impl Display) {
        self.sink.event(Event::Fact(label.to_owned(), value.to_string()));
    }

    pub fn warn(&mut self, warning: impl Display) {
        self.warnings.0.push((self.topic, warning.to_string()));
        self.sink.event(Event::Warning(warning.to_string()));
    }

    pub fn progress(&mut self, stage: &'static str, done: u64, total: Option<u64>, rate: String) {
        self.sink.event(Event::Progress(Progress { stage, done, total, rate }));
    }
}
