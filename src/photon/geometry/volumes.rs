//! Builds the tree of volumes from the parts that hold each other, and checks the materials that
//! they name.

use std::collections::{HashMap, HashSet};

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use rayon::prelude::*;

use super::body::{Body, Part};
use super::contact::Neighbours;
use super::host_mesh::PROBE_DIRECTION;
use super::placed_parts::{PlacedPart, PlacedParts};
use crate::error::{Result, require};
use crate::photon::optics::TableIndex;
use crate::photon::record::NONE;

/// The material around all bodies has this index.
pub(super) const SURROUNDING: i32 = 0;

/// These are the definitions of `cl/photon/geometry/volumes.cl`.
const WORLD: Place = Place { volume: 0, medium: SURROUNDING };
const FILLED: u16 = 1;
const OPEN_PART: u16 = 2;
const TOUCHES: u16 = 4;
const HIDES_FACES: u16 = 8;
const SMALL_BOOLEAN: u16 = 16;
const THIN_LAYER: u16 = 32;

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Place {
    pub volume: i32,
    medium: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Volume {
    medium: i32,
    pub host: i32,
    pub first_bound: u32,
    pub bounds: u16,
    pub has_more_bounds: u8,
    pub is_open: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sides {
    pub inside: Place,
    pub outside: Place,
    surface: i32,
    contact: f32,
    pub formula: u32,
    depth: u16,
    flags: u16,
}

impl Sides {
    pub fn needs_probe(&self) -> bool {
        self.flags & (TOUCHES | HIDES_FACES) != 0
    }

    pub fn touches(&self) -> bool {
        self.flags & TOUCHES != 0
    }

    pub fn is_thin_layer(&self) -> bool {
        self.flags & THIN_LAYER != 0
    }

    pub fn hides_faces(&self) -> bool {
        self.flags & HIDES_FACES != 0
    }
}

/// The optical tables that a part names.
pub(super) struct Named {
    fillings: Vec<i32>,
    outside: i32,
    surface: i32,
    pub skin: i32,
}

impl Named {
    /// For each part of each body.
    pub fn all<'a>(bodies: &'a [Body], tables: &mut TableIndex<'a>) -> Result<Vec<Vec<Self>>> {
        let mut of_part = |part: &'a Part| {
            let fillings = part.fillings().iter().map(|own| tables.material(own));
            Ok(Self {
                fillings: fillings.collect::<Result<_>>()?,
                outside: part.outside.as_ref().map_or(Ok(NONE), |own| tables.material(own))?,
                surface: part.surface.as_ref().map_or(Ok(NONE), |own| tables.surface(own))?,
                skin: part.skin.as_ref().map_or(Ok(NONE), |own| tables.surface(own))?,
            })
        };
        bodies.iter().map(|body| body.parts.iter().map(&mut of_part).collect()).collect()
    }
}

pub(super) struct VolumeTree {
    pub volumes: Vec<Volume>,
    /// For each placed part.
    pub sides: Vec<Sides>,
    /// Whether any open part names the materials on its sides.
    pub has_open_parts: bool,
    /// The volumes whose bounds the tree does not tell, since parts overlap in them.
    pub overlapped: HashSet<i32>,
    /// The volume of each material that open parts bound.
    open: HashMap<i32, Place>,
}

/// The parts of a scene, and what is known of them.
pub(super) struct Nesting<'a> {
    pub placed: &'a PlacedParts<'a>,
    pub neighbours: &'a [Neighbours],
    pub named: &'a [Vec<Named>],
    pub tables: &'a TableIndex<'a>,
}

