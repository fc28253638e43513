//! What the rest of the solver asks of a storage scheme.

use glam::IVec3;

use crate::device::{Device, DeviceInfo, Range, Source};
use crate::error::Result;
use crate::lattice::geometry::{CellBox, GridSize};
use crate::lattice::model::{CollisionModel, Descriptor};
use crate::lattice::storage::{Layout, Precision, SweepCells};
use crate::schedule::Launch;

/// A way to keep the state of the cells in device memory, and to stream it.
pub trait StorageScheme: Sync {
    /// Its name in case files and checkpoints.
    fn name(&self) -> &'static str;

    /// What it stores, as checkpoints name it. Schemes with the same content read the same
    /// checkpoints.
    fn content(&self) -> &'static str;

    /// Refuses a collision whose result it cannot hold.
    fn check_collision(&self, model: CollisionModel) -> Result<()>;

    fn default_collision(&self) -> CollisionModel;

    fn rounds_stochastically(&self, precision: Precision) -> bool;

    /// Whether scalars can use it too.
    fn holds_scalars(&self) -> bool;

    /// Whether the bulk's sweep can update a scalar too, with `FUSED_SCALAR` defined as 1.
    fn can_fuse_scalar(&self, layout: &Layout) -> bool;

    /// Whether it outruns the default scheme on GPUs, for a grid in this many blocks.
    fn is_faster_on_gpus(&self, grid: GridSize, blocks: usize, precision: Precision) -> bool;

    /// Whether it has one set of planes, with a kernel for even steps and one for odd steps.
    fn is_in_place(&self) -> bool;

    /// The number of values that it stores for each cell.
    fn planes(&self, descriptor: &Descriptor) -> usize;

    /// How many of them are best interleaved. It is a power of two that divides all but the last one.
    fn packed_planes(&self, layout: &Layout) -> usize;

    /// Whether the values are the populations, so that a neighbour needs only some of them.
    fn has_plane_for_each_direction(&self) -> bool;

    /// Whether it can sweep over the tiles of a sparse block.
    fn can_be_sparse(&self) -> bool;

    /// The fewest cells along each axis for which a launch of the bulk is efficient. Along x they
    /// are whole vectors.
    fn thinnest_sweep(&self, layout: &Layout) -> IVec3;

    /// The places that each plane needs after those of the cells.
    fn extra_cells(&self, layout: &Layout) -> usize;

    /// Whether populations from a body wait in a link buffer. Only listed cells can read that
    /// buffer.
    fn has_link_buffer(&self) -> bool;

    /// Appends its `access.cl`, through which all kernels load and store cells.
    fn include_access(&self, layout: &Layout, source: Source) -> Source;

    /// Its `incoming.cl`, through which boundaries store populations.
    fn incoming_kernel(&self) -> &'static str;

    /// Its `arriving.cl`, through which the bodies that move load what enters a cell.
    fn arriving_kernel(&self) -> &'static str;

    /// Its `mass.cl`, through which interfaces conserve mass.
    fn mass_kernel(&self) -> &'static str;

    /// Appends the kernels that sweep over these cells, to a source that has `update_cell`.
    fn include_sweep(
        &self,
        device: &Device,
        layout: &Layout,
        cells: &SweepCells,
        source: Source,
    ) -> Source;

    /// The parts of a box that the bulk's launch takes, in the form that its kernel reads, unless it
    /// takes the whole box. With `skip_solid`, much of the block is solid.
    fn bulk_parts(
        &self,
        layout: &Layout,
        cells: CellBox,
        flags: &[u8],
        skip_solid: bool,
    ) -> Option<Vec<[i32; 3]>>;

    /// Chooses the range of a sweep, calls `launch` with it, and binds the arguments that say which
    /// cells to update.
    fn launch_sweep(
        &self,
        layout: &Layout,
        cells: &SweepCells,
        launch: &dyn Fn(Range) -> Launch,
    ) -> Launch;

    /// The lanes, work-group sizes and rows that a trial compares. The first is the fastest on an
    /// H100, or on pocl. With `is_refined` they are for a level of a refined grid.
    fn tunings(
        &self,
        on_cpu: bool,
        precision: Precision,
        is_refined: bool,
    ) -> &'static [(usize, usize, usize)];

    /// Refuses a tuning whose sweep exceeds the device's limits.
    fn check_tuning(&self, layout: &Layout, device: &DeviceInfo) -> Result<()>;
}
