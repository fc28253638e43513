//! Long runs of light: they resume to the results of an unbroken run, grow, and stop at an error.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use parquet::file::reader::{FileReader, SerializedFileReader};

use super::parallel::same_device_twice;
use super::restart::results;
use super::*;
use crate::common::assert_near;

/// A lamp in milk within a sphere that detects, with each read-out.
const MILK: &str = r#"format = 1
material.milk = { refractive_index = 1.33, absorption_length = 3, scattering.length = 0.5 }
surface.sensor = { detect = 0.3, reflect_diffuse = 0.2 }
body.wall = { shape = { type = "sphere", center = [0, 0, 0], radius = 1 }, surface = "sensor" }
[light]
medium = "milk"
batch = 1000
bands = ["400 nm", "450 nm", "500 nm"]
output = { paths = ["milk"], pictures = false }
grid = { from = [-1, -1, -1], to = [1, 1, 1], cells = [3, 3, 3] }
irradiance.desk = { center = [0, 0, 0], normal = [0, 0, 1], width = [1, 1], cells = [2, 2] }
sensitivity.wall.detector = "wall"
max_time = "20 ns"
weights = true
[light.source.lamp]
type = "point"
position = [0, 0, 0.3]
wavelength = { from = "400 nm", to = "500 nm" }
photons = 3000
"#;

const DAQ: [&str; 2] = [
    "light.daq={efficiency=0.5, time_spread='1 ns'}",
    "light.histogram={time={from='-10 ns', to='20 ns', bins=30}}",
];
const OFTEN: &str = "light.checkpoint.every='1 ms'";

/// Compares the files and the figures with those of a run that nothing has stopped.
#[track_caller]
fn assert_matches_unbroken_run(dir: &CaseDir, options: &[&str]) {
    let whole = CaseDir::new(MILK);
    whole.run(options);
    let [expected, found] = [&whole, dir].map(|dir| results(&dir.path("out"), ""));
    assert!(expected.len() > 6);
    for (name, content) in &expected {
        assert!(found.get(name) == Some(content), "{name} differs");
    }
    for key in ["fate", "weight", "arrival_ns", "bodies", "materials", "irradiance", "sensitivity"]
    {
        let key = format!("light.{key}");
        assert_eq!(whole.summary(&key), dir.summary(&key));
    }
}

/// Starts a run, and returns when it has saved some photons.
fn saving(dir: &CaseDir, command: &mut Command) -> Child {
    let (start, enough) = (Instant::now(), saved_photons(dir) + 5000);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    while saved_photons(dir) < enough {
        // The time limit only turns a hang into a failure.
        assert!(child.try_wait().unwrap().is_none() && start.elapsed().as_secs() < 600);
        std::thread::sleep(Duration::from_millis(20));
    }
    child
}

/// The photons in the checkpoint.
fn saved_photons(dir: &CaseDir) -> u64 {
    let Ok(file) = fs::File::open(dir.path("out/light_checkpoint.npz")) else { return 0 };
    let notes: ndarray::Array1<u8> =
        ndarray_npy::NpzReader::new(file).unwrap().by_name("notes").unwrap();
    let notes: Value = serde_json::from_slice(notes.as_slice().unwrap()).unwrap();
    let at = |key| notes["snapshot"]["position"][key].as_u64().unwrap();
    3000 * at("event") + at("photon")
}

