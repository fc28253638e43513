//! Heat in watts, the solids that conduct it, and the balance of each scalar.

use serde_json::{Value as Json, json};

use super::state::FlowState;
use super::tasks::Tasks;
use crate::error::Result;
use crate::lattice::{Lattice, Load};
use crate::setup::flow::{FlowSetup, ScalarSetup};
use crate::simulation::log::Log;
use crate::text::{figure, significant};

/// A solid may be too thin to conduct on this share of its surface, such as at a sharp edge.
const MOST_INSULATED: f64 = 0.02;
/// The mass fixer lags by some hundred steps, so only an imbalance well above its 0.1 % is a fault.
const MOST_IMBALANCE: f64 = 0.01;

/// Says how the solids conduct, and warns of those that the cells do not resolve.
pub(super) fn review_conductors(
    flow: &FlowSetup,
    lattice: &mut Lattice,
    tasks: &Tasks,
    log: &mut Log<'_>,
) -> Result<()> {
    for (body, &task) in flow.bodies.iter().zip(&tasks.bodies) {
        let Some(conductor) = &body.conductor else { continue };
        let insulated = 1.0 - lattice.conducting_share(task, &conductor.scalar)?;
        if insulated > MOST_INSULATED {
            log.warn(format_args!(
                "{}: {} % of its surface is on parts thinner than a quarter of a cell, which insulate; use smaller cells",
                body.location,
                significant(100.0 * insulated, 2)
            ));
        }
    }
    if flow.conductors().any(|own| own.is_accelerated) {
        log.fact("solids", "hurried to their steady state, so their temperatures on the way there are not physical");
    }
    Ok(())
}

impl FlowState {
    /// The scalar that has a capacity, with its index and the watts of its unit flow on the lattice.
    fn temperature(&self) -> Option<(usize, &ScalarSetup, f64)> {
        let mut all = self.setup.scalars.iter().enumerate();
        all.find_map(|(n, own)| Some((n, own, own.capacity? * self.setup.grid.flow_rate_unit())))
    }

    /// What the flow carries through a boundary counts from the scalar's reference.
    pub(super) fn heat_flow(&self, load: &Load, is_open: bool) -> Option<f64> {
        let carried = if is_open { load.inflow } else { 0.0 };
        self.temperature()
            .map(|(n, own, unit)| unit * (load.scalar_inflows[n] - own.reference * carried))
    }

    /// Adds the temperatures in a body that conducts, and the heat that is released in it.
    pub(super) fn summarize_solid(
        &mut self,
        index: usize,
        summary: &mut Json,
        log: &mut Log<'_>,
    ) -> Result<()> {
        let (flow, unit) = (self.setup.clone(), self.temperature().map_or(0.0, |own| own.2));
        let body = &flow.bodies[index];
        let Some(conductor) = &body.conductor else { return Ok(()) };
        let range = self.lattice.solid_statistics(self.tasks.bodies[index], &conductor.scalar)?;
        summary["solid"] = json!({
            "mean": range.mean,
            "min": range.min,
            "max": range.max,
            "volume": range.volume * flow.grid.cell_area() * flow.grid.scales.cell(),
            "power": conductor.power.evaluate([0.0; 3], self.time()),
            "absorbed_light": range.absorbed * unit,
        });
        let [mean, max] = [range.mean, range.max].map(|own| significant(own, 6));
        let watts = if flow.grid.dimensions() == 2 { "W/m" } else { "W" };
        let heat = figure(summary["heat_flow"].as_f64().unwrap_or_default());
        log.fact(
            &format!("solid {}", body.name),
            format_args!("{mean} K on average, up to {max} K; {heat} {watts} go into the fluid"),
        );
        Ok(())
    }

    /// For each scalar, what the lattice has made of it over all that has been exchanged.
    pub(super) fn imbalances(&self, log: &mut Log<'_>) -> Result<Json> {
        let mut shares = Vec::new();
        for scalar in &self.setup.scalars {
            let balance = self.lattice.scalar_balance(&scalar.name)?;
            let share =
                if balance.exchanged > 0.0 { balance.imbalance / balance.exchanged } else { 0.0 };
            if share.abs() > MOST_IMBALANCE {
                log.warn(format_args!(
                    "{}: its total is off by {} % of what it began with and has exchanged; run longer, or use smaller cells",
                    scalar.location,
                    significant(100.0 * share, 2)
                ));
            }
            shares.push(share);
        }
        Ok(self.setup.by_scalar(shares.into_iter()))
    }
}
