//! Relates each part to all those that are near it.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::DVec3;
use rayon::prelude::*;

use super::declared::{Misfit, as_declared};
use super::flat_faces::{self, FlatPart};
use super::relation::Relation;
use super::resolution::{closed_gap, coarsest_error, thinness, wall_gap};
use super::sampled;
use super::thin_layers::ThinLayer;
use crate::error::{Error, Result, invalid};
use crate::io::limits::{NEAR_PAIRS, NEAR_PAIRS_EACH};
use crate::mesh::Bounds;
use crate::photon::geometry::placed_parts::{PlacedPart, PlacedParts};
use crate::text;

/// More warnings of one kind than this are only counted.
const MAX_WARNINGS: usize = 5;
const MAX_OVERLAP_WARNINGS: usize = 50;

/// What lies around one placed part.
#[derive(Clone, Default)]
pub(in crate::photon::geometry) struct Neighbours {
    /// The closed parts that hold it.
    pub holders: Vec<usize>,
    /// The parts whose faces may be too near its own for a ray to start between them.
    pub touching: Vec<usize>,
    pub contact: f64,
    /// Whether its own two sides may be as near as that.
    pub is_thin: bool,
    /// Its thickness if light crosses it as a thin layer, or else zero.
    pub layer: f64,
    /// The thickness, in error bounds, from which rays go through that layer.
    pub resolved_from: f64,
    /// Whether it overlaps a part, or protrudes from one, against what their mothers declare.
    pub is_misfit: bool,
}

/// Two parts that reach into each other, as indices of bodies and of parts in them.
pub(in crate::photon::geometry) struct Overlap {
    pub parts: [[usize; 2]; 2],
    pub error: Error,
}

pub(in crate::photon::geometry) struct Contacts {
    /// For each placed part.
    pub neighbours: Vec<Neighbours>,
    /// One for each pair of parts, whatever their placements.
    pub overlaps: Vec<Overlap>,
    pub warnings: Vec<String>,
}

impl Contacts {
    pub fn new(placed: &PlacedParts<'_>, domain: Option<Bounds>) -> Result<Self> {
        let items = &placed.items;
        let of_first = |item: &PlacedPart<'_>| {
            item.part
                .grid()
                .filter(|_| item.placement == 0)
                .map_or(Vec::new(), |grid| grid.samples())
        };
        let samples: Vec<_> = items.par_iter().map(of_first).collect();
        let first_placement = |n: usize| n - items[n].placement * items[n].part.body.parts.len();
        let relate = |&(pair, copies): &([usize; 2], usize)| {
            let relation = match pair.iter().position(|&n| items[n].part.grid().is_some()) {
                Some(k) => {
                    relate_to_grid(k, &samples[first_placement(pair[k])], pair.map(|n| &items[n]))
                }
                None => relate(pair.map(|n| &items[n]), placed),
            };
            (pair, copies, as_declared(pair, relation, placed))
        };
        let relations: Vec<_> = near_pairs(placed)?.par_iter().map(relate).collect();

