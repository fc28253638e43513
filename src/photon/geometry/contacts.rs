//! Finds the parts that hold, touch or overlap each other, and words what a user must know of that.

use std::collections::HashSet;

use glam::DVec3;
use rayon::prelude::*;

use super::mesh_contact::{self, FlatPart};
use super::placed_parts::{PlacedPart, PlacedParts};
use super::primitives::{ROUNDING, largest};
use super::relation::{Relation, given_precision};
use super::shape_tree::{Leaf, ShapeTree};
use super::{frame, sampled_contact};
use crate::error::{Error, invalid};
use crate::mesh::Bounds;
use crate::text::{self, figure};

/// More warnings of one kind than this are only counted.
const MAX_WARNINGS: usize = 5;

/// What lies around one placed part.
#[derive(Clone, Default)]
pub(super) struct Neighbours {
    /// The closed parts that hold it.
    pub holders: Vec<usize>,
    /// The parts whose faces may be too near its own for a ray to start between them.
    pub touching: Vec<usize>,
    pub contact: f64,
}

/// Two parts that reach into each other, as indices of bodies and of parts in them.
pub(super) struct Overlap {
    pub parts: [[usize; 2]; 2],
    pub error: Error,
}

pub(super) struct Contacts {
    /// For each placed part.
    pub neighbours: Vec<Neighbours>,
    /// One for each pair of parts, whatever their placements.
    pub overlaps: Vec<Overlap>,
    pub warnings: Vec<String>,
}

impl Contacts {
    pub fn new(placed: &PlacedParts<'_>, domain: Option<Bounds>) -> Self {
        let items = &placed.items;
        let samples: Vec<_> = items.par_iter().map(labelled_points).collect();
        let relate = |&(pair, copies): &([usize; 2], usize)| {
            let relation = match pair.iter().position(|&n| items[n].part.grid().is_some()) {
                Some(k) => relate_to_grid(k, &samples[pair[k]], &items[pair[1 - k]]),
                None => relate(pair.map(|n| &items[n]), placed),
            };
            (pair, copies, relation)
        };
        let relations: Vec<_> = near_pairs(placed).par_iter().map(relate).collect();

        let (mut neighbours, mut overlaps) = (vec![Neighbours::default(); items.len()], Vec::new());
        let (mut gaps, mut covers, mut named) = (Vec::new(), Vec::new(), HashSet::new());
        for (pair, copies, relation) in relations {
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
                        "{} replaces most of the voxels of {}; to lie in it, they must all be inside it",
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
                gaps.push(closed_gap(&names(), width, at));
            }
        }
        let firsts = || items.iter().filter(|item| item.placement == 0);
        let at_walls = domain
            .iter()
            .flat_map(|own| items.iter().filter_map(|item| wall_gap(item, own, placed)));
        let thin = firsts().filter_map(|item| too_thin(item, placed));
        let warnings = [gaps, covers, at_walls.collect(), thin.collect()].map(first_few).concat();
        Self { neighbours, overlaps, warnings }
    }
}

fn first_few(mut warnings: Vec<String>) -> Vec<String> {
    if let more @ 1.. = warnings.len().saturating_sub(MAX_WARNINGS) {
        warnings.truncate(MAX_WARNINGS);
        warnings[MAX_WARNINGS - 1] += &format!("; there are {more} more like this");
    }
    warnings
}

/// The pairs of parts whose boxes are near, each with the number of placements that it stands for.
/// The parts of a solid have the same relative positions in every placement.
fn near_pairs(placed: &PlacedParts<'_>) -> Vec<([usize; 2], usize)> {
    let of_item = |(own, item): (usize, &PlacedPart<'_>)| {
        let (body, corners) = (item.part.body, [item.bounds.min, item.bounds.max].map(DVec3::from));
        let end_of_solid = own - item.part.number + body.parts.len();
        let copies = if item.placement == 0 { body.places().len() } else { 0 };
        let mut near = placed.tree.near(corners, placed.frame.max_gap());
        near.sort_unstable();
        let later = near.into_iter().filter(move |&other| other > own);
        later.map(move |other| ([own, other], if other < end_of_solid { copies } else { 1 }))
    };
    placed.items.par_iter().enumerate().flat_map_iter(of_item).filter(|pair| pair.1 > 0).collect()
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
            let mut relation = mesh_contact::relate([one, other]);
            // Facets stand in for an open profile, whose true surface may be nearer.
            relation.touches |= both_open && pair.iter().any(|item| item.part.mesh().is_none());
            relation
        }
        _ => sampled_contact::relate(pair, placed.frame),
    }
}

fn labelled_points(item: &PlacedPart<'_>) -> Vec<DVec3> {
    let samples = item.part.grid().map_or(Vec::new(), |grid| grid.samples());
    samples.into_iter().map(|point| item.place.transform_point3(point)).collect()
}

