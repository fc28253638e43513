//! The sink of a run, which writes series and hits into its folder as they come.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::abort::Abort;
use crate::error::Result;
use crate::output::{HitFile, SeriesFile};
use crate::photon::{ChannelHit, Hit, HitPaths};
use crate::setup::Fact;
use crate::simulation::{Event, Series, Sink};

/// The files are opened only when the set-up has passed its checks.
pub(super) struct FolderSink<'a> {
    pub observer: Box<dyn FnMut(Event) + 'a>,
    pub interrupt: Arc<AtomicBool>,
    pub abort: Abort,
    /// The facts so far, for the report.
    pub facts: Vec<Fact>,
    /// The open time series, by file name.
    pub series: BTreeMap<String, SeriesFile>,
    pub hits: Option<HitFile<Hit>>,
    /// Those of the hits that come next.
    paths: Option<Arc<HitPaths>>,
    pub channel_hits: Option<HitFile<ChannelHit>>,
}

impl FolderSink<'_> {
    pub fn silent() -> Self {
        Self {
            observer: Box::new(drop),
            interrupt: Arc::default(),
            abort: Abort::default(),
            facts: Vec::new(),
            series: BTreeMap::new(),
            hits: None,
            paths: None,
            channel_hits: None,
        }
    }

    /// This is not left to `end_trace`, since a last checkpoint needs the open files.
    pub fn finish_hits(&mut self) -> Result<()> {
        let hits = self.hits.take().map_or(Ok(()), HitFile::finish);
        hits.and(self.channel_hits.take().map_or(Ok(()), HitFile::finish))
    }
}

impl Sink for FolderSink<'_> {
    fn event(&mut self, event: Event) {
        match &event {
            Event::Fact(label, value) => self.facts.push((label.clone(), value.clone())),
            Event::Progress(_) => self.abort.disable(),
            Event::Warning(_) => {}
        }
        (self.observer)(event);
    }

    fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    fn append(&mut self, series: &Series, rows: &[Vec<f64>]) -> Result<()> {
        self.series.get_mut(&series.file_name).map_or(Ok(()), |file| file.append(rows))
    }

    fn replay(&self, series: &Series, visit: &mut dyn FnMut(&[f64])) -> Result<()> {
        self.series.get(&series.file_name).map_or(Ok(()), |file| file.for_each_row(visit))
    }

    fn hit_paths(&mut self, paths: &Arc<HitPaths>) -> Result<()> {
        self.paths = Some(paths.clone());
        Ok(())
    }

    fn hits(&mut self, hits: &Arc<Vec<Hit>>) -> Result<()> {
        self.hits.as_mut().map_or(Ok(()), |file| file.append_rows(hits, self.paths.take()))
    }

    fn channel_hits(&mut self, hits: &Arc<Vec<ChannelHit>>) -> Result<()> {
        self.channel_hits.iter_mut().try_for_each(|file| file.append(hits))
    }
}
