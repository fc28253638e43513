//! What the fluid and its scalars meet at the edge of the fluid.

use glam::DVec3;

use crate::Formula;
use crate::error::{Result, invalid, require, suggestion};

/// In the order in which they claim a link that crosses two faces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Velocity,
    Wall,
    Pressure,
    Outflow,
    Slip,
}

/// What a boundary holds a scalar to.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Held {
    Value(Formula),
    Flux(Formula),
}

/// What the fluid meets: on an obstacle's surface, or else halfway between two cells.
///
/// Formulas are in lattice units: the faces lie at 0 and at the grid's size, and `t` counts steps.
/// A scalar of which nothing is said is insulated by a wall, and carried through an opening.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Boundary {
    pub(super) kind: Kind,
    /// Empty at rest and for a pressure.
    velocity: Vec<Formula>,
    pressure: Formula,
    scalars: Vec<(String, Held)>,
}

impl Boundary {
    /// A wall at rest, to which the fluid sticks.
    pub fn wall() -> Self {
        Self::moving_wall::<f64>([])
    }

    /// A wall that slides along itself.
    pub fn moving_wall<F: Into<Formula>>(velocity: impl IntoIterator<Item = F>) -> Self {
        let velocity = velocity.into_iter().map(Into::into).collect();
        Self { kind: Kind::Wall, velocity, pressure: 0.0.into(), scalars: Vec::new() }
    }

    /// A wall that turns about an axis through `center`, which has two or three coordinates.
    /// `spin` points along the axis, in radians per step; in two dimensions that is along z.
    pub fn spinning_wall(center: &[f64], spin: [f64; 3]) -> Self {
        let arm = |k: usize| Formula::coordinate(k).scaled(1.0, -center.get(k).unwrap_or(&0.0));
        Self::moving_wall((0..center.len()).map(|k| {
            let (a, b) = ((k + 1) % 3, (k + 2) % 3);
            arm(b).scaled(spin[a], 0.0).plus(&arm(a).scaled(-spin[b], 0.0))
        }))
    }

    /// A face along which the fluid glides without friction, which is also a plane of symmetry.
    pub fn slip() -> Self {
        Self { kind: Kind::Slip, ..Self::wall() }
    }

    /// An opening through which fluid passes at a given velocity.
    pub fn velocity<F: Into<Formula>>(velocity: impl IntoIterator<Item = F>) -> Self {
        Self { kind: Kind::Velocity, ..Self::moving_wall(velocity) }
    }

    /// An opening at a given pressure, which is `(density - 1) / 3`. It reflects sound.
    pub fn pressure(pressure: impl Into<Formula>) -> Self {
        Self { kind: Kind::Pressure, pressure: pressure.into(), ..Self::wall() }
    }

    /// A face that lets plane waves of sound leave, and settles at the given pressure.
    pub fn outflow(pressure: impl Into<Formula>) -> Self {
        Self { kind: Kind::Outflow, ..Self::pressure(pressure) }
    }

    /// Lets the velocity or the pressure grow from nothing in so many steps, as half a cosine.
    pub fn ramp(self, steps: f64) -> Self {
        let rise = Formula::rise(steps);
        let velocity = self.velocity.iter().map(|u| u.times(&rise)).collect();
        Self { velocity, pressure: self.pressure.times(&rise), ..self }
    }

    /// Holds a scalar at a value.
    pub fn scalar(self, name: &str, value: impl Into<Formula>) -> Self {
        self.holding(name, Held::Value(value.into()))
    }

    /// Passes so much of a scalar into the fluid, per area and step. This is for walls.
    pub fn scalar_flux(self, name: &str, flux: impl Into<Formula>) -> Self {
        self.holding(name, Held::Flux(flux.into()))
    }

    fn holding(mut self, name: &str, held: Held) -> Self {
        self.scalars.retain(|entry| entry.0 != name);
        self.scalars.push((name.to_owned(), held));
        self
    }

    pub(super) fn held(&self, scalar: &str) -> Option<&Held> {
        self.scalars.iter().find(|entry| entry.0 == scalar).map(|entry| &entry.1)
    }

    /// The same with each place moved into the period that starts at those cells.
    pub(super) fn wrapped(&self, period: [Option<i32>; 3], size: [usize; 3]) -> Self {
        let mut wrapped = self.clone();
        let held = wrapped.scalars.iter_mut().map(|(_, Held::Value(own) | Held::Flux(own))| own);
        for formula in wrapped.velocity.iter_mut().chain(held) {
            for (axis, first) in (0..3).filter_map(|k| Some((k, period[k]?))) {
                *formula = formula.wrapped(axis, first.into(), size[axis] as f64);
            }
        }
        wrapped
    }

    /// Whether it gives the pressure.
    pub(super) fn is_open(&self) -> bool {
        matches!(self.kind, Kind::Pressure | Kind::Outflow)
    }

    pub(super) fn is_tight(&self) -> bool {
        matches!(self.kind, Kind::Wall | Kind::Slip)
    }

    pub(super) fn moves(&self) -> bool {
        (0..3).any(|axis| self.moves_along(axis))
    }

    pub(super) fn moves_along(&self, axis: usize) -> bool {
        self.velocity.get(axis).is_some_and(|u| u.constant() != Some(0.0))
    }

    /// The three components of the velocity, then the excess density.
    pub(super) fn state(&self) -> [Formula; 4] {
        let component = |k: usize| self.velocity.get(k).cloned().unwrap_or(0.0.into());
        [component(0), component(1), component(2), self.pressure.scaled(3.0, 0.0)]
    }

    pub(super) fn velocity_at(&self, at: DVec3, t: f64) -> DVec3 {
        [0, 1, 2].map(|k| self.velocity.get(k).map_or(0.0, |u| u.evaluate(at.into(), t))).into()
    }

    pub(super) fn check(&self, dimensions: usize, scalars: &[&str]) -> Result<()> {
        let count = self.velocity.len();
        require!(
            [0, dimensions].contains(&count),
            "a velocity has {dimensions} components here, not {count}"
        );
        for (name, held) in &self.scalars {
            require!(
                scalars.contains(&name.as_str()),
                "there is no scalar `{name}`; {}",
                suggestion(name, scalars)
            );
            require!(
                self.is_tight() || matches!(held, Held::Value(_)),
                "the flow through an opening decides the flux of `{name}`; give its value"
            );
        }
        let held = self.scalars.iter().map(|(_, Held::Value(given) | Held::Flux(given))| given);
        let formulas = self.velocity.iter().chain([&self.pressure]).chain(held);
        formulas.flat_map(Formula::fields).next().map_or(Ok(()), |field| {
            Err(invalid!("a boundary depends on place and time, and cannot use `{field}`"))
        })
    }
}
