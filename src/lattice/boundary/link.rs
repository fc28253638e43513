//! Cut links as the kernels see them. The structs are those of `cl/lattice/boundary/link.cl`, in
//! double precision.

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, UVec3};
use rayon::prelude::*;

use super::definition::{LinkTerm, OtherCell};
use crate::Formula;
use crate::device::Buffer;

/// The label of all the boundaries' device memory.
pub const LABEL: &str = "boundaries";

/// The variable that has the value of the node that a link meets, in `prescribed_part`.
pub const SOLID: &str = "solid";

/// The bits of a link's `offset` that have these names in the kernels.
pub const DEFERRED: u8 = 32;
pub const AT_OUTLET: u8 = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Link {
    pub cell: [u32; 3],
    pub boundary: u32,
    pub group: u32,
    pub direction: u8,
    pub other: u8,
    pub offset: u8,
    pub term: u8,
}

impl Link {
    /// The step to the other population's cell, before the offset gets its two bits.
    pub fn step_to_other(&self) -> IVec3 {
        [1, 3, 9].map(|unit| i32::from(self.offset) / unit % 3 - 1).into()
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LinkWeights {
    pub outgoing: f64,
    pub other: f64,
    pub prescribed: f64,
    pub fraction: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LinkPopulations {
    pub incoming: f64,
    pub outgoing: f64,
}

/// A link on the host. Its term gets a number when it goes to the device.
#[derive(Clone, Copy)]
pub struct WeightedLink {
    pub link: Link,
    pub weights: LinkWeights,
    pub term: Option<&'static LinkTerm>,
    /// The factor of the boundary's state in the incoming population.
    pub gain: f32,
    /// Its index among the links of the block's classification.
    pub cut: u32,
    /// Whether its cell lies in the overlap with another level, which then has the link's load.
    pub is_overlap: bool,
    /// Whether its population is stored only when those of all links have been computed.
    pub is_deferred: bool,
}

/// Where a scalar's link meets a solid that conducts it.
#[derive(Clone, Copy)]
pub struct Contact {
    pub node: u32,
    /// That of a unit of area, between the surface and the node.
    pub resistance: f64,
    /// Where the node finds what the link has taken. A link in an overlap has no such place.
    pub slot: Option<u32>,
}

/// The links of one block on its device.
pub struct LinkBuffers {
    pub links: Buffer<Link>,
    /// A [`LinkWeights`] and a [`LinkPopulations`] for each link.
    pub weights: Buffer<u8>,
    pub populations: Buffer<u8>,
    /// The numbers in the formulas of unsteady boundaries.
    pub numbers: Buffer<u8>,
}

/// The cut links of the fluid or of one scalar in one block.
pub struct LinkSet {
    /// In the order of their cells in memory. They are large, so sorting does not move them.
    pub unsorted: Vec<WeightedLink>,
    /// Their indices, sorted.
    order: Vec<u32>,
    /// The index and the state of each boundary that changes with time.
    pub unsteady: Vec<(usize, [Formula; 4])>,
    /// For each patch, the normal if it is an opening. It is empty if none is.
    pub normals: Vec<[f64; 3]>,
    /// The contacts of some links, by their `cut`.
    pub contacts: BTreeMap<u32, Contact>,
}

impl LinkSet {
    /// Sorts the links by boundary, so that the sums over each have few work-items contending.
    pub fn new(unsorted: Vec<WeightedLink>, unsteady: Vec<(usize, [Formula; 4])>) -> Self {
        let order = (0..unsorted.len() as u32).into_par_iter().collect();
        let mut set =
            Self { unsorted, order, unsteady, normals: Vec::new(), contacts: BTreeMap::new() };
        set.sort_by(|link| link.boundary);
        set
    }

    /// Sorts the links of each boundary by tile and direction, so that neighbouring work-items read
    /// neighbouring places of one plane. `tile` numbers the tile of a cell.
    pub fn sort_by_tile(&mut self, tile: impl Fn(IVec3) -> usize + Sync) {
        let keys = self.unsorted.par_iter().enumerate().map(|(n, WeightedLink { link, .. })| {
            // Bits that are shifted out spoil only the order, which changes no result.
            let place = (tile(UVec3::from(link.cell).as_ivec3()) as u64) << 5;
            (place | u64::from(link.direction)) << 32 | n as u64
        });
        let mut keys: Vec<u64> = keys.collect();
        keys.par_sort_unstable();
        keys.par_iter().map(|&key| key as u32).collect_into_vec(&mut self.order);
        self.sort_by(|link| link.boundary);
    }

    /// In the order that they have on the device.
    pub fn sorted(&self) -> impl IndexedParallelIterator<Item = &WeightedLink> {
        self.order.par_iter().map(|&n| &self.unsorted[n as usize])
    }

    /// Counts the links of the level's own cells, which come first, as far as `is_before` holds.
    pub fn owned_before(&self, is_before: impl Fn(&Link) -> bool) -> usize {
        self.order.partition_point(|&n| {
            let own = &self.unsorted[n as usize];
            !own.is_overlap && is_before(&own.link)
        })
    }

    /// Where the links of a patch lie, if it has any. They must not be in several groups.
    pub fn links_of(&self, patch: usize) -> Option<Range<u32>> {
        let is_own = |own: &WeightedLink| own.link.boundary as usize == patch;
        let first = self.sorted().position_first(is_own)?;
        Some(first as u32..self.sorted().position_last(is_own)? as u32 + 1)
    }

    /// The neighbouring cells, before wrapping, of which some term reads all populations.
    pub fn cells_read_whole(&self) -> impl Iterator<Item = IVec3> {
        let reading = self
            .unsorted
            .iter()
            .filter(|own| own.term.is_some_and(|term| term.other_cell != OtherCell::Unused));
        reading.map(|own| UVec3::from(own.link.cell).as_ivec3() + own.link.step_to_other())
    }

    /// The terms that any link has, by name, so that equal sets give the same program.
    pub fn terms(&self) -> Vec<&'static LinkTerm> {
        let add = |mut terms: Vec<&'static LinkTerm>, term: &'static LinkTerm| {
            if !terms.iter().any(|&known| std::ptr::eq(known, term)) {
                terms.push(term);
            }
            terms
        };
        let parts = self.unsorted.par_iter().filter_map(|own| own.term).fold(Vec::new, add);
        let mut terms = parts.reduce(Vec::new, |all, more| more.into_iter().fold(all, add));
        terms.sort_by_key(|term| term.function);
        terms
    }

    /// Sorts the links by a number, after those of the level's own cells, and else keeps their order.
    pub fn sort_by(&mut self, number: impl Fn(&Link) -> u32 + Sync) {
        let key = |own: &WeightedLink| (own.is_overlap, number(&own.link));
        let mut keyed: Vec<_> =
            self.sorted().map(key).zip(&self.order).map(|own| (own.0, *own.1)).collect();
        if keyed.par_windows(2).any(|pair| pair[0].0 > pair[1].0) {
            keyed.par_sort_by_key(|own| own.0);
            keyed.par_iter().map(|own| own.1).collect_into_vec(&mut self.order);
        }
    }
}