#[test]
fn a_run_that_is_killed_twice_resumes_on_other_devices() {
    let dir = CaseDir::new(MILK);
    for further in [vec![], vec!["--resume", &same_device_twice()]] {
        let options = [&DAQ[..], &[OFTEN, "light.events=1e6"], &further].concat();
        let mut child = saving(&dir, &mut dir.command(&options));
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    let photons = saved_photons(&dir);
    let events = format!("light.events={}", photons / 3000 + 3);
    let options = [&DAQ[..], &[&events]].concat();
    dir.try_run(&[&options[..], &["--resume", "light.batch=777"]].concat()).expect(0, &[]);
    assert_eq!(dir.summary("light.resumed_from_photon"), photons);
    assert_matches_unbroken_run(&dir, &options);
}

#[cfg(unix)]
#[test]
fn a_signal_keeps_the_hits_and_the_run_goes_on() {
    let dir = CaseDir::new(MILK);
    let child = saving(&dir, &mut dir.command(&[OFTEN, "light.events=1e6"]));
    assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
    Outcome::new(child.wait_with_output().unwrap()).expect(1, &["--resume goes on from photon"]);
    let hits = SerializedFileReader::new(fs::File::open(dir.path("out/hits.parquet")).unwrap());
    let rows = hits.unwrap().metadata().file_metadata().num_rows();
    assert!(rows > 0 && dir.summary("light.fate.detected") == rows);

    let events = format!("light.events={}", saved_photons(&dir) / 3000 + 2);
    dir.try_run(&["--resume", &events]).expect(0, &[]);
    assert_matches_unbroken_run(&dir, &[&events]);
}

#[cfg(feature = "mpi")]
#[test]
fn two_ranks_add_events_to_the_run_of_one() {
    let dir = CaseDir::new(MILK);
    dir.run(&["light.checkpoint={}", "light.events=2"]);
    let options = ["--resume", OFTEN, "light.events=9"];
    Outcome::of(&mut parallel::ranks::mpirun(&dir, 2, &options)).expect(0, &[]);
    assert_matches_unbroken_run(&dir, &["light.events=9"]);
}

#[test]
fn photons_are_added_to_a_finished_run_and_another_case_is_refused() {
    let (dir, more) = (CaseDir::new(MILK), "light.source.lamp.photons=7000");
    dir.run(&["light.checkpoint={}"]);
    let before = results(&dir.path("out"), "");
    for (option, words) in [
        ("material.milk.refractive_index=1.4", "refractive_index"),
        ("light.seed=5", "seed"),
        ("light.source.lamp.photons=2000", "fewer `photons`"),
    ] {
        dir.try_run(&["--resume", option]).expect(2, &["belongs to another case", words]);
        assert!(results(&dir.path("out"), "") == before);
    }
    dir.try_run(&["--resume", more]).expect(0, &[]);
    assert_eq!(dir.summary("light.resumed_from_photon"), 3000);
    assert_matches_unbroken_run(&dir, &[more]);
}

#[test]
fn a_run_stops_when_its_result_is_good_enough_and_can_be_made_better() {
    let dir = CaseDir::new(MILK);
    let stop = |error| format!("light.stop={{error={error}, result='weight.detected'}}");
    dir.run(&["light.checkpoint={}", &stop(0.02)]);
    dir.try_run(&["--resume", &stop(0.01)]).expect(0, &[]);
    // A share p of N photons has the relative variance (1 - p) / (p N). The tests are an eighth apart.
    let (share, photons) = (dir.number("light.weight.detected"), dir.number("light.photons"));
    let needed = (1.0 - share) / share / 1e-4;
    assert!((needed..1.125 * needed + 3000.0).contains(&photons), "{photons} for {needed}");
    assert_near("error", dir.number("light.stop.error"), 0.01 * (needed / photons).sqrt(), 1e-5);
    assert_matches_unbroken_run(&dir, &[&stop(0.01)]);

    dir.run(&[&stop(0.01), "light.events=2"]);
    assert!(dir.warns("raise `light.events`") && dir.summary("light.stop.reached") == false);
}

#[cfg(unix)]
#[test]
fn a_file_that_changes_during_a_run_is_noticed_on_resuming() {
    let (dir, table) = (CaseDir::new(MILK), "material.milk.table.file='milk.csv'");
    let options = [OFTEN, "light.events=1e6", table];
    dir.write("milk.csv", "wavelength,g\n400,0.1\n500,0.1\n");
    let child = saving(&dir, &mut dir.command(&options));
    dir.write("milk.csv", "wavelength,g\n400,0.9\n500,0.9\n");
    assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
    Outcome::new(child.wait_with_output().unwrap()).expect(1, &["--resume goes on"]);
    dir.try_run(&[&options[..], &["--resume"]].concat()).expect(2, &["`milk.csv` has changed"]);
}

#[test]
fn the_light_of_a_flow_starts_anew_only_if_the_flow_goes_on() {
    let flow = CHANNEL.replace("format = 1", "").replace("time = \"100 s\"", "steps = 10");
    let light = MILK.lines().filter(|line| !line.starts_with("body.") && !line.starts_with("sens"));
    let dir = CaseDir::new(&format!("{}\n{flow}", Vec::from_iter(light).join("\n")));
    let saving = ["light.checkpoint={}", "flow.checkpoint={}"];
    dir.run(&[&saving[..], &["light.events=2"]].concat());
    dir.try_run(&["--resume"]).expect(2, &["raise that"]);
    dir.try_run(&["--resume", "light.seed=1"]).expect(2, &["light.seed"]);
    dir.try_run(&["--resume", "light.events=3"]).expect(0, &[]);
    assert_eq!(dir.number("light.resumed_from_photon"), 6000.0);
    dir.try_run(&["--resume", "flow.stop.steps=20"]).expect(0, &["the light starts anew"]);
}

#[test]
fn a_file_of_hits_goes_on_after_a_complete_row_group() {
    let (dir, whole) = (CaseDir::new(detector::BALL), CaseDir::new(detector::BALL));
    // Each photon is a hit, and a group has 262,144.
    let options = ["light.source.flash.photons=9000", "light.output.pictures=false"];
    let with = |more: &[&'static str]| [&options[..], more].concat();
    dir.run(&with(&["light.events=30", "light.checkpoint={}"]));
    dir.try_run(&with(&["light.events=31", "--resume"])).expect(0, &[]);
    whole.run(&with(&["light.events=31"]));
    assert!(results(&dir.path("out"), "") == results(&whole.path("out"), ""));
}
