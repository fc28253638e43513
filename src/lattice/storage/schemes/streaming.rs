//! What the schemes that store populations have in common. Their kernels are in
//! `cl/lattice/storage/populations`.

use glam::IVec3;

use super::scheme::StorageScheme;
use crate::device::{Device, DeviceInfo, Range, Source};
use crate::error::Result;
use crate::lattice::geometry::{CellBox, GridSize};
use crate::lattice::model::{CollisionModel, Descriptor};
use crate::lattice::storage::sweep::SweptBox;
use crate::lattice::storage::{Layout, Precision, SweepCells, Tuning, list_range};
use crate::schedule::Launch;

/// A row of a work-group has at least this many work-items, which read whole cache lines.
const NARROWEST_GROUP: usize = 8;

/// A scheme with a plane for each direction.
pub struct StreamingScheme {
    pub name: &'static str,
    pub is_in_place: bool,
    pub is_faster_on_gpus: fn(Precision) -> bool,
}

impl StorageScheme for StreamingScheme {
    fn name(&self) -> &'static str {
        self.name
    }

    fn content(&self) -> &'static str {
        "populations"
    }

    fn check_collision(&self, _: CollisionModel) -> Result<()> {
        Ok(())
    }

    fn default_collision(&self) -> CollisionModel {
        CollisionModel::Trt
    }

    fn rounds_stochastically(&self, _: Precision) -> bool {
        false
    }

    fn holds_scalars(&self) -> bool {
        true
    }

    fn can_fuse_scalar(&self, _: &Layout) -> bool {
        false
    }

    fn is_faster_on_gpus(&self, _: GridSize, _: usize, precision: Precision) -> bool {
        (self.is_faster_on_gpus)(precision)
    }

    fn is_in_place(&self) -> bool {
        self.is_in_place
    }

    fn planes(&self, descriptor: &Descriptor) -> usize {
        descriptor.velocities().len()
    }

    fn packed_planes(&self, _: &Layout) -> usize {
        1
    }

    fn has_plane_for_each_direction(&self) -> bool {
        true
    }

    fn can_be_sparse(&self) -> bool {
        true
    }

    fn thinnest_sweep(&self, layout: &Layout) -> IVec3 {
        IVec3::new((NARROWEST_GROUP * layout.tuning.lanes) as i32, 1, 1)
    }

    fn extra_cells(&self, _: &Layout) -> usize {
        0
    }

    fn has_link_buffer(&self) -> bool {
        false
    }

    fn include_access(&self, _: &Layout, source: Source) -> Source {
        source.switch("MOMENTS", false).include("lattice/storage/populations/access.cl")
    }

    fn incoming_kernel(&self) -> &'static str {
        "lattice/storage/populations/incoming.cl"
    }

    fn arriving_kernel(&self) -> &'static str {
        "lattice/storage/populations/arriving.cl"
    }

    fn mass_kernel(&self) -> &'static str {
        "lattice/storage/populations/mass.cl"
    }

    fn include_sweep(
        &self,
        _: &Device,
        layout: &Layout,
        cells: &SweepCells,
        source: Source,
    ) -> Source {
        let skip_solid = matches!(cells, SweepCells::Bulk { skip_solid: true, .. });
        let has_vectors = matches!(cells, SweepCells::Bulk { .. }) && layout.tuning.lanes > 1;
        source
            .switch("PLAIN_COPY", has_vectors && layout.on_cpu && layout.is_large())
            .switch("SKIP_SOLID", skip_solid)
            .include("lattice/storage/populations/sweep.cl")
    }

    fn bulk_parts(
        &self,
        layout: &Layout,
        cells: CellBox,
        flags: &[u8],
        _: bool,
    ) -> Option<Vec<[i32; 3]>> {
        layout.tiles_with_bulk(cells, flags)
    }

    fn launch_sweep(
        &self,
        layout: &Layout,
        cells: &SweepCells,
        launch: &dyn Fn(Range) -> Launch,
    ) -> Launch {
        match cells {
            SweepCells::Bulk { flags, cells, parts, .. } => {
                // A scalar shares these cells with the fluid, whose scheme may list other parts.
                let tiles = parts.as_ref().filter(|_| layout.tiles.is_some());
                let range = match tiles.zip(layout.tiles.as_ref()) {
                    Some((listed, all)) => {
                        let Tuning { lanes, group, .. } = layout.tuning;
                        Range::linear(listed.len() * all.cells_per_tile() / lanes, group)
                    }
                    None => bulk_range(layout, cells),
                };
                let launch = launch(range).buffer(flags).value(SweptBox::new(*cells, 1));
                tiles.iter().fold(launch, |launch, own| launch.buffer(own).value(own.len() as u32))
            }
            SweepCells::Listed { cells, .. } => {
                launch(list_range(cells.len())).buffer(cells).value(cells.len() as u32)
            }
        }
    }

    fn tunings(&self, on_cpu: bool, _: Precision, _: bool) -> &'static [(usize, usize, usize)] {
        match on_cpu {
            true => &[(8, 128, 8), (4, 128, 8), (16, 128, 8)],
            false => &[(4, 128, 8), (2, 128, 8), (2, 256, 8), (4, 256, 8)],
        }
    }

    fn check_tuning(&self, _: &Layout, _: &DeviceInfo) -> Result<()> {
        Ok(())
    }
}

/// Work-groups run along x, and take in several rows where the rows are short.
fn bulk_range(layout: &Layout, cells: &CellBox) -> Range {
    let ([width, rows, layers], group) = (cells.size().as_usizevec3().into(), layout.tuning.group);
    let vectors = width / layout.tuning.lanes;
    let rows_for = |width: usize| [width, (group / width).min(rows), 1];
    let shape = match (layout.on_cpu, layout.is_large()) {
        // pocl compiles anew for each shape of work-group, so all small grids take the same shape.
        (true, false) => [1, group.min(8), 1],
        (true, true) => rows_for(vectors.div_ceil(vectors.div_ceil(group))),
        (false, _) if vectors <= NARROWEST_GROUP => rows_for(NARROWEST_GROUP.min(group)),
        (false, _) => {
            let widths = [1, 2, 4].map(|parts| (group / parts).max(32).min(group));
            rows_for(
                widths.into_iter().min_by_key(|&w| vectors.next_multiple_of(w)).unwrap_or(group),
            )
        }
    };
    Range::grid([vectors, rows, layers], shape)
}
