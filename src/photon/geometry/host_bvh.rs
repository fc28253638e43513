//! A bounding volume hierarchy (BVH) on the host, in double precision.

use glam::DVec3;

const PER_LEAF: usize = 4;

/// The lowest and the highest corner.
pub(super) type Corners = [DVec3; 2];

pub(super) fn corners_around(points: impl IntoIterator<Item = DVec3>) -> Corners {
    points
        .into_iter()
        .fold([DVec3::MAX, DVec3::MIN], |[min, max], point| [min.min(point), max.max(point)])
}

/// A balanced binary BVH. Node n has the children 2n + 1 and 2n + 2, each with half of its items.
pub(super) struct HostBvh {
    nodes: Vec<Corners>,
    items: Vec<(usize, Corners)>,
}

impl HostBvh {
    pub fn new(boxes: impl Iterator<Item = Corners>) -> Self {
        fn split(nodes: &mut [Corners], node: usize, items: &mut [(usize, Corners)]) {
            nodes[node] = corners_around(items.iter().flat_map(|item| item.1));
            if items.len() > PER_LEAF {
                let (axis, half) =
                    ((nodes[node][1] - nodes[node][0]).max_position(), items.len() / 2);
                let middle = |item: &(usize, Corners)| item.1[0][axis] + item.1[1][axis];
                items.select_nth_unstable_by(half, |a, b| middle(a).total_cmp(&middle(b)));
                split(nodes, 2 * node + 1, &mut items[..half]);
                split(nodes, 2 * node + 2, &mut items[half..]);
            }
        }
        let mut items: Vec<_> = boxes.enumerate().collect();
        let mut nodes =
            vec![Corners::default(); 2 * items.len().div_ceil(PER_LEAF).next_power_of_two()];
        split(&mut nodes, 0, &mut items);
        Self { nodes, items }
    }

    fn find(&self, meets: impl Fn(&Corners) -> bool) -> Vec<usize> {
        let (mut found, mut waiting) = (Vec::new(), vec![(0, &self.items[..])]);
        while let Some((node, items)) = waiting.pop() {
            if items.len() <= PER_LEAF {
                found.extend(items.iter().filter(|item| meets(&item.1)).map(|item| item.0));
            } else if meets(&self.nodes[node]) {
                let (first, second) = items.split_at(items.len() / 2);
                waiting.extend([(2 * node + 1, first), (2 * node + 2, second)]);
            }
        }
        found
    }

    /// The items within `margin` of a box.
    pub fn near(&self, [min, max]: Corners, margin: f64) -> Vec<usize> {
        self.find(|other| other[0].cmple(max + margin).all() && other[1].cmpge(min - margin).all())
    }

    /// The least `distance` of any item from a point. No item may be nearer than its box.
    pub fn nearest(&self, point: DVec3, distance: impl Fn(usize) -> f64) -> f64 {
        let to_box = |[min, max]: Corners| point.distance(point.clamp(min, max));
        let (mut least, mut waiting) = (f64::INFINITY, vec![(0.0, 0, &self.items[..])]);
        while let Some((bound, node, items)) = waiting.pop() {
            if bound >= least {
                continue;
            }
            if items.len() <= PER_LEAF {
                least = items.iter().map(|item| distance(item.0)).fold(least, f64::min);
                continue;
            }
            let (first, second) = items.split_at(items.len() / 2);
            let [a, b] = [(2 * node + 1, first), (2 * node + 2, second)]
                .map(|(child, items)| (to_box(self.nodes[child]), child, items));
            waiting.extend(if a.0 < b.0 { [b, a] } else { [a, b] });
        }
        least
    }

    /// The items whose boxes a ray hits.
    pub fn along(&self, from: DVec3, direction: DVec3) -> Vec<usize> {
        self.find(|corners| {
            let [a, b] = corners.map(|corner| (corner - from) / direction);
            a.min(b).max_element().max(0.0) <= a.max(b).min_element() * (1.0 + 1e-12)
        })
    }
}