impl VolumeTree {
    pub fn new(nesting: &Nesting<'_>, domain_medium: i32) -> Result<Self> {
        let items = &nesting.placed.items;
        let has_open_parts = items.iter().any(is_sheet);
        let (volumes, sides) = (Vec::new(), Vec::with_capacity(items.len()));
        let (overlapped, open) = (HashSet::new(), [(SURROUNDING, WORLD)].into());
        let mut tree = Self { volumes, sides, has_open_parts, overlapped, open };
        tree.add(SURROUNDING);
        let domain = tree.add(domain_medium);
        tree.volumes[domain.volume as usize].host = WORLD.volume;
        let add_fillings = |item: &PlacedPart<'_>| {
            let fillings = nesting.named(item).fillings.iter().filter(|_| item.part.closed);
            fillings.map(|&medium| tree.add(medium)).reduce(|first, _| first)
        };
        let insides: Vec<Option<Place>> = items.iter().map(add_fillings).collect();
        let side_of_sheet = |index| has_open_parts.then(|| nesting.side_of_sheet(index)).flatten();
        let sheet_sides: Vec<_> = (0..items.len()).into_par_iter().map(side_of_sheet).collect();
        let ranks = grid_ranks(items);

        for (index, item) in items.iter().enumerate() {
            let neighbours = &nesting.neighbours[index];
            let parent = nesting.innermost(&neighbours.holders).and_then(|own| insides[own]);
            let parent = parent.unwrap_or(WORLD);
            let around = match sheet_sides[index] {
                Some(medium) if medium != parent.medium => tree.bounded_by_sheets(medium, nesting),
                _ => parent,
            };
            let [inside, outside] = if is_sheet(item) {
                tree.places_of_sheet(item, around, nesting)
            } else {
                if !neighbours.touching.iter().any(|n| ranks.contains_key(n)) {
                    nesting.require_outside(item, around)?;
                }
                [insides[index].unwrap_or(around), around]
            };
            if ranks.contains_key(&index) {
                let labels = nesting.named(item).fillings.len();
                let labels = &mut tree.volumes[inside.volume as usize..][..labels];
                labels.iter_mut().for_each(|label| label.host = outside.volume);
            }
            if neighbours.is_misfit {
                require!(
                    !has_open_parts,
                    "{} overlaps another body, in a scene with open ones that name their materials",
                    item.name()
                );
                let around = neighbours.holders.iter().filter_map(|&own| insides[own]);
                tree.overlapped.extend(around.chain([inside, WORLD]).map(|own| own.volume));
            }
            let depth = ranks.get(&index).copied().unwrap_or(neighbours.holders.len());
            tree.sides.push(Sides {
                inside,
                outside,
                surface: nesting.named(item).surface,
                contact: neighbours.contact as f32,
                formula: 0,
                depth: depth.min(u16::MAX.into()) as u16,
                flags: nesting.flags(index),
            });
        }
        Ok(tree)
    }

    /// The places on its inner and its outer side.
    fn places_of_sheet(
        &mut self,
        item: &PlacedPart<'_>,
        around: Place,
        nesting: &Nesting<'_>,
    ) -> [Place; 2] {
        let named = nesting.named(item);
        let inside = self.open_place(named.fillings[0]);
        [
            inside,
            if nesting.names_ambient(item, around) {
                WORLD
            } else {
                self.open_place(named.outside)
            },
        ]
    }

    fn add(&mut self, medium: i32) -> Place {
        let volume = self.volumes.len() as i32;
        self.volumes.push(Volume { medium, host: volume, ..Volume::zeroed() });
        Place { volume, medium }
    }

    fn open_place(&mut self, medium: i32) -> Place {
        if let Some(&known) = self.open.get(&medium) {
            return known;
        }
        let place = self.add(medium);
        self.volumes[place.volume as usize].is_open = 1;
        *self.open.entry(medium).or_insert(place)
    }

    fn bounded_by_sheets(&mut self, medium: i32, nesting: &Nesting<'_>) -> Place {
        if nesting.tables.is_like_ambient(medium) { WORLD } else { self.open_place(medium) }
    }
}

/// Whether it is open and names the materials on its sides.
fn is_sheet(item: &PlacedPart<'_>) -> bool {
    !item.part.closed && item.part.has_material()
}

