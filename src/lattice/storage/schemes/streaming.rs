//! What the schemes that store populations have in common. Their kernels are in
//! `cl/lattice/storage/populations`.

use super::scheme::StorageScheme;
use crate::device::{Device, DeviceInfo, Range, Source};
use crate::error::Result;
use crate::lattice::geometry::GridSize;
use crate::lattice::model::{CollisionModel, Descriptor};
use crate::lattice::storage::layout::LayerRange;
use crate::lattice::storage::{Layout, Precision, SweepCells, list_range};
use crate::schedule::Launch;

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

    fn is_faster_on_gpus(&self, _: GridSize, _: usize, precision: Precision) -> bool {
        (self.is_faster_on_gpus)(precision)
    }

    fn is_in_place(&self) -> bool {
        self.is_in_place
    }

    fn planes(&self, descriptor: &Descriptor) -> usize {
        descriptor.velocities().len()
    }

    fn crossing_planes(&self, descriptor: &Descriptor, axis: usize, way: i32) -> usize {
        descriptor.velocities().iter().filter(|c| c[axis] == way).count()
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

    fn include_sweep(&self, _: &Device, _: &Layout, cells: &SweepCells, source: Source) -> Source {
        let skip_solid = matches!(cells, SweepCells::Bulk { skip_solid: true, .. });
        source.switch("SKIP_SOLID", skip_solid).include("lattice/storage/populations/sweep.cl")
    }

    fn launch_sweep(
        &self,
        layout: &Layout,
        cells: &SweepCells,
        launch: &dyn Fn(Range) -> Launch,
    ) -> Launch {
        match cells {
            SweepCells::Bulk { flags, layers, .. } => {
                launch(bulk_range(layout, layers)).buffer(flags).value(*layers)
            }
            SweepCells::Listed { cells, .. } => {
                launch(list_range(cells.len())).buffer(cells).value(cells.len() as u32)
            }
        }
    }

    fn tunings(&self, on_cpu: bool, _: Precision) -> &'static [(usize, usize, usize)] {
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
fn bulk_range(layout: &Layout, layers: &LayerRange) -> Range {
    let (vectors, group) = (layout.pitch() / layout.tuning.lanes, layout.tuning.group);
    let ny = layout.subdomain.grid.cells[1];
    let rows_for = |width: usize| [width, (group / width).min(ny), 1];
    let shape = match (layout.on_cpu, layout.is_large()) {
        // pocl compiles anew for each shape of work-group, so all small grids take the same shape.
        (true, false) => [1, group.min(8), 1],
        (true, true) => rows_for(vectors.div_ceil(vectors.div_ceil(group))),
        (false, _) => {
            let widths = [1, 2, 4].map(|parts| (group / parts).max(32).min(group));
            rows_for(
                widths.into_iter().min_by_key(|&w| vectors.next_multiple_of(w)).unwrap_or(group),
            )
        }
    };
    let mut size = [vectors, ny, 1];
    size[layout.subdomain.axis()] = layers.count();
    Range::grid(size, shape)
}
