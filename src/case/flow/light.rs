//! What light needs to know of a flow.

use super::Flow;
use super::run::Prepared;
use crate::case::document::Node;
use crate::case::values::demand;
use crate::error::Result;
use crate::field;
use crate::lattice::{Lattice, Scales};

/// A flow that is ready to step.
pub(in crate::case) struct Host<'a> {
    pub lattice: &'a mut Lattice,
    pub scales: Scales,
    /// Whether light is to be traced before its first step.
    pub needs_light: bool,
}

impl Flow {
    /// Its cells in space.
    pub fn cells(&self) -> Result<field::Grid> {
        demand!(
            self,
            self.grid.dimensions() == 3 || self.has_depth,
            "light meets a flow in a plane as a slab; give its `depth`"
        );
        self.grid.scales.grid(&self.grid.size)
    }

    /// Its coordinates and its fields, each with a typical value.
    pub fn typical_values(&self) -> Vec<(String, f64)> {
        let place = ["x", "y", "z"].into_iter().zip(self.grid.middle());
        let velocity =
            ["ux", "uy", "uz"].into_iter().take(self.grid.dimensions()).map(|name| (name, 0.0));
        let scalars = self.scalars.iter().map(|species| (species.name.as_str(), species.reference));
        let all = place
            .chain(velocity)
            .chain([("p", self.grid.scales.reference_pressure())])
            .chain(scalars);
        all.map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// Whether its scalars or tracers use a field that light provides.
    pub fn is_lit(&self) -> bool {
        !self.inputs.is_empty()
    }

    /// A time between two things, in steps.
    pub fn interval(&self, node: &Node) -> Result<u64> {
        self.grid.interval(node)
    }
}

impl Prepared<'_> {
    pub fn host(&mut self, needs_light: bool) -> Host<'_> {
        Host { lattice: &mut self.lattice, scales: self.flow.grid.scales, needs_light }
    }
}
