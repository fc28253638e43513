//! Checkpoints: a resumed run must give the results of an uninterrupted one, whatever stopped it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::*;

pub const ALL_OUTPUTS: &str = r#"format = 1
[body.ball]
shape = { type = "sphere", center = [6, 4.2, 3], radius = 2 }
spin = { axis = [0, 0, 1], rate = "0.1 rad/s" }
scalars = { heat = 1 }
[flow]
size = [16, 8, 6]
cell = 1
viscosity = 0.5
speed = 2
scalar.heat = { diffusivity = 0.5, initial = 0 }
stop = { steps = 300, steady = 1e-6 }
checkpoint = { every = 2 }
average = { after = 1 }
series = { every = 1 }
force.ball = { speed = 1, area = 12 }
probe.wake = { at = [9, 4, 3], every = 0.5 }
probe.cut = { slice = { z = 3 }, fields = ["heat", "mean_velocity", "q_criterion"], every = 3 }
[flow.faces]
x_min = { type = "velocity", velocity = [1, 0, 0], ramp = 2 }
x_max = { type = "outflow", pressure = 0 }
y_min = { type = "wall" }
y_max = { type = "slip" }
z_min = { type = "symmetry" }
z_max = { type = "symmetry" }
"#;

/// Reads every file below a folder except the summary, the report and the checkpoint, which depend
/// on the run's history.
pub fn results(folder: &Path, prefix: &str) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            files.extend(results(&entry.path(), &format!("{name}/")));
        } else if !["summary", "report", "checkpoint", "light_checkpoint", "."]
            .iter()
            .any(|start| name.starts_with(start))
        {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

#[track_caller]
fn assert_matches_uninterrupted_run(dir: &CaseDir, options: &[&str]) {
    let whole = CaseDir::new(ALL_OUTPUTS);
    whole.run(options);
    let [expected, found] = [&whole, dir].map(|dir| results(&dir.path("out"), ""));
    assert!(expected.len() > 10);
    for (name, content) in &expected {
        assert!(found.get(name) == Some(content), "{name} differs");
    }
    assert_eq!(whole.summary("flow.bodies"), dir.summary("flow.bodies"));
    assert_eq!(whole.summary("flow.change"), dir.summary("flow.change"));
}

#[test]
fn a_resumed_run_writes_the_files_of_an_uninterrupted_one_and_keeps_its_storage() {
    let dir = CaseDir::new(ALL_OUTPUTS);
    dir.run(&["flow.stop.steps=151", "flow.storage=ping-pong"]);
    dir.try_run(&["--resume"]).expect(0, &[]);
    assert_eq!(dir.number("flow.resumed_from_step"), 151.0);
    assert_eq!(dir.summary("flow.storage"), "ping-pong");
    assert_matches_uninterrupted_run(&dir, &[]);
}

#[test]
fn a_checkpoint_does_not_grow_with_its_series() {
    let dir = CaseDir::new(ALL_OUTPUTS);
    let often = [
        "flow.probe.wake.every=0.03",
        "flow.probe.cut.every=0.15",
        "flow.checkpoint={}",
        "flow.output={fields=[], pictures=[]}",
    ];
    let [short, long] = [40, 400].map(|steps| {
        dir.run(&[&often[..], &[&format!("flow.stop={{steps={steps}}}")]].concat());
        fs::metadata(dir.path("out/checkpoint.bin")).unwrap().len()
    });
    // Only the digits of some counts and sums differ.
    assert!(long.abs_diff(short) < 100, "{short} and {long} bytes");
    let listed = fs::read_to_string(dir.path("out/probes/cut.pvd")).unwrap();
    assert!(listed.matches("<DataSet ").count() == 81 && listed.ends_with("</VTKFile>\n"));
}

#[test]
fn a_modified_series_is_kept_and_a_missing_one_starts_anew() {
    let dir = CaseDir::new(ALL_OUTPUTS);
    dir.run(&["flow.stop.steps=100"]);
    let written = fs::read_to_string(dir.path("out/probes/wake.csv")).unwrap();
    dir.write("out/probes/wake.csv", written.clone() + "mine\n");
    dir.try_run(&["--resume"]).expect(2, &["wake.csv", "changed since"]);

    // A checkpoint and its series may move without the rest of the folder.
    let moved = CaseDir::new(ALL_OUTPUTS);
    fs::create_dir_all(moved.path("out/probes")).unwrap();
    fs::copy(dir.path("out/checkpoint.bin"), moved.path("out/checkpoint.bin")).unwrap();
    moved.write("out/probes/wake.csv", written.replace(',', ";"));
    moved.try_run(&["--resume"]).expect(2, &["wake.csv has been changed since the checkpoint"]);
    moved.write("out/probes/wake.csv", &written);
    moved.try_run(&["--resume"]).expect(0, &[]);
    assert_eq!(moved.rows("probes/wake.csv")[0]["time"], 0.0);

    fs::remove_file(dir.path("out/probes/wake.csv")).unwrap();
    dir.try_run(&["--resume"]).expect(0, &["probes/wake.csv is not beside the checkpoint"]);
    assert!(
        dir.rows("probes/wake.csv")[0]["time"] > 2.8 && dir.rows("series.csv")[0]["time"] == 0.0
    );
}

#[test]
fn a_checkpoint_of_0_1_keeps_its_series_and_averages_though_a_body_has_gained_cells() {
    let dir = CaseDir::new(include_str!("../fixtures/0.1/aligned.toml"));
    fs::create_dir(dir.path("out")).unwrap();
    dir.write("out/checkpoint.bin", include_bytes!("../fixtures/0.1/aligned.bin"));
    dir.try_run(&["--resume", "flow.stop.steps=90"]).expect(0, &[]);
    // The faces of the box pass through cell centres, and release 0.1 took four of its nine cells.
    assert_eq!(dir.number("flow.bodies.block.cells"), 9.0);
    assert_eq!(dir.rows("forces/block.csv").len(), 9);
    let listed = fs::read_to_string(dir.path("out/fields.pvd")).unwrap();
    assert_eq!(listed.matches("<DataSet ").count(), 6);
    // The age equals the time, and is sampled 31 times, three steps apart. The new cells disturb it
    // slightly.
    let rms = fields::array(&dir, "fields/flow_000000090.vti", "rms_age")[0];
    let expected = 3.0 * dir.number("flow.time_step") * ((31.0 * 31.0 - 1.0) / 12f64).sqrt();
    common::assert_near("rms", rms / expected, 1.0, 1e-4);
}

#[test]
fn resuming_another_case_names_the_difference_and_changes_no_file() {
    let dir = CaseDir::new(ALL_OUTPUTS);
    let mesh = |x: f64| {
        format!("v 1 1 1\nv {x} 1 1\nv 1 3 1\nv 1 1 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    };
    let chip = "body.chip.shape={type='mesh', file='chip.obj', unit='m'}";
    dir.write("chip.obj", mesh(3.0));
    dir.run(&[chip, "flow.stop.steps=20"]);
    let before = fs::read(dir.path("out/summary.json")).unwrap();
    for (option, words) in [
        ("flow.viscosity=0.4", "`flow.viscosity` was 0.5, and is now 0.4"),
        ("flow.collision=bgk", "`flow.collision` was \"trt\""),
        ("flow.storage=moments", "`flow.collision` was \"trt\", and is now \"regularized\""),
        ("body.ball.shape.radius=1.9", "`body.ball.shape.radius`"),
        ("flow.stop.steps=10", "stop later"),
    ] {
        dir.try_run(&[chip, "--resume", option]).expect(2, &[words]);
    }
    dir.try_run(&["--resume"])
        .expect(2, &["`body.chip.shape.type` was \"mesh\", and is now not set"]);
    dir.write("chip.obj", mesh(2.5));
    dir.try_run(&[chip, "--resume"]).expect(2, &["a file of the body `chip`"]);
    assert_eq!(fs::read(dir.path("out/summary.json")).unwrap(), before);
}

#[test]
fn a_run_resumed_after_a_signal_or_a_kill_matches_an_uninterrupted_one() {
    for (signal, status) in
        [("-TERM", Some(1)), ("-INT", Some(1)), ("-USR1", Some(1)), ("-KILL", None)]
    {
        let dir = CaseDir::new(ALL_OUTPUTS);
        let mut command = dir.command(&["flow.stop={steps=1e9}"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let start = Instant::now();
        while !dir.path("out/checkpoint.bin").exists() {
            assert!(child.try_wait().unwrap().is_none() && start.elapsed().as_secs() < 600);
            std::thread::sleep(Duration::from_millis(5));
        }
        let kill = format!("kill {signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().code(), status);
        assert!(status.is_none() || dir.summary("status") == "interrupted");

        let saved = schlieren::lattice::Checkpoint::open(dir.path("out/checkpoint.bin")).unwrap();
        let stop = format!("flow.stop={{steps={}}}", saved.steps() + 100);
        dir.try_run(&["--resume", &stop]).expect(0, &[]);
        assert_matches_uninterrupted_run(&dir, &[&stop]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_the_last_checkpoint() {
    let dir = CaseDir::new(ALL_OUTPUTS);
    dir.run(&["flow.stop.steps=50"]);
    std::os::unix::fs::symlink("/dev/full", dir.path("out/checkpoint.bin.partial")).unwrap();
    dir.try_run(&["--resume"]).expect(1, &["cannot write", "checkpoint.bin"]);
    dir.try_run(&["--resume"]).expect(0, &[]);
    assert_eq!(dir.number("flow.resumed_from_step"), 50.0);
}
