//! Closes cracks by welding vertices and splitting edges at T-junctions. CAD programs leave cracks
//! between faces that they tessellate separately.

use std::collections::HashMap;

use glam::DVec3;
use rayon::prelude::*;

use super::kd_tree::KdTree;
use super::{Edges, Mesh};

/// Cracks below this fraction of a mesh's size are always closed. It is about the rounding error of
/// an `f32`.
const MIN_TOLERANCE: f64 = 2e-7;
/// The widest crack that is closed, as a fraction of the diagonal. It allows both sides to be off
/// by a millionth on each axis.
const MAX_TOLERANCE: f64 = 5e-6;
/// Files keep seven digits, so a crack may also be as wide as this fraction of the distance from
/// the origin.
const ROUNDING: f64 = 1e-6;
/// That allowance for rounding is limited to this fraction of the diagonal.
const MAX_ROUNDING: f64 = 2e-3;
/// The largest fraction of a mesh's area that collapsing its sliver triangles may change.
const SLIVER_AREA: f64 = 1e-3;
/// The widest tolerance is applied this many times, because splitting an edge may bring another
/// vertex within the tolerance.
const LAST_ROUNDS: usize = 3;

/// The boundary edges of a mesh, and their vertices.
struct OpenEdges {
    edges: Vec<[u32; 2]>,
    vertices: Vec<u32>,
    tree: KdTree,
}

impl OpenEdges {
    fn of(mesh: &Mesh) -> Self {
        let edges: Vec<[u32; 2]> = Edges::of(mesh).boundary().map(|edge| edge.ends).collect();
        let mut vertices = edges.as_flattened().to_vec();
        vertices.sort_unstable();
        vertices.dedup();
        let tree =
            KdTree::new(vertices.iter().map(|&vertex| (mesh.position(vertex), vertex)).collect());
        Self { edges, vertices, tree }
    }
}

impl Mesh {
    /// Returns the number of welded vertices and the number of closed T-junctions.
    pub(super) fn close_cracks(&mut self) -> (usize, usize) {
        let (boundary, bounds) = (OpenEdges::of(self), self.bounds());
        let (size, distance) = (DVec3::from(bounds.size()), DVec3::from(bounds.center()).length());
        let narrowest = MIN_TOLERANCE * size.max_element();
        let widest = (ROUNDING * distance)
            .min(MAX_ROUNDING * size.length())
            .max(MAX_TOLERANCE * size.length());
        if boundary.edges.is_empty() || !narrowest.is_normal() || !widest.is_finite() {
            return (0, 0);
        }
        let (mut collapsed, area) = (self.clone(), self.area());
        let (counts, remaining) =
            self.close_gaps(boundary, [narrowest, widest], &self.vertex_limits(narrowest, widest));
        if remaining.edges.is_empty() {
            return counts;
        }
        // Edges as short as a crack may be fine detail, or belong to sliver triangles along the
        // crack. They count as slivers if collapsing them closes a hole and preserves the area.
        let limits = vec![widest; collapsed.vertices.len()];
        let (collapsed_counts, _) =
            collapsed.close_gaps(OpenEdges::of(&collapsed), [narrowest, widest], &limits);
        if (collapsed.area() - area).abs() < SLIVER_AREA * area
            && collapsed.holes().len() < self.holes().len()
        {
            *self = collapsed;
            return collapsed_counts;
        }
        counts
    }

    /// Closes cracks from the narrowest to the widest. A closed edge is no longer considered, so
    /// the two sides of a thin wall stay apart if its cracks are narrower than the wall is thick.
    fn close_gaps(
        &mut self,
        mut boundary: OpenEdges,
        [narrowest, widest]: [f64; 2],
        limits: &[f64],
    ) -> ((usize, usize), OpenEdges) {
        let (mut welded, mut split) = (0, 0);
        let narrower = std::iter::successors(Some(narrowest), |tolerance| Some(2.0 * tolerance));
        for tolerance in
            narrower.take_while(|&tolerance| tolerance < widest).chain([widest; LAST_ROUNDS])
        {
            let count = self.weld(&boundary, tolerance, limits);
            if count > 0 {
                (boundary, welded) = (OpenEdges::of(self), welded + count);
            }
            let count = self.split_edges(&boundary, tolerance, limits);
            if count > 0 {
                (boundary, split) = (OpenEdges::of(self), split + count);
            }
        }
        ((welded, split), boundary)
    }

