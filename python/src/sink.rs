//! The sink of a simulation that Python drives.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use schlieren::Result;
use schlieren::case::Event;
use schlieren::photon::{ChannelHit, Hit, HitPaths};
use schlieren::simulation::{InMemory, Series, Sink};

use crate::worker::Caller;

/// A label, and a value in words.
pub type Fact = (String, String);

pub struct PythonSink {
    /// The call that is being served.
    pub caller: Caller,
    /// The facts of the set-up, once that is over.
    pub set_up: Option<Arc<[Fact]>>,
    /// The facts since then. A later one replaces the one with its label.
    pub facts: Vec<Fact>,
    series: InMemory,
    /// The batches are kept as they come, since the device would wait for a copy.
    pub hits: Vec<Arc<Vec<Hit>>>,
    pub paths: Vec<Arc<HitPaths>>,
    pub channel_hits: Vec<Arc<Vec<ChannelHit>>>,
}

impl PythonSink {
    pub fn new(caller: Caller) -> Self {
        let (facts, series, hits, paths, channel_hits) = Default::default();
        Self { caller, set_up: None, facts, series, hits, paths, channel_hits }
    }

    pub fn end_set_up(&mut self) {
        self.set_up = Some(std::mem::take(&mut self.facts).into());
    }
}

impl Sink for PythonSink {
    fn event(&mut self, event: Event) {
        let Event::Fact(label, value) = event else { return self.caller.tell(event) };
        self.facts.retain(|fact| self.set_up.is_none() || fact.0 != label);
        self.facts.push((label, value));
    }

    fn is_interrupted(&self) -> bool {
        self.caller.interrupt.load(Ordering::Relaxed)
    }

    fn append(&mut self, series: &Series, rows: &[Vec<f64>]) -> Result<()> {
        self.series.append(series, rows)
    }

    fn replay(&self, series: &Series, visit: &mut dyn FnMut(&[f64])) -> Result<()> {
        self.series.replay(series, visit)
    }

    fn begin_trace(&mut self) -> Result<()> {
        (self.hits, self.paths, self.channel_hits) = Default::default();
        Ok(())
    }

    fn hit_paths(&mut self, paths: &Arc<HitPaths>) -> Result<()> {
        self.paths.push(paths.clone());
        Ok(())
    }

    fn hits(&mut self, hits: &Arc<Vec<Hit>>) -> Result<()> {
        self.hits.push(hits.clone());
        Ok(())
    }

    fn channel_hits(&mut self, hits: &Arc<Vec<ChannelHit>>) -> Result<()> {
        self.channel_hits.push(hits.clone());
        Ok(())
    }
}
