//! Kernels over planes with one real for each cell, such as scalars and averages.

use crate::device::{Buffer, Range};
use crate::error::Result;
use crate::lattice::geometry::Region;
use crate::lattice::partition::{Block, Gather};
use crate::schedule::Launch;

const KERNELS: &str = "lattice/measure/planes.cl";

/// A launch of one of those kernels, with the grid and the plane bound.
pub fn over_plane(block: &Block, kernel: &str, plane: &Buffer<u8>, range: Range) -> Result<Launch> {
    let source = || block.fluid.format.source().include(KERNELS);
    let program = block.programs.get(&block.device, KERNELS, source)?;
    Ok(block.bind_grid(Launch::new(&program, kernel, range)).buffer(plane))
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
