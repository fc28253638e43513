//! The sink that keeps series and hits as values.

use std::collections::HashMap;
use std::sync::Arc;

use super::sink::{Series, Sink};
use crate::Columns;
use crate::error::Result;
use crate::photon::{ChannelHit, Hit, HitPaths};

/// Keeps each time series, and the hits of the last trace. Its memory grows with those.
#[derive(Clone, Debug, Default)]
pub struct InMemory {
    /// The rows of each series, one after the other, by its file name.
    rows: HashMap<String, Vec<f64>>,
    hits: Vec<Hit>,
    paths: HitPaths,
    channel_hits: Vec<ChannelHit>,
}

impl InMemory {
    /// The rows of a series so far.
    pub fn columns(&self, series: &Series) -> Columns {
        Columns::of_rows(&series.columns, self.rows_of(series))
    }

    /// The detected photons of the last trace, ordered by event and number.
    pub fn kept_hits(&self) -> &[Hit] {
        &self.hits
    }

    /// Their paths, if the case has `light.output.paths`.
    pub fn kept_paths(&self) -> &HitPaths {
        &self.paths
    }

    /// The hit channels of the last trace, ordered by event.
    pub fn kept_channel_hits(&self) -> &[ChannelHit] {
        &self.channel_hits
    }

    fn rows_of(&self, series: &Series) -> impl Iterator<Item = &[f64]> + Clone {
        let values = self.rows.get(&series.file_name).map_or(&[][..], Vec::as_slice);
        values.chunks_exact(series.columns.len().max(1))
    }
}

impl Sink for InMemory {
    fn append(&mut self, series: &Series, rows: &[Vec<f64>]) -> Result<()> {
        self.rows.entry(series.file_name.clone()).or_default().extend(rows.iter().flatten());
        Ok(())
    }

    fn replay(&self, series: &Series, visit: &mut dyn FnMut(&[f64])) -> Result<()> {
        self.rows_of(series).for_each(visit);
        Ok(())
    }

    fn begin_trace(&mut self) -> Result<()> {
        self.hits.clear();
        self.paths = HitPaths::default();
        self.channel_hits.clear();
        Ok(())
    }

    fn hit_paths(&mut self, paths: &Arc<HitPaths>) -> Result<()> {
        self.paths.append(paths, 0..paths.scatterings.len())
    }

    fn hits(&mut self, hits: &Arc<Vec<Hit>>) -> Result<()> {
        extend(&mut self.hits, hits, "hits")
    }

    fn channel_hits(&mut self, hits: &Arc<Vec<ChannelHit>>) -> Result<()> {
        extend(&mut self.channel_hits, hits, "channels")
    }
}

/// `key` is the one that turns these off.
fn extend<T: Copy>(kept: &mut Vec<T>, more: &[T], key: &str) -> Result<()> {
    kept.try_reserve(more.len()).map_err(|_| {
        crate::Error::Memory(format!(
            "the host has no memory for over {} hits; set `light.output.{key} = false`, or give the simulation a sink of your own",
            kept.len()
        ))
    })?;
    kept.extend_from_slice(more);
    Ok(())
}
