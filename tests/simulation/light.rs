//! Light's results as values.

use std::sync::Arc;

use schlieren::output::{HitFile, write_tracks};

use super::*;
use crate::common::assert_share;

#[test]
fn a_square_gets_its_solid_angle_and_each_trace_replaces_the_last() {
    // The lamp is at the centre of a cube of which the plate's near side is one face.
    let text = r#"
        format = 1
        material.air.refractive_index = 1
        surface.black.detect = 1
        body.plate = { shape = { type = "box", min = [1, -1, -1], max = [1.1, 1, 1] }, surface = "black" }
        light.medium = "air"
        light.source.lamp = { type = "point", position = [0, 0, 0], wavelength = 5e-7, photons = 6e4 }
        light.grid = { from = [-1, -1, -1], to = [1, 1, 1], cells = [2, 2, 2] }
    "#;
    let mut simulation = simulate(&Case::parse(text).unwrap());
    assert_refused(simulation.hits(), "call `trace` first");
    assert_refused(simulation.step(1), "the case has no [flow]");
    assert_refused(simulation.channel_hits(), "no [light.daq]");
    let first = simulation.trace().unwrap().fluence_rate.clone().unwrap();
    let hits = simulation.hits().unwrap().to_vec();
    assert_share("hits", hits.len() as u64, 60_000, 1.0 / 6.0);
    assert!(hits.iter().all(|hit| (hit.position[0] - 1.0).abs() < 1e-5));
    assert_eq!(simulation.solids()[hits[0].solid as usize].body, "plate");

    assert_eq!(simulation.trace().unwrap().fluence_rate, Some(first));
    assert_eq!(simulation.hits().unwrap(), hits);
    let summary = simulation.summary().unwrap();
    assert_eq!(summary.number("light.fate.detected"), Some(hits.len() as f64));
    assert_eq!(summary.text("status"), Some("done"));
}

#[test]
fn the_writers_give_the_files_of_a_run() {
    // The tank detects nothing, so the channels' indices are not those of their solids.
    let case = Case::read_with(fixture("light.toml"), &["surface.liner.detect=0"]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let of_run = Run::new(&case, &device(), path("run")).start().unwrap();
    let mut simulation = simulate(&case);
    assert_eq!(figures(&simulation.run().unwrap()), figures(&of_run));

    simulation.write_hits(path("hits.parquet")).unwrap();
    simulation.write_channel_hits(path("channels.parquet")).unwrap();
    let mut unlabelled = HitFile::create(path("unlabelled.parquet"), &[("tank", 0)]).unwrap();
    unlabelled.append(&Arc::new(simulation.hits().unwrap().to_vec())).unwrap();
    assert_refused(unlabelled.finish(), "which is missing");
    let results = simulation.light_results().unwrap();
    write_tracks(path("tracks.vtp"), results.tracks.as_ref().unwrap()).unwrap();
    results.likelihood.as_ref().unwrap().write_csv(path("likelihood.csv")).unwrap();
    for name in ["hits.parquet", "channels.parquet", "tracks.vtp", "likelihood.csv"] {
        assert_same_file(path(name), path("run").join(name));
    }
}

#[test]
fn a_trace_through_a_flow_that_has_advanced_since_is_not_done() {
    let mut simulation = simulate(&Case::read(fixture("both.toml")).unwrap());
    simulation.trace().unwrap();
    simulation.advance(Until::Stop).unwrap();
    let state = |summary: Summary| {
        let warns = summary.warnings().any(|own| own.contains("traced through the flow at step 0"));
        (summary.text("status").unwrap().to_owned(), warns)
    };
    assert_eq!(state(simulation.summary().unwrap()), ("unfinished".to_owned(), true));
    assert_eq!(state(simulation.run().unwrap()), ("done".to_owned(), false));
}
