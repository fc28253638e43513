//! Finds how two parts with flat faces lie to each other, triangle by triangle.

use glam::DVec3;

use super::relation::{Relation, given_precision};
use super::resolution::THINNEST;
use crate::photon::geometry::frame::Frame;
use crate::photon::geometry::host_bvh::corners_around;
use crate::photon::geometry::host_mesh::{HostMesh, may_touch};
use crate::photon::geometry::placed_parts::PlacedPart;
use crate::photon::geometry::primitives::ROUNDING;

/// A part that is flush with another is tested for lying inside it at up to this many points.
const SAMPLES: usize = 256;

/// A placed part with its triangles.
#[derive(Clone, Copy)]
pub(super) struct FlatPart<'a> {
    pub item: &'a PlacedPart<'a>,
    pub triangles: &'a HostMesh<'a>,
    pub frame: &'a Frame,
}

impl FlatPart<'_> {
    fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles.mesh.corners(triangle).map(|corner| self.item.place.transform_point3(corner))
    }

    /// At least the bound that `error_bound` in `cl/photon/geometry/primitives/triangle.cl` gives
    /// for a triangle.
    fn error_bound(&self, corners: [DVec3; 3], normal: DVec3) -> f64 {
        let part = self.item.part;
        let own = self.frame.bodies[part.body_number].transform_extent;
        let largest = corners.map(|c| (c - self.frame.origin).abs()).into_iter().reduce(DVec3::max);
        let unplaced = normal.abs().dot(largest.unwrap_or_default());
        ROUNDING * (own + if part.body.placements.is_some() { own } else { unplaced })
    }

    /// A point just behind one of its triangles and off any line of symmetry, and its depth. It
    /// goes no deeper than the middle of a foil.
    fn beneath(&self, triangle: usize) -> Option<(DVec3, f64)> {
        let corners @ [a, b, c] = self.corners(triangle);
        let normal = (b - a).cross(c - a).try_normalize()?;
        let depth = 8.0 * self.error_bound(corners, normal);
        let point = 0.31 * a + 0.332 * b + 0.358 * c;
        let exits = self.item.crossings(point, -normal).into_iter().filter(|own| !own.1);
        let half = exits.map(|own| own.0 / 2.0).fold(depth, f64::min);
        Some((point - half * normal, depth))
    }

    /// That point, if it is too far from all its faces for rounding to put it in a neighbour.
    fn well_beneath(&self, triangle: usize) -> Option<DVec3> {
        let (point, depth) = self.beneath(triangle)?;
        (self.item.signed_distance(point) < -depth / 2.0).then_some(point)
    }

    fn holds(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|part| part.item.bounds);
        let gap = self.frame.max_gap();
        let may_hold = self.item.part.closed
            && (0..3)
                .all(|k| own.min[k] - gap <= theirs.max[k] && theirs.min[k] <= own.max[k] + gap);
        let area = |&triangle: &usize| {
            let [a, b, c] = other.triangles.mesh.corners(triangle);
            (b - a).cross(c - a).length_squared()
        };
        let some = 0..other.triangles.triangle_count().min(64);
        let largest = || some.max_by(|a, b| area(a).total_cmp(&area(b)));
        may_hold
            && largest().and_then(|t| other.beneath(t)).is_some_and(|at| self.item.contains(at.0))
    }
}

