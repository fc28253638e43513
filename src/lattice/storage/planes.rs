//! Copies planes with one real for each cell, such as scalars and averages, between host and
//! device.

use std::ops;

use super::Layout;
use crate::device::Buffer;
use crate::error::Result;

impl Layout {
    /// Fills a plane. `give` returns the reals of a range of cells, which are numbered in the whole
    /// grid.
    pub fn write_plane(
        &self,
        plane: &Buffer<u8>,
        mut give: impl FnMut(ops::Range<usize>) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let ([width, pitch], nx) = (self.row_bytes(), self.subdomain.grid.cells[0]);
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
    pub fn read_plane(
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

    /// The bytes of a row, without and with its padding.
    fn row_bytes(&self) -> [usize; 2] {
        [self.subdomain.grid.cells[0], self.pitch()].map(|n| n * self.precision.real_bytes())
    }

    /// The place in the plane of a row that is numbered in the whole grid.
    fn stored_row(&self, row: usize) -> usize {
        let (own, rows) = (&self.subdomain, self.subdomain.rows_per_layer());
        row + own.ghosts() * rows - own.layers.start * rows
    }

    /// The subdomain's rows, in chunks.
    fn row_ranges(&self) -> impl Iterator<Item = ops::Range<usize>> {
        let own = &self.subdomain;
        let [start, end] = [own.layers.start, own.layers.end].map(|n| n * own.rows_per_layer());
        let at_once = (self.staged_cells() / self.subdomain.grid.cells[0]).max(1);
        (start..end).step_by(at_once).map(move |first| first..(first + at_once).min(end))
    }
}
