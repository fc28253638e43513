//! Regions of evenly spaced cells, and the chunks in which they pass between host and device.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use ndarray::{ArrayD, IxDyn};
use rayon::prelude::*;

use super::grid::{GridSize, padded};
use super::{CellRun, Cells};
use crate::error::{Result, invalid, require};

/// A host loop over fewer cells than this is not worth handing to another thread.
pub const MIN_CELLS_PER_THREAD: usize = 1 << 14;

/// Evenly spaced cells of a lattice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    start: [usize; 3],
    size: [usize; 3],
    stride: [usize; 3],
    level: usize,
}

impl Region {
    /// The most levels that a refined grid has, with the coarsest.
    pub const MOST_LEVELS: usize = 8;

    /// The box of cells from `min` up to `max`, which is excluded.
    pub fn new(min: &[usize], max: &[usize]) -> Result<Self> {
        let (start, end) = (padded(min, 0)?, padded(max, 1)?);
        require!((0..3).all(|k| start[k] < end[k]), "there is no cell from {min:?} up to {max:?}");
        Ok(Self { start, size: [0, 1, 2].map(|k| end[k] - start[k]), stride: [1; 3], level: 0 })
    }

    /// Every `stride`-th of these cells along each axis.
    #[must_use]
    pub fn every(self, stride: usize) -> Self {
        let stride = stride.max(1);
        let widened = [0, 1, 2].map(|k| self.stride[k] * stride.min(self.size[k]));
        Self { size: self.size.map(|n| n.div_ceil(stride)), stride: widened, ..self }
    }

    /// The same indices on a finer [level](crate::lattice::Refinement), where they count the cells
    /// that the whole domain would have. A field is sampled at those cells from all levels.
    #[must_use]
    pub fn on_level(self, level: usize) -> Self {
        Self { level, ..self }
    }

    pub(in crate::lattice) fn level(&self) -> usize {
        self.level
    }

    pub(in crate::lattice) fn whole(size: [usize; 3]) -> Self {
        Self { start: [0; 3], size, stride: [1; 3], level: 0 }
    }

    /// The first cell of each partial sum of a total: see `cl/lattice/measure/partial_sums.cl`.
    pub(in crate::lattice) fn partial_sums(grid: GridSize) -> Self {
        let ([nx, ny, nz], length) = (grid.cells, grid.cells_per_partial_sum());
        Self {
            start: [0; 3],
            size: [nx.div_ceil(length), ny, nz],
            stride: [length, 1, 1],
            level: 0,
        }
    }

    /// The number of one of its cells.
    pub(in crate::lattice) fn place_of(&self, cell: [usize; 3]) -> usize {
        let [x, y, z] = [0, 1, 2].map(|k| (cell[k] - self.start[k]) / self.stride[k]);
        (z * self.size[1] + y) * self.size[0] + x
    }

    /// Which of its cells lie in the runs that `of_row` gives for a row's y and z.
    pub(in crate::lattice) fn mask<I: Iterator<Item = CellRun>>(
        &self,
        of_row: impl Fn(usize, usize) -> I + Sync,
    ) -> Vec<bool> {
        let (mut mask, width) = (vec![false; self.len()], self.size[0]);
        mask.par_chunks_mut(width).enumerate().for_each(|(row, mask)| {
            let [first, y, z] = self.cell(row * width);
            for run in of_row(y, z) {
                let [from, to] = [run.start, run.end]
                    .map(|x| x.saturating_sub(first).div_ceil(self.stride[0]).min(width));
                mask[from..to].fill(true);
            }
        });
        mask
    }

    /// Which of its cells are in a set.
    pub(in crate::lattice) fn among(&self, cells: &Cells) -> Vec<bool> {
        self.mask(|y, z| cells.row(y, z).copied())
    }

    /// Copies the values of some of its cells to their places among those of all.
    pub(in crate::lattice) fn insert<T: Copy>(&self, all: &mut [T], part: &Self, values: &[T]) {
        let components = values.len() / part.len();
        for (row, values) in values.chunks(components * part.size[0]).enumerate() {
            let first = self.place_of(part.cell(row * part.size[0]));
            all[components * first..][..values.len()].copy_from_slice(values);
        }
    }

    /// Those of its cells that lie in some layers across an axis.
    pub(in crate::lattice) fn within(mut self, axis: usize, layers: Range<usize>) -> Option<Self> {
        let (start, size, stride) = (self.start[axis], self.size[axis], self.stride[axis]);
        let [from, to] =
            [layers.start, layers.end].map(|n| n.saturating_sub(start).div_ceil(stride).min(size));
        (self.start[axis], self.size[axis]) = (start + from * stride, to - from);
        (from < to).then_some(self)
    }

    /// Its layers in parts of a few million cells, which the host can hold at once.
    pub(in crate::lattice) fn slabs(self) -> impl Iterator<Item = Self> {
        let axis = if self.size[2] > 1 { 2 } else { 1 };
        let layers = ((1 << 22) * self.size[axis] / self.len()).max(1) * self.stride[axis];
        let firsts = (self.start[axis]..).step_by(layers);
        firsts.map_while(move |first| self.within(axis, first..first + layers))
    }

    pub(in crate::lattice) fn to_words(self) -> [[usize; 3]; 3] {
        [self.start, self.size, self.stride]
    }

    pub(in crate::lattice) fn from_words([start, size, stride]: [[usize; 3]; 3]) -> Self {
        Self { start, size, stride, level: 0 }
    }

    pub(in crate::lattice) fn require_inside(&self, size: &[usize]) -> Result<()> {
        let last = self.cell(self.len() - 1);
        require!(
            (0..3).all(|k| last[k] < size.get(k).copied().unwrap_or(1)),
            "the region reaches cell {last:?}, outside the grid of {size:?}"
        );
        Ok(())
    }

    /// Shapes values that are ordered with components fastest, then x, as `[x, y, (z,) component]`.
    pub(in crate::lattice) fn arrange<T>(
        &self,
        dimensions: usize,
        values: Vec<T>,
    ) -> Result<ArrayD<T>> {
        let axes: Vec<usize> = (0..dimensions).rev().chain([dimensions]).collect();
        let length =
            |&k: &usize| if k < dimensions { self.size[k] } else { values.len() / self.len() };
        let shape: Vec<usize> = axes.iter().map(length).collect();
        let array =
            ArrayD::from_shape_vec(IxDyn(&shape), values).map_err(|fault| invalid!("{fault}"))?;
        Ok(array.permuted_axes(IxDyn(&axes)))
    }

    pub(in crate::lattice) fn len(&self) -> usize {
        self.size.iter().product()
    }

    /// The n-th cell, with x varying fastest.
    pub(in crate::lattice) fn cell(&self, n: usize) -> [usize; 3] {
        let [nx, ny, _] = self.size;
        let steps = [n % nx, n / nx % ny, n / nx / ny];
        [0, 1, 2].map(|k| self.start[k] + steps[k] * self.stride[k])
    }

    pub(in crate::lattice) fn chunks(self, most: usize) -> impl Iterator<Item = CellChunk> {
        let [start, size, stride] =
            [self.start, self.size, self.stride].map(|v| v.map(|n| n as u32));
        (0..self.len()).step_by(most).map(move |first| CellChunk {
            first: first as u64,
            count: (self.len() - first).min(most) as u32,
            start,
            size,
            stride,
        })
    }
}

/// `CellChunk` in `cl/lattice/geometry/chunk.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CellChunk {
    pub first: u64,
    pub count: u32,
    pub start: [u32; 3],
    pub size: [u32; 3],
    pub stride: [u32; 3],
}
