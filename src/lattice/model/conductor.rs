//! The material of a body through which a scalar diffuses.

use crate::Formula;
use crate::error::{Result, require};

/// A solid that conducts a scalar, for conjugate heat transfer. All its values are over the fluid's
/// heat capacity per volume, in lattice units. So the fluid's own conductivity is its diffusivity.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Conductor {
    pub(in crate::lattice) conductivity: f64,
    pub(in crate::lattice) capacity: f64,
    pub(in crate::lattice) power: Formula,
    pub(in crate::lattice) is_accelerated: bool,
    pub(in crate::lattice) absorption: f64,
}

impl Conductor {
    /// A solid with this conductivity and this heat capacity per volume. It starts like the
    /// scalar, unless it is [set](crate::lattice::Lattice::initialize_solid).
    pub fn new(conductivity: f64, capacity: f64) -> Self {
        Self { conductivity, capacity, power: 0.0.into(), is_accelerated: false, absorption: 0.0 }
    }

    /// Releases this much in each step, as a formula of time, evenly over its part of the domain.
    pub fn power(self, power: impl Into<Formula>) -> Self {
        Self { power: power.into(), ..self }
    }

    /// Lets [coupled light](crate::coupling::Coupling) heat it. Each W/m³ that it absorbs releases
    /// `factor` in a cell in each step.
    pub fn absorbing(self, factor: f64) -> Self {
        Self { absorption: factor, ..self }
    }

    /// Sets whether it hurries to its steady state (a false transient). That state is the same, but
    /// the way there is not that of its heat capacity.
    pub fn accelerated(self, is_accelerated: bool) -> Self {
        Self { is_accelerated, ..self }
    }

    pub(in crate::lattice) fn check(&self) -> Result<()> {
        let values = [self.conductivity, self.capacity];
        require!(
            values.iter().all(|own| (1e-20..1e20).contains(own)),
            "a solid's conductivity and capacity lie between 1e-20 and 1e20 in lattice units, not {values:?}"
        );
        require!(self.power.is_of_time(), "a solid's power depends only on time");
        Ok(())
    }
}
