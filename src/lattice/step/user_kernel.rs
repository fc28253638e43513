//! Launches of a user's kernel over some cells.

use crate::device::{Buffer, Program, Source};
use crate::error::Result;
use crate::lattice::geometry::Cells;
use crate::lattice::partition::Block;
use crate::lattice::storage::list_range;
use crate::schedule::Launch;

/// A launch over those of the cells that lie in a block, with `CELL_PARAMETERS` bound.
pub fn launch_on_cells(
    block: &Block,
    source: &Source,
    kernel: &str,
    cells: &Cells,
) -> Result<Launch> {
    let (Block { device, fluid, flags, .. }, subdomain) = (block, &block.layout().subdomain);
    let source = fluid.format.source().include("lattice/step/cell.cl").then(source);
    let own = cells.iter().zip(0..).filter(|own| subdomain.contains(own.0));
    let list = Vec::from_iter(own.map(|([x, y, z], rank)| [x as u32, y as u32, z as u32, rank]));
    fluid
        .launch(&Program::build(device, &source)?, kernel, list_range(list.len()))
        .buffer(flags)
        .buffer(&Buffer::from_slice(device, "listed cells", &list)?)
        .value(list.len() as u32)
        .opened("lattice_cell_count", "CELL_PARAMETERS")
}
