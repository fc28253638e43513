//! A scalar's links in the advective form: their correction, and the count of what passes them.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::link::{LABEL, LinkBuffers, LinkSet, WeightedLink};
use crate::device::{Buffer, Program};
use crate::error::Result;
use crate::lattice::geometry::CellMap;
use crate::lattice::partition::Block;
use crate::lattice::storage::list_range;
use crate::schedule::{Launch, Memory, Task};

/// These are in `cl/lattice/boundary/scalar_link.cl` too.
const NO_ENTRY: u32 = u32::MAX;
const FOLLOWS: u32 = 1;
const IS_OPEN: u32 = 2;

/// `ScalarLink` in that file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ScalarLink {
    pub next: u32,
    pub role: u32,
    pub node: u32,
    pub slot: u32,
}

/// What the links of one block share with the solids that conduct their scalar.
#[derive(Clone)]
pub struct ContactBuffers {
    /// The nodes' values.
    pub solids: Memory<u8>,
    /// What each link has taken from its node.
    pub heat: Buffer<u8>,
}

pub struct AdvectedLinks {
    scalar: usize,
    roles: Buffer<ScalarLink>,
    contacts: Option<ContactBuffers>,
    /// After a measurement, each open link has its speed and its cell's value here.
    pub carried: Buffer<u8>,
}

impl AdvectedLinks {
    pub fn new(
        (block, scalar): (&Block, usize),
        map: &CellMap,
        links: &LinkSet,
        contacts: Option<ContactBuffers>,
    ) -> Result<Self> {
        let is_open =
            |own: &WeightedLink| !map.patches[own.link.boundary as usize].topology.is_impermeable;
        let role = |own: &WeightedLink| {
            let contact = links.contacts.get(&own.cut);
            let [node, slot] = [contact.map(|own| own.node), contact.and_then(|own| own.slot)]
                .map(|own| own.unwrap_or(NO_ENTRY));
            ScalarLink { next: NO_ENTRY, role: if is_open(own) { IS_OPEN } else { 0 }, node, slot }
        };
        let mut roles: Vec<ScalarLink> = links.sorted().map(role).collect();
        let passes = |own: &WeightedLink| {
            is_open(own) || own.weights.outgoing != 1.0 || own.weights.prescribed != 0.0
        };
        let passing = links.sorted().zip(0..u32::MAX).filter(|own| passes(own.0));
        let mut passing: Vec<_> = passing.map(|(own, n)| (own.link.cell, n)).collect();
        passing.par_sort_unstable();
        for pair in passing.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            roles[pair[0].1 as usize].next = pair[1].1;
            roles[pair[1].1 as usize].role |= FOLLOWS;
        }
        let open = roles.iter().rposition(|own| own.role & IS_OPEN != 0).map_or(0, |last| last + 1);
        let carried =
            Buffer::zeroed(&block.device, LABEL, 2 * open * block.layout().precision.real_bytes())?;
        Ok(Self {
            scalar,
            roles: Buffer::from_slice(&block.device, LABEL, &roles)?,
            contacts,
            carried,
        })
    }

    /// Binds `CONTACT_PARAMETERS`.
    pub fn bind_contacts(&self, launch: Launch) -> Launch {
        self.contacts
            .iter()
            .fold(launch, |launch, own| launch.buffer(&self.roles).current(&own.solids))
    }

    /// Corrects the populations, or else leaves them to differ by what enters. With `gathers`, it
    /// gathers them first.
    pub fn task(
        &self,
        block: &Block,
        (program, buffers): (&Program, &LinkBuffers),
        (gathers, is_measuring): (bool, bool),
    ) -> Result<Task> {
        let (count, own) = (buffers.links.len(), &block.scalars[self.scalar]);
        let launch = own.populations.launch(program, "advect_links", list_range(count));
        let launch = launch.buffer(&buffers.links).value(count as u32).buffer(&buffers.populations);
        let launch =
            launch.buffer(&buffers.weights).buffer(&buffers.numbers).value(u32::from(gathers));
        let launch = match self.contacts {
            Some(_) => self.bind_contacts(launch),
            None => launch.buffer(&self.roles).buffer(&block.staging),
        };
        let launch = launch.buffer(&block.flags).buffer(&own.fixer).buffer(own.gained()?);
        let launch = launch
            .buffer(self.contacts.as_ref().map_or(&block.staging, |own| &own.heat))
            .buffer(&self.carried);
        let launch = launch.value(u32::from(is_measuring)).value(own.scalar.diffusivity as f32);
        block.bind_published(launch.current(&own.values)).builtin()
    }
}
