//! Sets the fluid and its scalars, and makes the fluid ready for its first step.

use rayon::prelude::*;

use super::{CellFormulas, LevelView};
use crate::Formula;
use crate::device::Program;
use crate::error::{Result, collect_in_order, require};
use crate::lattice::geometry::{MIN_CELLS_PER_THREAD, Region};
use crate::lattice::partition::Block;
use crate::lattice::storage::list_range;

const KERNELS: &str = "lattice/step/initial_state.cl";

/// Sets each cell of a block to the equilibrium of the density and the velocity that `state` gives.
pub fn set_equilibrium(
    block: &Block,
    acceleration: &[Formula],
    state: &(impl Fn([usize; 3]) -> (f64, [f64; 3]) + Sync),
) -> Result<()> {
    let (layout, dimensions) = (block.layout(), block.layout().dimensions());
    let moments = |cell: [usize; 3]| {
        let (density, [ux, uy, uz]) = state(cell);
        let subsonic = ux * ux + uy * uy + uz * uz < 1.0 / 3.0;
        require!(
            subsonic && density.is_finite() && (dimensions == 3 || uz == 0.0),
            "cell {:?} cannot start with the density {density} and the velocity {:?} in lattice \
                 units: both must be finite, and the flow slower than sound (0.577)",
            &cell[..dimensions],
            [ux, uy, uz]
        );
        Ok([ux, uy, uz, density - 1.0])
    };
    block.divergence.clear()?;
    // With the acceleration, this is the program that `start_fluid` will need too.
    let acceleration = CellFormulas::new(block, acceleration)?;
    let source = acceleration.define_as_force(block, block.fluid.format.source()).include(KERNELS);
    let (program, region) = (Program::build(&block.device, &source)?, layout.subdomain.region());
    let mut fields = Vec::new();
    region.chunks(layout.staged_cells()).try_for_each(|chunk| {
        let (first, count) = (chunk.first as usize, chunk.count as usize);
        fields.resize(count, [0.0; 4]);
        let filled = fields.par_chunks_mut(MIN_CELLS_PER_THREAD).enumerate().map(|(n, fields)| {
            let mut cells =
                fields.iter_mut().zip(region.cells_from(first + n * MIN_CELLS_PER_THREAD));
            cells.try_for_each(|(field, cell)| moments(cell).map(|own| *field = own))
        });
        filled.find_first(Result::is_err).transpose()?;
        block.staging.write(0, &layout.precision.encode(&fields))?;
        let launch = block.fluid.launch(&program, "set_equilibrium", list_range(count));
        launch.value(chunk).buffer(&block.staging).builtin()?.run()
    })
}

/// Sets a scalar in each cell of a block to what `value` gives for the cell's centre.
pub fn set_scalar(
    block: &Block,
    number: usize,
    value: &(impl Fn([f64; 3]) -> f64 + Sync),
) -> Result<()> {
    let (layout, own) = (block.layout(), &block.scalars[number]);
    let (grid, scalar) = (layout.subdomain.grid, &own.scalar);
    let (name, region) = (&scalar.name, Region::whole(grid.cells));
    layout.write_plane(own.values.current(0), |cells| {
        let differences = cells.into_par_iter().map(|n| {
            let cell = region.cell(n);
            let value = value(grid.centre_of(cell));
            require!(
                value.is_finite(),
                "`{name}` cannot start at {value} in cell {:?}",
                &cell[..grid.dimensions]
            );
            Ok(value - scalar.reference)
        });
        Ok(layout.precision.encode(&collect_in_order(differences)?))
    })
}

/// Leaves a fluid that has just been set as a step would have left it: published, half a step of
/// the force ahead, and with the third-order moments of the regularised collision.
pub fn start_fluid(view: &LevelView<'_>) -> Result<()> {
    let bulk = view.step.collisions[0];
    let is_regularized = bulk.is_some_and(|own| own.model().definition().is_regularized);
    for (n, block) in view.blocks.iter().enumerate() {
        if is_regularized || view.step.accelerations[n].is_nonzero || !block.published.is_empty() {
            let launch = view.launch(n, KERNELS, "start_fluid", block.layout().cell_range())?;
            block.bind_published(launch.value(u32::from(is_regularized))).builtin()?.run()?;
        }
    }
    Ok(())
}
