//! A simulation that a program holds: its cases, its results as values, and its checkpoints.

mod cases;
mod changes;
mod checkpoints;
#[path = "../common/mod.rs"]
mod common;
mod coupled;
mod damage;
mod engineering;
mod flow;
mod lab_tables;
mod light;
mod powers;
mod refinement;
mod surfaces;
mod voxels;

use std::fs;
use std::path::{Path, PathBuf};

use schlieren::case::{Case, CaseBuilder, Run};
use schlieren::simulation::{Simulation, Summary, Until};
use serde_json::Value as Json;

use common::{assert_near, assert_refused, device};

/// A rod in a row of rods, in water that gravity pulls along x. The domain is far from the origin.
const RODS: &str = r#"
format = 1
body.rod.shape = { type = "circle", center = ["1000.0061 m", "-4.9959 m"], radius = "1.7 mm" }

[flow]
origin = [1000, -5]
size = ["12 mm", "8 mm"]
cell = "0.5 mm"
viscosity = "5 cSt"
density = "0.998 g/cm^3"
speed = "4 mm/s"
acceleration = ["2 mm/s^2", 0]
stop = { time = "2 min", steady = 1e-5 }
average = { after = 0.1, every = 0.05 }
series = { every = 0.2 }
force.rod = { speed = "1 mm/s", area = "3.4 mm", every = 0.03 }
probe.wake = { from = [1000.01, -4.999], to = [1000.01, -4.993], points = 3, every = 0.1 }
output = { fields = ["velocity", "mean_pressure", "vorticity"], pictures = [] }
checkpoint = {}
faces.x_min.type = "periodic"
faces.x_max.type = "periodic"
faces.y_min.type = "periodic"
faces.y_max.type = "periodic"
"#;

fn rods(changes: &[&str]) -> Case {
    changes.iter().fold(CaseBuilder::text(RODS), CaseBuilder::set).build().unwrap()
}

fn simulate(case: &Case) -> Simulation {
    Simulation::new(case, &device()).unwrap()
}

fn fixture(name: &str) -> PathBuf {
    Path::new("tests/fixtures/0.1").join(name)
}

/// All of a summary but what tells the time, or counts other tests' memory.
fn figures(summary: &Summary) -> Json {
    let mut figures: Json = serde_json::from_str(&summary.to_string()).unwrap();
    let varying =
        ["/seconds", "/memory", "/flow/mlups", "/flow/fluid_mlups", "/light/photons_per_second"];
    for pointer in varying.into_iter().chain(["/flow/resumed_from_step"]) {
        figures.pointer_mut(pointer).map(Json::take);
    }
    figures
}

#[track_caller]
fn assert_same_file(one: impl AsRef<Path>, other: impl AsRef<Path>) {
    let (one, other) = (one.as_ref(), other.as_ref());
    assert!(fs::read(one).unwrap() == fs::read(other).unwrap(), "{one:?} differs from {other:?}");
}
