//! The values that a boundary prescribes for the fluid and its scalars.

use std::sync::Arc;

use glam::DVec3;

use super::developed::DevelopedProfile;
use super::windkessel::Windkessel;
use crate::Formula;
use crate::error::{Result, invalid, require, suggestion};
use crate::lattice::geometry::GridSize;
use crate::lattice::model::{Conductor, LevelFrame};

/// What a boundary prescribes of a scalar.
#[derive(Clone, Debug, PartialEq)]
pub enum ScalarCondition {
    /// Its value.
    Dirichlet(Formula),
    /// Its flux into the fluid.
    Neumann(Formula),
    /// That it and its flux go on into a solid, which has the units of the coarsest level.
    Conjugate(Conductor),
}

impl ScalarCondition {
    /// What the kernels take: its value less the scalar's reference or its flux, and whether it is a
    /// value.
    pub fn stored(&self, reference: f64) -> Option<(Formula, bool)> {
        match self {
            Self::Dirichlet(value) => Some((value.scaled(1.0, -reference), true)),
            Self::Neumann(flux) => Some((flux.clone(), false)),
            Self::Conjugate(_) => None,
        }
    }

    /// The value or the flux that it gives.
    fn formula(&self) -> Option<&Formula> {
        match self {
            Self::Dirichlet(own) | Self::Neumann(own) => Some(own),
            Self::Conjugate(_) => None,
        }
    }

    fn formula_mut(&mut self) -> Option<&mut Formula> {
        match self {
            Self::Dirichlet(own) | Self::Neumann(own) => Some(own),
            Self::Conjugate(_) => None,
        }
    }

    pub fn conductor(&self) -> Option<&Conductor> {
        if let Self::Conjugate(own) = self { Some(own) } else { None }
    }
}

/// How a flow rate is spread over an opening.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum VelocityProfile {
    /// As in a steady laminar flow through a long duct of its outline, which for a disc is a parabola.
    #[default]
    Developed,
    /// Evenly (plug flow).
    Flat,
}

/// Formulas of position and time, in lattice units.
#[derive(Clone, Debug, PartialEq)]
pub struct BoundaryValues {
    /// It is empty for a wall at rest, and for a boundary that takes no velocity.
    pub velocity: Vec<Formula>,
    pub pressure: Formula,
    /// Each condition comes after its scalar's name.
    pub scalars: Vec<(String, ScalarCondition)>,
    /// The velocity of the stream from which a body fades in, and the steps that this takes.
    pub fade: Option<(Vec<Formula>, f64)>,
    /// Whether an outlet's pressure falls where fluid enters.
    pub stabilizes_backflow: bool,
    /// This and the Windkessel have the volumes of the coarsest level.
    pub flow_rate: Option<(Formula, VelocityProfile)>,
    pub windkessel: Windkessel,
    /// The factor of the velocity at each place, once a flow rate has been spread over its links.
    pub profile: Option<Arc<DevelopedProfile>>,
}

impl BoundaryValues {
    pub fn new(velocity: Vec<Formula>, pressure: Formula) -> Self {
        Self {
            velocity,
            pressure,
            scalars: Vec::new(),
            fade: None,
            stabilizes_backflow: false,
            flow_rate: None,
            windkessel: Windkessel::default(),
            profile: None,
        }
    }

    pub fn scalar(&self, name: &str) -> Option<&ScalarCondition> {
        self.scalars.iter().find(|entry| entry.0 == name).map(|entry| &entry.1)
    }

    pub fn conductors(&self) -> impl Iterator<Item = &Conductor> {
        self.scalars.iter().filter_map(|own| own.1.conductor())
    }

    /// The same values, as functions of a position that is first moved into the period which starts
    /// at these cells.
    pub fn wrapped(&self, period: [Option<i32>; 3], grid: GridSize) -> Self {
        let mut wrapped = self.clone();
        let scalars = wrapped.scalars.iter_mut().filter_map(|own| own.1.formula_mut());
        for formula in wrapped.velocity.iter_mut().chain(scalars) {
            for (axis, first) in (0..3).filter_map(|k| Some((k, period[k]?))) {
                *formula = formula.wrapped(axis, first.into(), grid.cells[axis] as f64);
            }
        }
        wrapped
    }

    /// The same values in the units of a finer level.
    pub fn on_level(&self, frame: &LevelFrame) -> Self {
        let mut finer = self.clone();
        let scalars = finer.scalars.iter_mut().filter_map(|own| own.1.formula_mut());
        let stream = finer.fade.iter_mut().flat_map(|own| &mut own.0);
        let given = finer.flow_rate.iter_mut().map(|own| &mut own.0).chain([&mut finer.pressure]);
        for formula in finer.velocity.iter_mut().chain(given).chain(scalars).chain(stream) {
            *formula = frame.formula_on_level(formula);
        }
        finer.fade.iter_mut().for_each(|(_, steps)| *steps *= frame.ratio());
        finer
    }

    pub fn moves(&self) -> bool {
        (0..3).any(|axis| self.moves_along(axis))
    }

    pub fn moves_along(&self, axis: usize) -> bool {
        self.velocity.get(axis).is_some_and(|u| u.constant() != Some(0.0))
    }

    /// The three components of the velocity, then the excess density.
    pub fn state(&self) -> [Formula; 4] {
        let component = |k: usize| self.velocity.get(k).cloned().unwrap_or(0.0.into());
        [component(0), component(1), component(2), self.pressure.scaled(3.0, 0.0)]
    }

    pub fn velocity_at(&self, at: DVec3, t: f64) -> DVec3 {
        [0, 1, 2].map(|k| self.velocity.get(k).map_or(0.0, |u| u.evaluate(at.into(), t))).into()
    }

    pub fn check(&self, dimensions: usize, scalars: &[&str], is_impermeable: bool) -> Result<()> {
        let count = self.velocity.len();
        require!(
            [0, dimensions].contains(&count),
            "a velocity has {dimensions} components here, not {count}"
        );
        self.windkessel.check()?;
        if let Some((rate, _)) = &self.flow_rate {
            require!(rate.is_of_time(), "a flow rate depends only on time");
        }
        if let Some((stream, steps)) = &self.fade {
            let count = stream.len();
            require!(count == dimensions, "a stream has {dimensions} components here, not {count}");
            require!(
                *steps > 0.0 && steps.is_finite(),
                "a fade lasts a positive number of steps, not {steps}"
            );
        }
        for (name, condition) in &self.scalars {
            require!(
                scalars.contains(&name.as_str()),
                "there is no scalar `{name}`; {}",
                suggestion(name, scalars)
            );
            require!(
                is_impermeable || matches!(condition, ScalarCondition::Dirichlet(_)),
                "the flow through an opening decides the flux of `{name}`; give its value"
            );
        }
        self.conductors().try_for_each(Conductor::check)?;
        let scalars = self.scalars.iter().filter_map(|own| own.1.formula());
        let formulas = self.velocity.iter().chain([&self.pressure]).chain(scalars);
        let formulas = formulas.chain(self.fade.iter().flat_map(|own| &own.0));
        formulas.flat_map(Formula::fields).next().map_or(Ok(()), |field| {
            Err(invalid!("a boundary depends only on position and time, and cannot use `{field}`"))
        })
    }
}
