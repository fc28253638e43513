//! Sets of cells, run-length encoded along x.

use glam::IVec3;
use rayon::slice::ParallelSliceMut;

use super::grid::{GridSize, padded};
use crate::error::{Result, invalid, require};

/// The cells of one row from `start` up to `end`, which is excluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CellRun {
    pub z: usize,
    pub y: usize,
    pub start: usize,
    pub end: usize,
}

impl CellRun {
    pub fn row(&self) -> (usize, usize) {
        (self.z, self.y)
    }

    pub fn len(&self) -> usize {
        self.end - self.start
    }

    pub fn cells(self) -> impl Iterator<Item = IVec3> + Clone {
        (self.start..self.end).map(move |x| IVec3::new(x as i32, self.y as i32, self.z as i32))
    }
}

/// A set of cells. Cell `[i, j, k]` has its centre at `(i + ½, j + ½, k + ½)` in lattice units.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cells {
    /// The runs are sorted, none is empty, and no two touch.
    runs: Vec<CellRun>,
}

impl Cells {
    /// The cells with these indices, of two or three components each.
    pub fn list<I: AsRef<[usize]>>(cells: impl IntoIterator<Item = I>) -> Result<Self> {
        let run = |cell: I| {
            let [x, y, z] = padded(cell.as_ref(), 0)?;
            Ok(CellRun { z, y, start: x, end: x.saturating_add(1) })
        };
        cells.into_iter().map(run).collect::<Result<_>>().map(Self::from_runs)
    }

    /// The box of cells from `min` up to `max`, which is excluded.
    pub fn block(min: &[usize], max: &[usize]) -> Result<Self> {
        require!(min.len() == max.len(), "{min:?} and {max:?} differ in their dimensions");
        let ([start, y0, z0], [end, y1, z1]) = (padded(min, 0)?, padded(max, 1)?);
        let rows = (z0..z1).flat_map(|z| (y0..y1).map(move |y| CellRun { z, y, start, end }));
        Ok(Self::from_runs(rows.collect()))
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        self.runs.iter().map(CellRun::len).sum()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Each cell, with x varying fastest. The third index is zero in two dimensions.
    pub fn iter(&self) -> impl Iterator<Item = [usize; 3]> {
        self.runs.iter().flat_map(|run| (run.start..run.end).map(|x| [x, run.y, run.z]))
    }

    /// The cells that are in any of the sets.
    pub fn union<'a>(sets: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::from_runs(sets.into_iter().flat_map(|set| &set.runs).copied().collect())
    }

    /// The cells that are not in `other`.
    #[must_use]
    pub fn without(&self, other: &Self) -> Self {
        let mut runs = Vec::new();
        for &run in &self.runs {
            let mut start = run.start;
            for cut in other.overlapping(run) {
                runs.push(CellRun { start, end: cut.start, ..run });
                start = cut.end;
            }
            runs.push(CellRun { start, ..run });
        }
        Self::from_runs(runs)
    }

    pub(in crate::lattice) fn require_inside(&self, grid: GridSize) -> Result<()> {
        let [nx, ny, nz] = grid.cells;
        let outside = self.runs.iter().find(|run| run.end > nx || run.y >= ny || run.z >= nz);
        outside.map_or(Ok(()), |run| {
            let cell = [run.end - 1, run.y, run.z];
            Err(invalid!("cell {cell:?} lies outside the grid of {:?}", grid.axes()))
        })
    }

    pub(in crate::lattice) fn runs(&self) -> &[CellRun] {
        &self.runs
    }

    /// The runs of one row, in order.
    pub(in crate::lattice) fn row(&self, y: usize, z: usize) -> impl Iterator<Item = &CellRun> {
        self.overlapping(CellRun { z, y, start: 0, end: usize::MAX })
    }

    /// How many cells of a run it has.
    pub(in crate::lattice) fn count_in(&self, run: CellRun) -> usize {
        self.overlapping(run).map(|own| own.end.min(run.end) - own.start.max(run.start)).sum()
    }

    pub(in crate::lattice) fn contains(&self, [x, y, z]: [usize; 3]) -> bool {
        self.overlapping(CellRun { z, y, start: x, end: x + 1 }).next().is_some()
    }

    /// A cell that is in both sets.
    pub(in crate::lattice) fn shared_with(&self, other: &Self) -> Option<[usize; 3]> {
        self.runs.iter().find_map(|&run| {
            other.overlapping(run).next().map(|met| [met.start.max(run.start), run.y, run.z])
        })
    }

    fn overlapping(&self, run: CellRun) -> impl Iterator<Item = &CellRun> {
        let first = self.runs.partition_point(|r| (r.row(), r.end) <= (run.row(), run.start));
        self.runs[first..].iter().take_while(move |r| r.row() == run.row() && r.start < run.end)
    }

    pub(in crate::lattice) fn from_runs(mut runs: Vec<CellRun>) -> Self {
        runs.retain(|run| run.start < run.end);
        runs.par_sort_unstable();
        runs.dedup_by(|run, earlier| {
            let joins = run.row() == earlier.row() && run.start <= earlier.end;
            if joins {
                earlier.end = earlier.end.max(run.end);
            }
            joins
        });
        Self { runs }
    }
}
