//! Cases of the kind that people run every day, from `examples/`. The time of a step includes that of
//! the case's samples and averages.

use super::harness::{Benchmark, verify};
use super::running_case::{MeasuredStep, RunningCase, check_mass};
use crate::case::CaseBuilder;
use crate::device::Device;
use crate::error::Result;
use crate::simulation::Simulation;

pub(super) struct EverydayCase {
    pub name: &'static str,
    text: &'static str,
    settings: &'static [&'static str],
    /// The further settings that make it small enough for a CPU.
    on_cpu: &'static [&'static str],
    /// Those of one run on a GPU. All runs together are about as long as the case.
    steps: u64,
    check: fn(&mut Simulation) -> Result<()>,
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
        settings: &[],
        on_cpu: &["flow.cell=0.015625"],
        steps: 125,
        check: check_conduction,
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

/// The plumes have hardly started, so the floor still gives the heat of pure conduction: the diffusivity
/// times a gradient of 1. What they carry is of second order in their amplitude of 5 %, and under 1 %.
/// The start leaves the flux alternating, so it is averaged over two steps.
fn check_conduction(simulation: &mut Simulation) -> Result<()> {
    let flux = MeasuredStep::take(simulation)?.mean("faces.z_min.flux.temperature");
    verify("the Nusselt number", flux / 1.2e-4, 1.0, 0.01)
}
