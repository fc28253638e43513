//! The moment representation, which stores the density, the velocity and the stress of each cell.
//! Its kernels are in `cl/lattice/storage/moments`.

use glam::IVec3;
use rayon::prelude::*;

use super::scheme::StorageScheme;
use crate::device::{Device, DeviceInfo, Range, Source};
use crate::error::{Result, require};
use crate::lattice::geometry::{CellBox, GridSize};
use crate::lattice::model::{CollisionModel, Descriptor};
use crate::lattice::storage::flags::has_bulk;
use crate::lattice::storage::sweep::SweptBox;
use crate::lattice::storage::{Layout, Precision, SweepCells, list_range};
use crate::schedule::Launch;

pub struct MomentScheme;

impl StorageScheme for MomentScheme {
    fn name(&self) -> &'static str {
        "moments"
    }

    fn content(&self) -> &'static str {
        "moments"
    }

    fn check_collision(&self, model: CollisionModel) -> Result<()> {
        require!(
            model.definition().closure.is_some(),
            "moment storage holds only the result of the `regularized` or the `cumulant` collision; \
             choose one of those, or another storage"
        );
        Ok(())
    }

    fn default_collision(&self) -> CollisionModel {
        CollisionModel::Regularized
    }

    fn rounds_stochastically(&self, precision: Precision) -> bool {
        precision == Precision::F16
    }

    fn holds_scalars(&self) -> bool {
        false
    }

    fn can_fuse_scalar(&self, layout: &Layout) -> bool {
        layout.tuning.lanes == 1
    }

    fn is_faster_on_gpus(&self, grid: GridSize, blocks: usize, _: Precision) -> bool {
        // A small grid cannot fill a GPU with tiles, and a thin one fills them mostly with halos.
        let cells = grid.cells.iter().map(|&n| n as f64).product::<f64>();
        cells >= 2e6 * blocks as f64 && grid.axes().iter().all(|&n| n >= 32)
    }

    fn is_in_place(&self) -> bool {
        false
    }

    fn planes(&self, descriptor: &Descriptor) -> usize {
        let d = descriptor.dimensions();
        d + d * (d + 1) / 2
    }

    fn packed_planes(&self, layout: &Layout) -> usize {
        // A GPU's widest load has 16 bytes. Packs of doubles are slower than their planes.
        let packs = layout.tuning.lanes == 1 && layout.precision != Precision::F64;
        let most = if packs { 16 / layout.precision.stored_bytes() } else { 1 };
        most.min(self.planes(&layout.descriptor) - 1)
    }

    fn has_plane_for_each_direction(&self) -> bool {
        false
    }

    fn can_be_sparse(&self) -> bool {
        false
    }

    fn thinnest_sweep(&self, layout: &Layout) -> IVec3 {
        let [across, rows] = tile(layout);
        IVec3::new((across * layout.tuning.lanes) as i32, rows as i32, 1)
    }

    fn extra_cells(&self, layout: &Layout) -> usize {
        // These are the places of `face_buffer.cl`.
        let grid = layout.grid();
        let (layers, rows) = ((grid.end - grid.first + 2) as usize, grid.rows as usize);
        let halo = halo_rows(layout);
        let beyond_x = layers * (rows + 2 * halo) * layout.tuning.lanes;
        (beyond_x + (layers * halo + rows) * layout.pitch()).saturating_mul(2)
    }

    fn has_link_buffer(&self) -> bool {
        true
    }

    fn include_access(&self, layout: &Layout, source: Source) -> Source {
        (source.switch("MOMENTS", true).define("BULK_LANES", layout.tuning.lanes))
            .define("REBUILD", layout.closure.function)
            .include(layout.closure.kernel)
            .include("lattice/storage/moments/access.cl")
    }

    fn incoming_kernel(&self) -> &'static str {
        "lattice/storage/moments/incoming.cl"
    }

    fn arriving_kernel(&self) -> &'static str {
        "lattice/storage/moments/arriving.cl"
    }

    fn mass_kernel(&self) -> &'static str {
        "lattice/storage/moments/mass.cl"
    }

    fn include_sweep(
        &self,
        device: &Device,
        layout: &Layout,
        cells: &SweepCells,
        source: Source,
    ) -> Source {
        let ([across, rows], [change_row, stay_in_row]) =
            (tile(layout), exchanged_directions(layout));
        let source = match cells {
            SweepCells::Bulk { .. } => source.registers(device, tile_registers(layout)),
            SweepCells::Listed { .. } => source,
        };
        let closed = match cells {
            SweepCells::Bulk { closed_axes, .. } if layout.is_large() => closed_axes.to_string(),
            SweepCells::Bulk { .. } | SweepCells::Listed { .. } => "closed".to_owned(),
        };
        source
            .switch("SKIP_SOLID", matches!(cells, SweepCells::Bulk { parts: Some(_), .. }))
            .define("CLOSED", closed)
            .define("TILE_X", across)
            .define("TILE_Y", rows)
            .define("CHANGE_ROW", change_row)
            .define("STAY_IN_ROW", stay_in_row)
            .include("lattice/storage/moments/march.cl")
    }

    fn bulk_parts(
        &self,
        layout: &Layout,
        cells: CellBox,
        flags: &[u8],
        skip_solid: bool,
    ) -> Option<Vec<[i32; 3]>> {
        skip_solid.then(|| marches(layout, cells, flags))
    }

    fn launch_sweep(
        &self,
        layout: &Layout,
        cells: &SweepCells,
        launch: &dyn Fn(Range) -> Launch,
    ) -> Launch {
        match cells {
            SweepCells::Bulk { flags, cells, parts, closed_axes, .. } => {
                let ([across, rows, layers], length) = tiling(layout, *cells);
                let groups = parts
                    .as_ref()
                    .map_or([across, rows, layers.div_ceil(length)], |own| [own.len(), 1, 1]);
                let items = tile_items(layout);
                let launch =
                    launch(Range::grid([groups[0] * items, groups[1], groups[2]], [items, 1, 1]));
                let launch =
                    launch.buffer(flags).value(SweptBox::new(*cells, length)).value(*closed_axes);
                parts.iter().fold(launch, Launch::buffer)
            }
            SweepCells::Listed { cells, links } => {
                let launch =
                    launch(list_range(cells.len())).buffer(cells).value(cells.len() as u32);
                links
                    .iter()
                    .fold(launch, |launch, links| launch.buffer(&links.cuts).buffer(&links.values))
            }
        }
    }

    fn tunings(
        &self,
        on_cpu: bool,
        precision: Precision,
        is_refined: bool,
    ) -> &'static [(usize, usize, usize)] {
        match (on_cpu, precision) {
            (true, _) => &[(8, 32, 4)],
            (false, Precision::F16) => &[(1, 384, 12), (1, 192, 6)],
            // A narrow tile follows the outline of a level and of its bodies more closely.
            (false, Precision::F32) if is_refined => &[(1, 192, 6), (1, 256, 4), (1, 320, 10)],
            (false, Precision::F32) => &[(1, 352, 11), (1, 192, 6), (1, 256, 4)],
            (false, Precision::F64) => &[(1, 320, 10), (1, 256, 4), (1, 192, 6)],
        }
    }

    fn check_tuning(&self, layout: &Layout, device: &DeviceInfo) -> Result<()> {
        let ([change_row, stay_in_row], items) = (exchanged_directions(layout), tile_items(layout));
        let reals = items * (change_row * layout.tuning.lanes + stay_in_row);
        let bytes = reals * layout.precision.real_bytes();
        require!(
            items <= device.largest_work_group && bytes as u64 + 256 <= device.local_memory,
            "with its halo that work-group has {items} items and {bytes} bytes of local memory, \
             which is more than the device allows"
        );
        Ok(())
    }
}

