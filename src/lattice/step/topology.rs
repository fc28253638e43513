//! The part of a time step that depends only on where the tasks act, and not on their parameters.

use rayon::prelude::*;

use super::sweeps::BlockSweeps;
use crate::error::Result;
use crate::lattice::boundary::BlockWalls;
use crate::lattice::geometry::{CellMap, Classification, CutLink, LinkFinder, WallElements};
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
    /// The number of the fluid's cut links on all ranks.
    pub link_count: u64,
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
        // The first sum counts the links, and the others are the areas.
        let mut sums = vec![0u64; 1 + map.patches.len()];
        let area = |link: &CutLink| {
            let (c, met) = (finder.velocity(link.direction), &link.intersection);
            (c.length_squared() == 1 && !map.level.is_overlap(link.cell))
                .then(|| (met.boundary, (met.area_along(c.into()) * AREA_SCALE).round() as u64))
        };
        for Classification { links, .. } in &classifications {
            sums[0] += links.len() as u64;
            let areas: Vec<_> = links.par_iter().filter_map(area).collect();
            areas.into_iter().for_each(|(patch, area)| sums[1 + patch] += area);
        }
        partition.ranks().sum(&mut sums)?;
        let areas = sums[1..].iter().map(|&sum| sum as f64 / AREA_SCALE).collect();
        Ok(Self { map, classifications, link_buffers, walls, sweeps, areas, link_count: sums[0] })
    }
}
