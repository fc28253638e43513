//! The vorticity, which is the curl of the velocity.

use super::definition::{FieldDefinition, FieldShape};

pub static DEFINITION: FieldDefinition = FieldDefinition {
    name: "vorticity",
    kernel: "lattice/measure/output_fields/vorticity.cl",
    shape: FieldShape::AxialVector,
    is_signed: true,
    unit: "1/s",
    unit_on_lattice: |time_step| time_step,
};
