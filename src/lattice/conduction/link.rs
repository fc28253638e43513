//! How strongly a link of the fluid draws on a node.

use bytemuck::{Pod, Zeroable};

/// A scalar that hardly diffuses rings. In a layer a cell or two deep, the conductance of a unit of
/// area is then about this over the diffusivity.
const RINGING: f64 = 0.01;

/// What a link of the fluid takes from a node in a step, in the units of the coarsest level.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LinkConductance {
    pub node: u32,
    /// For each unit by which the node's value has just risen.
    pub conductance: f32,
    pub area: f32,
    pub resistance: f32,
}

impl LinkConductance {
    /// The most that it takes for a unit of the node's value, at any frequency.
    pub(super) fn at_resonance(&self, diffusivity: f64) -> f64 {
        f64::from(self.area) / (f64::from(self.resistance) + diffusivity / RINGING)
    }
}
