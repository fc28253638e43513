//! A k-d tree that finds the vertices near a point or a segment.

use glam::{DVec3, Vec3Swizzles};

use super::Bounds;

/// A node with at most this many vertices is a leaf, and is searched linearly.
const LEAF_SIZE: usize = 8;

/// Bentley's k-d tree, with a bounding box for each node. Node n has the children 2n and 2n + 1.
pub(crate) struct KdTree {
    points: Vec<(DVec3, u32)>,
    boxes: Vec<Bounds>,
}

impl KdTree {
    /// Builds the tree from positions, each with the index of its vertex.
    pub fn new(mut points: Vec<(DVec3, u32)>) -> Self {
        let nodes = 2 * points.len().div_ceil(LEAF_SIZE).next_power_of_two();
        let mut boxes = vec![Bounds::around([]); nodes];
        let mut pending = vec![(1, &mut points[..])];
        while let Some((node, members)) = pending.pop() {
            boxes[node] = Bounds::around(members.iter().map(|point| point.0));
            if members.len() > LEAF_SIZE {
                let (axis, half) =
                    (DVec3::from(boxes[node].size()).max_position(), members.len() / 2);
                members.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
                let (low, high) = members.split_at_mut(half);
                pending.extend([(2 * node, low), (2 * node + 1, high)]);
            }
        }
        Self { points, boxes }
    }

    /// The vertices within `radius` of a segment, each with its distance from the segment.
    pub fn near(&self, [from, to]: [DVec3; 2], radius: f64) -> impl Iterator<Item = (u32, f64)> {
        let (middle, half) = (from.midpoint(to), (to - from) / 2.0);
        // This is the separating axis test, on the coordinate axes and on their cross products with
        // the segment.
        let may_intersect = move |bounds: &Bounds| {
            let offset = middle - DVec3::from(bounds.center());
            let (sides, extent) = (DVec3::from(bounds.size()) / 2.0 + radius, half.abs());
            offset.abs().cmple(sides + extent).all()
                && offset
                    .cross(half)
                    .abs()
                    .cmple(sides.yzx() * extent.zxy() + sides.zxy() * extent.yzx())
                    .all()
        };
        let mut pending = vec![(1, &self.points[..])];
        let leaves = std::iter::from_fn(move || {
            loop {
                let (node, members) = pending.pop()?;
                if !may_intersect(&self.boxes[node]) {
                    continue;
                }
                if members.len() <= LEAF_SIZE {
                    return Some(members);
                }
                let (low, high) = members.split_at(members.len() / 2);
                pending.extend([(2 * node, low), (2 * node + 1, high)]);
            }
        });
        let distance = move |point: DVec3| {
            let along = (point - middle).dot(half) / half.length_squared().max(f64::MIN_POSITIVE);
            (point - middle).distance(half * along.clamp(-1.0, 1.0))
        };
        leaves
            .flatten()
            .map(move |&(point, vertex)| (vertex, distance(point)))
            .filter(move |&(_, distance)| distance <= radius)
    }
}
