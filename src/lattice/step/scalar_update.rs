//! The source and the arguments of a scalar's collision.

use super::formulas::CellFormulas;
use crate::device::{Buffer, Program, Range, Source};
use crate::error::Result;
use crate::lattice::partition::{Block, ScalarLattice};
use crate::schedule::{Launch, Memory, Task};

/// The collision of one scalar in one block.
pub struct ScalarUpdate<'a> {
    block: &'a Block,
    number: usize,
    source_term: CellFormulas,
    has_subgrid: bool,
    /// The plane of its gains, if it takes the advective form.
    gained: Option<&'a Buffer<u8>>,
}

impl<'a> ScalarUpdate<'a> {
    pub fn new(
        block: &'a Block,
        number: usize,
        has_subgrid: bool,
        is_advective: bool,
    ) -> Result<Self> {
        let own = &block.scalars[number];
        let source_term = CellFormulas::new(block, std::slice::from_ref(&own.scalar.source))?;
        Ok(Self {
            block,
            number,
            source_term,
            has_subgrid,
            gained: is_advective.then(|| own.gained()).transpose()?,
        })
    }

    pub fn lattice(&self) -> &'a ScalarLattice {
        &self.block.scalars[self.number]
    }

    /// Whether it has neither a source term nor the advective form.
    pub fn is_plain(&self) -> bool {
        !self.source_term.is_nonzero && self.gained.is_none()
    }

    /// Appends its `update_cell`.
    pub fn include(&self, source: Source) -> Source {
        let source =
            source.switch("SUBGRID", self.has_subgrid).switch("ADVECTIVE", self.gained.is_some());
        let source = self.source_term.define(source.switch("SOURCED", self.source_term.is_nonzero));
        self.block.define_published(source).include("lattice/step/scalar.cl")
    }

    /// Binds the record of a divergence, and its field.
    pub fn bind_divergence(&self, launch: Launch) -> Launch {
        launch.buffer(&self.block.divergence).value(2 + self.number as u32)
    }

    /// Binds its `UPDATE_PARAMETERS`.
    pub fn bind(&self, launch: Launch) -> Launch {
        self.bind_with(launch, |launch, values| launch.current(values).next(values))
    }

    /// A launch of one of the kernels in `scalar.cl`, with the populations and the flags bound.
    pub fn launch(&self, kernel: &str, range: Range) -> Result<Launch> {
        let populations = &self.lattice().populations;
        let program =
            Program::build(&self.block.device, &self.include(populations.format.source()))?;
        Ok(populations.launch(&program, kernel, range).buffer(&self.block.flags))
    }

    /// The task that sets its populations from its values.
    pub fn start(&self) -> Result<Task> {
        let launch = self.launch("start_scalar", self.block.layout().cell_range())?;
        self.bind_with(launch, |launch, values| launch.next(values).current(values)).builtin()
    }

    /// Binds its `Diffusion`.
    pub fn bind_diffusion(&self, launch: Launch) -> Launch {
        let (own, layout) = (self.lattice(), self.block.layout());
        launch.bytes(layout.precision.encode(&[own.scalar.diffusion(layout.dimensions())]))
    }

    fn bind_with(&self, launch: Launch, bind_values: fn(Launch, &Memory<u8>) -> Launch) -> Launch {
        let own = self.lattice();
        let launch = bind_values(self.bind_diffusion(launch), &own.values)
            .buffer(&own.fixer)
            .buffer(self.gained.unwrap_or(&self.block.staging));
        self.block.bind_published(self.source_term.bind(launch))
    }
}
