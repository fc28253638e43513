//! Formulas that kernels evaluate in every cell, bound to the planes of the fields that they name.

use crate::Formula;
use crate::device::{Buffer, Source};
use crate::error::Result;
use crate::formula::Emitter;
use crate::lattice::model::{Collision, Viscosity};
use crate::lattice::partition::Block;
use crate::lattice::storage::for_each;
use crate::schedule::{Launch, Memory};

pub struct CellFormulas {
    text: String,
    /// What `cl/lattice/model/viscosity.cl` expects, if the viscosity varies.
    viscosity: Option<Vec<(&'static str, String)>>,
    /// The numbers are arguments, so that new values need no new program.
    numbers: Buffer<u8>,
    fields: Vec<Memory<u8>>,
    /// Whether any formula is other than the constant zero.
    pub is_nonzero: bool,
}

impl CellFormulas {
    /// Takes up to three formulas.
    pub fn new(block: &Block, formulas: &[Formula]) -> Result<Self> {
        Self::with_viscosity(block, formulas, None)
    }

    /// The fluid's acceleration and its viscosity, which share their arguments.
    pub fn with_viscosity(
        block: &Block,
        formulas: &[Formula],
        viscosity: Option<&Viscosity>,
    ) -> Result<Self> {
        let mut emitter = Emitter::default();
        let parts = formulas.iter().map(|formula| emitter.emit(&stored(block, formula)));
        let text = parts.collect::<Vec<_>>().join(", ");
        let viscosity = viscosity.map(|own| viscosity_definitions(block, own, &mut emitter));
        let plane = |name: &String| block.plane_of(name).map(|plane| plane.0.clone());
        let numbers = block.layout().precision.encode(&emitter.numbers);
        Ok(Self {
            text,
            viscosity,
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

    /// Appends what a collision needs of the viscosity, to a source that has the other definitions.
    pub fn define_viscosity(&self, source: Source) -> Source {
        let source = source.switch("VARYING_VISCOSITY", self.viscosity.is_some());
        let Some(definitions) = &self.viscosity else { return source };
        (definitions.iter().fold(source, |source, (name, value)| source.define(name, value)))
            .include("lattice/model/viscosity.cl")
    }

    /// Appends the fluid's `update_cell`. With `is_at_wall`, it is for listed cells at modelled walls.
    pub fn define_collision(
        &self,
        block: &Block,
        collision: Collision,
        is_at_wall: bool,
        source: Source,
    ) -> Source {
        collision.include(self.define_viscosity(self.define_as_force(block, source)), is_at_wall)
    }

    /// Binds its `UPDATE_PARAMETERS`, without those of walls.
    pub fn bind_collision(&self, block: &Block, collision: Collision, launch: Launch) -> Launch {
        block.bind_published(
            self.bind(launch.bytes(block.layout().precision.encode(&[collision.rates()]))),
        )
    }

    /// Binds `INPUT_PARAMETERS`.
    pub fn bind(&self, launch: Launch) -> Launch {
        self.fields.iter().fold(launch.buffer(&self.numbers), Launch::current)
    }
}

/// The formula in the fields' stored values, which are differences from their references.
fn stored(block: &Block, formula: &Formula) -> Formula {
    formula.remapped(|name| (1.0, block.plane_of(name).map_or(0.0, |plane| plane.1)))
}

fn viscosity_definitions(
    block: &Block,
    viscosity: &Viscosity,
    emitter: &mut Emitter,
) -> Vec<(&'static str, String)> {
    emitter.variable = Some(Viscosity::SHEAR_RATE);
    let formula = emitter.emit(&stored(block, viscosity.formula()));
    let [least, most] = viscosity.bounds().map(|own| emitter.emit(&own.into()));
    let (table, [bits, octaves]) = viscosity.table().unwrap_or_default();
    let start = if table.is_empty() { -1 } else { emitter.numbers.len() as i64 };
    emitter.numbers.extend(table);
    let is_shear_dependent = u8::from(viscosity.formula().uses(Viscosity::SHEAR_RATE));
    vec![
        ("VISCOSITY", formula),
        ("LEAST_VISCOSITY", least),
        ("MOST_VISCOSITY", most),
        ("SHEAR_DEPENDENT", is_shear_dependent.to_string()),
        ("TIME_TABLE", format!("({start})")),
        ("TABLE_BITS", bits.to_string()),
        ("TABLE_OCTAVES", octaves.to_string()),
    ]
}
