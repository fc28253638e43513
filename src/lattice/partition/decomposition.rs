//! The split of a grid into subdomains, one for each device of a cluster, and their neighbours.

use crate::cluster::{Cluster, Ranks};
use crate::device::Device;
use crate::error::{Result, require};
use crate::lattice::geometry::{GHOST_DEPTH, GridSize, Subdomain};

/// The block beyond one side of another.
#[derive(Clone, Copy)]
pub struct Neighbour {
    /// 0 is the lower side, and 1 the upper.
    pub side: usize,
    pub block: usize,
}

/// The subdomains of a grid on all ranks. Blocks are numbered across all ranks.
///
/// The subdomains are slabs across the last axis, so their neighbours form a ring.
pub struct Partition {
    pub cluster: Cluster,
    pub grid: GridSize,
    /// The first layer of each block, and the end of the last block.
    cuts: Vec<usize>,
}

impl Partition {
    /// Gives the blocks layers in proportion to `shares`, or equal numbers if there are no shares.
    pub fn new(cluster: Cluster, grid: GridSize, shares: &[f64]) -> Result<Self> {
        let blocks = cluster.size();
        let shares = if shares.is_empty() { vec![1.0; blocks] } else { shares.to_vec() };
        require!(
            shares.len() == blocks && shares.iter().all(|share| share.is_finite() && *share > 0.0),
            "there are {blocks} blocks, and each needs a positive share; these are {shares:?}"
        );
        let (layers, all) = (grid.cells[grid.dimensions - 1], shares.iter().sum::<f64>());
        let cut =
            |n: usize| (shares[..n].iter().sum::<f64>() / all * layers as f64).round() as usize;
        let cuts: Vec<usize> = (0..=blocks).map(cut).collect();
        require!(
            blocks == 1 || cuts.windows(2).all(|ends| ends[1] - ends[0] >= GHOST_DEPTH),
            "{layers} cells along {} are too few for {blocks} blocks of at least {GHOST_DEPTH}; \
             use fewer devices, or put the longest side last",
            ["y", "z"][grid.dimensions - 2]
        );
        Ok(Self { cluster, grid, cuts })
    }

    pub fn ranks(&self) -> &Ranks {
        self.cluster.ranks()
    }

    pub fn block_count(&self) -> usize {
        self.cuts.len() - 1
    }

    /// The axis across which the grid is split.
    pub fn axis(&self) -> usize {
        self.grid.dimensions - 1
    }

    /// The numbers of this rank's blocks.
    pub fn local_blocks(&self) -> std::ops::Range<usize> {
        self.cluster.first()..self.cluster.first() + self.cluster.devices().len()
    }

    /// The device and the subdomain of each of this rank's blocks.
    pub fn local_subdomains(&self) -> impl Iterator<Item = (&Device, Subdomain)> {
        let subdomains = self.local_blocks().map(|block| self.spanning(block, block + 1));
        self.cluster.devices().iter().zip(subdomains)
    }

    /// The cells of all blocks of a rank. There are none beyond the last rank.
    pub fn subdomain_of_rank(&self, rank: usize) -> Subdomain {
        let per_rank = self.cluster.devices().len();
        let first = |rank: usize| rank.saturating_mul(per_rank).min(self.block_count());
        self.spanning(first(rank), first(rank.saturating_add(1)))
    }

    pub fn rank_of(&self, block: usize) -> usize {
        block / self.cluster.devices().len()
    }

    /// The neighbours of a block. With `is_periodic`, the first block and the last are neighbours.
    pub fn neighbours(&self, block: usize, is_periodic: bool) -> impl Iterator<Item = Neighbour> {
        let count = self.block_count();
        let ring = [(block + count - 1) % count, (block + 1) % count].into_iter().enumerate();
        ring.filter(move |&(side, _)| count > 1 && (is_periodic || block != [0, count - 1][side]))
            .map(|(side, block)| Neighbour { side, block })
    }

    fn spanning(&self, first: usize, end: usize) -> Subdomain {
        Subdomain { grid: self.grid, layers: self.cuts[first]..self.cuts[end] }
    }
}
