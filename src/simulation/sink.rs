//! Where a simulation sends its events, and the results that grow while it runs.

use std::sync::Arc;

use crate::error::Result;
use crate::photon::{ChannelHit, Hit, HitPaths};

/// A message from a simulation: a fact, a warning or its progress.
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

/// How far one stage of a simulation has got.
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

/// One of the time series that a case records.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Series {
    /// What it records.
    pub kind: SeriesKind,
    /// The name of the probe, the body or the opening, which is empty for the totals.
    pub name: String,
    /// Its file in a folder of results, such as `probes/wake.csv`. No two series share one.
    pub file_name: String,
    /// The names of its columns, of which the first is `time`.
    pub columns: Vec<String>,
}

/// What a [`Series`] records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SeriesKind {
    /// A `[flow.probe.*]` table, with a row for each of its points at each time.
    Probe,
    /// A `[flow.force.*]` table.
    Force,
    /// The means over the domain of `[flow.series]`.
    Totals,
    /// A `[flow.opening.*]` table.
    Opening,
}

/// Receives a simulation's events, time series and hits as they come.
///
/// The default sink, [`InMemory`](super::InMemory), keeps the series and the hits. Implement this to
/// show progress, to stop a simulation early, or to handle more hits than memory holds. By default
/// each method discards what it gets.
#[allow(unused_variables)]
pub trait Sink {
    /// Takes a fact, a warning or the progress.
    fn event(&mut self, event: Event) {}

    /// Whether the work should end with [`Error::Interrupted`](crate::Error::Interrupted). This is
    /// asked a few times a second.
    fn is_interrupted(&self) -> bool {
        false
    }

    /// Takes the next rows of a series, in SI.
    fn append(&mut self, series: &Series, rows: &[Vec<f64>]) -> Result<()> {
        Ok(())
    }

    /// Visits the rows of a series so far, in order. The statistics of forces and the series in a
    /// checkpoint come from this, so a sink that keeps no rows gets neither.
    fn replay(&self, series: &Series, visit: &mut dyn FnMut(&[f64])) -> Result<()> {
        Ok(())
    }

    /// Is called before the first hits of each trace.
    fn begin_trace(&mut self) -> Result<()> {
        Ok(())
    }

    /// Takes the paths of the photons that come next, if the case has `light.output.paths`.
    fn hit_paths(&mut self, paths: &Arc<HitPaths>) -> Result<()> {
        Ok(())
    }

    /// Takes the next detected photons, unless the case has `light.output.hits = false`.
    fn hits(&mut self, hits: &Arc<Vec<Hit>>) -> Result<()> {
        Ok(())
    }

    /// Takes the hit channels of the next events, unless the case has `light.output.channels = false`.
    fn channel_hits(&mut self, hits: &Arc<Vec<ChannelHit>>) -> Result<()> {
        Ok(())
    }

    /// Is called after the last hits of a trace that succeeds.
    fn end_trace(&mut self) -> Result<()> {
        Ok(())
    }
}

/// The sink that discards everything.
impl Sink for () {}
