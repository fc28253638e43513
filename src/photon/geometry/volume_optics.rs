//! The skins and the borders of a scene's volumes, as the kernels look them up, and the solids that
//! can detect light.

use std::collections::{BTreeMap, HashMap};

use bytemuck::{Pod, Zeroable};

use super::border::Border;
use super::volumes::{Nesting, VolumeTree};
use crate::error::{Result, invalid, require};
use crate::photon::record::NONE;

/// The volumes that the medium around all bodies fills: the world and the domain.
const MEDIUM: [usize; 2] = [0, 1];

/// `VolumeOptics` in `cl/photon/geometry/volumes.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct VolumeOptics {
    skin: i32,
    pub solid: i32,
    kind: i32,
    mother_kind: i32,
    border_class: i32,
    first_border: u32,
    borders: u32,
    is_sensitive: u32,
    thickness: f32,
    resolved_from: f32,
    unused: [u32; 2],
}

impl VolumeOptics {
    /// One for each volume. The borders come with their surfaces' tables, and go into `lists`.
    pub fn of_all(
        nesting: &Nesting<'_>,
        tree: &VolumeTree,
        borders: &[(&Border, i32)],
        lists: &mut Vec<i32>,
    ) -> Result<Vec<Self>> {
        let plain =
            Self { skin: NONE, solid: NONE, kind: NONE, mother_kind: NONE, ..Self::zeroed() };
        let (items, mut all) = (&nesting.placed.items, vec![plain; tree.volumes.len()]);
        let first_of_body = |n: usize| n - items[n].placement * items[n].part.body.parts.len();
        for (n, (item, sides)) in items.iter().zip(&tree.sides).enumerate() {
            let mother = nesting.innermost(&nesting.neighbours[n].holders);
            let own = Self {
                skin: nesting.named(item).skin,
                solid: item.solid as i32,
                kind: first_of_body(n) as i32,
                mother_kind: mother.map_or(NONE, |own| first_of_body(own) as i32),
                is_sensitive: item.part.given.is_sensitive.into(),
                thickness: nesting.neighbours[n].layer as f32,
                resolved_from: nesting.neighbours[n].resolved_from as f32,
                ..plain
            };
            let count = if item.part.closed { item.part.given.fillings().len() } else { 0 };
            all[sides.inside.volume as usize..][..count].fill(own);
        }
        list_borders(&mut all, nesting, tree, borders, lists).map(|()| all)
    }

    /// Whether a photon's surface or its detection depends on this volume.
    pub fn acts(&self) -> bool {
        self.skin != NONE || self.borders > 0 || self.is_sensitive > 0
    }
}

/// Volumes that are in the same ends of all borders are one class, so that a border between two
/// bodies of many placements is one entry.
fn list_borders(
    all: &mut [VolumeOptics],
    nesting: &Nesting<'_>,
    tree: &VolumeTree,
    borders: &[(&Border, i32)],
    lists: &mut Vec<i32>,
) -> Result<()> {
    let mut memberships = vec![Vec::new(); all.len()];
    for (end, solids) in borders.iter().flat_map(|own| &own.0.ends).enumerate() {
        let name = &borders[end / 2].0.surface.name;
        for &solid in solids {
            let Some(solid) = solid else {
                MEDIUM.iter().for_each(|&volume| memberships[volume].push(end));
                continue;
            };
            let parts = nesting.placed.parts_of(solid);
            let parts =
                parts.ok_or(invalid!("a border of `{name}` names {solid:?}, which is no solid"))?;
            require!(
                parts.clone().any(|n| nesting.is_volume(n)),
                "a border of `{name}` needs a closed shape with an `inside`, and {} is none",
                nesting.placed.items[parts.start].name()
            );
            for n in parts.filter(|&n| nesting.is_volume(n)) {
                memberships[tree.sides[n].inside.volume as usize].push(end);
            }
        }
    }
    let (mut classes, mut in_end) = (HashMap::new(), vec![Vec::new(); 2 * borders.len()]);
    for (own, ends) in all.iter_mut().zip(&memberships) {
        let next = classes.len() as i32;
        own.border_class = *classes.entry(ends).or_insert_with(|| {
            ends.iter().for_each(|&end| in_end[end].push(next));
            next
        });
    }
    let mut surfaces = vec![BTreeMap::new(); classes.len()];
    for ([from, to], &(_, surface)) in in_end.as_chunks().0.iter().zip(borders) {
        for (&from, &to) in from.iter().flat_map(|from| to.iter().map(move |to| (from, to))) {
            surfaces[from as usize].insert(to, surface);
        }
    }
    let append = |own: &BTreeMap<i32, i32>| {
        let first = lists.len() as u32;
        lists.extend(own.iter().flat_map(|(&to, &surface)| [to, surface]));
        (first, own.len() as u32)
    };
    let spans: Vec<_> = surfaces.iter().map(append).collect();
    for own in all {
        (own.first_border, own.borders) = spans[own.border_class as usize];
    }
    Ok(())
}

/// The solids that can detect light, in ascending order. What lies around a skin counts only if
/// light can pass that skin, or else the world would be a channel of every detector.
pub(super) fn channels(nesting: &Nesting<'_>, borders: &[(&Border, i32)]) -> Vec<usize> {
    let (placed, neighbours) = (nesting.placed, nesting.neighbours);
    let skin = |n: usize| placed.items[n].part.given.skin.as_ref().filter(|own| own.detects());
    let mother = |n: usize| nesting.innermost(&neighbours[n].holders);
    let mut parts = Vec::new();
    for (n, item) in placed.items.iter().enumerate() {
        let given = item.part.given;
        let is_clear = |n: usize| skin(n).is_some_and(|own| own.transmits());
        let detects = given.surface.as_ref().is_some_and(|own| own.detects());
        if detects || given.is_sensitive || skin(n).is_some() || mother(n).is_some_and(is_clear) {
            parts.push(n);
        }
        if is_clear(n) {
            let beside = || neighbours[n].touching.iter().copied().chain([n]);
            parts.extend(beside().chain(beside().filter_map(mother)));
        }
    }
    for (Border { ends: [from, to], .. }, _) in borders.iter().filter(|own| own.0.surface.detects())
    {
        let solids = to.iter().chain(from.iter().filter(|_| to.contains(&None))).flatten();
        parts.extend(solids.filter_map(|&solid| Some(placed.parts_of(solid)?.start)));
    }
    let mut solids = Vec::from_iter(parts.into_iter().map(|n| placed.items[n].solid));
    solids.sort_unstable();
    solids.dedup();
    solids
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Source;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_the_optics_of_a_volume_as_the_host_does() {
        assert_shared(
            Source::new().include("photon/geometry/volumes.cl"),
            &[layout!(VolumeOptics as "VolumeOptics" {
                skin, solid, kind, mother_kind, border_class, first_border, borders, is_sensitive,
                thickness, resolved_from; unused
            })],
        );
    }
}
