//! The results of light as named arrays, with the names that their files have.

use std::sync::Arc;

use ndarray::{Array1, Array4, Axis, arr0};
use rayon::prelude::*;

use super::cameras::Photograph;
use super::results::LightResults;
use super::state::LightState;
use crate::coupling::{ABSORBED_POWER, FLUENCE_RATE};
use crate::error::Result;
use crate::output::{Dataset, Values, file_name};
use crate::photon::{ChannelHit, HistogramArrays, Hit, Track, Vertex};
use crate::setup::light::{LightSetup, MapPoints, ScoringGrid};

pub(crate) const SOLIDS: &str = "solids.csv";
pub(crate) const HITS: &str = "hits.parquet";
pub(crate) const CHANNELS: &str = "channels.parquet";
pub(crate) const HISTOGRAM: &str = "histogram.npz";
pub(crate) const LIKELIHOOD: &str = "likelihood.csv";
pub(crate) const LIGHT_MAP: &str = "light_map.npz";
pub(crate) const FLUENCE: &str = "fluence.npz";
pub(crate) const TRACKS: &str = "tracks.vtp";

/// Fewer rows than this are not worth handing to other threads.
const MIN_ROWS_PER_THREAD: usize = 1 << 16;

impl LightResults {
    /// The fluence rate, the absorbed power and their errors, indexed `[x, y, z, gate]`.
    pub(crate) fn scored_arrays(&self) -> Vec<(String, &Array4<f64>)> {
        let all = [(FLUENCE_RATE, &self.fluence_rate), (ABSORBED_POWER, &self.absorbed_power)];
        let named = all.into_iter().flat_map(|(name, scored)| {
            let error = scored.as_ref().and_then(|own| own.error.as_ref());
            let value = scored.as_ref().map(|own| (name.to_owned(), &own.value));
            value.into_iter().chain(error.map(|own| (format!("{name}_error"), own)))
        });
        named.collect()
    }

    /// Those of the fluence and of the light map.
    pub(crate) fn grids(&self, light: &LightSetup) -> impl Iterator<Item = Dataset<'_>> {
        let map = self.light_map.as_ref().zip(light.map.as_ref()).map(|(map, MapPoints(axes))| {
            Dataset::new(LIGHT_MAP).with("probability", map.view()).with_axes(axes.clone())
        });
        map.into_iter().chain(light.scoring.as_ref().map(|scoring| self.fluence(scoring)))
    }

    fn fluence(&self, ScoringGrid { grid, gates, .. }: &ScoringGrid) -> Dataset<'_> {
        let arrays = self.scored_arrays().into_iter();
        let all = arrays.fold(Dataset::new(FLUENCE), |all, (name, array)| match gates {
            Some(_) => all.with(&name, array.view()),
            None => all.with(&name, array.index_axis(Axis(3), 0)),
        });
        let axis = |k: usize| Array1::from_shape_fn(grid.cells()[k], |n| grid.center_of([n; 3])[k]);
        let all = all.with_axes([0, 1, 2].map(axis));
        gates.iter().fold(all, |all, gates| all.with("time_edges", gates.edges()))
    }

    /// All but the hits, which have gone to the sink.
    pub(in crate::simulation) fn datasets(&self, state: &LightState) -> Vec<Dataset<'_>> {
        let ((bodies, names), light, labels) = (bodies_of(state), &state.setup, &state.solids);
        let index = labels.iter().map(|solid| solid.index.map_or(-1, |index| index as i64));
        let solids = (Dataset::new(SOLIDS).with("body", Values::Names(bodies.into(), names)))
            .with("channel", Array1::from_iter(labels.iter().map(|solid| solid.channel)))
            .with("index", Array1::from_iter(index))
            .with("detected", Array1::from_iter(self.detected.iter().map(|&count| count as i64)));
        let solids = light.placement_paths().into_iter().fold(solids, |solids, paths| {
            let paths = paths.take(labels.len()).map(str::to_owned).collect();
            solids.with("placement", Values::Names((0..labels.len() as i32).collect(), paths))
        });
        ([solids].into_iter().chain(self.grids(light)))
            .chain(self.histogram.as_ref().map(histogram))
            .chain(self.likelihood.as_ref().map(|own| Dataset::of_columns(LIKELIHOOD, own)))
            .chain(self.tracks.as_deref().map(tracks))
            .collect()
    }
}

