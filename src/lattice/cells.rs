//! Sets of cells, kept as runs along x.

use std::fmt;

use glam::IVec3;
use rayon::slice::ParallelSliceMut;

use super::passage::Surface;
use super::{Obstacle, voxel};
use crate::error::{Result, invalid, require};
use crate::mesh::Shape;

/// A side of the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Face {
    XMin,
    XMax,
    YMin,
    YMax,
    ZMin,
    ZMax,
}

impl Face {
    /// All six. The first four are those of a two-dimensional grid.
    pub const ALL: [Self; 6] =
        [Self::XMin, Self::XMax, Self::YMin, Self::YMax, Self::ZMin, Self::ZMax];

    /// The axis normal to the face: 0, 1 or 2.
    pub fn axis(self) -> usize {
        self as usize / 2
    }

    /// Whether it lies at the upper end of its axis.
    pub fn is_upper(self) -> bool {
        self as usize % 2 == 1
    }

    /// The face on the other side.
    #[must_use]
    pub fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// Its name in a case file, such as `x_min`.
    pub fn name(self) -> &'static str {
        ["x_min", "x_max", "y_min", "y_max", "z_min", "z_max"][self as usize]
    }

    /// The step that leaves the grid through it.
    pub(super) fn outward(self) -> IVec3 {
        IVec3::AXES[self.axis()] * if self.is_upper() { 1 } else { -1 }
    }

    /// The cells of a grid that touch it.
    pub(super) fn cells(self, mut size: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
        let layer = if self.is_upper() { size[self.axis()] - 1 } else { 0 };
        size[self.axis()] = 1;
        ndarray::indices(size).into_iter().map(move |(x, y, z)| {
            let mut cell = [x, y, z];
            cell[self.axis()] = layer;
            cell
        })
    }
}

impl fmt::Display for Face {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The cells of one row from `start` up to `end`, which is not among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Run {
    pub z: usize,
    pub y: usize,
    pub start: usize,
    pub end: usize,
}

impl Run {
    pub fn row(&self) -> (usize, usize) {
        (self.z, self.y)
    }
}

/// A set of cells. Cell `[i, j, k]` has its centre at `(i + ½, j + ½, k + ½)` in lattice units.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cells {
    /// Sorted, and neither empty nor touching.
    runs: Vec<Run>,
}

impl Cells {
    /// The cells with these indices, of two or three components each.
    pub fn list<I: AsRef<[usize]>>(cells: impl IntoIterator<Item = I>) -> Result<Self> {
        let run = |cell: I| {
            let [x, y, z] = padded(cell.as_ref(), 0)?;
            Ok(Run { z, y, start: x, end: x.saturating_add(1) })
        };
        cells.into_iter().map(run).collect::<Result<_>>().map(Self::from_runs)
    }

    /// The cells from `min` up to `max`, which is not among them.
    pub fn block(min: &[usize], max: &[usize]) -> Result<Self> {
        require!(min.len() == max.len(), "{min:?} and {max:?} differ in their dimensions");
        let ([start, y0, z0], [end, y1, z1]) = (padded(min, 0)?, padded(max, 1)?);
        let rows = (z0..z1).flat_map(|z| (y0..y1).map(move |y| Run { z, y, start, end }));
        Ok(Self::from_runs(rows.collect()))
    }

    /// The cells of a grid of this size whose centres lie inside a closed shape, given in lattice
    /// units. A two-dimensional grid cuts the shape at z = 0.
    ///
    /// A centre exactly on a mesh belongs to the solid on its upper side, so meshes that touch
    /// share no cell and leave none out.
    pub fn inside(shape: &Shape, size: &[usize]) -> Result<Self> {
        voxel::require_closed(shape)?;
        Ok(voxel::fill(&Surface::new(shape, padded(size, 1)?, size.len())?))
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        self.runs.iter().map(|run| run.end - run.start).sum()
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
            for cut in other.meeting(run) {
                runs.push(Run { start, end: cut.start, ..run });
                start = cut.end;
            }
            runs.push(Run { start, ..run });
        }
        Self::from_runs(runs)
    }

    pub(super) fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub(super) fn contains(&self, [x, y, z]: [usize; 3]) -> bool {
        self.meeting(Run { z, y, start: x, end: x + 1 }).next().is_some()
    }

    /// A cell that is in both sets.
    pub(super) fn shared_with(&self, other: &Self) -> Option<[usize; 3]> {
        self.runs.iter().find_map(|&run| {
            other.meeting(run).next().map(|met| [met.start.max(run.start), run.y, run.z])
        })
    }

    fn meeting(&self, run: Run) -> impl Iterator<Item = &Run> {
        let first = self.runs.partition_point(|r| (r.row(), r.end) <= (run.row(), run.start));
        self.runs[first..].iter().take_while(move |r| r.row() == run.row() && r.start < run.end)
    }

    pub(super) fn from_runs(mut runs: Vec<Run>) -> Self {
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

/// Two or three indices as three.
pub(super) fn padded(indices: &[usize], third: usize) -> Result<[usize; 3]> {
    match *indices {
        [x, y] => Ok([x, y, third]),
        [x, y, z] => Ok([x, y, z]),
        _ => Err(invalid!("{indices:?} should have two or three components")),
    }
}

/// Where a task of a lattice acts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Site {
    /// Every cell that no other task has.
    Bulk,
    /// What lies beyond a face. A pair of faces without tasks is periodic.
    Face(Face),
    /// These cells. Under a boundary they stop being fluid.
    Cells(Cells),
    /// The surface of a body, wherever it lies between the cells' centres.
    Obstacle(Obstacle),
}

impl From<Obstacle> for Site {
    fn from(obstacle: Obstacle) -> Self {
        Self::Obstacle(obstacle)
    }
}

impl From<Shape> for Site {
    fn from(shape: Shape) -> Self {
        Obstacle::new([shape]).into()
    }
}

impl From<Face> for Site {
    fn from(face: Face) -> Self {
        Self::Face(face)
    }
}

impl From<Cells> for Site {
    fn from(cells: Cells) -> Self {
        Self::Cells(cells)
    }
}

impl From<&Cells> for Site {
    fn from(cells: &Cells) -> Self {
        Self::Cells(cells.clone())
    }
}
