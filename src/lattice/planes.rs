//! Planes with one real for each cell: scalars, averages, and what the fluid publishes.

use std::ops;

use super::layout::Layout;
use super::{Lattice, Region};
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::Result;
use crate::schedule::Launch;

impl Lattice {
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

    pub(super) fn sample_plane(&self, plane: &Buffer<u8>, region: &Region) -> Result<Vec<f64>> {
        let mut values = self.room_for(region, 1)?;
        let launch = |range| self.over_plane("sample_plane", plane, range);
        self.stage(region, launch, |field| values.push(field[0]))?;
        Ok(values)
    }

    /// Fills a plane with the reals that `give` returns for each range of cells in turn.
    pub(super) fn write_plane(
        &self,
        plane: &Buffer<u8>,
        mut give: impl FnMut(ops::Range<usize>) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let ([width, pitch], nx) = (self.row_bytes(), self.layout.size[0]);
        for rows in self.row_ranges() {
            let (given, mut padded) =
                (give(rows.start * nx..rows.end * nx)?, vec![0; rows.len() * pitch]);
            for (to, from) in padded.chunks_mut(pitch).zip(given.chunks(width)) {
                to[..width].copy_from_slice(from);
            }
            plane.write(rows.start * pitch, &padded)?;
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
            plane.read(rows.start * pitch, &mut padded)?;
            padded.chunks(pitch).try_for_each(|row| take(&row[..width]))?;
        }
        Ok(())
    }

    /// Without and with the padding.
    fn row_bytes(&self) -> [usize; 2] {
        [self.layout.size[0], self.layout.pitch()].map(|n| n * self.layout.precision.real_bytes())
    }

    fn row_ranges(&self) -> impl Iterator<Item = ops::Range<usize>> {
        let [nx, ny, nz] = self.layout.size;
        let at_once = (self.layout.staged_cells() / nx).max(1);
        (0..ny * nz).step_by(at_once).map(move |first| first..(first + at_once).min(ny * nz))
    }
}
