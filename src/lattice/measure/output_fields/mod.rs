//! The registry of the output fields that are derived from the velocity's gradient.
//!
//! To add one, write its `.rs` file here and its `.cl` file in `cl/lattice/measure/output_fields`, and
//! list it below.

mod definition;
mod q_criterion;
mod shear_rate;
mod vorticity;

use definition::{FieldDefinition, FieldShape};
use ndarray::ArrayD;

use crate::device::Source;
use crate::error::Result;
use crate::lattice::geometry::Region;
use crate::lattice::model::Scales;
use crate::lattice::registry::registry;
use crate::lattice::step::LevelView;

registry! {
    /// A field that is computed from the velocity's gradient.
    pub enum DerivedField: FieldDefinition {
        /// The curl of the velocity.
        Vorticity => vorticity::DEFINITION,
        /// The Q-criterion, which is positive in a vortex.
        QCriterion => q_criterion::DEFINITION,
        /// The shear rate, on which a non-Newtonian viscosity depends.
        ShearRate => shear_rate::DEFINITION,
    }
}

impl DerivedField {
    /// The number of its components on a grid of two or three dimensions.
    pub fn components(self, dimensions: usize) -> usize {
        match self.definition().shape {
            FieldShape::AxialVector if dimensions == 3 => 3,
            FieldShape::AxialVector | FieldShape::Scalar => 1,
        }
    }

    /// Whether it is an axial vector: a rotation about each axis, and in a plane only about z.
    pub fn is_axial(self) -> bool {
        self.definition().shape == FieldShape::AxialVector
    }

    /// Whether it takes both signs.
    pub fn is_signed(self) -> bool {
        self.definition().is_signed
    }

    /// Its SI unit, such as `1/s`.
    pub fn unit(self) -> &'static str {
        self.definition().unit
    }

    /// Converts its values from lattice units to SI.
    pub fn to_si(self, values: ArrayD<f64>, scales: &Scales) -> ArrayD<f64> {
        values / (self.definition().unit_on_lattice)(scales.time_step())
    }
}

/// In the units of the coarsest level.
pub fn derived_in(view: &LevelView<'_>, field: DerivedField, region: &Region) -> Result<Vec<f64>> {
    view.fill_deep_ghosts()?;
    let FieldDefinition { name, kernel, .. } = field.definition();
    let finish = |source: Source| {
        source
            .define("FIELD_AT", format_args!("{name}_at"))
            .include("lattice/measure/output_fields/sample.cl")
    };
    let sampler = |n, range| view.launch_with(n, kernel, finish, "sample_derived", range);
    let components = field.components(view.dimensions());
    let unit = (field.definition().unit_on_lattice)(1.0 / view.frame().ratio());
    view.gather().collect(region, &sampler, components, |values| values.map(|own| own / unit))
}
