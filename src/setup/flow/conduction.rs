//! A body that conducts heat.

use super::FlowGrid;
use crate::Formula;
use crate::lattice::Conductor;

/// In SI. The power is per metre of depth in 2D.
#[derive(Debug)]
pub(crate) struct ConductorSetup {
    pub scalar: String,
    pub conductivity: f64,
    /// The heat capacity per volume of the solid, and that of the fluid.
    pub capacities: [f64; 2],
    pub power: Formula,
    pub initial: Option<Formula>,
    pub absorbs_light: bool,
    pub is_accelerated: bool,
}

impl ConductorSetup {
    pub fn in_lattice_units(&self, grid: &FlowGrid) -> Conductor {
        let (scales, [own, fluid]) = (&grid.scales, self.capacities);
        Conductor::new(self.conductivity / fluid / scales.diffusivity(), own / fluid)
            .power(scales.formula_to_lattice(&self.power, fluid * grid.flow_rate_unit()))
            .absorbing(if self.absorbs_light { scales.time_step() / fluid } else { 0.0 })
            .accelerated(self.is_accelerated)
    }
}