/// The label grids from the largest to the smallest. The smaller shows where two have labels.
fn grid_ranks(items: &[PlacedPart<'_>]) -> HashMap<usize, usize> {
    let mut grids: Vec<usize> =
        (0..items.len()).filter(|&n| items[n].part.grid().is_some()).collect();
    let size = |&n: &usize| DVec3::from(items[n].part.bounds.size()).element_product();
    grids.sort_by(|a, b| size(b).total_cmp(&size(a)));
    grids.into_iter().zip(0..).collect()
}

impl Nesting<'_> {
    pub fn named(&self, item: &PlacedPart<'_>) -> &Named {
        &self.named[item.part.body_number][item.part.number]
    }

    /// Whether it lies in no volume, and names the surrounding material or the domain's.
    fn names_ambient(&self, item: &PlacedPart<'_>, around: Place) -> bool {
        around == WORLD && self.tables.is_like_ambient(self.named(item).outside)
    }

    fn require_outside(&self, item: &PlacedPart<'_>, around: Place) -> Result<()> {
        let named = self.named(item).outside;
        require!(
            [NONE, around.medium].contains(&named) || self.names_ambient(item, around),
            "{} names {} as its outside, but lies in {}",
            item.name(),
            self.tables.title(named),
            self.tables.title(around.medium)
        );
        Ok(())
    }

    fn flags(&self, index: usize) -> u16 {
        let (item, neighbours) = (&self.placed.items[index], &self.neighbours[index]);
        let flags = [
            (FILLED, !self.named(item).fillings.is_empty()),
            (OPEN_PART, !item.part.closed),
            (
                TOUCHES,
                !neighbours.touching.is_empty() || neighbours.is_thin || neighbours.is_misfit,
            ),
            (THIN_LAYER, neighbours.layer > 0.0),
            (HIDES_FACES, item.part.hides_faces),
            (SMALL_BOOLEAN, item.part.shape.is_small_boolean()),
        ];
        flags.iter().filter(|flag| flag.1).map(|flag| flag.0).sum()
    }

    /// The innermost of some parts that is a volume.
    pub fn innermost(&self, parts: &[usize]) -> Option<usize> {
        let volumes = parts.iter().copied().filter(|&n| self.is_volume(n));
        volumes.max_by_key(|&n| self.neighbours[n].holders.len())
    }

    pub fn is_volume(&self, index: usize) -> bool {
        let part = self.placed.items[index].part;
        part.closed && part.given.inside.is_some()
    }

    /// The material that faces a part from an open one, if a ray from it meets such a part in the
    /// volume that holds it.
    fn side_of_sheet(&self, index: usize) -> Option<i32> {
        let (items, tree) = (&self.placed.items, &self.placed.tree);
        let start =
            Some(&items[index]).filter(|own| !is_sheet(own))?.inner_point(self.placed.frame)?;
        let sheets =
            tree.along(start, PROBE_DIRECTION).into_iter().filter(|&n| is_sheet(&items[n]));
        let crossings = |n: usize| {
            items[n].crossings(start, PROBE_DIRECTION).into_iter().map(move |own| (own, n))
        };
        let mut ahead: Vec<_> = sheets.flat_map(crossings).collect();
        ahead.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        let parent = self.innermost(&self.neighbours[index].holders);
        let ((_, enters), sheet) = ahead
            .into_iter()
            .find(|&(_, sheet)| self.innermost(&self.neighbours[sheet].holders) == parent)?;
        let named = self.named(&items[sheet]);
        Some(if enters { named.outside } else { named.fillings[0] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Source;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_the_tree_as_the_host_does() {
        assert_shared(
            Source::new().include("photon/geometry/volumes.cl"),
            &[
                layout!(Place as "Place" { volume, medium }),
                layout!(Volume as "Volume" {
                    medium, host, first_bound, bounds, has_more_bounds, is_open
                }),
                layout!(Sides as "Sides" { inside, outside, surface, contact, formula, depth, flags }),
            ],
        );
    }
}
