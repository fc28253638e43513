//! Kernels of the user's own, over some cells.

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
        self.require_inside(&Place::Cells(cells.clone()))?;
        require!(u32::try_from(cells.len()).is_ok(), "a kernel runs over under 2^32 cells");
        // Sets the flags.
        self.prepared()?;
        let source = self.layout.source().file(embedded!("lattice/cell.cl")).then(source);
        let list: Vec<[u32; 3]> = cells.iter().map(|cell| cell.map(|c| c as u32)).collect();
        let (program, range) =
            (Program::build(&self.device, &source)?, Range::linear(list.len(), LIST_GROUP));
        let launch = self.fluid.launch(&program, kernel, range).buffer(&self.flags);
        let launch = launch
            .buffer(&Buffer::from_slice(&self.device, "listed cells", &list)?)
            .value(list.len() as u32);
        launch.opened("lattice_cell_count", "CELL_PARAMETERS")
    }

    /// Adds work to every step from now on, after its collisions and in the order of these calls.
    pub fn after_each_step(&mut self, work: impl Into<Schedule>) {
        self.afterwards = self.afterwards.clone().then(work);
    }
}
