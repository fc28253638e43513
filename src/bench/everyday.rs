//! Cases of the kind that people run every day, from `examples/`. The time of a step includes that of
//! the case's samples and averages.

use super::harness::{Benchmark, verify};
use super::running_case::{RunningCase, check_mass};
use crate::case::CaseBuilder;
use crate::device::Device;
use crate::error::Result;
use crate::simulation::{Simulation, Until};

pub(super) struct EverydayCase {
    pub name: &'static str,
    text: &'static str,
    settings: &'static [&'static str],
    /// The further settings that make it small enough for a CPU.
    on_cpu: &'static [&'static str],
    /// Those of one run on a GPU. All runs together are about as long as the case.
    steps: u64,
    check: fn(&mut RunningCase) -> Result<()>,
}

/// A CPU takes this many times fewer steps.
const CPU_DIVISOR: u64 = 10;

const TUNNEL: EverydayCase = EverydayCase {
    name: "everyday/averaged_tunnel",
    text: include_str!("../../examples/averaged_tunnel.toml"),
    settings: &[],
    on_cpu: &["flow.cell=0.0625"],
    steps: 250,
    check: check_mass,
};

pub(super) const CASES: [EverydayCase; 5] = [
    EverydayCase {
        name: "everyday/vortex_street",
        text: include_str!("../../examples/vortex_street.toml"),
        settings: &[],
        on_cpu: &[],
        steps: 2000,
        check: check_mass,
    },
    EverydayCase {
        name: "everyday/uv_reactor",
        text: include_str!("../../examples/uv_reactor.toml"),
        settings: &[],
        on_cpu: &["flow.cell=0.0025", "light.source.lamp.photons=1e5"],
        steps: 3000,
        check: check_mass,
    },
    EverydayCase {
        name: "everyday/convection",
        text: include_str!("../../examples/convection.toml"),
        settings: &["flow.probe.warm.at=[0.5, 0.2, 0.5]", "flow.probe.cold.at=[0.5, 0.4, 0.5]"],
        on_cpu: &["flow.cell=0.015625"],
        steps: 125,
        check: check_plumes,
    },
    TUNNEL,
    EverydayCase {
        name: "everyday/cumulant_tunnel",
        settings: &["flow.collision=cumulant"],
        steps: 125,
        ..TUNNEL
    },
];

impl EverydayCase {
    pub fn set_up(&self, device: &Device) -> Result<Benchmark> {
        let on_cpu = device.info().is_cpu();
        let settings = self.settings.iter().chain(self.on_cpu.iter().filter(|_| on_cpu));
        let case = settings.fold(CaseBuilder::text(self.text), CaseBuilder::set).build()?;
        let mut simulation = Simulation::new(&case, device)?;
        let steps = if on_cpu { self.steps / CPU_DIVISOR } else { self.steps };
        let size = format!("{} cells, {steps} steps", simulation.levels()?[0].cells);
        let (simulation, check) = (Some(simulation), self.check);
        let work = RunningCase { case, device: device.clone(), simulation, steps, check };
        Ok(Benchmark::of(device, self.name, size, work).per_step(steps))
    }
}

/// A new run's plumes start as the linear theory of an inviscid, unstably stratified layer says. The
/// difference between a warm and a cold one leaves out the sound. Diffusion and the cells of the CPU's grid
/// take about 3 % each.
fn check_plumes(running: &mut RunningCase) -> Result<()> {
    running.simulation = None;
    let simulation = running.simulation()?;
    simulation.advance(Until::Time(0.1))?;
    let mut rising = |name| simulation.probe(name)?.column("uz").map(|own| own[0]);
    let found = (rising("warm")? - rising("cold")?) / 2.0;
    // The mode has 7 and 5 half waves along x and y for each one along z.
    let rate = (74.0f64 / 75.0).sqrt();
    let expected = 0.05 * rate * (rate * simulation.time()).sinh();
    verify("the speed of a plume", found, expected, 0.06 * expected)
}
