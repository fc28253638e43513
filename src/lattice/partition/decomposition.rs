//! The split of a grid into subdomains, one for each device of a cluster.

use std::ops::Range;

use glam::{BVec3, IVec3};

use super::Bisection;
use crate::cluster::{Cluster, Ranks};
use crate::device::Device;
use crate::error::{Result, invalid, require};
use crate::lattice::geometry::{CellBox, GHOST_DEPTH, GridSize, Subdomain};

/// The subdomains of a grid on all ranks. Blocks are numbered across all ranks.
#[derive(Clone)]
pub struct Partition {
    pub cluster: Cluster,
    pub grid: GridSize,
    pub subdomains: Vec<Subdomain>,
}

impl Partition {
    /// One block on one device.
    pub fn whole(device: &Device, grid: GridSize) -> Self {
        Self { cluster: device.into(), grid, subdomains: vec![Subdomain::whole(grid)] }
    }

    /// For each axis, the most blocks that a line along it meets.
    pub fn blocks_along_axes(&self) -> Vec<usize> {
        let boxes = || self.subdomains.iter().map(|own| own.cells);
        let met = |axis: usize, through: IVec3| {
            let is_met = |own: &CellBox| {
                (0..3).all(|k| k == axis || (own.min[k]..own.max[k]).contains(&through[k]))
            };
            boxes().filter(is_met).count()
        };
        let most = |axis| boxes().map(|own| met(axis, own.min)).max().unwrap_or(1);
        (0..self.grid.dimensions).map(most).collect()
    }

    /// Gives the blocks work in proportion to `shares`, or equal work if there are no shares.
    pub fn new(cluster: Cluster, bisection: &Bisection<'_>, shares: &[f64]) -> Result<Self> {
        let (blocks, grid) = (cluster.size(), bisection.grid);
        let shares = if shares.is_empty() { vec![1.0; blocks] } else { shares.to_vec() };
        require!(
            shares.len() == blocks && shares.iter().all(|share| share.is_finite() && *share > 0.0),
            "there are {blocks} blocks, and each needs a positive share; these are {shares:?}"
        );
        let boxes = bisection.split(CellBox::whole(grid), &shares).ok_or_else(|| {
            let along =
                |&k: &usize| format!("{} cells along {}", grid.cells[k], ["x", "y", "z"][k]);
            invalid!(
                "{} are too few for {blocks} blocks of at least {GHOST_DEPTH}; use fewer devices",
                Vec::from_iter(bisection.axes.iter().map(along)).join(" and ")
            )
        })?;
        let subdomains = boxes.into_iter().map(|cells| Subdomain { grid, cells }).collect();
        Ok(Self { cluster, grid, subdomains })
    }

    pub fn ranks(&self) -> &Ranks {
        self.cluster.ranks()
    }

    pub fn block_count(&self) -> usize {
        self.subdomains.len()
    }

    /// The axes across which any block is cut.
    pub fn is_cut(&self) -> BVec3 {
        self.subdomains.iter().fold(BVec3::FALSE, |all, own| all | own.is_cut())
    }

    /// The numbers of this rank's blocks.
    pub fn local_blocks(&self) -> Range<usize> {
        self.blocks_of(self.ranks().rank())
    }

    /// The numbers of a rank's blocks. There are none beyond the last rank.
    pub fn blocks_of(&self, rank: usize) -> Range<usize> {
        let per_rank = self.cluster.devices().len();
        let first = |rank: usize| rank.saturating_mul(per_rank).min(self.block_count());
        first(rank)..first(rank.saturating_add(1))
    }

    /// The device and the subdomain of each of this rank's blocks.
    pub fn local_subdomains(&self) -> impl Iterator<Item = (&Device, &Subdomain)> {
        self.cluster.devices().iter().zip(&self.subdomains[self.local_blocks()])
    }

    pub fn rank_of(&self, block: usize) -> usize {
        block / self.cluster.devices().len()
    }

    /// The block that owns a cell of the grid.
    pub fn block_at(&self, cell: IVec3) -> usize {
        self.subdomains.iter().position(|own| own.cells.contains(cell)).unwrap_or(0)
    }

    /// The layers across the last axis that a rank's blocks reach into.
    pub fn layers_of(&self, rank: usize) -> Range<usize> {
        let (last, own) = (self.grid.dimensions - 1, &self.subdomains[self.blocks_of(rank)]);
        let [first, end] = [
            own.iter().map(|own| own.cells.min[last]).min(),
            own.iter().map(|own| own.cells.max[last]).max(),
        ]
        .map(|layer| layer.map_or(self.grid.cells[last], |layer| layer as usize));
        first..end
    }
}