/// A part holds a grid if it holds the labelled voxels, and otherwise replaces those that it covers.
/// `overlap` tells that it covers most of them.
fn relate_to_grid(grid: usize, labelled: &[DVec3], other: &PlacedPart<'_>) -> Relation {
    let Bounds { min, max } = other.bounds;
    let can_hold = other.part.closed && other.part.grid().is_none() && other.part.has_material();
    let in_box = |point: &&DVec3| point.cmpge(min.into()).all() && point.cmple(max.into()).all();
    let held =
        labelled.iter().filter(|_| can_hold).filter(in_box).filter(|&&own| other.contains(own));
    let count = held.count();
    let holds = count == labelled.len() && count > 0;
    Relation {
        holder: holds.then_some(1 - grid),
        touches: true,
        overlap: labelled.first().copied().filter(|_| !holds && 2 * count > labelled.len()),
        ..Relation::default()
    }
}

fn closed_gap(names: &str, width: f64, at: DVec3) -> String {
    format!(
        "{names} miss each other by {} m near {} m, which is too little to tell from touching; make them touch, or widen the gap",
        figure(width),
        text::point(&at.to_array())
    )
}

fn wall_gap(item: &PlacedPart<'_>, domain: &Bounds, placed: &PlacedParts<'_>) -> Option<String> {
    let (own, margin) = (item.bounds, placed.frame.wall_margin());
    let is_near =
        |k: usize| own.min[k] <= domain.max[k] + margin && own.max[k] >= domain.min[k] - margin;
    let pairs = |k: usize| {
        [own.min[k], own.max[k]]
            .map(|face| [domain.min[k], domain.max[k]].map(|wall| (k, face, wall)))
    };
    let precision = given_precision(item.part.mesh().is_some());
    let is_gap = |&(_, face, wall): &(usize, f64, f64)| {
        (precision * (face.abs() + margin)..margin).contains(&(face - wall).abs())
    };
    let (axis, face, wall) = (0..3).flat_map(pairs).flatten().find(is_gap)?;
    let mut at = DVec3::from(own.center());
    at[axis] = wall;
    let names = format!("{} and the domain", item.name());
    (0..3).all(is_near).then(|| closed_gap(&names, (face - wall).abs(), at))
}

/// A photon cannot stop between two faces that are nearer than this many error bounds.
const THINNEST: f64 = 3.5;

fn too_thin(item: &PlacedPart<'_>, placed: &PlacedParts<'_>) -> Option<String> {
    let (thickness, error) = thickness(item, placed).or_else(|| least_width(item, placed))?;
    (item.part.given.inside.is_some() && thickness < THINNEST * error).then(|| {
        format!(
            "{} is {} m thick, and single precision needs {} m that far from the middle of the scene, so light meets only its surface",
            item.name(),
            figure(thickness),
            figure(THINNEST * error)
        )
    })
}

/// Whether a plain mesh is so thin that a ray's offset from one side may pass the other.
pub(super) fn may_be_thin(item: &PlacedPart<'_>, placed: &PlacedParts<'_>) -> bool {
    let own = placed.frame.bodies[item.part.body_number].transform_extent;
    let error =
        ROUNDING * (largest(&frame::shifted(&item.bounds, placed.frame.origin)).length() + own);
    thickness(item, placed).is_some_and(|own| own.0 < 8.0 * THINNEST * error)
}

/// The least side of the box that a round primitive has in its own frame, and the error bound there.
fn least_width(item: &PlacedPart<'_>, placed: &PlacedParts<'_>) -> Option<(f64, f64)> {
    let ShapeTree::Leaf(Leaf::Exact(primitive)) = &item.part.shape else { return None };
    let ([low, high], to_scene) = (primitive.shape.bounds(), item.place * primitive.to_body);
    let across = |k: usize| {
        let gradient = to_scene.matrix3.inverse().row(k);
        let face = [to_scene.transform_point3(low.midpoint(high)), gradient.normalize()];
        ((high - low)[k] / gradient.length(), item.least_error(placed.frame, face))
    };
    (0..3).map(across).min_by(|a, b| a.0.total_cmp(&b.0))
}

/// The mean thickness of a closed part with flat faces, and the error bound of its largest face.
fn thickness(item: &PlacedPart<'_>, placed: &PlacedParts<'_>) -> Option<(f64, f64)> {
    let mesh = &item.part.triangles().filter(|_| item.part.closed)?.mesh;
    let face = |triangle| {
        let [a, b, c] = mesh.corners(triangle);
        ((b - a).cross(c - a) / 2.0, a)
    };
    let faces = || (0..mesh.triangles().len()).map(face);
    let area: f64 = faces().map(|face| face.0.length()).sum();
    let (normal, corner) = faces().max_by(|a, b| a.0.length().total_cmp(&b.0.length()))?;
    let normal = item.place.transform_vector3(normal.normalize_or_zero());
    let error = item.least_error(placed.frame, [item.place.transform_point3(corner), normal]);
    Some((2.0 * item.part.volume / area, error))
}