impl Photograph {
    /// `suffix` numbers a frame of a series.
    pub(crate) fn dataset<'a>(&self, suffix: &str) -> Result<Dataset<'a>> {
        let name = format!("cameras/{}{suffix}.npz", file_name(&self.name)?);
        Ok(Dataset::new(name).with("brightness", self.brightness.mapv(|value| value as f32)))
    }
}

fn histogram(own: &HistogramArrays) -> Dataset<'_> {
    (Dataset::new(HISTOGRAM).with("counts", own.counts.view()).with("hits", own.hits.view()))
        .with("events", arr0(own.events))
        .with("time_edges", own.time_edges.view())
        .with("charge_edges", own.charge_edges.view())
}

/// A row for each vertex.
fn tracks(all: &[Track]) -> Dataset<'_> {
    let vertices = || all.iter().flat_map(|track| &track.vertices);
    let real = |value: fn(&Vertex) -> f32| Array1::from_iter(vertices().map(value));
    let photons = all.iter().flat_map(|track| track.vertices.iter().map(|_| track.number));
    (Dataset::new(TRACKS).with("photon", Array1::from_iter(photons)))
        .with_axes([0, 1, 2].map(|k| vertices().map(|own| own.position[k]).collect()))
        .with("time", real(|own| own.time))
        .with("wavelength", real(|own| own.wavelength))
        .with("history", Array1::from_iter(vertices().map(|own| own.history)))
}

/// The index of each solid's body, and the bodies' names.
fn bodies_of(light: &LightState) -> (Vec<i32>, Vec<String>) {
    let LightSetup { bodies, body_names, .. } = &*light.setup;
    (
        light.scene.solids().iter().map(|solid| bodies[solid.body].0 as i32).collect(),
        body_names.clone(),
    )
}

fn column<R: Sync, T: Send>(parts: &[Arc<Vec<R>>], value: impl Fn(&R) -> T + Sync) -> Array1<T> {
    let mut values = Vec::with_capacity(parts.iter().map(|rows| rows.len()).sum());
    for rows in parts {
        values.par_extend(rows.par_iter().with_min_len(MIN_ROWS_PER_THREAD).map(&value));
    }
    values.into()
}

pub(in crate::simulation) fn hits(parts: &[Arc<Vec<Hit>>], light: &LightState) -> Dataset<'static> {
    let ((bodies, names), solids) = (bodies_of(light), &light.solids);
    let solid = |hit: &Hit| hit.solid as usize;
    (Dataset::new(HITS).with("event", column(parts, |hit| i64::from(hit.event))))
        .with("photon", column(parts, |hit| hit.number as i64))
        .with("body", Values::Names(column(parts, |hit| bodies[solid(hit)]), names))
        .with("channel", column(parts, |hit| solids[solid(hit)].channel))
        .with("time", column(parts, |hit| hit.time))
        .with_axes([0, 1, 2].map(|k| column(parts, |hit| hit.position[k])))
        .with("dx", column(parts, |hit| hit.direction[0]))
        .with("dy", column(parts, |hit| hit.direction[1]))
        .with("dz", column(parts, |hit| hit.direction[2]))
        .with("wavelength", column(parts, |hit| hit.wavelength))
        .with("history", column(parts, |hit| hit.history as i32))
}

pub(in crate::simulation) fn channels(
    parts: &[Arc<Vec<ChannelHit>>],
    light: &LightState,
) -> Dataset<'static> {
    let ((bodies, names), solids) = (bodies_of(light), &light.solids);
    let solid = |hit: &ChannelHit| light.scene.channels()[hit.channel];
    (Dataset::new(CHANNELS).with("event", column(parts, |hit| i64::from(hit.event))))
        .with("take", column(parts, |hit| hit.take as i32))
        .with("body", Values::Names(column(parts, |hit| bodies[solid(hit)]), names))
        .with("channel", column(parts, |hit| solids[solid(hit)].channel))
        .with("index", column(parts, |hit| hit.channel as i32))
        .with("time", column(parts, |hit| hit.time))
        .with("charge", column(parts, |hit| hit.charge))
        .with("history", column(parts, |hit| hit.history as i32))
}
