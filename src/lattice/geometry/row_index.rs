//! Finds the entries of a row in a long list without searching all of it.

use std::ops::Range;

use glam::IVec3;

use super::{CellRun, GridSize};

/// Where each row starts in a list that is in the order of memory. It is empty if the list is.
#[derive(Default)]
pub struct RowIndex(Vec<usize>);

impl RowIndex {
    /// `rows` has the number of each entry's row, which is below `row_count`.
    pub fn new(row_count: usize, rows: impl ExactSizeIterator<Item = usize>) -> Self {
        let (mut starts, count) = (Vec::new(), rows.len());
        rows.enumerate().for_each(|(n, row)| starts.resize(row + 1, n));
        starts.resize(if count == 0 { 0 } else { row_count + 1 }, count);
        Self(starts)
    }

    pub fn range(&self, row: usize) -> Range<usize> {
        self.0.get(row + 1).map_or(0..0, |&end| self.0[row]..end)
    }
}

/// Finds the run that holds a cell, in a sorted list of runs that do not overlap.
#[derive(Default)]
pub struct RunIndex {
    pub rows: RowIndex,
    /// The start and the end of each run. Those of a row mostly share a cache line.
    bounds: Vec<[u32; 2]>,
}

impl RunIndex {
    pub fn new(grid: GridSize, runs: impl ExactSizeIterator<Item = CellRun> + Clone) -> Self {
        Self {
            rows: RowIndex::new(
                grid.row_count(),
                runs.clone().map(|run| grid.row_number(run.y, run.z)),
            ),
            bounds: runs.map(|run| [run.start as u32, run.end as u32]).collect(),
        }
    }

    /// The index of the run that holds a cell of the grid.
    #[inline]
    pub fn find(&self, grid: GridSize, cell: IVec3) -> Option<usize> {
        let row = self.rows.range(grid.row_number(cell.y as usize, cell.z as usize));
        let bounds = self.bounds[row.clone()].as_flattened();
        let passed = bounds.partition_point(|&bound| bound <= cell.x as u32);
        (passed % 2 == 1).then_some(row.start + passed / 2)
    }
}