    fn area(&self) -> f64 {
        let corners = (0..self.triangles.len()).map(|triangle| self.corners(triangle));
        corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
    }

    fn position(&self, vertex: u32) -> DVec3 {
        self.vertices[vertex as usize].into()
    }

    /// The limit on the tolerance at each vertex. It is a third of the shortest edge there, so
    /// that a fine detail of a large mesh does not collapse.
    fn vertex_limits(&self, narrowest: f64, widest: f64) -> Vec<f64> {
        let mut limits = vec![widest; self.vertices.len()];
        for ends in self.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
            let length = self.position(ends[0]).distance(self.position(ends[1]));
            for end in ends.into_iter().filter(|_| length > narrowest) {
                limits[end as usize] = limits[end as usize].min(length / 3.0).max(narrowest);
            }
        }
        limits
    }

    /// Welds each boundary vertex to an earlier one within the tolerance.
    fn weld(&mut self, boundary: &OpenEdges, tolerance: f64, limits: &[f64]) -> usize {
        let partner = |&vertex: &u32| {
            let mut near = boundary
                .tree
                .near([self.position(vertex); 2], tolerance.min(limits[vertex as usize]));
            near.find(|&(other, gap)| other < vertex && gap <= limits[other as usize])
                .map(|(other, _)| (vertex, other))
        };
        let pairs: Vec<(u32, u32)> = boundary.vertices.par_iter().filter_map(partner).collect();
        if !pairs.is_empty() {
            let mut kept: Vec<u32> = (0..self.vertices.len() as u32).collect();
            pairs.iter().for_each(|&(vertex, other)| kept[vertex as usize] = kept[other as usize]);
            self.triangles
                .as_flattened_mut()
                .iter_mut()
                .for_each(|index| *index = kept[*index as usize]);
        }
        pairs.len()
    }

    /// Splits each boundary edge at the boundary vertices that lie within the tolerance of it.
    fn split_edges(&mut self, boundary: &OpenEdges, tolerance: f64, limits: &[f64]) -> usize {
        let junctions = |&ends: &[u32; 2]| {
            let ([from, to], end_limits) =
                (ends.map(|end| self.position(end)), ends.map(|end| limits[end as usize]));
            let along = |vertex: u32| (self.position(vertex) - from).dot(to - from);
            let lies_on = |&(vertex, gap): &(u32, f64)| {
                let (limit, point) = (limits[vertex as usize], self.position(vertex));
                // A vertex near an end of the edge will be welded to that end instead.
                gap <= limit
                    && point.distance(from) > limit.min(end_limits[0])
                    && point.distance(to) > limit.min(end_limits[1])
                    && (0.0..from.distance_squared(to)).contains(&along(vertex))
            };
            let near =
                boundary.tree.near([from, to], tolerance.min(end_limits[0]).min(end_limits[1]));
            let mut vertices: Vec<u32> = near.filter(lies_on).map(|(vertex, _)| vertex).collect();
            vertices.sort_by(|&a, &b| along(a).total_cmp(&along(b)));
            (!vertices.is_empty()).then_some((ends, vertices))
        };
        let junctions: HashMap<[u32; 2], Vec<u32>> =
            boundary.edges.par_iter().filter_map(junctions).collect();
        if !junctions.is_empty() {
            let between = |from: u32, to: u32| {
                let mut inner =
                    junctions.get(&[from.min(to), from.max(to)]).cloned().unwrap_or_default();
                if from > to {
                    inner.reverse();
                }
                inner
            };
            for [a, b, c] in std::mem::take(&mut self.triangles) {
                fan(
                    [a, b, c],
                    [&between(a, b), &between(b, c), &between(c, a)],
                    &mut self.triangles,
                );
            }
        }
        junctions.values().map(Vec::len).sum()
    }
}

/// Splits a triangle into fans, from each corner to the vertices on the opposite side. The first
/// side starts at the first corner.
fn fan([a, b, c]: [u32; 3], sides: [&[u32]; 3], triangles: &mut Vec<[u32; 3]>) {
    match sides {
        [[], [], []] => triangles.push([a, b, c]),
        [[], second, third] => fan([b, c, a], [second, third, &[]], triangles),
        [first, second, third] => {
            fan([a, first[0], c], [&[], &[], third], triangles);
            triangles.extend(first.windows(2).map(|pair| [pair[0], pair[1], c]));
            fan([first[first.len() - 1], b, c], [&[], second, &[]], triangles);
        }
    }
}
