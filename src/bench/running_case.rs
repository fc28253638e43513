//! A case's flow as timed work, and the balances that check it.

use super::harness::{Work, verify};
use crate::case::Case;
use crate::device::Device;
use crate::error::Result;
use crate::lattice::Scales;
use crate::schedule::Profile;
use crate::simulation::{Simulation, Summary};

pub(super) struct RunningCase {
    pub case: Case,
    pub device: Device,
    pub simulation: Option<Simulation>,
    /// Those of one run. With none, a run sets the case up.
    pub steps: u64,
    pub check: fn(&mut Self) -> Result<()>,
}

impl RunningCase {
    pub fn simulation(&mut self) -> Result<&mut Simulation> {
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
        self.simulation()?.lattice_mut()?.several_steps(steps)?.profile(1)
    }

    fn check(&mut self) -> Result<()> {
        (self.check)(self)
    }
}

/// The summaries on both sides of one step.
pub(super) struct MeasuredStep {
    before: Summary,
    after: Summary,
    scales: Scales,
    /// That of the fluid.
    pub volume: f64,
}

impl MeasuredStep {
    pub fn take(simulation: &mut Simulation) -> Result<Self> {
        simulation.step(2)?;
        let (scales, before) = (simulation.scales()?, simulation.summary()?);
        let dimensions = simulation.lattice_mut()?.size().len() as i32;
        let levels = simulation.levels()?;
        let cells = (levels.iter())
            .rfold(0.0, |finer, own| own.fluid_cells as f64 + finer / 2f64.powi(dimensions));
        simulation.step(1)?;
        let volume = cells * scales.cell().powi(dimensions);
        Ok(Self { before, after: simulation.summary()?, scales, volume })
    }

    /// A number of the flow before the step, or a vector's first component.
    pub fn number(&self, key: &str) -> f64 {
        first_number(&self.before, key)
    }

    /// How fast it changes in the step.
    pub fn rate(&self, key: &str) -> f64 {
        (first_number(&self.after, key) - self.number(key)) / self.scales.time_step()
    }
}

fn first_number(summary: &Summary, key: &str) -> f64 {
    let key = format!("flow.{key}");
    summary.number(&key).or_else(|| Some(summary.numbers(&key)?[0])).unwrap_or(f64::NAN)
}

/// In one step an open flow gains the mass that its faces let in. Single precision and the walls' leak
/// allow 1 %.
pub(super) fn check_mass(running: &mut RunningCase) -> Result<()> {
    let step = MeasuredStep::take(running.simulation()?)?;
    let [inflow, outflow] =
        ["faces.x_min.inflow", "faces.x_max.inflow"].map(|key| step.number(key));
    let gained = 3.0 * step.rate("mean_pressure") / step.scales.pressure() * step.volume;
    verify("the gain of mass", gained, inflow + outflow, 0.01 * inflow)
}
