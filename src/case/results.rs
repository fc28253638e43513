//! The files that a case may write, so that one in their way is found before any work. A file that
//! is missing here is still protected, but the run is refused only when it comes to write it.

use serde_json::Value as Json;

use super::{Case, page};
use crate::error::Result;
use crate::output::file_name;

pub(super) const SUMMARY: &str = "summary.json";
pub(super) const CHECKPOINT: &str = "checkpoint.bin";
pub(super) const BODIES: &str = "bodies.png";

/// As a [`Plan`](crate::output::Plan) has them.
pub(super) fn of_run(case: &Case) -> Result<Vec<String>> {
    let mut names = vec![SUMMARY.to_owned(), page::FILE.to_owned()];
    if case.flow.is_some() {
        names.extend(of_flow(&case.resolved["flow"])?);
    }
    if case.light.is_some() {
        let is_lit = case.flow.as_ref().is_some_and(|flow| flow.is_lit());
        names.extend(of_light(&case.resolved["light"], is_lit)?);
    }
    Ok(names)
}

/// Those of a run's files that a resumed run appends to.
pub(super) fn series(names: &[String]) -> Vec<String> {
    let is_series =
        |name: &&String| *name == "series.csv" || (name.contains('/') && name.ends_with(".csv"));
    names.iter().filter(is_series).cloned().collect()
}

pub(super) fn of_check(case: &Case) -> Vec<String> {
    let axes = length(&case.resolved["flow"]["size"]);
    wanted(&[
        (case.draws_bodies(), &[BODIES]),
        (axes > 0, &["cells_xy.png"]),
        (axes == 3, &["cells_yz.png", "cells_xz.png"]),
    ])
}

fn of_flow(flow: &Json) -> Result<Vec<String>> {
    let (has, output) = (|key| flow.get(key).is_some(), &flow["output"]);
    let mut names = wanted(&[
        // Any flow writes one when it is interrupted.
        (true, &[CHECKPOINT]),
        (length(&output["fields"]) > 0, &["fields.pvd", "fields/flow_*.vti", "fields/flow_*.pvti"]),
        (has("series"), &["series.csv", "pictures/kinetic_energy.png", "pictures/enstrophy.png"]),
        (has("tracers"), &["tracers.csv", "pictures/tracer_doses.png"]),
    ]);
    let step = if output.get("every").is_some() { "_*" } else { "" };
    for field in output["pictures"].as_array().into_iter().flatten().filter_map(Json::as_str) {
        names.push(format!("pictures/{}{step}.png", file_name(field)?));
    }
    for (name, probe) in entries(&flow["probe"])? {
        let endings =
            if probe.get("slice").is_some() { &[".pvd", "/slice_*.vti"][..] } else { &[".csv"] };
        names.extend(endings.iter().map(|ending| format!("probes/{name}{ending}")));
    }
    for (name, _) in entries(&flow["force"])? {
        names.extend(["csv", "png"].map(|ending| format!("forces/{name}.{ending}")));
    }
    Ok(names)
}

fn of_light(light: &Json, is_lit: bool) -> Result<Vec<String>> {
    let (has, is_on) = (|key| light.get(key).is_some(), |key| light["output"][key] != false);
    let (has_hits, has_grid) = (has("source") && !has("map"), has("grid") || is_lit);
    let mut names = wanted(&[
        (true, &["solids.csv"]),
        (has_hits && is_on("hits"), &["hits.parquet"]),
        (has_hits && is_on("pictures"), &["pictures/arrival.png", "pictures/arrival_map.png"]),
        (has("daq") && is_on("channels"), &["channels.parquet"]),
        (has("histogram"), &["histogram.npz"]),
        (has("likelihood"), &["likelihood.csv"]),
        (has("map"), &["light_map.npz"]),
        (has("tracks"), &["tracks.vtp"]),
        (has_grid, &["fluence.npz", "fluence.vti"]),
        (has_grid && is_on("pictures"), &["pictures/fluence_rate.png"]),
    ]);
    for (name, _) in entries(&light["camera"])? {
        for step in [""].into_iter().chain(has("every").then_some("_*")) {
            names.extend(["npz", "png"].map(|ending| format!("cameras/{name}{step}.{ending}")));
        }
    }
    Ok(names)
}

fn wanted(groups: &[(bool, &[&str])]) -> Vec<String> {
    groups.iter().filter(|own| own.0).flat_map(|own| own.1).map(|&name| name.to_owned()).collect()
}

/// Those of a table of named things, each with its name as files have it.
fn entries(table: &Json) -> Result<Vec<(String, &Json)>> {
    table.as_object().into_iter().flatten().map(|(name, own)| Ok((file_name(name)?, own))).collect()
}

fn length(list: &Json) -> usize {
    list.as_array().map_or(0, Vec::len)
}
