//! The deferred links of a block whose sweep takes their populations itself.

use bytemuck::{Pod, Zeroable};
use glam::UVec3;
use rayon::prelude::*;

use super::LinkGroup;
use super::link::{LABEL, Link};
use crate::device::{Buffer, Source};
use crate::error::Result;
use crate::lattice::storage::PopulationFormat;
use crate::schedule::Launch;

/// `PulledLink` in `cl/lattice/boundary/pull.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PulledLink {
    pub at: u32,
    pub direction: u32,
    pub link: u32,
    pub group: u32,
}

pub struct PulledLinks {
    lanes: usize,
    table: Buffer<u32>,
    populations: Buffer<u8>,
    groups: Buffer<LinkGroup>,
}

impl PulledLinks {
    /// Whether that pays for a block. The cells of a scheme with a link buffer pull from that one.
    pub fn suit(format: &PopulationFormat) -> bool {
        !format.scheme().has_link_buffer() && format.layout.is_launch_bound()
    }

    /// `deferred` has the numbers of those among the `links`, and `populations` will have theirs.
    pub fn new(
        format: &PopulationFormat,
        (links, deferred): (&[Link], &[u32]),
        populations: &Buffer<u8>,
        groups: &Buffer<LinkGroup>,
    ) -> Result<Self> {
        let (layout, lanes) = (&format.layout, format.rows().lanes);
        let record = |&link: &u32| {
            let Link { cell, direction, group, .. } = links[link as usize];
            let at = layout.index_of(UVec3::from(cell).as_ivec3()) as u32;
            PulledLink { at, direction: direction.into(), link, group }
        };
        let mut records: Vec<_> = deferred.par_iter().map(record).collect();
        records.par_sort_by_key(|own| own.at);
        let words = size_of::<PulledLink>() / size_of::<u32>();
        let head = (layout.padded_cells() / lanes + 1).div_ceil(words);
        let first =
            |vector| head + records.partition_point(|own| (own.at as usize) < vector * lanes);
        let mut table: Vec<u32> =
            (0..head * words).into_par_iter().map(|n| first(n) as u32).collect();
        table.extend(bytemuck::cast_slice::<_, u32>(&records));
        let table = Buffer::from_slice(groups.device(), LABEL, &table)?;
        Ok(Self { lanes, table, populations: populations.clone(), groups: groups.clone() })
    }

    /// Appends what the sweep needs, with such links or without.
    pub fn include(links: Option<&Self>, source: Source) -> Source {
        let source = source.switch("PULLS_LINKS", links.is_some());
        links.iter().fold(source, |source, own| {
            source.define("PULLED_LANES", own.lanes).include("lattice/boundary/pull.cl")
        })
    }

    /// Binds `PULL_PARAMETERS`.
    pub fn bind(links: Option<&Self>, launch: Launch) -> Launch {
        links.iter().fold(launch, |launch, own| {
            launch.buffer(&own.table).buffer(&own.populations).buffer(&own.groups)
        })
    }
}
