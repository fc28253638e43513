//! Finds the parts that share a face, and those that overlap.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::atlas::{Atlas, Item, depth, extent};
use super::facets::ROUNDING;
use super::geometry::Geometry;
use crate::error::{Result, invalid};
use crate::text;

/// A part that is flush with another is tried for lying inside it at up to this many places.
const SAMPLES: usize = 256;

pub(super) struct Contacts<'a> {
    pub atlas: &'a Atlas<'a>,
    pub geometry: &'a Geometry,
}

impl Contacts<'_> {
    /// For each item, how near the faces that it shares may lie, or zero if it shares none.
    pub fn gaps(&self) -> Result<Vec<f64>> {
        let items = &self.atlas.items;
        let of_item = |(own, item): (usize, &Item<'_>)| -> Result<Vec<([usize; 2], f64)>> {
            let mut found = Vec::new();
            for other in self.atlas.tree.near(item.extent_in(DAffine3::IDENTITY), self.widest()) {
                let (pair, parts) = ([item, &items[other]], item.outline.body.parts.len());
                let same_solid = other > own && other - own < parts - item.outline.number;
                // The parts of a solid lie to each other as they do in the body's first placement.
                let copies = match same_solid {
                    true if item.placement == 0 => item.outline.body.places().len(),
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

    /// The bound that `doubt_of` in `cl/photon/traverse.cl` has for a triangle, or more.
    pub fn doubt(&self, item: &Item<'_>, corners: [DVec3; 3], normal: DVec3) -> f64 {
        let (origin, slack) =
            (self.geometry.origin, self.geometry.slacks[item.outline.body_number]);
        let largest =
            corners.iter().fold(DVec3::ZERO, |most, c| most.max((c - origin.as_dvec3()).abs()));
        let placed = item.outline.body.placements.is_some();
        ROUNDING * (slack + if placed { slack } else { normal.abs().dot(largest) })
    }

    /// A point just behind one of its triangles, and off any line of symmetry.
    pub fn beneath(&self, item: &Item<'_>, triangle: usize) -> Option<DVec3> {
        let corners @ [a, b, c] = item.corners(triangle);
        let normal = (b - a).cross(c - a).try_normalize()?;
        Some(0.31 * a + 0.332 * b + 0.358 * c - 8.0 * self.doubt(item, corners, normal) * normal)
    }

    /// No faces that are farther apart than this count as touching.
    fn widest(&self) -> f64 {
        16.0 * ROUNDING * self.geometry.extent
    }

    fn between(&self, pair: [&Item<'_>; 2]) -> Result<f64> {
        let [small, large] = if pair[0].outline.volume <= pair[1].outline.volume {
            pair
        } else {
            [pair[1], pair[0]]
        };
        let overlap = |at: DVec3| {
            let (names, at) = (pair.map(Item::name), text::point(&at.to_array()));
            invalid!(
                "{} and {} overlap near {at} m; bodies may touch, or lie one inside the other, and round ones that touch need the same `segments`",
                names[0],
                names[1]
            )
        };
        let (into_small, matters) =
            (small.place.inverse(), small.outline.active || large.outline.active);
        // A ray that has crossed either part cannot tell nearer faces apart than this, along each axis.
        let [a, b] = pair.map(|item| item.extent_in(DAffine3::IDENTITY));
        let blur = 4.0 * ROUNDING * (a[1] - a[0]).max(b[1] - b[0]);
        let mut gap = 0.0f64;
        for theirs in
            large.outline.tree().near(small.extent_in(large.place.inverse()), self.widest())
        {
            let one = large.corners(theirs);
            let Some(normal) = (one[1] - one[0]).cross(one[2] - one[0]).try_normalize() else {
                continue;
            };
            let around = extent(one.map(|corner| into_small.transform_point3(corner)));
            for other in small
                .outline
                .tree()
                .near(around, self.widest())
                .into_iter()
                .map(|t| small.corners(t))
            {
                let within = |normal: DVec3| {
                    2.0 * (self.doubt(large, one, normal) + self.doubt(small, other, normal))
                        + blur.dot(normal.abs())
                };
                let margin = within(DVec3::ONE);
                if lie_on_each_other(one, other, normal, within(normal)) {
                    gap = gap.max(2.0 * within(normal));
                } else if matters
                    && let Some(at) = pierce(large, one, other, margin)
                        .or_else(|| pierce(small, other, one, margin))
                {
                    return Err(overlap(at));
                }
            }
        }
        // Boxes of one cross-section can overlap without any face passing through another.
        if gap > 0.0 && matters && small.outline.closed && large.outline.closed {
            let count = small.outline.mesh.triangles().len();
            let points =
                (0..count).step_by(count / SAMPLES + 1).filter_map(|t| self.beneath(small, t));
            let (inside, outside): (Vec<DVec3>, Vec<DVec3>) =
                points.partition(|&p| depth(&large.crossings(p)) > 0);
            let twins = small.outline.active
                && large.outline.active
                && small.outline.volume > large.outline.volume * (1.0 - 1e-6);
            if let Some(&at) = inside.first().filter(|_| twins || !outside.is_empty()) {
                return Err(overlap(at));
            }
        }
        Ok(gap)
    }
}

/// How far a point lies inside each edge of a triangle with this normal.
fn insets(triangle: [DVec3; 3], normal: DVec3, point: DVec3) -> [f64; 3] {
    [0, 1, 2].map(|k| {
        normal
            .cross(triangle[(k + 1) % 3] - triangle[k])
            .normalize_or_zero()
            .dot(point - triangle[k])
    })
}

/// Whether two triangles lie in one plane and share some area. `normal` is the first one's.
fn lie_on_each_other(one: [DVec3; 3], other: [DVec3; 3], normal: DVec3, within: f64) -> bool {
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
fn pierce(item: &Item<'_>, face: [DVec3; 3], edges: [DVec3; 3], margin: f64) -> Option<DVec3> {
    let normal = (face[1] - face[0]).cross(face[2] - face[0]).try_normalize()?;
    let heights = edges.map(|point| normal.dot(point - face[0]));
    [(0, 1), (1, 2), (2, 0)].into_iter().find_map(|(a, b)| {
        let share =
            |height: f64| ((heights[a] - height) / (heights[a] - heights[b])).clamp(0.0, 1.0);
        let at_height = |height: f64| edges[a].lerp(edges[b], share(height));
        let passes = heights[a].min(heights[b]) < -margin && heights[a].max(heights[b]) > margin;
        let inset = insets(face, normal, at_height(0.0)).into_iter().fold(f64::MAX, f64::min);
        // On the triangle's rim, it may only brush the item. Points around it tell.
        let lies = |inside: bool| {
            let point = at_height(if inside { -4.0 } else { 4.0 } * margin);
            let mut around = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
            around.all(|axis| (depth(&item.crossings(point + margin * axis)) > 0) == inside)
        };
        let enters = || {
            inset > margin || inset > -margin && item.outline.closed && lies(true) && lies(false)
        };
        (passes && enters()).then(|| at_height(0.0))
    })
}
