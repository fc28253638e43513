//! What a run tells its caller while it goes.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Abort;

/// Something that a run has to say.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A derived number or a result: what it is, and its value in words.
    Fact(String, String),
    /// A reason to doubt the result. The summary lists these too.
    Warning(String),
    /// How far the work has got. This comes a few times a second.
    Progress(Progress),
}

/// How far one stage of a run has got.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// `flow` or `light`.
    pub stage: &'static str,
    /// Steps or photons so far.
    pub done: u64,
    /// The most there will be, if that is known or can be estimated.
    pub total: Option<u64>,
    /// The rate, in words.
    pub rate: String,
}

impl Progress {
    pub(super) fn new(stage: &'static str, done: u64, total: Option<u64>, rate: String) -> Self {
        Self { stage, done, total, rate }
    }
}

/// A label, and a value in words.
pub(super) type Fact = (String, String);

pub(super) struct Report<'a> {
    pub observer: Box<dyn FnMut(Event) + 'a>,
    pub facts: Vec<Fact>,
    pub warnings: Vec<String>,
    pub interrupt: Arc<AtomicBool>,
    pub abort: Abort,
}

impl Report<'_> {
    pub fn silent() -> Self {
        Self {
            observer: Box::new(drop),
            facts: Vec::new(),
            warnings: Vec::new(),
            interrupt: Arc::default(),
            abort: Abort::default(),
        }
    }

    pub fn interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    pub fn fact(&mut self, label: &str, value: impl Display) {
        self.facts.push((label.to_owned(), value.to_string()));
        (self.observer)(Event::Fact(label.to_owned(), value.to_string()));
    }

    pub fn warn(&mut self, warning: impl Display) {
        self.warnings.push(warning.to_string());
        (self.observer)(Event::Warning(warning.to_string()));
    }

    pub fn progress(&mut self, progress: Progress) {
        self.abort.forbid();
        (self.observer)(Event::Progress(progress));
    }
}
