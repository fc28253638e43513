//! Kernels over planes with one real for each cell, such as scalars and averages.

use crate::device::{Buffer, Range};
use crate::error::Result;
use crate::lattice::geometry::Region;
use crate::lattice::partition::{Block, Gather};
use crate::lattice::step::LevelView;
use crate::schedule::Launch;

const KERNELS: &str = "lattice/measure/planes.cl";

/// A launch of one of those kernels, with the grid and the plane bound.
pub fn over_plane(block: &Block, kernel: &str, plane: &Buffer<u8>, range: Range) -> Result<Launch> {
    let source = || block.fluid.format.source().include(KERNELS);
    let program = block.programs.get(&block.device, KERNELS, source)?;
    Ok(block.bind_grid(Launch::new(&program, kernel, range)).buffer(plane))
}

/// The number of a level's own fluid cells that no body covers.
pub fn uncovered_cells(view: &LevelView<'_>) -> Result<f64> {
    let sampler =
        |n: usize, range| over_plane(&view.blocks[n], "total_cells", &view.blocks[n].flags, range);
    view.step
        .moving
        .as_ref()
        .map_or(Ok(view.map().fluid_cells() as f64), |_| Ok(view.gather().total(&sampler)?[0]))
}

/// Which cells of a region are not fluid, or are covered by a body that moves.
pub fn solid_in(view: &LevelView<'_>, region: &Region) -> Result<Vec<bool>> {
    let mut solid = view.map().solid_in(region);
    if view.step.moving.is_some() {
        let sampler = |n: usize, range| {
            over_plane(&view.blocks[n], "sample_covered", &view.blocks[n].flags, range)
        };
        let covered = view.gather().collect(region, &sampler, 1, |own| own)?;
        solid.iter_mut().zip(covered).for_each(|(solid, covered)| *solid |= covered != 0.0);
    }
    Ok(solid)
}

/// The values of a plane in a region. `plane` gives the part of it in the n-th block.
pub fn sample_plane<'a>(
    gather: Gather<'_>,
    plane: impl Fn(usize) -> &'a Buffer<u8>,
    region: &Region,
) -> Result<Vec<f64>> {
    let sampler = |n: usize, range| over_plane(&gather.blocks[n], "sample_plane", plane(n), range);
    gather.collect(region, &sampler, 1, |values| values)
}