/// The work-items of a tile along x and y, without its halo.
fn tile(layout: &Layout) -> [usize; 2] {
    let tuning = layout.tuning;
    let rows = if layout.dimensions() == 3 { tuning.rows.clamp(1, tuning.group) } else { 1 };
    [tuning.group / rows, rows]
}

/// The rows of a tile's halo on each side. In two dimensions a layer is a single row.
fn halo_rows(layout: &Layout) -> usize {
    layout.dimensions() - 2
}

/// The work-items of a tile and its halo.
fn tile_items(layout: &Layout) -> usize {
    let [across, rows] = tile(layout);
    (across + 2) * (rows + 2 * halo_rows(layout))
}

/// The number of directions that change their row within a layer, and of those that move along it.
fn exchanged_directions(layout: &Layout) -> [usize; 2] {
    let changes_row = |c: &&[i32; 3]| layout.dimensions() == 3 && c[1] != 0;
    let all = || layout.descriptor.velocities().iter();
    [all().filter(changes_row).count(), all().filter(|c| !changes_row(c) && c[0] != 0).count()]
}

/// The tiles of a box along x and y with its layers, and the most layers of one march.
fn tiling(layout: &Layout, cells: CellBox) -> ([usize; 3], usize) {
    let ([across, rows], size) = (tile(layout), cells.size().as_usizevec3());
    let [height, layers] = if layout.dimensions() == 3 { [size.y, size.z] } else { [1, size.y] };
    let tiles = [(size.x / layout.tuning.lanes).div_ceil(across), height.div_ceil(rows), layers];
    // A march rebuilds two layers more than it updates, but a device needs many work-groups. On a
    // refined grid the other levels have some too. Where the tiles take several waves of work-groups, long
    // marches drift apart, and no longer share their halos in the cache.
    let least = if layout.frame.is_some() { 16 } else { 8 };
    let most = if tiles[0] * tiles[1] > 4 * layout.compute_units { 32 } else { 64 };
    let length = (tiles.iter().product::<usize>() / (18 * layout.compute_units)).clamp(least, most);
    (tiles, layers.div_ceil(((layers + length / 2) / length).max(1)).max(1))
}

