//! A scene's parts on the host, in double precision, for questions about how they lie to each other.

use std::sync::OnceLock;

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::Body;
use crate::mesh::{Bounds, Mesh};

/// No axis or diagonal, so that a ray along it is unlikely to meet an edge.
const LOOKOUT: DVec3 =
    DVec3::new(0.801_783_725_737_273, 0.537_194_096_243_973, 0.261_869_336_513_937);
const PER_LEAF: usize = 4;

/// The lowest and the highest corner.
pub(super) type Extent = [DVec3; 2];

pub(super) fn extent(points: impl IntoIterator<Item = DVec3>) -> Extent {
    points
        .into_iter()
        .fold([DVec3::MAX, DVec3::MIN], |[min, max], point| [min.min(point), max.max(point)])
}

/// A binary tree of boxes. Node n has the children 2n + 1 and 2n + 2, each with half of its items.
pub(super) struct BoxTree {
    nodes: Vec<Extent>,
    items: Vec<(usize, Extent)>,
}

impl BoxTree {
    fn new(boxes: impl Iterator<Item = Extent>) -> Self {
        fn split(nodes: &mut [Extent], node: usize, items: &mut [(usize, Extent)]) {
            nodes[node] = extent(items.iter().flat_map(|item| item.1));
            if items.len() > PER_LEAF {
                let (axis, half) =
                    ((nodes[node][1] - nodes[node][0]).max_position(), items.len() / 2);
                let middle = |item: &(usize, Extent)| item.1[0][axis] + item.1[1][axis];
                items.select_nth_unstable_by(half, |a, b| middle(a).total_cmp(&middle(b)));
                split(nodes, 2 * node + 1, &mut items[..half]);
                split(nodes, 2 * node + 2, &mut items[half..]);
            }
        }
        let mut items: Vec<_> = boxes.enumerate().collect();
        let mut nodes =
            vec![Extent::default(); 2 * items.len().div_ceil(PER_LEAF).next_power_of_two()];
        split(&mut nodes, 0, &mut items);
        Self { nodes, items }
    }

    fn find(&self, meets: impl Fn(&Extent) -> bool) -> Vec<usize> {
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
    pub fn near(&self, [min, max]: Extent, margin: f64) -> Vec<usize> {
        self.find(|other| other[0].cmple(max + margin).all() && other[1].cmpge(min - margin).all())
    }

    fn along(&self, from: DVec3, direction: DVec3) -> Vec<usize> {
        self.find(|corners| {
            let [a, b] = corners.map(|corner| (corner - from) / direction);
            a.min(b).max_element().max(0.0) <= a.max(b).min_element() * (1.0 + 1e-12)
        })
    }
}

/// A part of a body, whatever its placements.
pub(super) struct Outline<'a> {
    pub body: &'a Body,
    /// Of the body among all, and of the part in it.
    pub body_number: usize,
    pub number: usize,
    pub mesh: &'a Mesh,
    pub bounds: Bounds,
    pub closed: bool,
    pub volume: f64,
    /// Whether it names a material, and so may change the one that a photon is in.
    pub active: bool,
    tree: OnceLock<BoxTree>,
}

impl<'a> Outline<'a> {
    pub fn all(bodies: &'a [Body]) -> Vec<Vec<Self>> {
        let of = |(body_number, body): (usize, &'a Body)| {
            let parts = body.parts.par_iter().enumerate().map(|(number, part)| Self {
                body,
                body_number,
                number,
                mesh: &part.mesh,
                bounds: part.mesh.bounds(),
                closed: part.mesh.holes().is_empty(),
                volume: part.mesh.volume().abs(),
                active: part.inside.is_some() || part.outside.is_some(),
                tree: OnceLock::new(),
            });
            parts.collect()
        };
        bodies.par_iter().enumerate().map(of).collect()
    }

    pub fn tree(&self) -> &BoxTree {
        let boxes = || (0..self.mesh.triangles().len()).map(|t| extent(self.mesh.corners(t)));
        self.tree.get_or_init(|| BoxTree::new(boxes()))
    }
}

/// A part of a solid.
pub(super) struct Item<'a> {
    pub outline: &'a Outline<'a>,
    pub placement: usize,
    pub place: DAffine3,
}

impl Item<'_> {
    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.outline.mesh.corners(triangle).map(|corner| self.place.transform_point3(corner))
    }

    /// Its box in some other frame.
    pub fn extent_in(&self, frame: DAffine3) -> Extent {
        extent(
            self.outline
                .bounds
                .corners()
                .map(|corner| (frame * self.place).transform_point3(corner)),
        )
    }

    /// Where the lookout ray from a point crosses it, and whether it enters there.
    pub fn crossings(&self, from: DVec3) -> Vec<(f64, bool)> {
        let inverse = self.place.inverse();
        let (from, way) = (inverse.transform_point3(from), inverse.transform_vector3(LOOKOUT));
        let cross = |triangle: usize| {
            let [a, b, c] = self.outline.mesh.corners(triangle).map(|corner| corner - from);
            let sides = [(a, b), (b, c), (c, a)].map(|(p, q)| p.cross(q - p).dot(way) > 0.0);
            let normal = (b - a).cross(c - a);
            let distance = normal.dot(a) / normal.dot(way);
            (sides == [sides[0]; 3] && distance > 0.0 && distance.is_finite())
                .then_some((distance, !sides[0]))
        };
        self.outline.tree().along(from, way).into_iter().filter_map(cross).collect()
    }

    /// For messages.
    pub fn name(&self) -> String {
        let Outline { body, number, .. } = self.outline;
        let part = if body.parts.len() > 1 { format!("part {number} of ") } else { String::new() };
        let placement = body
            .placements
            .as_ref()
            .map_or(String::new(), |_| format!(" (placement {})", self.placement));
        format!("{part}body `{}`{placement}", body.name)
    }
}

/// How many more times a ray leaves than enters.
pub(super) fn depth(crossings: &[(f64, bool)]) -> i32 {
    crossings.iter().map(|crossing| if crossing.1 { -1 } else { 1 }).sum()
}

/// The parts of all solids, in order.
pub(super) struct Atlas<'a> {
    pub items: Vec<Item<'a>>,
    pub tree: BoxTree,
}

impl<'a> Atlas<'a> {
    pub fn new(bodies: &'a [Body], outlines: &'a [Vec<Outline<'a>>]) -> Self {
        let mut items = Vec::new();
        for (body, outlines) in bodies.iter().zip(outlines) {
            for (placement, place) in body.places().iter().enumerate() {
                items.extend(outlines.iter().map(|outline| Item {
                    outline,
                    placement,
                    place: place.0,
                }));
            }
        }
        Self {
            tree: BoxTree::new(items.iter().map(|item| item.extent_in(DAffine3::IDENTITY))),
            items,
        }
    }

    /// The items whose boxes the lookout ray from a point meets.
    pub fn seen_from(&self, from: DVec3) -> Vec<usize> {
        self.tree.along(from, LOOKOUT)
    }
}
