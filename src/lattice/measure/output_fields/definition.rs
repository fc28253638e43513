//! What the file of a derived field defines.

/// The definition of a derived field.
pub struct FieldDefinition {
    /// Its name in case files and results.
    pub name: &'static str,
    /// Its file under `cl/`, which defines `real4 NAME_at(const View *view, const int3 cell)`. The
    /// field's components come first in that vector.
    pub kernel: &'static str,
    pub shape: FieldShape,
    pub is_signed: bool,
    /// Its SI unit.
    pub unit: &'static str,
    /// The value of that unit in lattice units, for a step of so many seconds.
    pub unit_on_lattice: fn(f64) -> f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FieldShape {
    Scalar,
    /// It has three components, and in two dimensions only the one about z.
    AxialVector,
}