/// The number of a tile, a first layer and a count, for each march that has cells of the bulk.
fn marches(layout: &Layout, cells: CellBox, flags: &[u8]) -> Vec<[i32; 3]> {
    let (([across, rows, _], length), last) = (tiling(layout, cells), layout.dimensions() - 1);
    let shape = MomentScheme.thinnest_sweep(layout);
    let of_tile = |tile: usize| {
        let min = cells.min + shape * IVec3::new((tile % across) as i32, (tile / across) as i32, 0);
        let has_work = |&layer: &i32| {
            let mut min = min;
            min[last] = layer;
            let own = CellBox { min, max: min + shape }.intersection(&cells);
            own.rows().any(|row| has_bulk(&flags[layout.index_of(row)..][..own.size().x as usize]))
        };
        let layers = Vec::from_iter((cells.min[last]..cells.max[last]).filter(has_work));
        let stretches = layers.chunk_by(|a, b| a + 1 == *b);
        let parts =
            stretches.flat_map(|own| own.chunks(own.len().div_ceil(own.len().div_ceil(length))));
        Vec::from_iter(parts.map(|own| [tile as i32, own[0], own.len() as i32]))
    };
    let mut all: Vec<_> = (0..across * rows).into_par_iter().flat_map_iter(of_tile).collect();
    // Marches that run at the same time share their halos in the cache.
    all.sort_by_key(|own| own[1] / length as i32);
    all
}

/// The limit on the registers of a tile's work-item.
fn tile_registers(layout: &Layout) -> usize {
    let words = layout.tuning.lanes * layout.precision.real_bytes() / 4;
    registers_for(tile_items(layout), words * (layout.directions() + 45))
}

/// The most registers with which one of NVIDIA's multiprocessors has the same occupancy as with
/// `least`. Each warp of 32 work-items lies in one quarter of the multiprocessor, and each quarter
/// has 512 registers for each lane.
fn registers_for(items: usize, least: usize) -> usize {
    let each = |groups: usize| 512 / (groups * items.div_ceil(32)).div_ceil(4) / 8 * 8;
    (2..).map(each).take_while(|&each| each >= least).last().unwrap_or(each(1)).min(255)
}

#[cfg(test)]
mod tests {
    use super::registers_for;

    #[test]
    fn the_fullest_quarter_of_a_multiprocessor_limits_the_registers() {
        // Of 17 warps one quarter has 5, and of twice 15 it has 8.
        assert_eq!(registers_for(528, 64), 96);
        assert_eq!(registers_for(476, 64), 64);
    }
}
