//! Checkpoints: a broken run must end as an unbroken one does, whatever broke it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::*;

pub const BUSY: &str = r#"format = 1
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

/// Every file below a folder but the summary, the report and the checkpoint, which tell how the run went.
pub fn results(folder: &Path, prefix: &str) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            files.extend(results(&entry.path(), &format!("{name}/")));
        } else if !["summary", "report", "checkpoint", "."]
            .iter()
            .any(|start| name.starts_with(start))
        {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

#[track_caller]
fn assert_as_unbroken(desk: &Desk, options: &[&str]) {
    let whole = Desk::with(BUSY);
    whole.run(options);
    let [expected, found] = [&whole, desk].map(|desk| results(&desk.path("out"), ""));
    assert!(expected.len() > 10);
    for (name, content) in &expected {
        assert!(found.get(name) == Some(content), "{name} differs");
    }
    assert_eq!(whole.summary("flow.bodies"), desk.summary("flow.bodies"));
    assert_eq!(whole.summary("flow.change"), desk.summary("flow.change"));
}

#[test]
fn a_resumed_run_writes_the_files_of_an_unbroken_one_and_keeps_its_storage() {
    let desk = Desk::with(BUSY);
    desk.run(&["flow.stop.steps=151", "flow.storage=ping-pong"]);
    desk.attempt(&["--resume"]).expect(0, &[]);
    assert_eq!(desk.number("flow.resumed_from_step"), 151.0);
    assert_eq!(desk.summary("flow.storage"), "ping-pong");
    assert_as_unbroken(&desk, &[]);
}

#[test]
fn a_checkpoint_does_not_grow_with_its_series() {
    let desk = Desk::with(BUSY);
    let often = [
        "flow.probe.wake.every=0.03",
        "flow.probe.cut.every=0.15",
        "flow.checkpoint={}",
        "flow.output={fields=[], pictures=[]}",
    ];
    let [short, long] = [40, 400].map(|steps| {
        desk.run(&[&often[..], &[&format!("flow.stop={{steps={steps}}}")]].concat());
        fs::metadata(desk.path("out/checkpoint.bin")).unwrap().len()
    });
    // Only the digits of some counts and sums differ.
    assert!(long.abs_diff(short) < 100, "{short} and {long} bytes");
    let listed = fs::read_to_string(desk.path("out/probes/cut.pvd")).unwrap();
    assert!(listed.matches("<DataSet ").count() == 81 && listed.ends_with("</VTKFile>\n"));
}

#[test]
fn a_series_that_was_changed_is_kept_and_one_that_is_gone_starts_anew() {
    let desk = Desk::with(BUSY);
    desk.run(&["flow.stop.steps=100"]);
    let written = fs::read_to_string(desk.path("out/probes/wake.csv")).unwrap();
    desk.write("out/probes/wake.csv", written.clone() + "mine\n");
    desk.attempt(&["--resume"]).expect(2, &["wake.csv", "changed since"]);

    // A checkpoint and its series may move without the rest of the folder.
    let moved = Desk::with(BUSY);
    fs::create_dir_all(moved.path("out/probes")).unwrap();
    fs::copy(desk.path("out/checkpoint.bin"), moved.path("out/checkpoint.bin")).unwrap();
    moved.write("out/probes/wake.csv", written.replace(',', ";"));
    moved.attempt(&["--resume"]).expect(2, &["wake.csv has been changed since the checkpoint"]);
    moved.write("out/probes/wake.csv", &written);
    moved.attempt(&["--resume"]).expect(0, &[]);
    assert_eq!(moved.rows("probes/wake.csv")[0]["time"], 0.0);

    fs::remove_file(desk.path("out/probes/wake.csv")).unwrap();
    desk.attempt(&["--resume"]).expect(0, &["probes/wake.csv is not beside the checkpoint"]);
    assert!(
        desk.rows("probes/wake.csv")[0]["time"] > 2.8 && desk.rows("series.csv")[0]["time"] == 0.0
    );
}

#[test]
fn a_checkpoint_of_0_1_keeps_its_series_and_averages_though_a_body_has_gained_cells() {
    let desk = Desk::with(include_str!("../fixtures/0.1/aligned.toml"));
    fs::create_dir(desk.path("out")).unwrap();
    desk.write("out/checkpoint.bin", include_bytes!("../fixtures/0.1/aligned.bin"));
    desk.attempt(&["--resume", "flow.stop.steps=90"]).expect(0, &[]);
    // The box has its faces through centres, and release 0.1 took four of its nine cells.
    assert_eq!(desk.number("flow.bodies.block.cells"), 9.0);
    assert_eq!(desk.rows("forces/block.csv").len(), 9);
    let listed = fs::read_to_string(desk.path("out/fields.pvd")).unwrap();
    assert_eq!(listed.matches("<DataSet ").count(), 6);
    // The age is the time, of which there are 31 samples, three steps apart. The new cells
    // disturb it by a little.
    let rms = fields::array(&desk, "fields/flow_000000090.vti", "rms_age")[0];
    let expected = 3.0 * desk.number("flow.time_step") * ((31.0 * 31.0 - 1.0) / 12f64).sqrt();
    common::assert_near("rms", rms / expected, 1.0, 1e-4);
}

#[test]
fn another_case_is_refused_by_its_difference_and_nothing_is_touched() {
    let desk = Desk::with(BUSY);
    let mesh = |x: f64| {
        format!("v 1 1 1\nv {x} 1 1\nv 1 3 1\nv 1 1 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    };
    let chip = "body.chip.shape={type='mesh', file='chip.obj', unit='m'}";
    desk.write("chip.obj", mesh(3.0));
    desk.run(&[chip, "flow.stop.steps=20"]);
    let before = fs::read(desk.path("out/summary.json")).unwrap();
    for (option, words) in [
        ("flow.viscosity=0.4", "`flow.viscosity` was 0.5, and is now 0.4"),
        ("flow.collision=bgk", "`flow.collision` was \"trt\""),
        ("flow.storage=moments", "`flow.collision` was \"trt\", and is now \"regularized\""),
        ("body.ball.shape.radius=1.9", "`body.ball.shape.radius`"),
        ("flow.stop.steps=10", "stop later"),
    ] {
        desk.attempt(&[chip, "--resume", option]).expect(2, &[words]);
    }
    desk.attempt(&["--resume"])
        .expect(2, &["`body.chip.shape.type` was \"mesh\", and is now not set"]);
    desk.write("chip.obj", mesh(2.5));
    desk.attempt(&[chip, "--resume"]).expect(2, &["a file of the body `chip`"]);
    assert_eq!(fs::read(desk.path("out/summary.json")).unwrap(), before);
}

#[test]
fn a_signal_or_a_kill_loses_nothing_that_a_resumed_run_cannot_make_again() {
    for (signal, status) in
        [("-TERM", Some(1)), ("-INT", Some(1)), ("-USR1", Some(1)), ("-KILL", None)]
    {
        let desk = Desk::with(BUSY);
        let mut command = desk.command(&["flow.stop={steps=1e9}"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let start = Instant::now();
        while !desk.path("out/checkpoint.bin").exists() {
            assert!(child.try_wait().unwrap().is_none() && start.elapsed().as_secs() < 600);
            std::thread::sleep(Duration::from_millis(5));
        }
        let kill = format!("kill {signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().code(), status);
        assert!(status.is_none() || desk.summary("status") == "interrupted");

        let saved = schlieren::lattice::Checkpoint::open(desk.path("out/checkpoint.bin")).unwrap();
        let stop = format!("flow.stop={{steps={}}}", saved.steps() + 100);
        desk.attempt(&["--resume", &stop]).expect(0, &[]);
        assert_as_unbroken(&desk, &[&stop]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_the_last_checkpoint() {
    let desk = Desk::with(BUSY);
    desk.run(&["flow.stop.steps=50"]);
    std::os::unix::fs::symlink("/dev/full", desk.path("out/checkpoint.bin.partial")).unwrap();
    desk.attempt(&["--resume"]).expect(1, &["cannot write", "checkpoint.bin"]);
    desk.attempt(&["--resume"]).expect(0, &[]);
    assert_eq!(desk.number("flow.resumed_from_step"), 50.0);
}
