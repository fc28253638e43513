//! The fluid's moments and the scalars' values, in regions and at single cells.

use glam::IVec3;
use ndarray::Array2;

use super::planes::{over_plane, sample_plane};
use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::geometry::Region;
use crate::lattice::partition::Block;
use crate::lattice::step::LevelView;
use crate::lattice::storage::list_range;
use crate::schedule::Launch;

/// The kernels that read the fluid's moments.
pub const MOMENT_KERNELS: &str = "lattice/measure/moments.cl";

/// The first `components` of what `map` makes of each cell's density and velocity.
pub fn moments_in(
    view: &LevelView<'_>,
    region: &Region,
    components: usize,
    map: impl Fn([f64; 4]) -> [f64; 4] + Sync,
) -> Result<Vec<f64>> {
    let sampler = |n, range| view.launch(n, MOMENT_KERNELS, "sample_moments", range);
    let select = |[ux, uy, uz, excess]: [f64; 4]| map([1.0 + excess, ux, uy, uz]);
    view.gather().collect(region, &sampler, components, select)
}

pub fn scalar_in(view: &LevelView<'_>, number: usize, region: &Region) -> Result<Vec<f64>> {
    let plane = |n: usize| view.blocks[n].scalars[number].values.current(0);
    let mut values = sample_plane(view.gather(), plane, region)?;
    values.iter_mut().for_each(|value| *value += view.blocks[0].scalars[number].scalar.reference);
    Ok(values)
}

/// Single cells that are read together.
pub struct CellList {
    cells: Vec<IVec3>,
    blocks: Vec<CellsInBlock>,
}

/// The cells of a list that lie in one block.
struct CellsInBlock {
    /// Their places in the whole list.
    places: Vec<usize>,
    cells: Buffer<[u32; 3]>,
    /// It has room for four reals from each cell.
    staged: Buffer<u8>,
}

impl CellList {
    pub fn new(blocks: &[Block], cells: Vec<IVec3>) -> Result<Self> {
        let in_block = |block: &Block| {
            let (device, layout) = (&block.device, block.layout());
            let is_own = |&n: &usize| layout.subdomain.contains(cells[n].as_usizevec3().into());
            let places: Vec<usize> = (0..cells.len()).filter(is_own).collect();
            let own: Vec<[u32; 3]> = places.iter().map(|&n| cells[n].as_uvec3().into()).collect();
            let staged =
                Buffer::new(device, "probes", 4 * layout.precision.real_bytes() * own.len())?;
            Ok(CellsInBlock { places, cells: Buffer::from_slice(device, "probes", &own)?, staged })
        };
        Ok(Self { blocks: blocks.iter().map(in_block).collect::<Result<_>>()?, cells })
    }

    /// A row for each cell: three components of the velocity, the excess density, and the scalars'
    /// differences from their references.
    pub fn read(&self, view: &LevelView<'_>) -> Result<Array2<f64>> {
        let width = 4 + view.blocks[0].scalars.len();
        view.gather().check_divergence()?;
        let mut rows = vec![0.0; self.cells.len() * width];
        for (n, (block, own)) in view.blocks.iter().zip(&self.blocks).enumerate() {
            let CellsInBlock { places, cells, staged } = own;
            let range = list_range(cells.len());
            let mut fetch = |launch: Launch, columns: std::ops::Range<usize>| -> Result<()> {
                launch.buffer(cells).value(cells.len() as u32).buffer(staged).builtin()?.run()?;
                let mut values = Vec::new();
                block.layout().precision.decode(&staged.to_vec()?, &mut values);
                for (place, own) in places.iter().zip(values.chunks(4)) {
                    rows[place * width..][columns.clone()].copy_from_slice(&own[..columns.len()]);
                }
                Ok(())
            };
            fetch(view.launch(n, MOMENT_KERNELS, "gather_moments", range)?, 0..4)?;
            for (scalar, column) in block.scalars.iter().zip(4..) {
                let launch = over_plane(block, "gather_plane", scalar.values.current(0), range)?;
                fetch(launch, column..column + 1)?;
            }
        }
        view.partition.ranks().sum(&mut rows)?;
        if let Some(n) = rows.chunks(width).position(|row| row[..4].iter().any(|v| !v.is_finite()))
        {
            let cell = self.cells[n].as_usizevec3().into();
            return Err(view.blocks[0].diverged(view.steps(), cell, None));
        }
        Ok(Array2::from_shape_fn((self.cells.len(), width), |(n, k)| rows[n * width + k]))
    }
}
