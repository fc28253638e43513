//! The `light` part of the summary, and the warnings that need a trace.

use std::collections::BTreeMap;

use serde_json::{Map as Object, Value as Json, json};

use super::arrivals::ArrivalSums;
use super::counts::Totals;
use super::results::LightResults;
use super::state::LightState;
use crate::error::Result;
use crate::photon::{Batch, Tally, history};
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

fn counts(tally: &Tally, bits: &[(&str, u32)]) -> Json {
    bits.iter().map(|&(name, bit)| (name, tally.count(bit))).collect()
}

fn fates(tally: &Tally) -> Json {
    let mut fate = counts(tally, &FATES);
    fate["alive"] = tally.alive().into();
    fate
}

/// The photons that the hits of an unfinished trace belong to.
pub(super) fn summary_so_far(tally: &Tally) -> Json {
    json!({ "photons": tally.photons(), "fate": fates(tally) })
}

/// Adds the means of `light.output.paths` to the figures of each body.
fn add_mean_paths(light: &LightState, totals: &Totals, bodies: &mut Json) {
    let Some(materials) = &light.setup.paths else { return };
    let column =
        |n| light.by_body(totals.paths.iter().copied().skip(n).step_by(1 + materials.len()));
    let sums = Vec::from_iter((0..=materials.len()).map(column));
    let detected = light.by_body(totals.detected.iter().copied());
    for (n, (body, count)) in light.setup.body_names.iter().zip(detected).enumerate() {
        let mean = |sum: f64| (count > 0).then(|| sum / count as f64);
        let lengths = sums[1..].iter().map(|own| mean(light.scene.summed_path(own[n])));
        bodies[body]["mean_path"] = materials.iter().zip(lengths).collect();
        bodies[body]["mean_scatterings"] = mean(sums[0][n] as f64).into();
    }
}

/// Sets the results' summary and all that was scored. `rate` is in photons per second.
pub(super) fn summarize(
    light: &LightState,
    results: &mut LightResults,
    sums: &ArrivalSums,
    totals: &Totals,
    rate: f64,
    log: &mut Log<'_>,
) -> Result<()> {
    let (setup, tally, arrivals) = (&light.setup, results.tally, &results.arrivals);
    let mut weight: Json =
        FATES.iter().map(|&(name, bit)| (name, tally.share_of(tally.weight(bit)))).collect();
    weight["alive"] = tally.share_of(tally.alive_weight()).into();

    let detected = light.by_body(results.detected.iter().copied());
    let bodies = setup.body_names.iter().zip(detected).enumerate().map(|(n, (body, detected))| {
        let centroid = sums.centroid(n, detected, &light.scene).map(|own| own.to_array());
        (body.clone(), json!({ "detected": detected, "centroid": centroid }))
    });
    let mut by_name = BTreeMap::new();
    for (name, &sum) in light.scene.material_names().zip(&totals.absorbed) {
        *by_name.entry(name).or_insert(0) += sum;
    }
    let materials = by_name.into_iter().map(|(name, sum)| {
        (name.to_owned(), json!({ "absorbed": tally.share_of(sum as f64 * Batch::WEIGHT_UNIT) }))
    });
    let quantile = |share| arrivals.quantile(share).map(|time| time * 1e9);
    results.summary = json!({
        "events": results.events,
        "photons": tally.photons(),
        "photons_per_second": rate,
        "workers": light.transport.worker_count(),
        "power": results.power,
        "fate": fates(&tally),
        "weight": weight,
        "history": counts(&tally, &HISTORIES),
        "arrival_ns": {
            "mean": arrivals.mean().map(|time| time * 1e9),
            "p10": quantile(0.1), "p50": quantile(0.5), "p90": quantile(0.9),
        },
        "bodies": bodies.collect::<Object<_, _>>(),
        "materials": materials.collect::<Object<_, _>>(),
    });
    add_mean_paths(light, totals, &mut results.summary["bodies"]);
    let emitted = (totals.emitted_power.max(1) as f64) * Batch::WEIGHT_UNIT;
    light.scorers.read((setup, &light.scene), results.power.unwrap_or(1.0) / emitted, results, log)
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
        let percent = figure(100.0 * tally.share_of(tally.weight(bit)));
        format!("{percent} % {}", name.replace('_', " "))
    });
    if tally.photons() > 0 {
        log.fact("fates", Vec::from_iter(fates).join(", "));
        if tally.count(history::DETECTED) == 0 && !light.scene.channels().is_empty() {
            log.warn("no photon was detected; check the positions, sizes and units of the sources and the channels, and any `facing` or `numerical_aperture`");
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
