//! The part of a time step that depends only on where the tasks act, and not on their parameters.

use rayon::prelude::*;

use super::TaskId;
use super::sweeps::BlockSweeps;
use crate::error::Result;
use crate::lattice::boundary::BlockWalls;
use crate::lattice::geometry::{
    CellMap, Classification, CutLink, LinkFinder, MIN_CELLS_PER_THREAD, WallElements,
};
use crate::lattice::partition::{Block, Partition};
use crate::lattice::storage::LinkBuffer;

/// Areas are added up as integers in units of one over this, so that their order does not matter.
const AREA_SCALE: f64 = (1 << 24) as f64;

/// The classified cells and links of a level. Each vector of blocks has those of this rank.
pub struct LevelTopology {
    pub map: CellMap,
    pub classifications: Vec<Classification>,
    pub link_buffers: Vec<LinkBuffer>,
    pub walls: Vec<BlockWalls>,
    pub sweeps: Vec<BlockSweeps>,
    /// The wetted area of each patch.
    pub areas: Vec<f64>,
    /// The number of the fluid's cut links at each patch, on all ranks.
    link_counts: Vec<u64>,
}

impl LevelTopology {
    /// Classifies every cell, and writes the flags of the blocks.
    pub fn new(partition: &Partition, blocks: &[Block], map: CellMap) -> Result<Self> {
        let finder = LinkFinder { map: &map, descriptor: &blocks[0].layout().descriptor };
        let (mut classifications, mut link_buffers) = (Vec::new(), Vec::new());
        for block in blocks {
            let format = &block.fluid.format;
            let classification =
                Classification::new(finder, &format.layout.subdomain, format.rows())?;
            link_buffers.push(LinkBuffer::new(&block.device, format, classification.links.len())?);
            classifications.push(classification);
        }
        let (mut walls, mut sweeps) = (Vec::new(), Vec::new());
        for (n, elements) in WallElements::of_all(finder, &classifications).into_iter().enumerate()
        {
            walls.push(BlockWalls::new(&blocks[n], elements)?);
            let flags = blocks[n].layout().flags(&map, &classifications[n])?;
            blocks[n].flags.write(0, &flags)?;
            sweeps.push(BlockSweeps::new(
                &blocks[n],
                &map,
                (&classifications[n], &flags),
                &link_buffers[n],
                &walls[n],
            )?);
        }
        // For each patch, the number of its links and its area.
        let mut sums = vec![[0u64; 2]; map.patches.len()];
        let area = |link: &CutLink| {
            let (c, met) = (finder.velocity(link.direction), &link.intersection);
            let counts = c.length_squared() == 1 && !map.level.is_overlap(link.cell);
            if counts { (met.area_along(c.into()) * AREA_SCALE).round() as u64 } else { 0 }
        };
        let patch = |link: &CutLink| link.intersection.boundary;
        let parts =
            classifications.par_iter().flat_map(|own| own.links.par_chunks(MIN_CELLS_PER_THREAD));
        let stretches = parts.flat_map_iter(|part| part.chunk_by(|a, b| patch(a) == patch(b)));
        let found =
            stretches.map(|own| (patch(&own[0]), [own.len() as u64, own.iter().map(area).sum()]));
        for (patch, own) in found.collect::<Vec<_>>() {
            sums[patch] = [0, 1].map(|k| sums[patch][k] + own[k]);
        }
        partition.ranks().sum(&mut sums)?;
        let (link_counts, areas) =
            sums.iter().map(|&[links, area]| (links, area as f64 / AREA_SCALE)).unzip();
        Ok(Self { map, classifications, link_buffers, walls, sweeps, areas, link_counts })
    }

    /// The number of the fluid's cut links on all ranks.
    pub fn link_count(&self) -> u64 {
        self.link_counts.iter().sum()
    }

    /// The patches through which fluid passes on this level.
    pub fn open_patches(&self) -> impl Iterator<Item = usize> {
        (0..self.areas.len())
            .filter(|&n| self.areas[n] > 0.0 && !self.map.patches[n].topology.is_impermeable)
    }

    /// Whether any link meets the boundary of one of these tasks.
    pub fn meets_any(&self, tasks: &[TaskId]) -> bool {
        let mut patches = self.map.patches.iter().zip(&self.link_counts);
        patches.any(|(patch, &links)| links > 0 && tasks.contains(&TaskId(patch.task)))
    }
}
