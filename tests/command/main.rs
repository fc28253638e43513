//! The command, run as users run it.

#[path = "../common/mod.rs"]
mod common;
mod coupled;
mod detector;
#[cfg(target_os = "linux")]
mod environment;
mod fields;
mod files;
mod flow;
#[cfg(unix)]
mod folder;
mod forces;
mod gdml;
mod heat;
mod invalid_input;
mod light;
mod long_light;
mod parallel;
mod refinement;
mod restart;
#[cfg(target_os = "linux")]
mod signals;
mod subcommands;
mod turbulence;
mod warnings;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

/// Water between plates 10 mm apart, with a parabolic profile of 1.5 mm/s at the inlet.
const CHANNEL: &str = r#"format = 1
[flow]
size = ["20 mm", "10 mm"]
cell = "1 mm"
viscosity = "1e-6 m^2/s"
density = "1000 kg/m^3"
speed = "1.5 mm/s"
mach = 0.05
[flow.faces]
x_min = { type = "velocity", velocity = ["60 * y * (0.01 - y)", 0] }
x_max = { type = "pressure", pressure = 0 }
y_min = { type = "wall" }
y_max = { type = "wall" }
[flow.stop]
time = "100 s"
[flow.probe.axis]
from = ["5 mm", "4.5 mm"]
to = ["15 mm", "4.5 mm"]
points = 3
"#;

/// A beam from water onto dark glass, with a sensor behind the source.
const BEAM: &str = r#"format = 1
[material.water]
refractive_index = 1.33
[material.dark_glass]
refractive_index = 1.5
absorption_length = "1 mm"
[surface.sensor]
detect = 1
[body.block]
shape = { type = "box", min = [0, -5, -5], max = [1, 5, 5] }
inside = "dark_glass"
[body.screen]
shape = { type = "box", min = [-3, -5, -5], max = [-2, 5, 5] }
surface = "sensor"
[light]
medium = "water"
[light.source.laser]
type = "beam"
position = [-1, 0.25, 0]
direction = [1, 0, 0]
wavelength = "500 nm"
photons = 4e5
"#;

/// The command that cargo built, or the one that `SCHLIEREN_BINARY` names on another machine.
fn command() -> Command {
    Command::new(env::var_os("SCHLIEREN_BINARY").unwrap_or(env!("CARGO_BIN_EXE_schlieren").into()))
}

/// A folder with `case.toml` in it, whose results go to `out`.
struct CaseDir(TempDir);

/// What a command printed, and its exit status.
struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn of(command: &mut Command) -> Self {
        Self::new(command.output().unwrap())
    }

    fn new(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    fn expect(self, status: i32, words: &[&str]) -> Self {
        let has_words = words.iter().all(|word| self.stderr.contains(word));
        assert!(
            self.status == Some(status) && has_words,
            "expected {status} and {words:?}, got {:?}:\n{}",
            self.status,
            self.stderr
        );
        self
    }
}

impl CaseDir {
    fn new(case: &str) -> Self {
        let dir = Self(tempfile::tempdir().unwrap());
        dir.write("case.toml", case);
        dir
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    /// An option is a `--flag`, or a `key=value` for `--set`.
    fn command(&self, options: &[&str]) -> Command {
        let mut command = command();
        command.arg("run").arg(self.path("case.toml")).arg("--out").arg(self.path("out"));
        for option in options {
            command.args((!option.starts_with("--")).then_some("--set")).arg(option);
        }
        command
    }

    fn try_run(&self, options: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(options))
    }

    /// Any command, called in this folder.
    fn call(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(command().current_dir(self.path("")).args(arguments))
    }

    #[track_caller]
    fn run(&self, options: &[&str]) -> Outcome {
        self.try_run(&[options, &["--overwrite"]].concat()).expect(0, &[])
    }

    /// The value at a dotted key of the summary.
    #[track_caller]
    fn summary(&self, key: &str) -> Value {
        let summary: Value =
            serde_json::from_slice(&fs::read(self.path("out/summary.json")).unwrap()).unwrap();
        summary.pointer(&format!("/{}", key.replace('.', "/"))).expect(key).clone()
    }

    #[track_caller]
    fn number(&self, key: &str) -> f64 {
        self.summary(key).as_f64().expect(key)
    }

    fn warns(&self, words: &str) -> bool {
        self.summary("warnings").to_string().contains(words)
    }

    fn rows(&self, file: &str) -> Vec<HashMap<String, f64>> {
        csv::Reader::from_path(self.path("out").join(file))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect()
    }
}
