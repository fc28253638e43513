//! A buffer for the populations that enter along cut links, for a storage scheme that has no other
//! place for them.

use rayon::prelude::*;

use super::PopulationFormat;
use super::sweep::BufferedLinks;
use crate::device::{Buffer, Device};
use crate::error::Result;
use crate::lattice::geometry::Classification;

/// A real for each link of a [`Classification`]. It is empty if the scheme does not need it.
pub struct LinkBuffer {
    pub values: Buffer<u8>,
    is_used: bool,
}

impl LinkBuffer {
    pub fn new(device: &Device, format: &PopulationFormat, links: usize) -> Result<Self> {
        let is_used = format.scheme().has_link_buffer();
        let bytes = if is_used { links * format.layout.precision.real_bytes() } else { 0 };
        Ok(Self { values: Buffer::new(device, "boundaries", bytes)?, is_used })
    }

    /// The slot of each link, which is given by its cell and direction. A link of a cell that is
    /// not listed gets `u32::MAX`.
    pub fn slots(
        &self,
        classification: &Classification,
        links: impl IndexedParallelIterator<Item = ([u32; 3], u8)>,
    ) -> Vec<u32> {
        let slot = |(cell, direction)| match classification.is_listed(cell) {
            true => classification.link_index(cell, direction) as u32,
            false => u32::MAX,
        };
        if self.is_used { links.map(slot).collect() } else { Vec::new() }
    }

    /// What the sweep over these listed cells needs to find their links in the buffer.
    pub fn links_of(
        &self,
        classification: &Classification,
        cells: &[[u32; 3]],
    ) -> Result<Option<BufferedLinks>> {
        if !self.is_used {
            return Ok(None);
        }
        let cuts = |&cell: &[u32; 3]| {
            let first = classification.link_index(cell, 0);
            let links = classification.links[first..].iter();
            let own = links.take_while(|link| link.cell.as_uvec3() == cell.into());
            [own.map(|link| 1 << link.direction).sum(), first as u32]
        };
        let cuts: Vec<[u32; 2]> = cells.par_iter().map(cuts).collect();
        let cuts = Buffer::from_slice(self.values.device(), "listed cells", &cuts)?;
        Ok(Some(BufferedLinks { cuts, values: self.values.clone() }))
    }
}
