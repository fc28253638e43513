//! The hits and the hit channels as named columns, with the names that their files have.

use std::sync::Arc;

use ndarray::Array1;
use rayon::prelude::*;

use super::state::LightState;
use crate::output::{Dataset, Values, path_column};
use crate::photon::{ChannelHit, Hit, HitPaths};
use crate::setup::light::LightSetup;

pub(crate) const HITS: &str = "hits.parquet";
pub(crate) const CHANNELS: &str = "channels.parquet";

/// Fewer rows than this are not worth handing to other threads.
const MIN_ROWS_PER_THREAD: usize = 1 << 16;

/// The index of each solid's body, and the bodies' names.
pub(super) fn bodies_of(light: &LightState) -> (Vec<i32>, Vec<String>) {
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

pub(in crate::simulation) fn hits(
    parts: &[Arc<Vec<Hit>>],
    paths: &[Arc<HitPaths>],
    light: &LightState,
) -> Dataset<'static> {
    let ((bodies, names), solids) = (bodies_of(light), &light.solids);
    let solid = |hit: &Hit| hit.solid as usize;
    let all = (Dataset::new(HITS).with("event", column(parts, |hit| i64::from(hit.event))))
        .with("photon", column(parts, |hit| hit.number as i64))
        .with("body", Values::Names(column(parts, |hit| bodies[solid(hit)]), names))
        .with("channel", column(parts, |hit| solids[solid(hit)].channel))
        .with("time", column(parts, |hit| hit.time))
        .with_axes([0, 1, 2].map(|k| column(parts, |hit| hit.position[k])))
        .with("dx", column(parts, |hit| hit.direction[0]))
        .with("dy", column(parts, |hit| hit.direction[1]))
        .with("dz", column(parts, |hit| hit.direction[2]))
        .with("wavelength", column(parts, |hit| hit.wavelength))
        .with("history", column(parts, |hit| hit.history as i32));
    let Some(materials) = &light.setup.paths else { return all };
    let paths = || paths.iter().filter(|own| !own.scatterings.is_empty());
    let scatterings = paths().flat_map(|own| &own.scatterings).map(|&own| i64::from(own));
    materials.iter().enumerate().fold(
        all.with("scatterings", Array1::from_iter(scatterings)),
        |all, (n, name)| {
            all.with(
                &path_column(name),
                Array1::from_iter(paths().flat_map(|own| own.lengths.column(n)).copied()),
            )
        },
    )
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
