//! Finds the vertices near a point or a segment.

use glam::{DVec3, Vec3Swizzles};

use super::Bounds;

/// A range of at most so many vertices is searched one by one.
const LEAF: usize = 8;

/// Bentley's k-d tree, with a box around each node. The halves of node n are nodes 2n and 2n + 1.
pub(super) struct KdTree {
    points: Vec<(DVec3, u32)>,
    boxes: Vec<Bounds>,
}

impl KdTree {
    /// From positions, each with the index of its vertex.
    pub fn new(mut points: Vec<(DVec3, u32)>) -> Self {
        let nodes = 2 * points.len().div_ceil(LEAF).next_power_of_two();
        let mut boxes = vec![Bounds::around([]); nodes];
        let mut pending = vec![(1, &mut points[..])];
        while let Some((node, own)) = pending.pop() {
            boxes[node] = Bounds::around(own.iter().map(|point| point.0));
            if own.len() > LEAF {
                let (axis, half) = (DVec3::from(boxes[node].size()).max_position(), own.len() / 2);
                own.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
                let (low, high) = own.split_at_mut(half);
                pending.extend([(2 * node, low), (2 * node + 1, high)]);
            }
        }
        Self { points, boxes }
    }

    /// The vertices within `reach` of a segment, each with its distance from it.
    pub fn near(&self, [from, to]: [DVec3; 2], reach: f64) -> impl Iterator<Item = (u32, f64)> {
        let (middle, half) = (from.midpoint(to), (to - from) / 2.0);
        // A segment misses a box if an axis parts them, or its cross product with an axis does.
        let may_meet = move |bounds: &Bounds| {
            let apart = middle - DVec3::from(bounds.center());
            let (sides, run) = (DVec3::from(bounds.size()) / 2.0 + reach, half.abs());
            apart.abs().cmple(sides + run).all()
                && apart
                    .cross(half)
                    .abs()
                    .cmple(sides.yzx() * run.zxy() + sides.zxy() * run.yzx())
                    .all()
        };
        let mut pending = vec![(1, &self.points[..])];
        let leaves = std::iter::from_fn(move || {
            loop {
                let (node, own) = pending.pop()?;
                if !may_meet(&self.boxes[node]) {
                    continue;
                }
                if own.len() <= LEAF {
                    return Some(own);
                }
                let (low, high) = own.split_at(own.len() / 2);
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
            .filter(move |own| own.1 <= reach)
    }
}