pub(super) fn relate(pair: [FlatPart<'_>; 2]) -> Relation {
    // An open part holds nothing.
    let size = |own: &FlatPart<'_>| if own.item.part.closed { own.item.part.volume } else { -1.0 };
    let larger = usize::from(size(&pair[0]) <= size(&pair[1]));
    let (small, large) = (pair[1 - larger], pair[larger]);
    let is_held = large.holds(&small);
    let (mut relation, is_flush) = compare_faces(small, large, is_held);
    relation.holder = is_held.then_some(larger);

    // Boxes with the same cross-section can overlap without any face passing through another.
    let parts = [small, large].map(|own| own.item.part);
    if is_flush && relation.overlap.is_none() && parts.iter().all(|part| part.closed) {
        let count = small.triangles.triangle_count();
        let points = (0..count).step_by(count / SAMPLES + 1).filter_map(|t| small.well_beneath(t));
        let (inside, outside): (Vec<DVec3>, Vec<DVec3>) =
            points.partition(|&point| large.item.contains(point));
        let is_duplicate = parts.iter().all(|part| part.has_material())
            && parts[0].volume > parts[1].volume * (1.0 - 1e-6);
        relation.overlap = inside.first().copied().filter(|_| is_duplicate || !outside.is_empty());
        relation.coincide = relation.overlap.is_some() && outside.is_empty();
    }
    relation
}

/// Also returns whether any of their faces are flush.
fn compare_faces(small: FlatPart<'_>, large: FlatPart<'_>, is_held: bool) -> (Relation, bool) {
    let (mut relation, mut is_flush, max_gap) = (Relation::default(), false, small.frame.max_gap());
    let (parts, items) = ([small, large].map(|own| own.item.part), [small.item, large.item]);
    // The margins of a solid's triangles cover the edges that its meshes share.
    let meshes = parts.iter().filter(|part| part.mesh().is_some()).count();
    let are_merged = meshes == 2
        && parts[0].body_number == parts[1].body_number
        && items[0].placement == items[1].placement;
    // Geant4 keeps every gap, so the exact shapes of its tree keep all that the kernels can resolve.
    let are_as_given = meshes == 0 && parts.iter().all(|part| part.body.mothers.is_some());
    // Along each axis, a ray that has crossed either part cannot separate nearer faces than this.
    let [a, b] = items.map(|item| DVec3::from(item.bounds.size()));
    let resolution = 4.0 * ROUNDING * a.max(b);
    for theirs in large.triangles.tree().near(small.item.bounds_in(large.item), max_gap) {
        let one = large.corners(theirs);
        let Some(normal) = (one[1] - one[0]).cross(one[2] - one[0]).try_normalize() else {
            continue;
        };
        let around = corners_around(one.map(|corner| small.item.in_body(corner)));
        for other in small.triangles.tree().near(around, max_gap) {
            let other = small.corners(other);
            let errors =
                |normal| [small.error_bound(other, normal), large.error_bound(one, normal)];
            let within = |normal: DVec3| {
                if are_as_given {
                    let error =
                        |item: &PlacedPart<'_>| item.greatest_error(small.frame, &other, normal);
                    return THINNEST * error(small.item).max(error(large.item));
                }
                2.0 * errors(normal).iter().sum::<f64>() + resolution.dot(normal.abs())
            };
            let margin = within(DVec3::ONE);
            if !may_touch(one, other, margin) {
                continue;
            }
            relation.touches |= !(are_merged && one.iter().any(|corner| other.contains(corner)));
            if let Some(distance) = separation(one, other, normal, within(normal)) {
                (relation.touches, is_flush) = (true, true);
                // What lies between a foil's far side and its support is the foil, and no gap.
                let is_along = normal.dot((other[1] - other[0]).cross(other[2] - other[0])) > 0.0;
                if is_along != is_held && parts.iter().all(|part| part.closed) {
                    continue;
                }
                let magnitudes = one.iter().chain(&other).map(|c| normal.abs().dot(c.abs()));
                let magnitude = magnitudes.fold(0.0, f64::max) + resolution.max_element();
                if distance > given_precision(meshes > 0) * magnitude {
                    relation.closed_gap = Some((distance, other.iter().sum::<DVec3>() / 3.0));
                }
                // The kernels join faces that are within the rounding of a mesh by themselves.
                let of_mesh = |k: usize| parts[k].mesh().map_or(0.0, |_| errors(normal)[k] / 2.0);
                if distance > of_mesh(0).max(of_mesh(1)).max(given_precision(false) * magnitude) {
                    relation.contact = relation.contact.max(2.0 * within(normal));
                }
            } else if relation.overlap.is_none() {
                relation.overlap = edge_intersection(large.item, one, other, margin)
                    .or_else(|| edge_intersection(small.item, other, one, margin));
            }
            if relation.overlap.is_some() && parts.iter().any(|part| part.has_material()) {
                return (relation, is_flush);
            }
        }
    }
    (relation, is_flush)
}

/// The distance of a point inside each edge of a triangle with this normal.
fn insets(triangle: [DVec3; 3], normal: DVec3, point: DVec3) -> [f64; 3] {
    [0, 1, 2].map(|k| {
        normal
            .cross(triangle[(k + 1) % 3] - triangle[k])
            .normalize_or_zero()
            .dot(point - triangle[k])
    })
}

/// The distance between two triangles that lie in one plane, `within` that distance, and share some
/// area. `normal` is the first one's.
fn separation(one: [DVec3; 3], other: [DVec3; 3], normal: DVec3, within: f64) -> Option<f64> {
    let own = (other[1] - other[0]).cross(other[2] - other[0]).try_normalize()?;
    let height = |plane: [DVec3; 3], normal: DVec3, points: [DVec3; 3]| {
        DVec3::from(points.map(|point| normal.dot(point - plane[0]).abs())).max_element()
    };
    let reaches = |into, normal, points: [DVec3; 3]| {
        (0..3).all(|k| points.iter().any(|&point| insets(into, normal, point)[k] > within))
    };
    let distance = height(one, normal, other).min(height(other, own, one));
    let is_flush = distance <= within && normal.dot(own).abs() > 0.999;
    (is_flush && reaches(one, normal, other) && reaches(other, own, one)).then_some(distance)
}

/// Where an edge of `edges` passes through `face`, a triangle of `item`, by more than `margin`.
fn edge_intersection(
    item: &PlacedPart<'_>,
    face: [DVec3; 3],
    edges: [DVec3; 3],
    margin: f64,
) -> Option<DVec3> {
    let normal = (face[1] - face[0]).cross(face[2] - face[0]).try_normalize()?;
    let heights = edges.map(|point| normal.dot(point - face[0]));
    [(0, 1), (1, 2), (2, 0)].into_iter().find_map(|(a, b)| {
        let fraction =
            |height: f64| ((heights[a] - height) / (heights[a] - heights[b])).clamp(0.0, 1.0);
        let at_height = |height: f64| edges[a].lerp(edges[b], fraction(height));
        let passes = heights[a].min(heights[b]) < -margin && heights[a].max(heights[b]) > margin;
        let inset = insets(face, normal, at_height(0.0)).into_iter().fold(f64::MAX, f64::min);
        // At the triangle's rim the edge may only graze the part, so the points around it decide.
        let lies = |inside: bool| {
            let point = at_height(if inside { -4.0 } else { 4.0 } * margin);
            let mut around = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
            around.all(|axis| item.contains(point + margin * axis) == inside)
        };
        let enters =
            || inset > margin || inset > -margin && item.part.closed && lies(true) && lies(false);
        (passes && enters()).then(|| at_height(0.0))
    })
}
