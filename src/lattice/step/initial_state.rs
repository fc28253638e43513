//! Sets the fluid and its scalars, and makes the fluid ready for its first step.

use bytemuck::Pod;
use rayon::prelude::*;

use super::{CellFormulas, LevelView};
use crate::Formula;
use crate::device::Program;
use crate::error::{Result, require};
use crate::lattice::boundary::starting_pressure;
use crate::lattice::model::MomentClosure;
use crate::lattice::partition::{Block, RunChunk};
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
    let program = Program::build(&block.device, &source)?;
    block.chunks(layout.stored_runs(), 4 * layout.precision.real_bytes()).try_for_each(|chunk| {
        block.staging.write(0, &layout.precision.encode(&values_in(&chunk, moments)?))?;
        let launch = block.fluid.launch(&program, "set_equilibrium", list_range(chunk.count));
        block.run_on_chunk(launch, &chunk)
    })
}

/// Sets a scalar in each cell of a block to what `value` gives for the cell's centre.
pub fn set_scalar(
    block: &Block,
    number: usize,
    value: &(impl Fn([f64; 3]) -> f64 + Sync),
) -> Result<()> {
    let (layout, own) = (block.layout(), &block.scalars[number]);
    let (grid, name) = (layout.subdomain.grid, &own.scalar.name);
    let difference = |cell: [usize; 3]| {
        let value = value(grid.centre_of(cell));
        require!(
            value.is_finite(),
            "`{name}` cannot start at {value} in cell {:?}",
            &cell[..grid.dimensions]
        );
        Ok(value - own.scalar.reference)
    };
    block.chunks(layout.stored_runs(), layout.precision.real_bytes()).try_for_each(|chunk| {
        let reals = layout.precision.encode(&values_in(&chunk, difference)?);
        block.write_plane(own.values.current(0), &chunk, &reals)
    })
}

/// A value for each cell of a chunk, or the error of the first cell that has none.
fn values_in<T: Pod + Send>(
    chunk: &RunChunk,
    value: impl Fn([usize; 3]) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut values = bytemuck::zeroed_vec(chunk.count);
    let mut rest = &mut values[..];
    let rows = chunk.runs.iter().filter_map(|run| Some((run, rest.split_off_mut(..run.len())?)));
    let filled = Vec::from_iter(rows).into_par_iter().map(|(run, values)| {
        let mut cells = values.iter_mut().zip(run.start..);
        cells.try_for_each(|(slot, x)| value([x, run.y, run.z]).map(|own| *slot = own))
    });
    filled.find_first(Result::is_err).transpose().map(|_| values)
}

/// Leaves a fluid that has just been set as a step would have left it: published, half a step of
/// the force ahead, and with the third-order moments of the regularised collision.
pub fn start_fluid(view: &LevelView<'_>) -> Result<()> {
    let common =
        starting_pressure(view.map(), &view.step.boundaries).filter(|_| view.frame().depth == 0);
    view.blocks
        .iter()
        .try_for_each(|block| common.map_or(Ok(()), |own| block.start_common_pressure(own)))?;
    let bulk = view.step.collisions[0];
    let is_regularized =
        bulk.is_some_and(|own| own.model().definition().closure == Some(MomentClosure::HERMITE));
    for (n, block) in view.blocks.iter().enumerate() {
        if is_regularized || view.step.accelerations[n].is_nonzero || !block.published.is_empty() {
            let launch = view.launch(n, KERNELS, "start_fluid", block.layout().cell_range())?;
            block.bind_published(launch.value(u32::from(is_regularized))).builtin()?.run()?;
        }
    }
    Ok(())
}
