//! Whole cases whose cells lie only where they are needed: a refined car, a sparse pipe, and a bed
//! of grains. They run as a case file does, with their forces sampled.

use super::harness::{Benchmark, Work, verify};
use crate::Columns;
use crate::case::{Case, CaseBuilder};
use crate::device::Device;
use crate::error::Result;
use crate::mesh::Mesh;
use crate::schedule::Profile;
use crate::simulation::{Simulation, Summary};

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

struct RunningCase {
    case: Case,
    device: Device,
    simulation: Option<Simulation>,
    /// Those of one run. With none, a run sets the case up.
    steps: u64,
}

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
    let work = RunningCase { case, device: device.clone(), simulation: Some(simulation), steps };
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

impl RunningCase {
    fn simulation(&mut self) -> Result<&mut Simulation> {
        Ok(match self.simulation.take() {
            Some(simulation) => self.simulation.insert(simulation),
            None => self.simulation.insert(Simulation::new(&self.case, &self.device)?),
        })
    }
}

impl Work for RunningCase {
    fn reset(&mut self) -> Result<()> {
        self.simulation.take_if(|_| self.steps == 0);
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        let steps = self.steps;
        self.simulation()?.step(steps)
    }

    fn profile(&mut self) -> Result<Profile> {
        let steps = self.steps;
        self.simulation()?.lattice_mut()?.step()?.profile(steps)
    }

    /// In one step an open flow gains the mass that its faces let in, and a driven one the momentum
    /// that its body leaves of the force. Single precision and the walls' leak allow 1 %.
    fn check(&mut self) -> Result<()> {
        let simulation = self.simulation()?;
        simulation.step(2)?;
        let (scales, before) = (simulation.scales()?, simulation.summary()?);
        let cells = simulation
            .levels()?
            .iter()
            .rfold(0.0, |finer, own| own.fluid_cells as f64 + finer / 8.0);
        simulation.step(1)?;
        let (after, volume) = (simulation.summary()?, cells * scales.cell().powi(3));
        let number = |of: &Summary, key: &str| {
            let key = format!("flow.{key}");
            of.number(&key).or_else(|| Some(of.numbers(&key)?[0])).unwrap_or(f64::NAN)
        };
        let rate = |key| (number(&after, key) - number(&before, key)) / scales.time_step();
        if let Some(drag) = before.numbers("flow.bodies.grain.force") {
            return verify(
                "the gain of momentum",
                rate("mean_velocity"),
                volume - drag[0],
                0.01 * volume,
            );
        }
        let [inflow, outflow] =
            ["faces.x_min.inflow", "faces.x_max.inflow"].map(|key| number(&before, key));
        let gained = 3.0 * rate("mean_pressure") / scales.pressure() * volume;
        verify("the gain of mass", gained, inflow + outflow, 0.01 * inflow)
    }
}
