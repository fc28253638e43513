//! The tiles that a sparse block stores, after Tomczak and Szafran, IEEE Trans. Parallel Distrib.
//! Syst. 29, 1865 (2018).

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use glam::IVec3;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::lattice::geometry::{CellBox, CellRun, Cells, GHOST_DEPTH, Subdomain, neighbourhood};

/// The most cells of a tile along x.
pub const WIDEST_TILE: usize = 8;

/// The cells of a tile along each axis. With four lanes, a tile is one warp of a GPU.
///
/// A GPU reads memory in pieces of 8 or 16 cells, and the rounder a piece is, the less solid it has.
pub fn tile_shape(dimensions: usize, lanes: usize) -> IVec3 {
    match (dimensions, lanes) {
        (2, _) => IVec3::new(8, 16, 1),
        (_, ..=4) => IVec3::new(4, 4, 8),
        _ => IVec3::new(8, 4, 4),
    }
}

/// The table of `cl/lattice/geometry/grid.cl`.
#[derive(Debug)]
pub struct Tiles {
    pub shape: IVec3,
    /// The first cell of the first tile.
    origin: IVec3,
    counts: IVec3,
    /// The slot of every tile, which is 0 if it is not stored.
    slots: Vec<u32>,
    /// The first cell of each stored tile, from slot 1 on.
    pub corners: Vec<IVec3>,
}

impl Tiles {
    /// The tiles of the `stored` box that hold a subdomain's fluid or that of its ghosts. The cells
    /// beside those are stored too, because populations wait there.
    pub fn new(
        subdomain: &Subdomain,
        stored: CellBox,
        lanes: usize,
        fluid: &Cells,
    ) -> Result<Self> {
        let (grid, shape) = (subdomain.grid, tile_shape(subdomain.grid.dimensions, lanes));
        let counts = (stored.size() + shape - 1) / shape;
        let count = CellBox { min: IVec3::ZERO, max: counts }.len();
        if count >= 1 << 28 {
            let size = grid.axes();
            return Err(Error::Memory(format!(
                "a sparse grid of {size:?} cells has too many tiles"
            )));
        }
        let mut own =
            Self { shape, origin: stored.min, counts, slots: Vec::new(), corners: Vec::new() };
        let (filled, nx) = (subdomain.with_ghosts(GHOST_DEPTH), grid.cells[0] as i32);
        let needed = Vec::from_iter((0..count).map(|_| AtomicBool::new(false)));
        (0..filled.row_count()).into_par_iter().map(|n| filled.row(n)).for_each(|row| {
            let (image, tile_rows) = (grid.wrapped(row), own.rows_around(subdomain, row));
            for run in fluid.row(image.y as usize, image.z as usize) {
                for shift in [-nx, 0, nx] {
                    let start = (run.start as i32 + shift).max(filled.min.x);
                    let end = (run.end as i32 + shift).min(filled.max.x);
                    if start < end {
                        let entries = own.entries_around(subdomain, &tile_rows, start..end);
                        entries.for_each(|n| needed[n].store(true, Relaxed));
                    }
                }
            }
        });
        own.slots = needed.into_iter().map(|own| own.into_inner().into()).collect();
        let tiles = CellBox { min: IVec3::ZERO, max: counts }.cells();
        for (slot, tile) in own.slots.iter_mut().zip(tiles).filter(|entry| *entry.0 != 0) {
            own.corners.push(own.origin + tile * shape);
            *slot = own.corners.len() as u32;
        }
        Ok(own)
    }

    /// The first entry of each row of tiles that holds a row of cells or a row beside it.
    fn rows_around(&self, subdomain: &Subdomain, row: IVec3) -> Vec<usize> {
        let steps = neighbourhood(subdomain.grid.dimensions).filter(|step| step.x == 0);
        let entry = |step| self.entry(subdomain.stored_place(row + step).with_x(self.origin.x));
        let mut firsts = Vec::from_iter(steps.map(entry));
        firsts.sort_unstable();
        firsts.dedup();
        firsts
    }

    /// The entries in those rows of the tiles that hold some cells along x, and their neighbours.
    fn entries_around(
        &self,
        subdomain: &Subdomain,
        tile_rows: &[usize],
        cells: Range<i32>,
    ) -> impl Iterator<Item = usize> {
        let column = |x| {
            (subdomain.stored_place(IVec3::X * x).x - self.origin.x) as usize
                / self.shape.x as usize
        };
        let columns = (column(cells.start)..column(cells.end - 1) + 1)
            .chain([column(cells.start - 1), column(cells.end)]);
        columns.flat_map(|column| tile_rows.iter().map(move |first| first + column))
    }

    /// The first of the runs of one row of the subdomain that cannot be fluid.
    pub fn first_unstored(&self, subdomain: &Subdomain, runs: &[CellRun]) -> Option<CellRun> {
        let row = IVec3::new(0, runs.first()?.y as i32, runs.first()?.z as i32);
        let tile_rows = self.rows_around(subdomain, row);
        runs.iter().copied().find(|run| {
            let cells = run.start as i32..run.end as i32;
            self.entries_around(subdomain, &tile_rows, cells).any(|n| self.slots[n] == 0)
        })
    }

    fn entry(&self, cell: IVec3) -> usize {
        let tile = (cell - self.origin) / self.shape;
        ((tile.z * self.counts.y + tile.y) * self.counts.x + tile.x) as usize
    }

    pub fn cells_per_tile(&self) -> usize {
        self.shape.element_product() as usize
    }

    /// The cells of a plane, with those of slot 0.
    pub fn cell_count(&self) -> usize {
        (self.corners.len() + 1) * self.cells_per_tile()
    }

    /// The cells of the tile that starts at a corner.
    pub fn tile_at(&self, corner: IVec3) -> CellBox {
        CellBox { min: corner, max: corner + self.shape }
    }

    pub fn slot_of(&self, cell: IVec3) -> usize {
        self.slots[self.entry(cell)] as usize
    }

    pub fn index_of(&self, cell: IVec3) -> usize {
        let within = (cell - self.origin) % self.shape;
        let row = within.z * self.shape.y + within.y;
        self.slot_of(cell) * self.cells_per_tile() + (row * self.shape.x + within.x) as usize
    }

    /// The parts of a run that are stored.
    pub fn stored_parts(&self, run: CellRun) -> impl Iterator<Item = CellRun> {
        let cell = |x: usize| IVec3::new(x as i32, run.y as i32, run.z as i32);
        let entries = self.entry(cell(run.start))..=self.entry(cell(run.end - 1));
        let stretches = self.slots[entries].chunk_by(|a, b| (*a == 0) == (*b == 0));
        stretches.filter(|slots| slots[0] != 0).filter_map(move |slots| {
            let [first, last] =
                [slots[0], slots[slots.len() - 1]].map(|slot| self.corners[slot as usize - 1]);
            run.within(&CellBox { min: first, max: last + self.shape })
        })
    }

    /// The number of the words of [`Tiles::table`].
    pub fn table_len(&self) -> usize {
        self.slots.len() + 3 * self.corners.len()
    }

    /// The slots, followed by the corners.
    pub fn table(&self) -> Vec<u32> {
        let corners = self.corners.iter().flat_map(|corner| corner.as_uvec3().to_array());
        self.slots.iter().copied().chain(corners).collect()
    }
}

/// The share of a whole grid that the tiles of this fluid take.
pub fn stored_share(whole: &Subdomain, fluid: &Cells) -> Result<f64> {
    let tiles = Tiles::new(whole, whole.cells, WIDEST_TILE, fluid)?;
    Ok(tiles.cell_count() as f64 / whole.cells.len() as f64)
}
