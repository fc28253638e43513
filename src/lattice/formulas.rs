//! Formulas that kernels evaluate in every cell, bound to the planes of the fields that they name.

use super::block::Block;
use super::layout::for_each;
use crate::Formula;
use crate::device::{Buffer, Source, embedded};
use crate::error::Result;
use crate::formula::Emitter;
use crate::schedule::{Launch, Memory};

/// The fluid's own fields, in the order of their planes.
pub(super) fn fluid_fields(dimensions: usize) -> Vec<&'static str> {
    [&["ux", "uy", "uz"][..dimensions], &["p"]].concat()
}

pub(super) struct CellFormulas {
    text: String,
    numbers: Buffer<u8>,
    fields: Vec<Memory<u8>>,
    /// Whether any is other than zero.
    pub acts: bool,
}

impl CellFormulas {
    /// Appends `cl/lattice/formulas.cl`.
    pub fn define(&self, source: Source) -> Source {
        source
            .define("FORMULAS", &self.text)
            .define("INPUT_COUNT", self.fields.len())
            .define("FOR_INPUTS(DO)", for_each(self.fields.len()))
            .file(embedded!("lattice/formulas.cl"))
    }

    /// Binds `INPUT_PARAMETERS`.
    pub fn bind(&self, launch: Launch) -> Launch {
        self.fields.iter().fold(launch.buffer(&self.numbers), Launch::current)
    }
}

impl Block {
    /// Up to three formulas, whose fields have been checked.
    pub fn compile(&self, formulas: &[Formula]) -> Result<CellFormulas> {
        let mut emitter = Emitter::default();
        let parts = formulas.iter().map(|formula| {
            emitter.emit(
                &formula.remapped(|name| (1.0, self.plane_of(name).map_or(0.0, |plane| plane.1))),
            )
        });
        let text = parts.collect::<Vec<_>>().join(", ");
        let plane = |name: &String| self.plane_of(name).map(|plane| plane.0.clone());
        let numbers = self.layout.precision.encode(&emitter.numbers);
        Ok(CellFormulas {
            text,
            numbers: Buffer::from_slice(&self.device, "formulas", &numbers)?,
            fields: emitter.fields.iter().map(plane).collect::<Result<_>>()?,
            acts: formulas.iter().any(|formula| formula.constant() != Some(0.0)),
        })
    }

    /// Appends `cl/lattice/published.cl`.
    pub fn define_published(&self, source: Source) -> Source {
        source
            .define("PUBLISHED_COUNT", self.published.len())
            .define("FOR_PUBLISHED(DO)", for_each(self.published.len()))
            .file(embedded!("lattice/published.cl"))
    }

    /// Binds `PUBLISHED_PARAMETERS`.
    pub fn bind_published(&self, launch: Launch) -> Launch {
        self.published.iter().fold(launch, |launch, plane| launch.buffer(plane.current(0)))
    }
}
