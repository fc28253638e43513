//! Regions of evenly spaced cells, and the chunks in which they pass between host and device.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use ndarray::{ArrayD, IxDyn};

use super::grid::padded;
use crate::error::{Result, invalid, require};

/// This many values add up without loss in single precision.
const CELLS_PER_PARTIAL_SUM: usize = 64;

/// A host loop over fewer cells than this is not worth handing to another thread.
pub const MIN_CELLS_PER_THREAD: usize = 1 << 14;

/// Evenly spaced cells of a lattice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    start: [usize; 3],
    size: [usize; 3],
    stride: [usize; 3],
}

impl Region {
    /// The box of cells from `min` up to `max`, which is excluded.
    pub fn new(min: &[usize], max: &[usize]) -> Result<Self> {
        let (start, end) = (padded(min, 0)?, padded(max, 1)?);
        require!((0..3).all(|k| start[k] < end[k]), "there is no cell from {min:?} up to {max:?}");
        Ok(Self { start, size: [0, 1, 2].map(|k| end[k] - start[k]), stride: [1; 3] })
    }

    /// Every `stride`-th of these cells along each axis.
    #[must_use]
    pub fn every(self, stride: usize) -> Self {
        let stride = stride.max(1);
        let widened = [0, 1, 2].map(|k| self.stride[k] * stride.min(self.size[k]));
        Self { size: self.size.map(|n| n.div_ceil(stride)), stride: widened, ..self }
    }

    pub(in crate::lattice) fn whole(size: [usize; 3]) -> Self {
        Self { start: [0; 3], size, stride: [1; 3] }
    }

    pub(super) fn layers(size: [usize; 3], axis: usize, layers: Range<usize>) -> Self {
        let mut own = Self::whole(size);
        (own.start[axis], own.size[axis]) = (layers.start, layers.len());
        own
    }

    /// The first cell of each partial sum of a total: see `FOR_SHARE_OF_ROW` in
    /// `cl/lattice/geometry/chunk.cl`.
    pub(in crate::lattice) fn partial_sums([nx, ny, nz]: [usize; 3]) -> Self {
        Self::whole([nx.div_ceil(CELLS_PER_PARTIAL_SUM).max(nx.min(8)), ny, nz])
    }

    /// Those of its cells that lie in some layers across an axis.
    pub(in crate::lattice) fn within(mut self, axis: usize, layers: Range<usize>) -> Option<Self> {
        let (start, size, stride) = (self.start[axis], self.size[axis], self.stride[axis]);
        let [from, to] =
            [layers.start, layers.end].map(|n| n.saturating_sub(start).div_ceil(stride).min(size));
        (self.start[axis], self.size[axis]) = (start + from * stride, to - from);
        (from < to).then_some(self)
    }

    pub(in crate::lattice) fn to_words(self) -> [[usize; 3]; 3] {
        [self.start, self.size, self.stride]
    }

    pub(in crate::lattice) fn from_words([start, size, stride]: [[usize; 3]; 3]) -> Self {
        Self { start, size, stride }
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

    /// The number of cells in a row, and their spacing.
    pub(in crate::lattice) fn along_x(&self) -> [usize; 2] {
        [self.size[0], self.stride[0]]
    }

    /// The n-th cell, with x varying fastest.
    pub(in crate::lattice) fn cell(&self, n: usize) -> [usize; 3] {
        let [nx, ny, _] = self.size;
        let steps = [n % nx, n / nx % ny, n / nx / ny];
        [0, 1, 2].map(|k| self.start[k] + steps[k] * self.stride[k])
    }

    /// The cells from the n-th on, without a division for each.
    pub(in crate::lattice) fn cells_from(&self, n: usize) -> impl Iterator<Item = [usize; 3]> {
        let [width, stride] = self.along_x();
        (n / width..self.len() / width).flat_map(move |row| {
            let [x, y, z] = self.cell(row * width);
            (n.saturating_sub(row * width)..width).map(move |k| [x + k * stride, y, z])
        })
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
