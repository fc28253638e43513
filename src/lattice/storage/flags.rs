//! The byte that says of each stored cell which launch updates it.

use glam::IVec3;
use rayon::prelude::*;

use super::Layout;
use crate::error::{Result, invalid};
use crate::lattice::geometry::{CellBox, CellMap, CellRun, Classification};

/// The values of a cell's flag.
#[derive(Clone, Copy)]
pub enum CellFlag {
    /// The launch over a box updates the cell.
    Bulk = 0,
    /// A launch over a list of cells updates it, or else the halo exchange does.
    Listed = 1,
    Solid = 2,
}

/// This bit is added to the flags of the fluid in the overlap with another level.
pub const OVERLAP_FLAG: u8 = 4;

/// The device adds this bit where a body that moves has covered the fluid.
pub const COVERED_FLAG: u8 = 8;

/// Whether the launch over a box updates any of the cells with these flags.
pub fn has_bulk(flags: &[u8]) -> bool {
    flags.iter().any(|flag| flag & !OVERLAP_FLAG == CellFlag::Bulk as u8)
}

impl Layout {
    /// The flag of every stored cell, the ghosts and the padding included.
    pub fn flags(&self, map: &CellMap, classification: &Classification) -> Result<Vec<u8>> {
        let mut flags = vec![CellFlag::Solid as u8; self.padded_cells()];
        match &self.tiles {
            None => (flags.par_chunks_mut(self.pitch()).enumerate())
                .for_each(|(n, flags)| self.mark_fluid(map, self.stored_box().row(n), flags)),
            Some(tiles) => {
                self.require_stored(map)?;
                let stored = flags.par_chunks_mut(tiles.cells_per_tile()).skip(1);
                stored.zip(&tiles.corners).for_each(|(flags, &corner)| {
                    let rows = flags.chunks_mut(tiles.shape.x as usize);
                    (tiles.tile_at(corner).rows().zip(rows))
                        .for_each(|(first, flags)| self.mark_fluid(map, first, flags));
                });
            }
        }
        for (_, cell) in &classification.listed {
            flags[self.index_of(cell.map(|index| index as i32).into())] = CellFlag::Listed as u8;
        }
        let overlap =
            map.level.overlap.runs().iter().filter_map(|run| run.within(&self.subdomain.cells));
        for cell in overlap.flat_map(CellRun::cells) {
            let flag = &mut flags[self.index_of(cell)];
            *flag |= if *flag == CellFlag::Solid as u8 { 0 } else { OVERLAP_FLAG };
        }
        Ok(flags)
    }

    /// In a sparse block, the first cell of each tile that reaches into a box and has work for the
    /// bulk's launch.
    pub fn tiles_with_bulk(&self, cells: CellBox, flags: &[u8]) -> Option<Vec<[i32; 3]>> {
        let tiles = self.tiles.as_ref()?;
        let stored = flags.chunks(tiles.cells_per_tile()).skip(1).zip(&tiles.corners);
        let swept = stored.filter(|&(flags, &corner)| {
            has_bulk(flags) && !tiles.tile_at(corner).intersection(&cells).is_empty()
        });
        Some(swept.map(|(_, corner)| corner.to_array()).collect())
    }

    /// Marks the fluid among some cells of a row, from `first` on.
    fn mark_fluid(&self, map: &CellMap, first: IVec3, flags: &mut [u8]) {
        let (own, nx, image) =
            (self.subdomain.cells, map.grid.cells[0] as i32, map.grid.wrapped(first));
        let mut mark = |start: i32, end: i32, flag: CellFlag| {
            let [start, end] = [start, end].map(|x| (x - first.x).clamp(0, flags.len() as i32));
            flags[start as usize..end.max(start) as usize].fill(flag as u8);
        };
        let shifts: &[i32] = if self.subdomain.is_cut().x { &[-nx, 0, nx] } else { &[0] };
        for run in map.fluid_in_row(image.y as usize, image.z as usize) {
            let (start, end) = (run.start as i32, run.end as i32);
            shifts.iter().for_each(|shift| mark(start + shift, end + shift, CellFlag::Listed));
            if own.contains(first.with_x(own.min.x)) {
                mark(start.max(own.min.x), end.min(own.max.x), CellFlag::Bulk);
            }
        }
    }

    /// A sparse grid has no memory for the cells that its expected obstacles cover.
    fn require_stored(&self, map: &CellMap) -> Result<()> {
        let Some(tiles) = &self.tiles else { return Ok(()) };
        let fluid = Vec::from_iter(map.fluid_in(self.subdomain.cells));
        let rows = fluid.par_chunk_by(|a, b| a.row() == b.row());
        let Some(run) = rows.find_map_first(|row| tiles.first_unstored(&self.subdomain, row))
        else {
            return Ok(());
        };
        Err(invalid!(
            "the sparse grid has no memory for the fluid from cell {:?} on; schedule the obstacles that it was built for first",
            &[run.start, run.y, run.z][..self.dimensions()]
        ))
    }
}
