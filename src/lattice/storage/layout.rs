//! The addresses of one subdomain's cells in a plane of memory, whatever the storage scheme.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::IVec3;

use super::tiles::{Tiles, WIDEST_TILE};
use super::{Precision, Tuning, list_range};
use crate::device::{Device, Range};
use crate::error::Result;
use crate::lattice::geometry::{CellBox, CellRun, Cells, GHOST_DEPTH, Subdomain};
use crate::lattice::model::{Descriptor, LevelFrame, MomentClosure};

/// Fields pass between host and device in chunks of at most this many cells.
const STAGED_CELLS: usize = 1 << 20;

/// `Grid` in `cl/lattice/geometry/grid.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GridArgument {
    pub nx: i32,
    pub ny: i32,
    pub nz: i32,
    pub pitch: i32,
    pub first: i32,
    pub end: i32,
    pub ghosts: i32,
    pub rows: i32,
    pub low: [i32; 2],
    pub high: [i32; 2],
    pub margin: [i32; 2],
    pub tiles: u64,
}

/// One subdomain on one device.
#[derive(Clone, Debug)]
pub struct Layout {
    pub subdomain: Subdomain,
    /// There are none if it is dense.
    pub tiles: Option<Arc<Tiles>>,
    /// Where it lies, if it is a level of a refined grid.
    pub frame: Option<LevelFrame>,
    pub descriptor: Descriptor,
    pub precision: Precision,
    pub tuning: Tuning,
    pub on_cpu: bool,
    pub compute_units: usize,
    pub largest_buffer: u64,
    /// How the populations follow from the moments, if only those are stored.
    pub closure: MomentClosure,
}

impl Layout {
    /// A dense layout, whose tuning is still to be chosen.
    pub fn new(
        subdomain: Subdomain,
        descriptor: Descriptor,
        precision: Precision,
        device: &Device,
    ) -> Self {
        Self {
            subdomain,
            tiles: None,
            frame: None,
            descriptor,
            precision,
            tuning: Tuning::new(1, 1),
            on_cpu: device.info().is_cpu(),
            compute_units: device.info().multiprocessors(),
            largest_buffer: device.largest_buffer(),
            closure: MomentClosure::HERMITE,
        }
    }

    /// The same with only the tiles that this fluid needs. Their shape suits its present tuning.
    pub fn sparse(self, fluid: &Cells) -> Result<Self> {
        let tiles = Tiles::new(&self.subdomain, self.stored_box(), self.tuning.lanes, fluid)?;
        Ok(Self { tiles: Some(Arc::new(tiles)), ..self })
    }

    pub fn dimensions(&self) -> usize {
        self.descriptor.dimensions()
    }

    pub fn directions(&self) -> usize {
        self.descriptor.weights().len()
    }

    /// The ghost layers on each side. In-place streaming spills one layer beyond those that are
    /// filled, and along x they are whole vectors.
    fn ghosts(&self) -> IVec3 {
        let depths = IVec3::splat(GHOST_DEPTH as i32 + 1);
        IVec3::from(self.subdomain.is_cut())
            * depths.with_x(self.tuning.lanes.max(WIDEST_TILE) as i32)
    }

    /// The subdomain's cells, with each row padded to whole vectors.
    pub fn padded_box(&self) -> CellBox {
        let cells = self.subdomain.cells;
        let width = (cells.size().x as usize).next_multiple_of(self.tuning.lanes);
        CellBox { max: cells.max.with_x(cells.min.x + width as i32), ..cells }
    }

    /// The same with the ghosts.
    pub fn stored_box(&self) -> CellBox {
        self.padded_box().grown(self.ghosts())
    }

    /// The length of a stored row.
    pub fn pitch(&self) -> usize {
        self.stored_box().size().x as usize
    }

    /// The cells of a plane, with the ghosts and the padding.
    pub fn padded_cells(&self) -> usize {
        self.tiles.as_ref().map_or(self.stored_box().len(), |tiles| tiles.cell_count())
    }

    /// The place of a cell in a plane.
    pub fn index_of(&self, cell: IVec3) -> usize {
        if let Some(tiles) = &self.tiles {
            return tiles.index_of(cell);
        }
        let stored = self.stored_box();
        let (cell, size) = ((cell - stored.min).as_usizevec3(), stored.size().as_usizevec3());
        (cell.z * size.y + cell.y) * size.x + cell.x
    }

    /// Those of the subdomain's cells that are stored, in the order of the whole grid.
    pub fn stored_runs(&self) -> impl Iterator<Item = CellRun> {
        self.subdomain.cells.runs().flat_map(|run| {
            let parts = self.tiles.iter().flat_map(move |tiles| tiles.stored_parts(run));
            parts.chain(self.tiles.is_none().then_some(run))
        })
    }

    /// Whether it is large enough to repay kernels that are compiled for its size.
    pub fn is_large(&self) -> bool {
        self.padded_cells() > 1 << 15
    }

    /// Whether it is so small that the launches take a good part of a step on a GPU.
    pub fn is_launch_bound(&self) -> bool {
        self.padded_cells() <= 1 << 22
    }

    /// The size of a plane with one real for each cell.
    pub fn field_bytes(&self) -> usize {
        self.padded_cells().saturating_mul(self.precision.real_bytes())
    }

    /// The cells of a chunk between host and device.
    pub fn staged_cells(&self) -> usize {
        self.stored_box().len().clamp(64, STAGED_CELLS)
    }

    /// The size of such a chunk, with four reals for each cell.
    pub fn staging_bytes(&self) -> usize {
        4 * self.precision.real_bytes() * self.staged_cells()
    }

    pub fn grid(&self) -> GridArgument {
        let (Subdomain { grid, cells }, last) = (&self.subdomain, self.dimensions() - 1);
        let ([nx, ny, nz], ghosts) = (grid.as_ivec3().into(), self.ghosts());
        let before_last = |all: IVec3| [all.x, if last == 2 { all.y } else { 0 }];
        GridArgument {
            nx,
            ny,
            nz,
            pitch: self.pitch() as i32,
            first: cells.min[last],
            end: cells.max[last],
            ghosts: ghosts[last],
            rows: if last == 2 { self.stored_box().size().y } else { 1 },
            low: before_last(cells.min),
            high: before_last(cells.max),
            margin: before_last(ghosts),
            tiles: 0,
        }
    }

    /// A launch with a work-item for each cell.
    pub fn cell_range(&self) -> Range {
        match &self.tiles {
            Some(tiles) => list_range(tiles.corners.len() * tiles.cells_per_tile()),
            None => Range::grid(self.subdomain.cells.size().as_usizevec3().into(), [32, 2, 1]),
        }
    }
}
