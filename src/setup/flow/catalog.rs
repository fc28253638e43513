//! The fields that can be read, written or drawn, by name.

use super::{FlowGrid, ScalarSetup};
use crate::coupling::{ABSORBED_POWER, FLUENCE_RATE};
use crate::error::Result;
use crate::lattice::{DerivedField, Lattice};
use crate::setup::require_at;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Quantity {
    Velocity,
    Pressure,
    /// An index into the flow's scalars.
    Scalar(usize),
    Derived(DerivedField),
    /// A viscosity that varies.
    Viscosity,
    Solid,
    /// The level of a refined grid.
    Level,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Statistic {
    Instantaneous,
    Mean,
    Rms,
}

/// The part of a vector that is output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum VectorPart {
    Whole,
    Magnitude,
    Component(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct OutputField {
    pub name: String,
    pub quantity: Quantity,
    pub statistic: Statistic,
    pub part: VectorPart,
}

impl OutputField {
    fn new(name: &str, quantity: Quantity) -> Self {
        let statistic = Statistic::Instantaneous;
        Self { name: name.to_owned(), quantity, statistic, part: VectorPart::Whole }
    }

    /// 1 in solid cells and 0 in the fluid.
    pub fn solid() -> Self {
        Self::new("solid", Quantity::Solid)
    }

    pub fn level() -> Self {
        Self::new("level", Quantity::Level)
    }

    /// Whether it is a field of the flow, and not one of the grid.
    pub fn is_of_flow(&self) -> bool {
        !matches!(self.quantity, Quantity::Solid | Quantity::Level)
    }

    /// An average exists only from its first sample on.
    pub fn exists(&self, lattice: &Lattice) -> bool {
        self.statistic == Statistic::Instantaneous || lattice.samples() > 0
    }

    /// Whether a name asks for an average where none of the known fields is one.
    pub fn lacks_average(name: &str, known: &[Self]) -> bool {
        ["mean_", "rms_"].iter().any(|start| name.starts_with(start))
            && known.iter().all(|own| own.statistic == Statistic::Instantaneous && own.name != name)
    }
}

/// The names that a case may ask for.
#[derive(Debug)]
pub(crate) struct FieldCatalog {
    pub fields: Vec<OutputField>,
    pub pictures: Vec<OutputField>,
}

impl FieldCatalog {
    pub fn new(
        scalars: &[ScalarSetup],
        grid: &FlowGrid,
        (is_averaged, has_viscosity): (bool, bool),
    ) -> Result<Self> {
        let velocity =
            |name, part| OutputField { part, ..OutputField::new(name, Quantity::Velocity) };
        let components =
            [0, 1, 2].map(|k| velocity(["ux", "uy", "uz"][k], VectorPart::Component(k)));
        let pictures = [&[velocity("speed", VectorPart::Magnitude)][..], &components].concat();
        let mut catalog = Self {
            fields: completed(vec![velocity("velocity", VectorPart::Whole)], scalars, is_averaged),
            pictures: completed(pictures, scalars, is_averaged),
        };
        if has_viscosity {
            catalog.fields.push(OutputField::new("viscosity", Quantity::Viscosity));
            catalog.pictures.push(OutputField::new("viscosity", Quantity::Viscosity));
        }
        if grid.finest > 0 {
            catalog.fields.push(OutputField::level());
            catalog.pictures.push(OutputField::level());
        }
        for scalar in scalars {
            let all = catalog.fields.iter().chain(&catalog.pictures);
            let is_taken = all.filter(|field| field.name == scalar.name).count() > 2
                || ["time", "solid", "kinetic_energy", "enstrophy", FLUENCE_RATE, ABSORBED_POWER]
                    .contains(&&*scalar.name);
            require_at!(
                scalar,
                !is_taken,
                "a field or a column of the results already has this name; choose another"
            );
        }
        catalog.pictures.retain(|field| field.part != VectorPart::Component(grid.dimensions()));
        Ok(catalog)
    }

    /// Everything that can be read as an array: the fields, the vector parts that pictures show,
    /// and `solid`.
    pub fn readable(&self) -> Vec<OutputField> {
        let parts = self.pictures.iter().filter(|field| field.part != VectorPart::Whole);
        self.fields.iter().chain(parts).cloned().chain([OutputField::solid()]).collect()
    }

    /// The velocity, the scalars and the pressure, with their averages.
    pub fn default_fields(&self) -> Vec<OutputField> {
        let is_stored = |field: &&OutputField| {
            field.is_of_flow() && !matches!(field.quantity, Quantity::Derived(_))
        };
        self.fields.iter().filter(is_stored).cloned().collect()
    }

    /// The speed and each scalar.
    pub fn default_pictures(&self) -> Vec<OutputField> {
        let is_usual = |field: &&OutputField| {
            field.statistic == Statistic::Instantaneous
                && !matches!(field.part, VectorPart::Component(_))
                && matches!(field.quantity, Quantity::Velocity | Quantity::Scalar(_))
        };
        self.pictures.iter().filter(is_usual).cloned().collect()
    }
}

/// Adds the scalars and the pressure, then the averages of all these, and then the derived fields.
fn completed(
    mut fields: Vec<OutputField>,
    scalars: &[ScalarSetup],
    is_averaged: bool,
) -> Vec<OutputField> {
    let numbered = scalars.iter().enumerate();
    fields.extend(numbered.map(|(n, scalar)| OutputField::new(&scalar.name, Quantity::Scalar(n))));
    fields.push(OutputField::new("pressure", Quantity::Pressure));
    let averaged = if is_averaged { fields.clone() } else { Vec::new() };
    for (prefix, statistic) in [("mean", Statistic::Mean), ("rms", Statistic::Rms)] {
        fields.extend(averaged.iter().map(|field| OutputField {
            name: format!("{prefix}_{}", field.name),
            statistic,
            ..*field
        }));
    }
    // A scalar hides a derived field of its name, so that a new one breaks no existing case.
    let derived =
        DerivedField::ALL.iter().filter(|own| scalars.iter().all(|s| s.name != own.name()));
    fields.extend(derived.map(|&own| OutputField::new(own.name(), Quantity::Derived(own))));
    fields
}

pub(crate) fn names(fields: &[OutputField]) -> Vec<&str> {
    fields.iter().map(|field| field.name.as_str()).collect()
}
