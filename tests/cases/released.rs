//! The case files, checkpoints and histograms of earlier releases can still be read.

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
