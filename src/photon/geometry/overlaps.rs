//! Finds the parts that share a face, and those that overlap.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::host_bvh::corners_around;
use super::instances::Geometry;
use super::placed_parts::{PlacedPart, PlacedParts, winding_number};
use super::triangles::ROUNDING;
use crate::error::{Result, invalid};
use crate::text;

/// A part that is flush with another is tested for lying inside it at up to this many points.
const SAMPLES: usize = 256;

pub(super) struct ContactSearch<'a> {
    pub placed: &'a PlacedParts<'a>,
    pub geometry: &'a Geometry,
}

impl ContactSearch<'_> {
    /// For each part, the distance within which other faces count as shared, or zero if it shares
    /// none.
    pub fn gaps(&self) -> Result<Vec<f64>> {
        let items = &self.placed.items;
        let of_item = |(own, item): (usize, &PlacedPart<'_>)| -> Result<Vec<([usize; 2], f64)>> {
            let mut found = Vec::new();
            for other in self.placed.tree.near(item.bounds_in(DAffine3::IDENTITY), self.max_gap()) {
                let (pair, parts) = ([item, &items[other]], item.part.body.parts.len());
                let same_solid = other > own && other - own < parts - item.part.number;
                // The parts of a solid have the same relative positions in every placement.
                let copies = match same_solid {
                    true if item.placement == 0 => item.part.body.places().len(),
                    _ => usize::from(other > own && !same_solid),
                };
                if copies > 0
                    && let gap @ f64::MIN_POSITIVE.. = self.between(pair)?
                {
                    found.extend(
                        (0..copies).map(|copy| ([own, other].map(|n| n + copy * parts), gap)),
                    );
                }
            }
            Ok(found)
        };
        let mut gaps = vec![0.0; items.len()];
        for found in items.par_iter().enumerate().map(of_item).collect::<Vec<_>>() {
            for (pair, gap) in found? {
                pair.into_iter().for_each(|n| gaps[n] = gap.max(gaps[n]));
            }
        }
        Ok(gaps)
    }

    /// At least the bound that `error_bound` in `cl/photon/geometry/triangle.cl` gives for a
    /// triangle.
    pub fn error_bound(&self, item: &PlacedPart<'_>, corners: [DVec3; 3], normal: DVec3) -> f64 {
        let (origin, transform_extent) =
            (self.geometry.origin, self.geometry.transform_extents[item.part.body_number]);
        let largest =
            corners.iter().fold(DVec3::ZERO, |most, c| most.max((c - origin.as_dvec3()).abs()));
        let placed = item.part.body.placements.is_some();
        ROUNDING
            * (transform_extent + if placed { transform_extent } else { normal.abs().dot(largest) })
    }

    /// A point just behind one of a part's triangles, and off any line of symmetry.
    pub fn beneath(&self, item: &PlacedPart<'_>, triangle: usize) -> Option<DVec3> {
        let corners @ [a, b, c] = item.corners(triangle);
        let normal = (b - a).cross(c - a).try_normalize()?;
        Some(
            0.31 * a + 0.332 * b + 0.358 * c
                - 8.0 * self.error_bound(item, corners, normal) * normal,
        )
    }

    /// Faces that are farther apart than this never count as touching.
    fn max_gap(&self) -> f64 {
        16.0 * ROUNDING * self.geometry.extent
    }

    fn between(&self, pair: [&PlacedPart<'_>; 2]) -> Result<f64> {
        let [small, large] =
            if pair[0].part.volume <= pair[1].part.volume { pair } else { [pair[1], pair[0]] };
        let overlap = |at: DVec3| {
            let (names, at) = (pair.map(PlacedPart::name), text::point(&at.to_array()));
            invalid!(
                "{} and {} overlap near {at} m; bodies may touch, or lie one inside the other, and round ones that touch need the same `segments`",
                names[0],
                names[1]
            )
        };
        let (into_small, has_material) =
            (small.place.inverse(), small.part.has_material || large.part.has_material);
        // Along each axis, a ray that has crossed either part cannot separate faces that are nearer
        // than this.
        let [a, b] = pair.map(|item| item.bounds_in(DAffine3::IDENTITY));
        let resolution = 4.0 * ROUNDING * (a[1] - a[0]).max(b[1] - b[0]);
        let mut gap = 0.0f64;
        for theirs in large.part.tree().near(small.bounds_in(large.place.inverse()), self.max_gap())
        {
            let one = large.corners(theirs);
            let Some(normal) = (one[1] - one[0]).cross(one[2] - one[0]).try_normalize() else {
                continue;
            };
            let around = corners_around(one.map(|corner| into_small.transform_point3(corner)));
            for other in
                small.part.tree().near(around, self.max_gap()).into_iter().map(|t| small.corners(t))
            {
                let within = |normal: DVec3| {
                    2.0 * (self.error_bound(large, one, normal)
                        + self.error_bound(small, other, normal))
                        + resolution.dot(normal.abs())
                };
                let margin = within(DVec3::ONE);
                if are_coplanar_and_overlap(one, other, normal, within(normal)) {
                    gap = gap.max(2.0 * within(normal));
                } else if has_material
                    && let Some(at) = edge_intersection(large, one, other, margin)
                        .or_else(|| edge_intersection(small, other, one, margin))
                {
                    return Err(overlap(at));
                }
            }
        }
        // Boxes with the same cross-section can overlap without any face passing through another.
        if gap > 0.0 && has_material && small.part.closed && large.part.closed {
            let count = small.part.mesh.triangles().len();
            let points =
                (0..count).step_by(count / SAMPLES + 1).filter_map(|t| self.beneath(small, t));
            let (inside, outside): (Vec<DVec3>, Vec<DVec3>) =
                points.partition(|&p| winding_number(&large.crossings(p)) > 0);
            let is_duplicate = small.part.has_material
                && large.part.has_material
                && small.part.volume > large.part.volume * (1.0 - 1e-6);
            if let Some(&at) = inside.first().filter(|_| is_duplicate || !outside.is_empty()) {
                return Err(overlap(at));
            }
        }
        Ok(gap)
    }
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

/// Whether two triangles lie in one plane and share some area. `normal` is the first one's.
fn are_coplanar_and_overlap(
    one: [DVec3; 3],
    other: [DVec3; 3],
    normal: DVec3,
    within: f64,
) -> bool {
    let Some(own) = (other[1] - other[0]).cross(other[2] - other[0]).try_normalize() else {
        return false;
    };
    let flat = |plane: [DVec3; 3], normal: DVec3, points: [DVec3; 3]| {
        points.iter().all(|p| normal.dot(p - plane[0]).abs() <= within)
    };
    let reaches = |into, normal, points: [DVec3; 3]| {
        (0..3).all(|k| points.iter().any(|&point| insets(into, normal, point)[k] > within))
    };
    (flat(one, normal, other) || flat(other, own, one))
        && normal.dot(own).abs() > 0.999
        && reaches(one, normal, other)
        && reaches(other, own, one)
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
            around
                .all(|axis| (winding_number(&item.crossings(point + margin * axis)) > 0) == inside)
        };
        let enters =
            || inset > margin || inset > -margin && item.part.closed && lies(true) && lies(false);
        (passes && enters()).then(|| at_height(0.0))
    })
}
