//! A mesh on the host, in double precision, with the queries that tell how bodies lie to each other.

use std::borrow::Cow;
use std::sync::OnceLock;

use glam::DVec3;
use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use super::host_bvh::{HostBvh, corners_around};
use crate::mesh::{Edges, Mesh};

/// This direction is no axis or diagonal, so a ray along it is unlikely to hit an edge.
pub(super) const PROBE_DIRECTION: DVec3 =
    DVec3::new(0.801_783_725_737_273, 0.537_194_096_243_973, 0.261_869_336_513_937);

pub(super) struct HostMesh<'a> {
    pub mesh: Cow<'a, Mesh>,
    tree: OnceLock<HostBvh>,
}

impl<'a> HostMesh<'a> {
    pub fn new(mesh: Cow<'a, Mesh>) -> Self {
        Self { mesh, tree: OnceLock::new() }
    }

    pub fn triangle_count(&self) -> usize {
        self.mesh.triangles().len()
    }

    pub fn tree(&self) -> &HostBvh {
        let boxes = || (0..self.triangle_count()).map(|t| corners_around(self.mesh.corners(t)));
        self.tree.get_or_init(|| HostBvh::new(boxes()))
    }

    /// The distances at which a ray crosses it, and whether the ray enters there.
    pub fn crossings(&self, from: DVec3, way: DVec3) -> Vec<(f64, bool)> {
        let cross = |triangle: usize| {
            let [a, b, c] = self.mesh.corners(triangle).map(|corner| corner - from);
            let sides = [(a, b), (b, c), (c, a)].map(|(p, q)| p.cross(q - p).dot(way) > 0.0);
            let normal = (b - a).cross(c - a);
            let distance = normal.dot(a) / normal.dot(way);
            (sides == [sides[0]; 3] && distance > 0.0 && distance.is_finite())
                .then_some((distance, !sides[0]))
        };
        self.tree().along(from, way).into_iter().filter_map(cross).collect()
    }

    /// Whether a ray from the point leaves more often than it enters: the non-zero winding rule.
    pub fn contains(&self, point: DVec3) -> bool {
        let crossings = self.crossings(point, PROBE_DIRECTION);
        2 * crossings.iter().filter(|crossing| crossing.1).count() < crossings.len()
    }

    pub fn signed_distance(&self, point: DVec3) -> f64 {
        let distance = self.tree().nearest(point, |t| distance_to(self.mesh.corners(t), point));
        if self.contains(point) { -distance } else { distance }
    }

    /// Whether any of its shells comes within `margin` of another, or lies in another's solid.
    pub fn has_joined_shells(&self, margin: f64) -> bool {
        let mut shells = UnionFind::<u32>::new(self.triangle_count());
        for sides in Edges::of(&self.mesh).iter() {
            match sides {
                [_] => {}
                [first, second] => drop(shells.union(first.triangle, second.triangle)),
                _ => return true,
            }
        }
        let shell_of = shells.into_labeling();
        let mut order: Vec<usize> = (0..shell_of.len()).collect();
        order.sort_by_key(|&triangle| shell_of[triangle]);
        let mut shells: Vec<_> = order.chunk_by(|&a, &b| shell_of[a] == shell_of[b]).collect();
        if shells.len() == 1 {
            return false;
        }
        let is_buried = |shell: &&[usize]| {
            let in_front = |&triangle: &usize| {
                let [a, b, c] = self.mesh.corners(triangle);
                let normal = (b - a).cross(c - a).try_normalize()?;
                Some(0.31 * a + 0.332 * b + 0.358 * c + margin / 2.0 * normal)
            };
            shell.iter().find_map(in_front).is_some_and(|point| self.contains(point))
        };
        let touches = |&triangle: &usize| {
            let own = self.mesh.corners(triangle);
            let near = self.tree().near(corners_around(own), margin).into_iter();
            near.filter(|&other| shell_of[other] != shell_of[triangle])
                .any(|other| may_touch(own, self.mesh.corners(other), margin))
        };
        // Each contact is found from its smaller shell.
        shells.sort_by_key(|shell| std::cmp::Reverse(shell.len()));
        shells.par_iter().any(is_buried)
            || shells[1..].par_iter().any(|shell| shell.par_iter().any(touches))
    }
}

fn distance_to(corners @ [a, b, c]: [DVec3; 3], point: DVec3) -> f64 {
    let normal = (b - a).cross(c - a).normalize_or_zero();
    let edges = [0, 1, 2].map(|k| (corners[(k + 1) % 3] - corners[k], point - corners[k]));
    if edges.iter().all(|(edge, offset)| edge.cross(*offset).dot(normal) > 0.0) {
        return normal.dot(point - a).abs();
    }
    let to_edge = |(edge, offset): (DVec3, DVec3)| {
        let share = offset.dot(edge) / edge.length_squared().max(f64::MIN_POSITIVE);
        offset.distance(share.clamp(0.0, 1.0) * edge)
    };
    edges.map(to_edge).into_iter().fold(f64::INFINITY, f64::min)
}

/// Whether no separating axis puts two triangles more than `margin` apart.
pub(super) fn may_touch(one: [DVec3; 3], other: [DVec3; 3], margin: f64) -> bool {
    let [own, theirs] = [one, other].map(|t| [t[1] - t[0], t[2] - t[1], t[0] - t[2]]);
    let normals = [own, theirs].map(|edges| edges[0].cross(edges[1]));
    let separates = |axis: DVec3| {
        let [a, b] = [one, other].map(|t| DVec3::from(t.map(|corner| axis.dot(corner - one[0]))));
        let gap = (a.min_element() - b.max_element()).max(b.min_element() - a.max_element());
        gap > margin * axis.length()
    };
    let in_planes = (own.into_iter().map(|edge| edge.cross(normals[0])))
        .chain(theirs.into_iter().map(|edge| edge.cross(normals[1])));
    let across = own.into_iter().flat_map(|edge| theirs.map(|second| edge.cross(second)));
    !normals.into_iter().chain(in_planes).chain(across).any(separates)
}
