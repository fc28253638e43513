//! Kernels of the user's own, over some cells.

use super::block::Block;
use super::populations::LIST_GROUP;
use super::tasks::Place;
use super::{Cells, Lattice};
use crate::device::{Buffer, Program, Range, Source, embedded};
use crate::error::{Result, require};
use crate::schedule::{Launch, Schedule};

impl Lattice {
    /// A launch of your kernel with a work-item for each of these cells. It starts with
    /// `CELL_PARAMETERS`, which are bound; pass its other arguments, and hand the task to
    /// [`Lattice::after_each_step`]. `docs/kernels.md` has what it sees of the cells.
    pub fn launch(&mut self, source: &Source, kernel: &str, cells: &Cells) -> Result<Launch> {
        require!(self.blocks.len() == 1, "the lattice is on several devices; use `launches`");
        Ok(self.launches(source, kernel, cells)?.remove(0))
    }

    /// The same for each device of the lattice's [`Cluster`](crate::cluster::Cluster).
    pub fn launches(
        &mut self,
        source: &Source,
        kernel: &str,
        cells: &Cells,
    ) -> Result<Vec<Launch>> {
        self.require_inside(&Place::Cells(cells.clone()))?;
        require!(u32::try_from(cells.len()).is_ok(), "a kernel runs over under 2^32 cells");
        // Sets the flags.
        self.prepared()?;
        self.is_shared = true;
        let launch = |Block { device, layout, fluid, flags, .. }: &Block| {
            let source = layout.source().file(embedded!("lattice/cell.cl")).then(source);
            let before =
                cells.iter().take_while(|cell| cell[layout.last()] < layout.layers.start).count();
            let own = cells
                .iter()
                .skip(before)
                .take_while(|cell| cell[layout.last()] < layout.layers.end);
            let list: Vec<[u32; 3]> = own.map(|cell| cell.map(|c| c as u32)).collect();
            let range = Range::linear(list.len(), LIST_GROUP);
            let launch =
                fluid.launch(&Program::build(device, &source)?, kernel, range).buffer(flags);
            let launch = launch.buffer(&Buffer::from_slice(device, "listed cells", &list)?);
            launch
                .value([before as u32, list.len() as u32])
                .opened("lattice_cell_count", "CELL_PARAMETERS")
        };
        self.blocks.iter().map(launch).collect()
    }

    /// Adds work to every step from now on, after its collisions and in the order of these calls.
    pub fn after_each_step(&mut self, work: impl Into<Schedule>) {
        self.afterwards = self.afterwards.clone().then(work);
    }
}
