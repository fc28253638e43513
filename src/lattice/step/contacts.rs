//! The links of one level that meet the solids which conduct a scalar.

use std::sync::Arc;

use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::boundary::{Contact, ContactBuffers, LinkSet};
use crate::lattice::conduction::{LABEL, LinkConductance, Solids};
use crate::lattice::geometry::{Classification, CutLink, LinkFinder};
use crate::lattice::model::LevelFrame;
use crate::lattice::partition::{Block, Partition};
use crate::schedule::{Schedule, Task};

pub struct LevelContacts {
    pub solids: Arc<Solids>,
    pub buffers: Vec<ContactBuffers>,
    /// The level's own links on all ranks, in the order of their slots.
    pub links: Vec<LinkConductance>,
    /// Takes from the nodes what the links have given to the fluid in this step.
    pub take_heat: Schedule,
}

/// The contact of a link of the fluid, without its slot.
pub fn contact_of(
    solids: &Solids,
    (finder, frame): (LinkFinder<'_>, LevelFrame),
    link: &CutLink,
) -> Option<Contact> {
    let (map, met) = (finder.map, &link.intersection);
    let point = frame.point_to_coarsest(
        map.grid.centre(link.cell) - met.fraction * finder.velocity(link.direction).as_dvec3(),
    );
    let (node, resistance) = solids.network.contact(
        map.patches[met.boundary].task,
        (point, met.normal.as_dvec3()),
        frame.measure(1),
    )?;
    Some(Contact { node, resistance, slot: None })
}

impl LevelContacts {
    /// Gives the contacts of each block's links their slots, in an order that no split changes.
    pub fn new(
        solids: &Arc<Solids>,
        (partition, blocks): (&Partition, &[Block]),
        (finder, classifications): (LinkFinder<'_>, &[Classification]),
        sets: &mut [LinkSet],
    ) -> Result<Self> {
        let (frame, dimensions) = (blocks[0].frame(), partition.grid.dimensions);
        let key = |node: u32, link: &CutLink| {
            [
                node,
                link.cell.z as u32,
                link.cell.y as u32,
                link.cell.x as u32,
                link.direction.into(),
            ]
        };
        let (mut keys, mut links, unit) = (Vec::new(), Vec::new(), frame.measure(dimensions - 1));
        for (set, classification) in sets.iter().zip(classifications) {
            for (own, contact) in set
                .unsorted
                .iter()
                .filter(|own| !own.is_overlap)
                .filter_map(|own| Some((own, set.contacts.get(&own.cut)?)))
            {
                let link = &classification.links[own.cut as usize];
                let area = link.intersection.area_along(finder.velocity(link.direction).into());
                let [conductance, area, resistance] =
                    [f64::from(own.gain) * unit, area * unit, contact.resistance]
                        .map(|own| own as f32);
                keys.push(key(contact.node, link));
                links.push(LinkConductance { node: contact.node, conductance, area, resistance });
            }
        }
        let mut all = Vec::from_iter(
            partition.ranks().concat(keys)?.into_iter().zip(partition.ranks().concat(links)?),
        );
        all.sort_unstable_by_key(|own| own.0);
        for (set, classification) in sets.iter_mut().zip(classifications) {
            for (&cut, contact) in &mut set.contacts {
                let slot = all.binary_search_by_key(
                    &key(contact.node, &classification.links[cut as usize]),
                    |own| own.0,
                );
                contact.slot = slot.ok().map(|own| own as u32);
            }
        }
        let mut met = Vec::from_iter(all.iter().zip(0..).map(|(own, slot)| [own.1.node, slot]));
        met.dedup_by_key(|own| own[0]);
        let (count, bytes) = (met.len(), all.len() * blocks[0].layout().precision.real_bytes());
        met.push([0, all.len() as u32]);

        let (mut buffers, mut merged, mut take_heat) = (Vec::new(), Vec::new(), Schedule::new());
        for (block, copy) in blocks.iter().zip(&solids.copies) {
            let heat = Buffer::zeroed(&block.device, LABEL, bytes)?;
            merged.push(if partition.block_count() > 1 {
                Buffer::new(&block.device, LABEL, bytes)?
            } else {
                heat.clone()
            });
            let launch = copy
                .launch("take_heat", count)
                .buffer(&Buffer::from_slice(&block.device, LABEL, &met)?)
                .buffer(&merged[buffers.len()]);
            take_heat = take_heat.then(
                launch.value(frame.measure(dimensions) as f32).buffer(&copy.states).builtin()?,
            );
            buffers.push(ContactBuffers { solids: copy.values.clone(), heat });
        }
        if partition.block_count() > 1 && count > 0 {
            take_heat = Schedule::from(merge_heat(partition, &buffers, merged)).then(take_heat);
        }
        Ok(Self {
            solids: solids.clone(),
            buffers,
            links: all.into_iter().map(|own| own.1).collect(),
            take_heat,
        })
    }
}

/// Each slot is zero in all blocks but one, so adding their bytes merges them.
fn merge_heat(partition: &Partition, buffers: &[ContactBuffers], merged: Vec<Buffer<u8>>) -> Task {
    let (ranks, buffers) = (partition.ranks().clone(), buffers.to_vec());
    Task::host(move || {
        let mut all = vec![0; merged[0].len().next_multiple_of(8)];
        for own in &buffers {
            all.iter_mut().zip(own.heat.to_vec()?).for_each(|(all, own)| *all |= own);
        }
        ranks.sum(&mut all)?;
        merged.iter().try_for_each(|own| own.write(0, &all[..own.len()]))
    })
}
