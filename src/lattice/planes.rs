//! Planes with one real for each cell: scalars, averages, and what the fluid publishes.

use std::ops;

use super::block::Block;
use super::layout::Layout;
use super::{Lattice, Region};
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::Result;
use crate::schedule::Launch;

impl Block {
    /// `cl/lattice/planes.cl` for the populations of this layout.
    pub(super) fn plane_program(&self, layout: &Layout) -> Result<Program> {
        let source = layout.source().file(embedded!("lattice/portion.cl"));
        Program::build(&self.device, &source.file(embedded!("lattice/planes.cl")))
    }

    pub(super) fn over_plane(
        &self,
        kernel: &str,
        plane: &Buffer<u8>,
        range: Range,
    ) -> Result<Launch> {
        Ok(Launch::new(&self.plane_program(&self.layout)?, kernel, range)
            .value(self.layout.grid())
            .buffer(plane))
    }
}

impl Lattice {
    /// `plane` chooses one of each block's.
    pub(super) fn sample_plane(
        &self,
        plane: impl Fn(&Block) -> &Buffer<u8>,
        region: &Region,
    ) -> Result<Vec<f64>> {
        let sampler = |n: usize, range| {
            self.blocks[n].over_plane("sample_plane", plane(&self.blocks[n]), range)
        };
        self.collect(region, &sampler, 1, |field| field)
    }
}

impl Layout {
    /// Fills a plane with the reals that `give` returns for each range of the whole grid's cells.
    pub(super) fn write_plane(
        &self,
        plane: &Buffer<u8>,
        mut give: impl FnMut(ops::Range<usize>) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let ([width, pitch], nx) = (self.row_bytes(), self.size[0]);
        for rows in self.row_ranges() {
            let (given, mut padded) =
                (give(rows.start * nx..rows.end * nx)?, vec![0; rows.len() * pitch]);
            for (to, from) in padded.chunks_mut(pitch).zip(given.chunks(width)) {
                to[..width].copy_from_slice(from);
            }
            plane.write(self.stored_row(rows.start) * pitch, &padded)?;
        }
        Ok(())
    }

    /// Hands a plane's reals to `take`, a row at a time.
    pub(super) fn read_plane(
        &self,
        plane: &Buffer<u8>,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let [width, pitch] = self.row_bytes();
        for rows in self.row_ranges() {
            let mut padded = vec![0; rows.len() * pitch];
            plane.read(self.stored_row(rows.start) * pitch, &mut padded)?;
            padded.chunks(pitch).try_for_each(|row| take(&row[..width]))?;
        }
        Ok(())
    }

    /// Without and with the padding.
    fn row_bytes(&self) -> [usize; 2] {
        [self.size[0], self.pitch()].map(|n| n * self.precision.real_bytes())
    }

    fn stored_row(&self, row: usize) -> usize {
        row + self.ghosts() * self.rows_per_layer() - self.layers.start * self.rows_per_layer()
    }

    fn row_ranges(&self) -> impl Iterator<Item = ops::Range<usize>> {
        let [start, end] = [self.layers.start, self.layers.end].map(|n| n * self.rows_per_layer());
        let at_once = (self.staged_cells() / self.size[0]).max(1);
        (start..end).step_by(at_once).map(move |first| first..(first + at_once).min(end))
    }
}
