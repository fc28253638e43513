//! Whole detectors, against the results of Geant4 in `examples/validation/geant4`.

use std::fs;

use schlieren::gdml::Gdml;
use serde_json::Value as Json;

use crate::common::{assert_near, device};
use crate::*;

/// `lamp` is where the reference has its point source.
fn assert_agrees(name: &str, lamp: [f64; 3], photons: u64) {
    let folder = "examples/validation/geant4";
    let all: Json =
        serde_json::from_slice(&fs::read(format!("{folder}/references.json")).unwrap()).unwrap();
    let detector = Gdml::read(format!("{folder}/{name}.gdml")).unwrap();
    let scene = detector.scene().unwrap().build(&device()).unwrap();
    let ours = traced(&scene, Source::point(lamp, 420e-9), photons as usize, 100_000);

    let (theirs, tally) = (&all[name], ours.tally().unwrap());
    let agree = |what: &str, count: u64, other: &Json| {
        let total = theirs["photons"].as_f64().unwrap();
        let share = other.as_f64().unwrap() / total;
        let sigma = (share * (1.0 - share) * (1.0 / photons as f64 + 1.0 / total)).sqrt();
        assert_near(what, count as f64 / photons as f64, share, 4.0 * sigma);
    };
    assert_eq!(tally.count(history::ABORTED) + tally.alive(), 0);
    for (fate, bit) in [
        ("detected", history::DETECTED),
        ("bulk_absorbed", history::BULK_ABSORBED),
        ("surface_absorbed", history::SURFACE_ABSORBED),
        ("escaped", history::ESCAPED),
    ] {
        agree(fate, tally.count(bit), &theirs["fate"][fate]);
    }
    let by_solid = ours.count_by_solid(&scene, history::DETECTED).unwrap();
    for (volume, count) in theirs["detected"].as_object().unwrap() {
        let own = scene.solids().iter().zip(&by_solid);
        let own = own.filter(|own| detector.volumes()[own.0.body].name() == volume);
        agree(volume, own.map(|own| u64::from(*own.1)).sum(), count);
    }
}

/// So many photons are sorted, as in a real run.
#[test]
fn tubes_of_booleans_in_a_painted_tank_detect_what_they_do_in_geant4() {
    assert_agrees("pmt", [-0.06, 0.04, 0.0], 1 << 17);
}

#[test]
fn a_ground_bar_guides_what_it_does_in_geant4() {
    assert_agrees("bar_ground", [0.003, 0.001, -0.1], 100_000);
}

#[test]
fn small_flashes_among_booleans_and_painted_faces_give_each_photon_a_fate() {
    let detector = Gdml::read("examples/validation/geant4/pmt.gdml").unwrap();
    let scene = detector.scene().unwrap().build(&device()).unwrap();
    let tally = traced(&scene, Source::point([0.0; 3], 420e-9), 30, 1000).tally().unwrap();
    let fates = history::DETECTED | history::BULK_ABSORBED | history::SURFACE_ABSORBED;
    assert_eq!(tally.count(fates), 30);
}
