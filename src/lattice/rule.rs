//! What can be scheduled on a lattice: collisions and boundaries, in lattice units.

use crate::Formula;
use crate::error::{Result, require};

/// Puts a bounce-back wall exactly halfway in a channel, whatever the viscosity.
const HALFWAY_MAGIC: f64 = 3.0 / 16.0;

/// How populations relax toward equilibrium. The viscosity is `(tau - 0.5) / 3`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Collision {
    tau: f64,
    magic: Option<f64>,
}

impl Collision {
    /// One relaxation time (Bhatnagar, Gross and Krook).
    pub fn bgk(tau: f64) -> Self {
        Self { tau, magic: None }
    }

    /// Two relaxation times, with the second chosen so that walls do not move with the viscosity.
    pub fn trt(tau: f64) -> Self {
        Self::trt_with_magic(tau, HALFWAY_MAGIC)
    }

    /// Two relaxation times, with `magic = (tau - 0.5) * (tau_odd - 0.5)`. The default is 3/16.
    pub fn trt_with_magic(tau: f64, magic: f64) -> Self {
        Self { tau, magic: Some(magic) }
    }

    /// The fields of `Rates` in `cl/lattice/collision.cl`.
    pub(super) fn rates(&self) -> [f64; 2] {
        let odd = self.magic.map_or(self.tau, |magic| 0.5 + magic / (self.tau - 0.5));
        [1.0 / self.tau, 1.0 / odd]
    }
}

/// In the order in which they claim a link that crosses two faces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BoundaryKind {
    Velocity,
    Wall,
    Pressure,
}

/// What the fluid meets halfway between its last cell and the next.
///
/// Formulas are in lattice units: the faces lie at 0 and at the grid's size, and `t` counts steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Boundary {
    pub(super) kind: BoundaryKind,
    /// Empty at rest and for a pressure.
    pub(super) velocity: Vec<Formula>,
    pub(super) pressure: Formula,
}

impl Boundary {
    /// A wall at rest, to which the fluid sticks.
    pub fn wall() -> Self {
        Self::moving_wall::<f64>([])
    }

    /// A wall that slides along itself.
    pub fn moving_wall<F: Into<Formula>>(velocity: impl IntoIterator<Item = F>) -> Self {
        let velocity = velocity.into_iter().map(Into::into).collect();
        Self { kind: BoundaryKind::Wall, velocity, pressure: 0.0.into() }
    }

    /// An opening through which fluid passes at a given velocity.
    pub fn velocity<F: Into<Formula>>(velocity: impl IntoIterator<Item = F>) -> Self {
        Self { kind: BoundaryKind::Velocity, ..Self::moving_wall(velocity) }
    }

    /// An opening at a given pressure, which is `(density - 1) / 3`.
    pub fn pressure(pressure: impl Into<Formula>) -> Self {
        Self { kind: BoundaryKind::Pressure, velocity: Vec::new(), pressure: pressure.into() }
    }

    pub(super) fn is_open(&self) -> bool {
        self.kind == BoundaryKind::Pressure
    }

    /// The three components of the velocity, then the excess density.
    pub(super) fn state(&self) -> [Formula; 4] {
        let component = |k: usize| self.velocity.get(k).cloned().unwrap_or(0.0.into());
        [component(0), component(1), component(2), self.pressure.scaled(3.0, 0.0)]
    }

    /// The values of [`Self::state`].
    pub(super) fn evaluate(&self, at: [f64; 3], t: f64) -> [f64; 4] {
        let component = |k: usize| self.velocity.get(k).map_or(0.0, |u| u.evaluate(at, t));
        [component(0), component(1), component(2), 3.0 * self.pressure.evaluate(at, t)]
    }

    pub(super) fn is_steady(&self) -> bool {
        !self.velocity.iter().chain([&self.pressure]).any(|formula| formula.uses("t"))
    }
}

/// A task of a lattice.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Rule {
    /// The cells are fluid and collide like this.
    Collision(Collision),
    /// The fluid meets this boundary there.
    Boundary(Boundary),
}

impl Rule {
    pub(super) fn check(&self, dimensions: usize) -> Result<()> {
        match self {
            Self::Collision(Collision { tau, magic }) => {
                require!(
                    *tau > 0.5 && tau.is_finite(),
                    "the relaxation time must be above 0.5, not {tau}"
                );
                require!(
                    magic.is_none_or(|m| m > 0.0 && m.is_finite()),
                    "the magic parameter must be positive"
                );
            }
            Self::Boundary(Boundary { velocity, .. }) => {
                let count = velocity.len();
                require!(
                    [0, dimensions].contains(&count),
                    "a velocity has {dimensions} components here, not {count}"
                );
            }
        }
        Ok(())
    }
}

impl From<Collision> for Rule {
    fn from(collision: Collision) -> Self {
        Self::Collision(collision)
    }
}

impl From<Boundary> for Rule {
    fn from(boundary: Boundary) -> Self {
        Self::Boundary(boundary)
    }
}
