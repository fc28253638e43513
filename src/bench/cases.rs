//! Whole cases whose cells lie only where they are needed: a refined car, a sparse pipe, and a bed
//! of grains. They run as a case file does, with their forces sampled.

use super::harness::{Benchmark, verify};
use super::running_case::{MeasuredStep, RunningCase, check_mass};
use crate::Columns;
use crate::case::{Case, CaseBuilder};
use crate::device::Device;
use crate::error::Result;
use crate::mesh::Mesh;
use crate::simulation::Simulation;

pub(super) const NAMES: [&str; 4] = [REFINED, SPARSE, GRAINS, GRAINS_SET_UP];
const REFINED: &str = "flow/refined";
const SPARSE: &str = "flow/sparse";
const GRAINS: &str = "flow/grains";
const GRAINS_SET_UP: &str = "flow/grains/set-up";

/// Overlapping spheres that leave about 30 % of a periodic box to the fluid.
const BED: &str = r#"
format = 1

[body.grain]
shape = { type = "sphere", center = [0, 0, 0], radius = 0.05 }
placements = { file = "grains", unit = "m" }

[flow]
size = [1, 1, 1]
cell = "1 / 320"
viscosity = 0.01
speed = 0.2
mach = 0.01
acceleration = [1, 0, 0]
stop = { steps = 2000 }

[flow.faces]
x_min = { type = "periodic" }
x_max = { type = "periodic" }
y_min = { type = "periodic" }
y_max = { type = "periodic" }
z_min = { type = "periodic" }
z_max = { type = "periodic" }
"#;
const GRAIN_COUNT: u32 = 2400;
/// By then the car has faded in, which takes a twentieth of its run and slows those steps.
const FADE_STEPS: u64 = 500;

pub(super) fn set_up(device: &Device, name: &str) -> Result<Benchmark> {
    let (case, on_cpu) = (case_of(name, device.info().is_cpu())?, device.info().is_cpu());
    let mut simulation = Simulation::new(&case, device)?;
    if name == REFINED && !on_cpu {
        simulation.step(FADE_STEPS)?;
    }
    let levels = simulation.levels()?;
    let updates = levels.iter().rfold(0.0, |finer, own| own.fluid_cells as f64 + 2.0 * finer);
    let cells: usize = levels.iter().map(|own| own.fluid_cells).sum();
    let steps = match name {
        GRAINS_SET_UP => 0,
        _ => (if on_cpu { 2e7 } else { 4e9 } / updates).ceil() as u64,
    };
    let size = format!("{cells} fluid cells on {} levels, {steps} steps", levels.len());
    let memory = device.memory_in_use().total() as f64 / 1e6;
    let check = if name.starts_with(GRAINS) { check_momentum } else { check_mass };
    let work =
        RunningCase { case, device: device.clone(), simulation: Some(simulation), steps, check };
    let benchmark = Benchmark::of(device, name, size, work);
    Ok(match steps {
        0 => benchmark,
        _ => benchmark.rate(updates * steps as f64 / 1e6, "MLUP/s").memory(memory, "MB"),
    })
}

/// On a CPU the cells are four times as large.
fn case_of(name: &str, on_cpu: bool) -> Result<Case> {
    let (builder, coarser): (_, &[&str]) = match name {
        REFINED => {
            let text = include_str!("../../examples/validation/ahmed_refined.toml");
            let mesh = Mesh::of_stl(include_bytes!("../../examples/validation/ahmed.stl"))?;
            let coarser =
                &["flow.cell=0.128", "flow.refine.wake.cell=0.032", "flow.refine.near.cell=0.016"];
            (CaseBuilder::text(text).input("ahmed.stl", mesh), coarser)
        }
        SPARSE => (
            CaseBuilder::text(include_str!("../../examples/slanted_pipe.toml")),
            &["flow.cell=0.0078125"],
        ),
        _ => (CaseBuilder::text(BED).input("grains", grains()), &["flow.cell=0.0125"]),
    };
    coarser.iter().filter(|_| on_cpu).fold(builder, CaseBuilder::set).build()
}

/// The centres are scattered by a checksum, which is as good as random numbers for this.
fn grains() -> Columns {
    let scattered =
        |n: u32| f64::from(crc32fast::hash(format!("{}", n * n).as_bytes())) / 2f64.powi(32);
    let along = |axis: u32| (0..GRAIN_COUNT).map(move |n| scattered(3 * n + axis + 1000));
    Columns::new().with("x", along(0)).with("y", along(1)).with("z", along(2))
}

/// In one step a driven flow gains the momentum that its body leaves of the force. Single precision
/// and the walls' leak allow 1 %.
fn check_momentum(running: &mut RunningCase) -> Result<()> {
    let step = MeasuredStep::take(running.simulation()?)?;
    let left = step.volume - step.number("bodies.grain.force");
    verify("the gain of momentum", step.rate("mean_velocity"), left, 0.01 * step.volume)
}
