//! The elements of a Windkessel.

use bytemuck::{Pod, Zeroable};

use crate::error::{Result, require};

/// A lumped model of the vessels beyond an outlet, after Westerhof, Lankhaar and Westerhof, Med.
/// Biol. Eng. Comput. 47, 131 (2009). A resistance is a pressure over a flow rate, and a compliance
/// a volume over a pressure.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Windkessel {
    proximal: f64,
    compliance: f64,
    distal: f64,
    pub(super) initial: f64,
}

/// `Circuit` in `cl/lattice/boundary/outlet.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Circuit {
    pub proximal: f32,
    pub distal: f32,
    pub decay: f32,
    pub initial: f32,
}

impl Windkessel {
    /// One element: a resistance.
    pub fn resistance(resistance: f64) -> Self {
        Self::three_elements(resistance, 0.0, 0.0)
    }

    /// Two elements: a compliance that drains through a resistance.
    pub fn two_elements(compliance: f64, resistance: f64) -> Self {
        Self::three_elements(0.0, compliance, resistance)
    }

    /// Three elements (RCR): a proximal resistance before those two.
    pub fn three_elements(proximal: f64, compliance: f64, distal: f64) -> Self {
        Self { proximal, compliance, distal, initial: 0.0 }
    }

    /// Starts the compliance at this pressure above the distal one.
    pub fn initial_pressure(self, initial: f64) -> Self {
        Self { initial, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        let elements = [self.proximal, self.compliance, self.distal];
        require!(
            elements.iter().all(|own| (0.0..1e20).contains(own)) && self.initial.is_finite(),
            "the elements of a Windkessel lie between 0 and 1e20 in lattice units, not {elements:?}"
        );
        Ok(())
    }

    pub(super) fn circuit(&self) -> Circuit {
        let time = self.compliance * self.distal;
        let decay = if time > 0.0 { -(-1.0 / time).exp_m1() } else { 1.0 };
        let [proximal, distal, decay, initial] =
            [self.proximal, self.distal, decay, self.initial].map(|own| own as f32);
        Circuit { proximal, distal, decay, initial }
    }
}
