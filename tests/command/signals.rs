//! A signal ends a run that has nothing to save, wherever it is stuck.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use super::*;

const MESH: &str = "body.a.shape={type='mesh', file='endless.stl', unit='mm'}";
/// It waits for a value that never comes. A compiler may drop a loop that reads no global memory.
const SPIN: &str = "kernel void spin(CELL_PARAMETERS) {
    while (*(volatile global const uint *)lattice_cells != UINT_MAX);
}";

fn spawn(command: &mut Command) -> Child {
    command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The time limit only turns a hang into a failure.
fn wait_until(child: &mut Child, mut holds: impl FnMut(&mut Child) -> bool) {
    let start = Instant::now();
    while !holds(child) {
        if start.elapsed().as_secs() > 300 {
            child.kill().unwrap();
            panic!("the command hangs");
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// `kill` is a command that takes the id of the child.
#[track_caller]
fn assert_ends(mut child: Child, kill: &str, words: &str) {
    let kill = format!("{kill} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    wait_until(&mut child, |child| child.try_wait().unwrap().is_some());
    let stderr = Outcome::new(child.wait_with_output().unwrap()).expect(1, &[words]).stderr;
    assert_eq!(stderr.matches("error: ").count(), 1, "{stderr}");
}

/// Signals a command while it reads a mesh from a pipe that never delivers data.
#[track_caller]
fn assert_set_up_ends(dir: &CaseDir, command: &mut Command, kill: &str) {
    let pipe = dir.path("endless.stl");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut child = spawn(command);
    let writer = std::thread::spawn(|| File::create(pipe).unwrap());
    wait_until(&mut child, |child| child.try_wait().unwrap().is_some() || writer.is_finished());
    assert_ends(child, kill, "interrupted before the start; nothing was written");
    assert!(!dir.path("out").exists());
}

#[test]
fn a_set_up_that_never_ends_is_ended_by_each_signal() {
    for kill in ["kill -TERM", "kill -INT", "kill -USR1"] {
        for verb in ["run", "check"] {
            let (dir, mut command) = (CaseDir::new(CHANNEL), command());
            command.current_dir(dir.path("")).args([verb, "case.toml", "--out=out", "--set", MESH]);
            assert_set_up_ends(&dir, &mut command, kill);
        }
    }
}

#[cfg(feature = "mpi")]
#[test]
fn two_ranks_end_their_set_up_with_one_message() {
    let dir = CaseDir::new(CHANNEL);
    assert_set_up_ends(&dir, &mut parallel::ranks::mpirun(&dir, 2, &[MESH]), "pkill -USR1 -P");
}

#[test]
fn a_run_that_is_stuck_in_its_first_step_leaves_no_result() {
    let dir = CaseDir::new(&format!("{CHANNEL}[flow.kernel.spin]\nfile = 'spin.cl'\n"));
    dir.write("spin.cl", SPIN);
    let mut child = spawn(&mut dir.command(&["flow.probe.axis.every=1"]));
    let has_begun = || {
        fs::read_to_string(dir.path("out/probes/axis.csv"))
            .is_ok_and(|text| text.lines().count() > 1)
    };
    wait_until(&mut child, |child| child.try_wait().unwrap().is_some() || has_begun());
    assert_ends(child, "kill -TERM", "interrupted before the start; there was nothing to save");
    assert!(!dir.path("out/probes").exists());
}

/// A lamp inside a perfect mirror.
const CAVITY: &str = r#"format = 1
material.vacuum.refractive_index = 1
surface.mirror.reflect_specular = 1
[body.ball]
shape = { type = "sphere", center = [0, 0, 0], radius = "15 mm" }
surface = "mirror"
[light]
medium = "vacuum"
max_steps = 1e9
source.spark = { type = "point", position = [0.003, 0, 0], wavelength = "500 nm", photons = 4e4 }
"#;

#[test]
fn a_batch_that_never_ends_shows_its_progress_and_is_ended_by_a_signal() {
    let index = common::device().info().index;
    for devices in [format!("--device={index}"), format!("--device={index},{index}")] {
        let dir = CaseDir::new(CAVITY);
        let mut child = spawn(&mut dir.command(&[&devices]));
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let reader = std::thread::spawn(|| {
            assert!((&mut stderr).lines().any(|line| line.unwrap().starts_with("light:   0 %")));
            stderr.into_inner()
        });
        wait_until(&mut child, |_| reader.is_finished());
        child.stderr = Some(reader.join().unwrap());
        assert_ends(child, "kill -TERM", "interrupted; --resume goes on from photon 0 with");
        assert_eq!(dir.summary("status"), "interrupted");
    }
}
