//! A lattice's planes as fields, for light to read and to write.

use super::formulas::fluid_fields;
use super::layout::Flag;
use super::{Lattice, Scales};
use crate::error::{Result, invalid, suggestion};
use crate::field::Field;
use crate::schedule::Memory;

impl Lattice {
    /// The names of the inputs, in the order in which they were added.
    pub fn input_names(&self) -> Vec<&str> {
        self.inputs.iter().map(|input| input.0.as_str()).collect()
    }

    /// A scalar, an input, or one of `ux`, `uy`, `uz` and `p` if the fluid is
    /// [published](super::LatticeBuilder::publish), in SI. It follows the lattice from step to step.
    pub fn field(&mut self, name: &str, scales: &Scales) -> Result<Field> {
        self.start()?;
        let (values, offset) = self.plane_of(name)?;
        let (scale, offset) = match name {
            "ux" | "uy" | "uz" => (scales.speed(), 0.0),
            "p" => (scales.pressure(), scales.reference_pressure()),
            _ => (1.0, offset),
        };
        Ok(Field {
            grid: scales.grid(self.size())?,
            values: values.clone(),
            pitch: self.layout.pitch(),
            wide: self.layout.precision.real_bytes() == 8,
            scale,
            offset,
            solid: Some((self.flags.clone(), Flag::Solid as u8)),
        })
    }

    /// Flips once in each step.
    pub(crate) fn clock(&self) -> &Memory<u8> {
        &self.fluid.memory
    }

    /// The plane of a field that a formula may name, and the value that its zero stands for.
    pub(super) fn plane_of(&self, name: &str) -> Result<(&Memory<u8>, f64)> {
        let fluid = fluid_fields(self.size().len())
            .into_iter()
            .zip(&self.published)
            .map(|(name, plane)| (name, plane, 0.0));
        let scalars = self
            .scalars
            .iter()
            .map(|own| (own.scalar.name.as_str(), &own.values, own.scalar.reference));
        let all: Vec<_> = fluid
            .chain(scalars)
            .chain(self.inputs.iter().map(|(name, plane)| (name.as_str(), plane, 0.0)))
            .collect();
        let hint = || suggestion(name, &all.iter().map(|field| field.0).collect::<Vec<_>>());
        let found = all.iter().find(|field| field.0 == name).map(|field| (field.1, field.2));
        found.ok_or_else(|| invalid!("the lattice has no field `{name}`; {}", hint()))
    }
}
