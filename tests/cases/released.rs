//! The case files, checkpoints and histograms of earlier releases can still be read.

use schlieren::case::Summary;
use schlieren::photon::HistogramArrays;
use serde_json::json;

use super::*;
use crate::common::{assert_near, device};

#[test]
fn every_released_case_is_read() {
    let all = Fixture::all();
    assert!(all.len() >= 7);
    for Fixture { name, .. } in all {
        Case::read(Path::new("tests/fixtures").join(name)).unwrap();
    }
}

#[test]
fn a_checkpoint_of_0_1_resumes_to_the_results_of_an_uninterrupted_run() {
    let mut fixture = Fixture::open("0.1/both.toml");
    fixture.document["flow"]["stop"]["steps"] = json!(70);
    let (case, [old, new]) =
        (fixture.read(&fixture.document).unwrap(), ["old", "new"].map(|name| fixture.path(name)));
    fs::create_dir(&old).unwrap();
    fs::copy(fixture.path("checkpoint.bin"), old.join("checkpoint.bin")).unwrap();
    let resumed = Run::new(&case, &device(), &old).resume(true).start().unwrap();
    let uninterrupted = Run::new(&case, &device(), &new).start().unwrap();
    assert_eq!(resumed.number("flow.resumed_from_step"), Some(41.0));
    // Another device or version rounds differently, which may change the path of one of the 200
    // photons.
    for key in [
        "mean_velocity.0",
        "mean_pressure",
        "mean_scalars.heat",
        "averaged_samples",
        "tracers.dose.mean",
    ] {
        let [found, expected] =
            [&resumed, &uninterrupted].map(|run| run.number(&format!("flow.{key}")).expect(key));
        assert_near(key, found, expected, 5e-3 * expected.abs());
    }
    let rows =
        |folder: &Path| fs::read_to_string(folder.join("probes/line.csv")).unwrap().lines().count();
    assert_eq!(rows(&old), rows(&new));
}

/// Runs a case of 0.2 with one value changed: from its stored checkpoint, and from the start.
fn resumed_and_uninterrupted(name: &str, [table, key]: [&str; 2], value: Json) -> [Summary; 2] {
    let mut fixture = Fixture::open(&format!("0.2/{name}.toml"));
    fixture.document[table][key] = value;
    let (case, old) = (fixture.read(&fixture.document).unwrap(), fixture.path("old"));
    fs::create_dir(&old).unwrap();
    for file in files_in(&Path::new("tests/fixtures/0.2/checkpoints").join(name)) {
        fs::copy(&file, old.join(file.file_name().unwrap())).unwrap();
    }
    let runs = [
        Run::new(&case, &device(), &old).resume(true),
        Run::new(&case, &device(), fixture.path("new")),
    ];
    runs.map(|run| run.start().unwrap())
}

#[test]
fn each_kind_of_flow_checkpoint_of_0_2_resumes_to_the_results_of_an_uninterrupted_run() {
    let all = [
        ("artery", 31),
        ("cumulant", 11),
        ("pores", 7),
        ("refined", 5),
        ("stirred", 21),
        ("sunlit", 7),
        ("turbulent", 21),
    ];
    for (name, saved) in all {
        let [resumed, uninterrupted] =
            resumed_and_uninterrupted(name, ["flow", "stop"], json!({ "steps": saved + 4 }));
        assert_eq!(resumed.number("flow.resumed_from_step"), Some(saved.into()), "{name}");
        // Another device or version rounds differently, which in half precision is 2^-11 in each step.
        let scalars = uninterrupted.keys("flow.mean_scalars").unwrap();
        let scalars = scalars.iter().map(|own| format!("mean_scalars.{own}"));
        for key in ["top_speed", "mean_velocity.0"].map(String::from).into_iter().chain(scalars) {
            let [found, expected] = [&resumed, &uninterrupted]
                .map(|run| run.number(&format!("flow.{key}")).expect(&key));
            assert_near(&format!("{name}: {key}"), found, expected, 5e-3 * expected.abs());
        }
    }
}

#[test]
fn a_light_checkpoint_of_0_2_grows_by_an_event() {
    let [resumed, uninterrupted] = resumed_and_uninterrupted("lab", ["light", "events"], json!(3));
    assert_eq!(resumed.number("light.resumed_from_photon"), Some(804.0));
    // Another device or version may change the paths of a few of the 1206 photons.
    let [found, expected] =
        [resumed, uninterrupted].map(|run| run.number("light.weight.detected").unwrap());
    assert_near("the detected weight", found, expected, 4.0 / 1206.0);
}

#[test]
fn a_histogram_of_0_1_is_read_completely() {
    let saved = HistogramArrays::open("tests/fixtures/0.1/histogram.npz").unwrap();
    // The case has a tank and two tubes, and three events in two takes.
    assert_eq!((saved.counts.dim(), saved.events), ((3, 10, 4), 6));
    assert_eq!((saved.time_edges[0], saved.charge_edges[4]), (-1e-9, 200.0));
    assert!((1..=saved.hits.sum()).contains(&saved.counts.sum()));
}

#[test]
fn a_checkpoint_with_a_valid_checksum_and_a_tracer_far_outside_is_refused() {
    let fixture = Fixture::open("0.1/both.toml");
    let mut bytes = fs::read(fixture.path("checkpoint.bin")).unwrap();
    let notes =
        schlieren::lattice::Checkpoint::open(fixture.path("checkpoint.bin")).unwrap().notes().len();
    let header = u32::from_le_bytes(*bytes[20..].first_chunk().unwrap()) as usize;
    // Two pools come first, and then the first tracer's x.
    bytes[24 + header + notes + 2 * 32 + 3] = 0x70;
    let (content, sum) = bytes.split_last_chunk_mut().unwrap();
    *sum = crc32fast::hash(content).to_le_bytes();
    fs::write(fixture.path("checkpoint.bin"), bytes).unwrap();
    let case = fixture.read(&fixture.document).unwrap();
    common::assert_refused(
        Run::new(&case, &device(), fixture.path("")).resume(true).start(),
        "a tracer lies outside",
    );
}
