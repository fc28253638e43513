//! Boxes of cells, which may reach beyond the grid.

use glam::IVec3;

use super::cells::CellRun;
use super::{GridSize, Region};

/// The cells from `min` up to `max`, which is excluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellBox {
    pub min: IVec3,
    pub max: IVec3,
}

impl CellBox {
    pub fn whole(grid: GridSize) -> Self {
        Self { min: IVec3::ZERO, max: grid.as_ivec3() }
    }

    pub fn size(&self) -> IVec3 {
        (self.max - self.min).max(IVec3::ZERO)
    }

    /// The count saturates, so that an absurd grid is refused for its memory.
    pub fn len(&self) -> usize {
        self.size().to_array().into_iter().fold(1, |all, n| all.saturating_mul(n as usize))
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn contains(&self, cell: IVec3) -> bool {
        cell.cmpge(self.min).all() && cell.cmplt(self.max).all()
    }

    pub fn grown(&self, by: IVec3) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    pub fn shifted(&self, by: IVec3) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }

    pub fn intersection(&self, other: &Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// The parts below and above a plane across an axis.
    pub fn cut(&self, axis: usize, at: i32) -> [Self; 2] {
        let (mut below, mut above) = (*self, *self);
        (below.max[axis], above.min[axis]) = (at, at);
        [below, above]
    }

    /// Up to six boxes that hold its cells outside an inner box.
    pub fn around(&self, inner: &Self) -> Vec<Self> {
        if inner.is_empty() {
            return vec![*self];
        }
        let (mut rest, mut parts) = (*self, Vec::new());
        for axis in (0..3).rev() {
            let [below, upper] = rest.cut(axis, inner.min[axis]);
            let [middle, above] = upper.cut(axis, inner.max[axis]);
            parts.extend([below, above].into_iter().filter(|part| !part.is_empty()));
            rest = middle;
        }
        parts
    }

    /// Each cell, with x varying fastest.
    pub fn cells(self) -> impl Iterator<Item = IVec3> + Clone {
        self.rows().flat_map(move |row| (self.min.x..self.max.x).map(move |x| row.with_x(x)))
    }

    /// The first cell of each row.
    pub fn rows(self) -> impl Iterator<Item = IVec3> + Clone {
        let Self { min, max } = if self.is_empty() { Self { max: self.min, ..self } } else { self };
        (min.z..max.z).flat_map(move |z| (min.y..max.y).map(move |y| IVec3::new(min.x, y, z)))
    }

    /// The first cell of the n-th row.
    pub fn row(&self, n: usize) -> IVec3 {
        let rows = self.size().y as usize;
        self.min + IVec3::new(0, (n % rows) as i32, (n / rows) as i32)
    }

    pub fn row_count(&self) -> usize {
        self.size().y as usize * self.size().z as usize
    }

    /// Its rows as runs. It must lie in the grid.
    pub fn runs(self) -> impl Iterator<Item = CellRun> {
        self.rows().map(move |first| {
            let [start, y, z] = first.as_usizevec3().into();
            CellRun { z, y, start, end: self.max.x as usize }
        })
    }

    /// It must lie in the grid, and have a cell.
    pub fn region(&self) -> Region {
        let [start, size] = [self.min, self.size()].map(|own| own.as_usizevec3().into());
        Region::from_words([start, size, [1; 3]])
    }
}

/// The steps to a cell itself and to its 8 or 26 neighbours.
pub fn neighbourhood(dimensions: usize) -> impl Iterator<Item = IVec3> + Clone {
    let reach = IVec3::new(1, 1, i32::from(dimensions == 3));
    CellBox { min: -reach, max: reach + 1 }.cells()
}

impl CellRun {
    /// Its part in a box, if it has one.
    pub fn within(self, cells: &CellBox) -> Option<Self> {
        let CellBox { min, max } = *cells;
        let (start, end) = ((self.start as i32).max(min.x), (self.end as i32).min(max.x));
        let is_inside = start < end && cells.contains([start, self.y as i32, self.z as i32].into());
        is_inside.then_some(Self { start: start as usize, end: end as usize, ..self })
    }
}
