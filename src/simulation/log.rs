//! Sends events to the sink, and keeps the warnings for the summary.

use std::collections::HashSet;
use std::fmt::Display;

use super::sink::{Event, Progress, Sink};

/// The subject of a warning. The warnings about a result are replaced along with that result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    SetUp,
    /// What the reader says of the keys that have changed.
    ChangedKeys,
    ChangedForcing,
    ChangedScene,
    ChangedSources,
    Flow,
    Cameras,
    Light,
    /// Jumps in an index that depends on the flow. These stay, as earlier light has crossed them.
    IndexJumps,
    OutdatedTrace,
}

#[derive(Debug, Default)]
pub(super) struct Warnings {
    all: Vec<(Topic, String)>,
    /// The wording of those that `merge` has sent to the sink.
    told: HashSet<String>,
}

impl Warnings {
    pub fn iter(&self) -> impl Iterator<Item = (Topic, &str)> {
        self.all.iter().map(|(topic, text)| (*topic, text.as_str()))
    }

    pub fn forget(&mut self, topic: Topic) {
        self.all.retain(|warning| warning.0 != topic);
    }

    /// Adds warnings that are not there yet. A controller gets the same one with other numbers at
    /// every change, so the sink gets only the first of those.
    pub fn merge(&mut self, more: Self, sink: &mut dyn Sink) {
        for (topic, text) in more.all {
            let is_figure =
                |word: &&str| word.trim_start_matches(['-', '(']).starts_with(char::is_numeric);
            let wording = String::from_iter(text.split(' ').filter(|word| !is_figure(word)));
            if self.iter().all(|own| own.1 != text) {
                if self.told.insert(wording) {
                    sink.event(Event::Warning(text.clone()));
                }
                self.all.push((topic, text));
            }
        }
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
        self.warnings.all.push((self.topic, warning.to_string()));
        self.sink.event(Event::Warning(warning.to_string()));
    }

    pub fn progress(&mut self, stage: &'static str, done: u64, total: Option<u64>, rate: String) {
        self.sink.event(Event::Progress(Progress { stage, done, total, rate }));
    }
}
