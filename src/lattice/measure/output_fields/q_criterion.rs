//! The Q-criterion of Hunt, Wray and Moin (1988), which is positive where rotation outweighs
//! strain.

use super::definition::{FieldDefinition, FieldShape};

pub static DEFINITION: FieldDefinition = FieldDefinition {
    name: "q_criterion",
    kernel: "lattice/measure/output_fields/q_criterion.cl",
    shape: FieldShape::Scalar,
    is_signed: true,
    unit: "1/s²",
    unit_on_lattice: |time_step| time_step.powi(2),
};
