//! The `light` part of the summary, and the warnings that need a trace.

use std::collections::BTreeMap;

use serde_json::{Map as Object, Value as Json, json};

use super::arrivals::ArrivalSums;
use super::results::LightResults;
use super::state::LightState;
use crate::error::Result;
use crate::photon::{Batch, history};
use crate::simulation::log::Log;
use crate::text::figure;

const FATES: [(&str, u32); 7] = [
    ("detected", history::DETECTED),
    ("bulk_absorbed", history::BULK_ABSORBED),
    ("surface_absorbed", history::SURFACE_ABSORBED),
    ("escaped", history::ESCAPED),
    ("aborted", history::ABORTED),
    ("timed_out", history::TIMED_OUT),
    ("roulette", history::ROULETTE),
];
const HISTORIES: [(&str, u32); 7] = [
    ("scattered", history::SCATTERED),
    ("rayleigh", history::RAYLEIGH),
    ("specular", history::SPECULAR),
    ("diffuse", history::DIFFUSE),
    ("reemitted", history::REEMITTED),
    ("cherenkov", history::CHERENKOV),
    ("scintillation", history::SCINTILLATION),
];

/// Times are `f32`, and from here on coarser than a tenth of a nanosecond.
const LATEST_SHARP_TIME: f64 = 1e-3;

/// Sets the results' summary and grids. `absorbed` has the sums of [`Batch::absorbed`], and `rate` is
/// in photons per second.
pub(super) fn summarize(
    light: &LightState,
    results: &mut LightResults,
    sums: &ArrivalSums,
    absorbed: &[u128],
    rate: f64,
    log: &mut Log<'_>,
) -> Result<()> {
    let (setup, tally, arrivals) = (&light.setup, results.tally, &results.arrivals);
    let counts = |bits: &[(&str, u32)]| -> Json {
        bits.iter().map(|&(name, bit)| (name, tally.count(bit))).collect()
    };
    let per_photon = |sum: f64| sum / tally.photons().max(1) as f64;
    let mut fate = counts(&FATES);
    fate["alive"] = tally.alive().into();
    let mut weight: Json =
        FATES.iter().map(|&(name, bit)| (name, per_photon(tally.weight(bit)))).collect();
    weight["alive"] = per_photon(tally.alive_weight()).into();

    let mut detected = vec![0; setup.body_names.len()];
    for (solid, count) in light.scene.solids().iter().zip(&results.detected) {
        detected[setup.bodies[solid.body].0] += count;
    }
    let bodies = setup.body_names.iter().zip(detected).enumerate().map(|(n, (body, detected))| {
        let centroid = sums.centroid(n, detected, &light.scene).map(|own| own.to_array());
        (body.clone(), json!({ "detected": detected, "centroid": centroid }))
    });
    let mut by_name = BTreeMap::new();
    for (name, &sum) in light.scene.materials().zip(absorbed) {
        *by_name.entry(name).or_insert(0) += sum;
    }
    let materials = by_name.into_iter().map(|(name, sum)| {
        (name.to_owned(), json!({ "absorbed": per_photon(sum as f64 * Batch::WEIGHT_UNIT) }))
    });
    let quantile = |share| arrivals.quantile(share).map(|time| time * 1e9);
    results.summary = json!({
        "events": results.events,
        "photons": tally.photons(),
        "photons_per_second": rate,
        "workers": light.transport.worker_count(),
        "power": results.power,
        "fate": fate,
        "weight": weight,
        "history": counts(&HISTORIES),
        "arrival_ns": {
            "mean": arrivals.mean().map(|time| time * 1e9),
            "p10": quantile(0.1), "p50": quantile(0.5), "p90": quantile(0.9),
        },
        "bodies": bodies.collect::<Object<_, _>>(),
        "materials": materials.collect::<Object<_, _>>(),
    });

    let Some((scoring, fluence)) = setup.scoring.as_ref().zip(light.fluence.as_ref()) else {
        return Ok(());
    };
    let watts = per_photon(results.power.unwrap_or(1.0));
    let fluence_rate = results.fluence_rate.insert(fluence.rate(watts)?);
    if fluence_rate.value.iter().all(|&value| value == 0.0) {
        log.warn(format_args!("{}: no light has passed through the grid; check its corners, its gates and their units", scoring.location));
    }
    results.absorbed_power = scoring.absorbed.then(|| fluence.absorbed(watts)).transpose()?;
    let total = results.absorbed_power.as_ref().map(|scored| scored.total);
    results.summary["grid"] = json!({
        "cells": scoring.grid.cells(),
        "absorbed_power": total.map(|total| total.value),
        "absorbed_power_error": total.map(|total| total.uncertainty),
    });
    Ok(())
}

/// `aborted` has the photons that were aborted at each solid.
pub(super) fn review(
    light: &LightState,
    results: &LightResults,
    aborted: &[u64],
    log: &mut Log<'_>,
) {
    let (setup, tally) = (&light.setup, &results.tally);
    let fates =
        FATES.iter().filter(|fate| tally.weight(fate.1) > 0.0 && fate.1 != history::ROULETTE);
    let fates = fates.map(|&(name, bit)| {
        let percent = figure(100.0 * tally.weight(bit) / tally.photons() as f64);
        format!("{percent} % {}", name.replace('_', " "))
    });
    if tally.photons() > 0 {
        log.fact("fates", Vec::from_iter(fates).join(", "));
        if tally.count(history::DETECTED) == 0 && !light.scene.channels().is_empty() {
            log.warn("no photon was detected; check the positions, sizes and units of the sources and the channels");
        }
    } else if !setup.sources.is_empty() {
        log.warn("the sources gave no photon; check that the particles are above the Cherenkov threshold, or in a scintillator");
    }
    let unread = light.solids.iter().zip(&results.detected).filter(|own| own.0.index.is_none());
    if let Some((solid, count)) = unread.max_by_key(|own| own.1).filter(|own| *own.1 > 0) {
        log.warn(format_args!(
            "{count} photons were detected as they left a skin toward `{}`; they count for that body, but it is no channel of a DAQ or a light map, so put the efficiency on the volume that they enter",
            solid.body
        ));
    }
    if let alive @ 1.. = tally.alive() {
        log.warn(format_args!(
            "{alive} photons were still alive after {} steps; raise `light.max_steps` to follow them to their end",
            setup.max_steps
        ));
    }
    if let count @ 1.. = tally.count(history::ABORTED) {
        let solids = light.solids.iter().zip(aborted).filter(|entry| *entry.1 > 0);
        let mut names: Vec<String> = solids.map(|(solid, _)| format!("`{}`", solid.body)).collect();
        names.dedup();
        log.warn(format_args!(
            "{count} photons were aborted at faces of {} that coincide or disagree about the material between them; check each `inside` and `outside`, of open meshes above all",
            names.join(", ")
        ));
    }
    let extremes = [0.0, 1.0].into_iter().filter_map(|share| results.arrivals.quantile(share));
    let latest = extremes.fold(0.0, |most: f64, time| most.max(time.abs()));
    if latest > LATEST_SHARP_TIME {
        log.warn(format_args!(
            "photons arrive as late as {} s, where times are only good to {} ns; check the unit of `time`, or count it from each event's start",
            figure(latest),
            figure(latest * 1e9 * f64::from(f32::EPSILON))
        ));
    }
}
