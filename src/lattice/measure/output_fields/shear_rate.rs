//! The shear rate, √(2 S:S) for the strain rate S.

use super::definition::{FieldDefinition, FieldShape};

pub static DEFINITION: FieldDefinition = FieldDefinition {
    name: "shear_rate",
    kernel: "lattice/measure/output_fields/shear_rate.cl",
    shape: FieldShape::Scalar,
    is_signed: false,
    unit: "1/s",
    unit_on_lattice: |time_step| time_step,
};
