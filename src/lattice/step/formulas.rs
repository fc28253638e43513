//! Formulas that kernels evaluate in every cell, bound to the planes of the fields that they name.

use crate::Formula;
use crate::device::{Buffer, Source};
use crate::error::Result;
use crate::formula::Emitter;
use crate::lattice::partition::Block;
use crate::lattice::storage::for_each;
use crate::schedule::{Launch, Memory};

pub struct CellFormulas {
    text: String,
    /// The numbers are arguments, so that new values need no new program.
    numbers: Buffer<u8>,
    fields: Vec<Memory<u8>>,
    /// Whether any formula is other than the constant zero.
    pub is_nonzero: bool,
}

impl CellFormulas {
    /// Takes up to three formulas.
    pub fn new(block: &Block, formulas: &[Formula]) -> Result<Self> {
        let mut emitter = Emitter::default();
        let parts = formulas.iter().map(|formula| {
            emitter.emit(
                &formula.remapped(|name| (1.0, block.plane_of(name).map_or(0.0, |plane| plane.1))),
            )
        });
        let text = parts.collect::<Vec<_>>().join(", ");
        let plane = |name: &String| block.plane_of(name).map(|plane| plane.0.clone());
        let numbers = block.layout().precision.encode(&emitter.numbers);
        Ok(Self {
            text,
            numbers: Buffer::from_slice(&block.device, "formulas", &numbers)?,
            fields: emitter.fields.iter().map(plane).collect::<Result<_>>()?,
            is_nonzero: formulas.iter().any(|formula| formula.constant() != Some(0.0)),
        })
    }

    /// Defines what `cl/lattice/model/formulas.cl` expects.
    pub fn define(&self, source: Source) -> Source {
        source
            .define("FORMULAS", &self.text)
            .define("INPUT_COUNT", self.fields.len())
            .define("FOR_INPUTS(DO)", for_each(self.fields.len()))
    }

    /// The same for the fluid's acceleration, with the definitions of a block's published planes.
    pub fn define_as_force(&self, block: &Block, source: Source) -> Source {
        block.define_published(self.define(source.switch("FORCED", self.is_nonzero)))
    }

    /// Binds `INPUT_PARAMETERS`.
    pub fn bind(&self, launch: Launch) -> Launch {
        self.fields.iter().fold(launch.buffer(&self.numbers), Launch::current)
    }
}