        let (mut neighbours, mut overlaps) = (vec![Neighbours::default(); items.len()], Vec::new());
        let (mut gaps, mut covers, mut named) = (Vec::new(), Vec::new(), HashSet::new());
        let (mut misfits, mut meets_mother) = (Vec::new(), vec![false; items.len()]);
        for (pair, copies, (relation, misfit)) in relations {
            misfits.extend(misfit);
            meets_mother[pair[1]] |= items[pair[1]].mother == Some(pair[0]);
            let [one, other] = pair.map(|n| &items[n]);
            for pair in (0..copies).map(|copy| pair.map(|n| n + copy * one.part.body.parts.len())) {
                relation.holder.iter().for_each(|&k| neighbours[pair[1 - k]].holders.push(pair[k]));
                for k in (0..2).filter(|_| relation.touches) {
                    let own = &mut neighbours[pair[k]];
                    own.touching.push(pair[1 - k]);
                    own.contact = own.contact.max(relation.contact);
                }
            }
            let parts = [one, other].map(|item| [item.part.body_number, item.part.number]);
            let names = || format!("{} and {}", one.name(), other.name());
            let has_material = one.part.has_material() || other.part.has_material();
            let grid = [one, other].iter().position(|item| item.part.grid().is_some());
            if let Some(at) = relation.overlap.filter(|_| has_material && named.insert(parts)) {
                let at = text::point(&at.to_array());
                match grid.map(|k| (&items[pair[k]], &items[pair[1 - k]])) {
                    Some((grid, body)) => covers.push(format!(
                        "{} replaces most of the voxels of {}; if it is meant to hold them, make it enclose every voxel that has a material",
                        body.name(),
                        grid.name()
                    )),
                    None => overlaps.push(Overlap {
                        parts,
                        error: invalid!(
                            "{} overlap near {at} m; bodies may touch, or lie one inside the other, and faceted ones that touch need the same `segments`",
                            names()
                        ),
                    }),
                }
            } else if let Some((width, at)) = relation.closed_gap.filter(|_| named.insert(parts)) {
                gaps.push((pair, closed_gap(&names(), width, at)));
            }
        }
        for (n, item) in items.iter().enumerate() {
            neighbours[n].holders.extend(placed.ancestors(n));
            let far_mother = item.mother.filter(|_| !meets_mother[n]);
            misfits.extend(far_mother.map(|mother| Misfit::astray(mother, n, item)));
        }
        misfits.iter().flat_map(|own| own.pair).for_each(|n| neighbours[n].is_misfit = true);
        let mut named = HashSet::new();
        let misfits = misfits.iter().filter_map(|own| {
            let bodies = own.pair.map(|n| &items[n].part.body.name);
            own.warning(placed).filter(|_| named.insert(bodies))
        });
        let misfits = first_few(misfits.collect(), MAX_OVERLAP_WARNINGS);
        let of_first =
            |item: &PlacedPart<'_>| (item.placement == 0).then(|| thinness(item, placed));
        let thin: Vec<_> = items.par_iter().map(of_first).collect();
        for (n, own) in neighbours.iter_mut().enumerate() {
            own.is_thin = thin[first_placement(n)].as_ref().is_some_and(|own| own.needs_probe);
        }
        let at_walls = domain
            .iter()
            .flat_map(|own| items.iter().filter_map(|item| wall_gap(item, own, placed)));
        let mut layers = mark_thin_layers(placed, &mut neighbours, first_placement);
        let thin = (0..).zip(thin).filter_map(|(n, own)| layers.remove(&n).unwrap_or(own?.warning));
        let is_layer = |[one, other]: [usize; 2]| {
            items[other].mother == Some(one) && neighbours[one].layer > 0.0
        };
        let gaps = gaps.into_iter().filter(|own| !is_layer(own.0)).map(|own| own.1).collect();
        let warnings = [gaps, covers, at_walls.collect(), thin.collect()];
        let warnings =
            [misfits, warnings.map(|own| first_few(own, MAX_WARNINGS)).concat()].concat();
        Ok(Self { neighbours, overlaps, warnings })
    }
}

/// Returns the warning of each thin layer, by its first placement. That with the largest error bound
/// is examined.
fn mark_thin_layers(
    placed: &PlacedParts<'_>,
    neighbours: &mut [Neighbours],
    first_placement: impl Fn(usize) -> usize,
) -> HashMap<usize, Option<String>> {
    let (items, mut coarsest) = (&placed.items, HashMap::new());
    let mut daughters = vec![Vec::new(); items.len()];
    for (n, item) in items.iter().enumerate() {
        item.mother.iter().for_each(|&mother| daughters[mother].push(item));
        let (error, known) = (coarsest_error(item, placed), coarsest.entry(first_placement(n)));
        let known = known.or_insert((error, n));
        *known = if error > known.0 { (error, n) } else { *known };
    }
    let examine = |(first, (_, n)): (usize, (f64, usize))| {
        Some((first, (n, ThinLayer::of(&items[n], &daughters[n], placed)?)))
    };
    let layers: HashMap<usize, (usize, ThinLayer)> =
        coarsest.into_par_iter().filter_map(examine).collect();
    for (n, own) in neighbours.iter_mut().enumerate() {
        if let Some((_, layer)) = layers.get(&first_placement(n)).filter(|own| own.1.is_crossed()) {
            (own.layer, own.resolved_from) = (layer.thickness, layer.resolved_from());
            own.is_thin = true;
        }
    }
    let warning = |(&first, (n, layer)): (&usize, &(usize, ThinLayer))| {
        let thin = neighbours[*n].touching.iter().filter(|&&other| neighbours[other].layer > 0.0);
        (first, layer.warning(&items[*n], thin.map(|&other| &items[other])))
    };
    layers.iter().map(warning).collect()
}

