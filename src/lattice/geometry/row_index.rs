//! Finds the entries of a row in a long list without a search.

use super::GridSize;

/// Where each row starts in a list that is in the order of memory. It is empty if the list is.
#[derive(Default)]
pub struct RowIndex(Vec<usize>);

impl RowIndex {
    /// `rows` has the number of each entry's row.
    pub fn new(grid: GridSize, rows: impl ExactSizeIterator<Item = usize>) -> Self {
        let (mut starts, count) = (Vec::new(), rows.len());
        rows.enumerate().for_each(|(n, row)| starts.resize(row + 1, n));
        starts.resize(if count == 0 { 0 } else { grid.cells[1] * grid.cells[2] + 1 }, count);
        Self(starts)
    }

    pub fn entries<'a, T>(&self, list: &'a [T], row: usize) -> &'a [T] {
        self.0.get(row + 1).map_or(&[], |&end| &list[self.0[row]..end])
    }
}
