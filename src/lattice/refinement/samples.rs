//! The values of the coarse cells on both sides of an interface, which its stencils read.

use bytemuck::{Pod, Zeroable};
use glam::IVec3;
use rayon::prelude::*;

use super::level_pair::LevelPair;
use super::route::{Delivery, LABEL, Route};
use crate::device::Buffer;
use crate::error::{Result, collect_in_order};
use crate::lattice::geometry::CellContent;
use crate::lattice::step::LevelView;
use crate::lattice::storage::list_range;
use crate::schedule::{Launch, Schedule};

const KERNELS: &str = "lattice/refinement/samples.cl";

/// The bit of a sample's place that says that the fine level has made it.
pub const FINE_SAMPLE: u32 = 1 << 31;

/// `SampledCell` in `cl/lattice/refinement/samples.cl`.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct SampledCell {
    pub cell: [i32; 3],
    pub children: u32,
}

impl Ord for SampledCell {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        let key = |&Self { cell: [x, y, z], children }: &Self| (z, y, x, children);
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for SampledCell {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

/// Each array has an entry for the coarse level and one for the fine level.
pub struct Samples {
    /// The covered cells in the order of memory, each with the fine cells that give its mean.
    covered: Vec<(IVec3, SampledCell)>,
    routes: [Route<SampledCell>; 2],
    /// The cells that each block samples.
    cells: [Vec<Buffer<SampledCell>>; 2],
    /// The values of the fluid, and then those of each scalar.
    values: Vec<[Delivery; 2]>,
}

impl Samples {
    /// `wanted` has each coarse cell after the number of a block that reads it.
    pub fn new(
        pair: LevelPair<'_>,
        levels: &[LevelView<'_>],
        wanted: &[(usize, IVec3)],
    ) -> Result<Self> {
        let cells = pair.coarse_overlap();
        let covered =
            collect_in_order(cells.par_iter().map(|&cell| Ok((cell, children_of(pair, cell)?))))?;
        let route = |level: usize| {
            let all = wanted.par_iter().map(|&(block, cell)| (block, sample_of(&covered, cell)));
            let own =
                all.filter_map(|(block, (own, sample))| (own == level).then_some((block, sample)));
            Route::new(levels[level].partition, own, |own| own.cell.into())
        };
        let (routes, block) = ([route(0)?, route(1)?], &levels[0].blocks[0]);
        let upload = |route: &Route<SampledCell>| {
            let blocks = levels[0].blocks.iter().zip(levels[0].partition.local_blocks());
            let cells = blocks.map(|(block, n)| {
                Buffer::from_slice(&block.device, LABEL, &Vec::from_iter(route.made_by(n)))
            });
            cells.collect::<Result<Vec<_>>>()
        };
        let bytes = 4 * block.layout().precision.real_bytes();
        let values = block
            .all_populations()
            .map(|_| Ok([routes[0].delivery(bytes)?, routes[1].delivery(bytes)?]));
        Ok(Self {
            cells: [upload(&routes[0])?, upload(&routes[1])?],
            values: values.collect::<Result<_>>()?,
            covered,
            routes,
        })
    }

    /// The place of a coarse cell's values among those that a block reads.
    pub fn place(&self, block: usize, cell: IVec3) -> u32 {
        let (level, sample) = sample_of(&self.covered, cell);
        self.routes[level].place(block, sample) + level as u32 * FINE_SAMPLE
    }

    /// Binds the values of the fluid (0) or of a scalar (from 1 on), for this rank's n-th block.
    pub fn bind(&self, launch: Launch, set: usize, n: usize) -> Launch {
        self.values[set].iter().fold(launch, |launch, own| launch.buffer(&own.read[n]))
    }

    /// Takes the samples on the coarse level (0) or on the fine one (1).
    pub fn take(&self, levels: &[LevelView<'_>], level: usize) -> Result<Schedule> {
        let (view, mut all) = (&levels[level], Schedule::new());
        for (n, (block, cells)) in view.blocks.iter().zip(&self.cells[level]).enumerate() {
            let launch = |kernel| view.launch(n, KERNELS, kernel, list_range(cells.len()));
            let scalars =
                block.scalars.iter().map(|own| Ok(launch("restrict_plane")?.current(&own.values)));
            for (launch, values) in
                [launch("restrict_moments")].into_iter().chain(scalars).zip(&self.values)
            {
                let launch = launch?.buffer(cells).value(cells.len() as u32);
                all = all.then(launch.buffer(&values[level].made[n]).builtin()?);
            }
        }
        Ok(all)
    }

    /// Brings the samples of both levels to their readers.
    pub fn deliver(&self) -> Schedule {
        self.values
            .iter()
            .flatten()
            .fold(Schedule::new(), |all, own| all.then(own.schedule.clone()))
    }
}

/// The level that has a coarse cell's values, and its cells that give them.
fn sample_of(covered: &[(IVec3, SampledCell)], cell: IVec3) -> (usize, SampledCell) {
    let key = |cell: IVec3| [cell.z, cell.y, cell.x];
    match covered.binary_search_by_key(&key(cell), |own| key(own.0)) {
        Ok(n) => (1, covered[n].1),
        Err(_) => (0, SampledCell { cell: cell.into(), children: 1 }),
    }
}

/// The fluid children on a cell's own side of any wall, or else the nearest fine cell.
fn children_of(pair: LevelPair<'_>, cell: IVec3) -> Result<SampledCell> {
    let first = pair.first_child(cell);
    let is_source = |&n: &i32| {
        let child = first + IVec3::new(n & 1, n >> 1 & 1, n >> 2);
        matches!(pair.fine.find(child), CellContent::Fluid(_))
            && pair.sees(cell, pair.offset(cell, child))
    };
    Ok(match (0..1 << pair.fine.grid.dimensions).filter(is_source).map(|n| 1 << n).sum() {
        0 => SampledCell { cell: pair.fine_cell_for(cell)?.into(), children: 1 },
        children => SampledCell { cell: first.into(), children },
    })
}
