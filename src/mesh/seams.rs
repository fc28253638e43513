//! Closes the gaps that CAD programs leave between faces which they have meshed one by one.

use std::collections::HashMap;

use glam::DVec3;
use rayon::prelude::*;

use super::kd_tree::KdTree;
use super::{Edges, Mesh};

/// Gaps under this share of a mesh's size are always closed: it is about the rounding of an `f32`.
const CRACK: f64 = 2e-7;
/// The widest seam, over the diagonal. It has room for both sides to be off by a millionth on each axis.
const SEAM: f64 = 5e-6;
/// Files keep seven digits, so a seam may be as wide as this share of the distance from the origin,
/// up to the second share of the diagonal.
const ROUNDING: f64 = 1e-6;
const MOST_ROUNDING: f64 = 2e-3;
/// The share of a mesh's area that its slivers may have.
const SLIVERS: f64 = 1e-3;
/// A split may bring a further vertex within reach of an edge.
const LAST_ROUNDS: usize = 3;

/// The edges at which a mesh is open, and their vertices.
struct Rim {
    edges: Vec<[u32; 2]>,
    vertices: Vec<u32>,
    tree: KdTree,
}

impl Rim {
    fn of(mesh: &Mesh) -> Self {
        let edges: Vec<[u32; 2]> = Edges::of(mesh).open().map(|side| side.ends).collect();
        let mut vertices = edges.as_flattened().to_vec();
        vertices.sort_unstable();
        vertices.dedup();
        let tree =
            KdTree::new(vertices.iter().map(|&vertex| (mesh.position(vertex), vertex)).collect());
        Self { edges, vertices, tree }
    }
}

impl Mesh {
    /// Returns the number of vertices that were welded, and of T-junctions that were closed.
    pub(super) fn close_seams(&mut self) -> (usize, usize) {
        let (rim, bounds) = (Rim::of(self), self.bounds());
        let (size, far) = (DVec3::from(bounds.size()), DVec3::from(bounds.center()).length());
        let crack = CRACK * size.max_element();
        let widest = (ROUNDING * far).min(MOST_ROUNDING * size.length()).max(SEAM * size.length());
        if rim.edges.is_empty() || !crack.is_normal() || !widest.is_finite() {
            return (0, 0);
        }
        let (mut bold, area) = (self.clone(), self.area());
        let (counts, left) = self.close_gaps(rim, [crack, widest], &self.leeway(crack, widest));
        if left.edges.is_empty() {
            return counts;
        }
        // Edges as short as a seam may be fine detail, or the slivers of a seam. They count as
        // slivers if their collapse closes a hole and leaves the area as it was.
        let leeway = vec![widest; bold.vertices.len()];
        let (bold_counts, _) = bold.close_gaps(Rim::of(&bold), [crack, widest], &leeway);
        if (bold.area() - area).abs() < SLIVERS * area && bold.holes().len() < self.holes().len() {
            *self = bold;
            return bold_counts;
        }
        counts
    }

    /// Narrow gaps come first, and what they close takes no further part. So the two sides of a
    /// thin wall stay apart, as long as its seams are narrower than it is.
    fn close_gaps(
        &mut self,
        mut rim: Rim,
        [crack, widest]: [f64; 2],
        leeway: &[f64],
    ) -> ((usize, usize), Rim) {
        let (mut welded, mut split) = (0, 0);
        let narrower = std::iter::successors(Some(crack), |reach| Some(2.0 * reach));
        for reach in narrower.take_while(|&reach| reach < widest).chain([widest; LAST_ROUNDS]) {
            let count = self.weld(&rim, reach, leeway);
            if count > 0 {
                (rim, welded) = (Rim::of(self), welded + count);
            }
            let count = self.split_edges(&rim, reach, leeway);
            if count > 0 {
                (rim, split) = (Rim::of(self), split + count);
            }
        }
        ((welded, split), rim)
    }

    fn area(&self) -> f64 {
        let corners = (0..self.triangles.len()).map(|triangle| self.corners(triangle));
        corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
    }

    fn position(&self, vertex: u32) -> DVec3 {
        self.vertices[vertex as usize].into()
    }

    /// The widest gap that may be closed at each vertex. It is a third of the shortest edge there,
    /// so that a fine detail of a large mesh does not collapse.
    fn leeway(&self, crack: f64, widest: f64) -> Vec<f64> {
        let mut leeway = vec![widest; self.vertices.len()];
        for ends in self.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
            let length = self.position(ends[0]).distance(self.position(ends[1]));
            for end in ends.into_iter().filter(|_| length > crack) {
                leeway[end as usize] = leeway[end as usize].min(length / 3.0).max(crack);
            }
        }
        leeway
    }

    /// Merges each vertex of the rim with an earlier one within reach.
    fn weld(&mut self, rim: &Rim, reach: f64, leeway: &[f64]) -> usize {
        let partner = |&vertex: &u32| {
            let mut near =
                rim.tree.near([self.position(vertex); 2], reach.min(leeway[vertex as usize]));
            near.find(|&(other, gap)| other < vertex && gap <= leeway[other as usize])
                .map(|own| (vertex, own.0))
        };
        let pairs: Vec<(u32, u32)> = rim.vertices.par_iter().filter_map(partner).collect();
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

    /// Splits each open edge at the vertices of the rim that lie within reach of it.
    fn split_edges(&mut self, rim: &Rim, reach: f64, leeway: &[f64]) -> usize {
        let junctions = |&ends: &[u32; 2]| {
            let ([from, to], room) =
                (ends.map(|end| self.position(end)), ends.map(|end| leeway[end as usize]));
            let along = |vertex: u32| (self.position(vertex) - from).dot(to - from);
            let lies_on = |&(vertex, gap): &(u32, f64)| {
                let (own, point) = (leeway[vertex as usize], self.position(vertex));
                // One that is near an end will be welded to it.
                gap <= own
                    && point.distance(from) > own.min(room[0])
                    && point.distance(to) > own.min(room[1])
                    && (0.0..from.distance_squared(to)).contains(&along(vertex))
            };
            let near = rim.tree.near([from, to], reach.min(room[0]).min(room[1]));
            let mut vertices: Vec<u32> = near.filter(lies_on).map(|own| own.0).collect();
            vertices.sort_by(|&a, &b| along(a).total_cmp(&along(b)));
            (!vertices.is_empty()).then_some((ends, vertices))
        };
        let junctions: HashMap<[u32; 2], Vec<u32>> =
            rim.edges.par_iter().filter_map(junctions).collect();
        if !junctions.is_empty() {
            let between = |from: u32, to: u32| {
                let mut own =
                    junctions.get(&[from.min(to), from.max(to)]).cloned().unwrap_or_default();
                if from > to {
                    own.reverse();
                }
                own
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

/// Cuts a triangle from each corner to the vertices on the side across from it. The sides start
/// at the first corner.
fn fan([a, b, c]: [u32; 3], sides: [&[u32]; 3], triangles: &mut Vec<[u32; 3]>) {
    match sides {
        [[], [], []] => triangles.push([a, b, c]),
        [[], second, third] => fan([b, c, a], [second, third, &[]], triangles),
        [own, second, third] => {
            fan([a, own[0], c], [&[], &[], third], triangles);
            triangles.extend(own.windows(2).map(|pair| [pair[0], pair[1], c]));
            fan([own[own.len() - 1], b, c], [&[], second, &[]], triangles);
        }
    }
}
