//! Transported scalars, and their boundary conditions.

use glam::DVec3;

use super::FlowGrid;
use crate::Formula;
use crate::lattice::{Boundary, Scalar};
use crate::setup::Location;

/// A temperature or a concentration, in SI.
#[derive(Debug)]
pub(crate) struct ScalarSetup {
    pub name: String,
    pub location: Location,
    pub diffusivity: f64,
    /// The fluid's heat capacity per volume, if the scalar is a temperature whose heat is in watts.
    pub capacity: Option<f64>,
    pub initial: Formula,
    pub source: Formula,
    /// The initial value in the middle of the domain.
    pub reference: f64,
    pub is_temperature: bool,
    /// The buoyant acceleration for each unit of the scalar, and the value at which there is none.
    pub buoyancy: Option<(DVec3, f64)>,
    pub turbulent_schmidt: Option<f64>,
}

impl ScalarSetup {
    pub fn in_lattice_units(&self, grid: &FlowGrid) -> Scalar {
        let scales = &grid.scales;
        let mut scalar = Scalar::new(&self.name, self.diffusivity / scales.diffusivity())
            .reference(self.reference)
            .source(scales.formula_to_lattice(&self.source, 1.0 / scales.time_step()));
        if let Some((acceleration, neutral)) = self.buoyancy {
            let acceleration = (acceleration / scales.acceleration()).to_array();
            scalar = scalar.buoyancy(&acceleration[..grid.dimensions()], neutral);
        }
        self.turbulent_schmidt.into_iter().fold(scalar, Scalar::turbulent_schmidt)
    }

    /// The largest buoyant acceleration at the faces' values, and at two corners at the start.
    pub fn top_buoyancy<'a>(
        &self,
        on_faces: impl Iterator<Item = (&'a str, f64)>,
        grid: &FlowGrid,
    ) -> f64 {
        let Some((acceleration, neutral)) = self.buoyancy else { return 0.0 };
        let corner = DVec3::from(grid.scales.point_to_si([0.0; 3]));
        let corners = [corner, 2.0 * DVec3::from(grid.middle()) - corner];
        let values = on_faces.filter(|entry| entry.0 == self.name).map(|entry| entry.1);
        let values = values.chain(corners.map(|at| self.initial.evaluate(at.into(), 0.0)));
        values.map(|value| (value - neutral).abs() * acceleration.length()).fold(0.0, f64::max)
    }
}

/// What a boundary prescribes for one scalar, in SI.
#[derive(Clone, Debug)]
pub(crate) enum ScalarCondition {
    /// The value.
    Dirichlet(Formula),
    /// The flux into the fluid.
    Neumann(Formula),
}

/// The conditions of a face or a body, by the scalar's name.
#[derive(Clone, Debug)]
pub(crate) struct ScalarConditions(pub Vec<(String, ScalarCondition)>);

impl ScalarConditions {
    /// Gives each scalar without a condition a Dirichlet condition at its initial value.
    pub fn complete(&mut self, scalars: &[ScalarSetup]) {
        for ScalarSetup { name, initial, .. } in scalars {
            if self.0.iter().all(|condition| condition.0 != *name) {
                self.0.push((name.clone(), ScalarCondition::Dirichlet(initial.clone())));
            }
        }
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.0.iter().map(|(_, condition)| match condition {
            ScalarCondition::Dirichlet(formula) | ScalarCondition::Neumann(formula) => formula,
        })
    }

    /// The prescribed values at a point, at the start.
    pub fn values_at(&self, at: [f64; 3]) -> Vec<(&str, f64)> {
        let values = self.0.iter().filter_map(|(name, condition)| match condition {
            ScalarCondition::Dirichlet(value) => Some((name.as_str(), value.evaluate(at, 0.0))),
            ScalarCondition::Neumann(_) => None,
        });
        values.collect()
    }

    pub fn apply(&self, boundary: Boundary, FlowGrid { scales, .. }: &FlowGrid) -> Boundary {
        self.0.iter().fold(boundary, |boundary, (name, condition)| match condition {
            ScalarCondition::Dirichlet(value) => {
                boundary.scalar(name, scales.formula_to_lattice(value, 1.0))
            }
            ScalarCondition::Neumann(flux) => {
                boundary.scalar_flux(name, scales.formula_to_lattice(flux, scales.speed()))
            }
        })
    }
}