fn first_few(mut warnings: Vec<String>, most: usize) -> Vec<String> {
    if let more @ 1.. = warnings.len().saturating_sub(most) {
        warnings.truncate(most);
        warnings[most - 1] += &format!("; there are {more} more like this");
    }
    warnings
}

/// The pairs of parts whose boxes are near, each with the number of placements that it stands for.
/// The parts of a solid have the same relative positions in every placement.
fn near_pairs(placed: &PlacedParts<'_>) -> Result<Vec<([usize; 2], usize)>> {
    let (most, count) = (NEAR_PAIRS + NEAR_PAIRS_EACH * placed.items.len(), AtomicUsize::new(0));
    let of_item = |(own, item): (usize, &PlacedPart<'_>)| {
        let (body, corners) = (item.part.body, [item.bounds.min, item.bounds.max].map(DVec3::from));
        let end_of_solid = own - item.part.number + body.parts.len();
        let copies = if item.placement == 0 { body.places().len() } else { 0 };
        let is_within = count.load(Ordering::Relaxed) <= most;
        let near = is_within.then(|| placed.tree.near(corners, placed.frame.max_gap()));
        let mut near = near.unwrap_or_default();
        near.retain(|&other| other > own);
        near.sort_unstable();
        count.fetch_add(body.mothers.as_ref().map_or(0, |_| near.len()), Ordering::Relaxed);
        near.into_iter()
            .map(move |other| ([own, other], if other < end_of_solid { copies } else { 1 }))
    };
    let pairs = placed.items.par_iter().enumerate().flat_map_iter(of_item);
    let pairs: Vec<_> = pairs.filter(|pair| pair.1 > 0).collect();
    match pairs.get(pairs.len() / 2).filter(|_| count.into_inner() > most) {
        Some((pair, _)) => Err(invalid!(
            "the boxes of more than {most} pairs of volumes meet, among them those of body `{}`; its copies may all have one position",
            placed.items[pair[1]].part.body.name
        )),
        None => Ok(pairs),
    }
}

fn relate<'a>(pair: [&'a PlacedPart<'a>; 2], placed: &PlacedParts<'a>) -> Relation {
    let both_open = pair.iter().all(|item| !item.part.closed);
    let flat = |item: &'a PlacedPart<'a>| {
        let is_flat = item.part.mesh().is_some() || item.part.closed;
        let triangles = item.part.triangles().filter(|_| is_flat || both_open)?;
        (!item.part.hides_faces).then_some(FlatPart { item, triangles, frame: placed.frame })
    };
    match pair.map(flat) {
        [Some(one), Some(other)] => {
            let mut relation = flat_faces::relate([one, other]);
            // Facets stand in for an open profile, whose true surface may be nearer.
            relation.touches |= both_open && pair.iter().any(|item| item.part.mesh().is_none());
            relation
        }
        _ => sampled::relate(pair, placed.frame),
    }
}

/// A part holds a grid if it holds the labelled voxels, and otherwise replaces those that it covers.
/// `overlap` tells that it covers most of them.
fn relate_to_grid(grid: usize, samples: &[DVec3], pair: [&PlacedPart<'_>; 2]) -> Relation {
    let (place, other) = (pair[grid].place, pair[1 - grid]);
    let labelled = || samples.iter().map(|&point| place.transform_point3(point));
    let Bounds { min, max } = other.bounds;
    let can_hold = other.part.closed && other.part.grid().is_none() && other.part.has_material();
    let in_box = |point: &DVec3| point.cmpge(min.into()).all() && point.cmple(max.into()).all();
    let held = labelled().filter(|_| can_hold).filter(in_box).filter(|&own| other.contains(own));
    let count = held.count();
    let holds = count == samples.len() && count > 0;
    Relation {
        holder: holds.then_some(1 - grid),
        touches: true,
        overlap: labelled().next().filter(|_| !holds && 2 * count > samples.len()),
        ..Relation::default()
    }
}
