//! The mixer's template on 320³ cells, with its impeller turning and at rest.

use super::harness::{Benchmark, Work, verify};
use crate::case::CaseBuilder;
use crate::device::Device;
use crate::error::Result;
use crate::schedule::Profile;
use crate::simulation::Simulation;

pub(super) const NAMES: [&str; 2] = ["flow/stirred-tank", "flow/stirred-tank/at-rest"];
const CASE: &str = include_str!("../../examples/templates/mixer.toml");

struct StirredTank {
    simulation: Simulation,
    steps: u64,
}

pub(super) fn set_up(device: &Device, name: &str) -> Result<Benchmark> {
    let (side, steps) = if device.info().is_cpu() { (64, 40) } else { (320, 200) };
    let is_motion = |line: &&str| line.starts_with("motion") || line.starts_with("ramp");
    let lines = Vec::from_iter(CASE.lines().filter(|line| name == NAMES[0] || !is_motion(line)));
    let case = CaseBuilder::text(lines.join("\n")).set(format!("flow.cell=\"0.3 / {side}\""));
    // A swirl gives the tank a flow whether its impeller turns or not.
    let case = case.set("flow.initial={ velocity = [\"-y\", \"x\", 0], fade = 0 }");
    let mut simulation = Simulation::new(&case.build()?, device)?;
    let updates = simulation.levels()?[0].fluid_cells as f64 * steps as f64;
    let size = format!("{side}³ cells, {steps} steps");
    Ok(Benchmark::of(device, name, size, StirredTank { simulation, steps })
        .rate(updates / 1e6, "MLUP/s"))
}

impl Work for StirredTank {
    fn run(&mut self) -> Result<()> {
        self.simulation.step(self.steps)
    }

    fn profile(&mut self) -> Result<Profile> {
        self.simulation.lattice_mut()?.step()?.profile(self.steps)
    }

    /// The tank is closed, so its mean density stays 1. The walls return what they lose within some
    /// hundred steps.
    fn check(&mut self) -> Result<()> {
        self.run()?;
        verify("the mean density", self.simulation.lattice_mut()?.means()?[0], 1.0, 1e-4)
    }
}
