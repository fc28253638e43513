//! Crossings of a union, a difference or an intersection, from those of its operands.
//!
//! This is the ray casting of constructive solid geometry (CSG): Roth, Computer Graphics and Image
//! Processing 18, 109 (1982). A line that meets an edge is classified under each perturbation.

use glam::{DVec3, IVec3};
use rayon::prelude::*;

use super::lines::LineCrossing;
use crate::lattice::geometry::voxelize::perturbation::Perturbations;
use crate::lattice::geometry::voxelize::snapping::ROUNDING;
use crate::mesh::{Form, Operation, Shape};

/// Parallel faces within this share of a cell coincide. Snapping may have moved them that far
/// apart.
const COINCIDENT: f64 = 2.0 * ROUNDING;

/// Faces are parallel if the cosine between their normals is above this.
const PARALLEL: f32 = 0.9999;

/// The ε, ε² and ε³ by which a line is shifted to order the crossings that it has at one point.
/// They lie between the rounding of a crossing and the unit to which meshes are snapped.
const SHIFTS: [f64; 3] = [1e-6, 1e-8, 1e-10];

/// A point is inside a node if the node's score reaches its threshold. A leaf's score is its
/// winding number, and any other node's is the sum of the weights of the operands that hold the
/// point.
struct Node {
    parent: Option<usize>,
    weight: i32,
    threshold: i32,
    /// Whether entering it means leaving the whole shape.
    is_subtracted: bool,
}

/// A crossing of a leaf's surface.
struct LeafCrossing {
    node: usize,
    crossing: LineCrossing,
}

#[derive(Default)]
pub struct CsgTree {
    nodes: Vec<Node>,
    /// The leaves' nodes, in the order of [`Shape::primitives`].
    leaves: Vec<usize>,
}

impl CsgTree {
    pub fn new(shape: &Shape) -> Self {
        let mut tree = Self::default();
        tree.add(shape, Node { parent: None, weight: 1, threshold: 1, is_subtracted: false });
        tree
    }

    fn add(&mut self, shape: &Shape, node: Node) {
        let (index, is_subtracted) = (self.nodes.len(), node.is_subtracted);
        self.nodes.push(node);
        let Form::Boolean(operation, operands) = &shape.form else {
            return self.leaves.push(index);
        };
        if *operation == Operation::Intersection {
            self.nodes[index].threshold = operands.len() as i32;
        }
        for (n, operand) in operands.iter().enumerate() {
            let subtracts = *operation == Operation::Difference && n > 0;
            let node = Node {
                parent: Some(index),
                weight: if subtracts { -1 } else { 1 },
                threshold: 1,
                is_subtracted: is_subtracted != subtracts,
            };
            self.add(operand, node);
        }
    }

    /// The crossings of the whole shape, given those of each leaf.
    pub fn combine(
        &self,
        of_leaves: impl Iterator<Item = Vec<LineCrossing>>,
        along: IVec3,
    ) -> Vec<LineCrossing> {
        let mut all = Vec::new();
        for (&node, crossings) in self.leaves.iter().zip(of_leaves) {
            all.extend(crossings.into_iter().map(|crossing| LeafCrossing { node, crossing }));
        }
        all.par_sort_by(|LeafCrossing { crossing: a, .. }, LeafCrossing { crossing: b, .. }| {
            a.origin.to_array().cmp(&b.origin.to_array()).then(a.at.total_cmp(&b.at))
        });
        let lines = all.par_chunk_by(|a, b| a.crossing.origin == b.crossing.origin);
        let scores = || vec![0; self.nodes.len()];
        let classified = lines.map_init(scores, |own, line| self.classify(line, along.into(), own));
        classified.flatten_iter().collect()
    }

    fn classify(
        &self,
        line: &[LeafCrossing],
        along: DVec3,
        scores: &mut [i32],
    ) -> Vec<LineCrossing> {
        let meets_edge = |pair: &[LeafCrossing]| {
            let (a, b) = (&pair[0].crossing, &pair[1].crossing);
            b.at - a.at < 10.0 * SHIFTS[0] && a.normal.dot(b.normal).abs() < PARALLEL
        };
        let is_tied = line.iter().any(|own| own.crossing.perturbations != Perturbations::ALL)
            || line.windows(2).any(meets_edge);
        let shifted = Perturbations::each().zip(Perturbations::shifts(SHIFTS)).filter(|_| is_tied);
        let mut kept = vec![Perturbations::NONE; line.len()];
        for (these, shift) in shifted.chain((!is_tied).then_some((Perturbations::ALL, DVec3::ZERO)))
        {
            let order = in_order(line, these, shift, along);
            for n in self.on_boundary(line, &order, along, scores) {
                kept[n] = kept[n] | these;
            }
        }
        let kept = line.iter().zip(kept).filter(|own| own.1 != Perturbations::NONE);
        kept.map(|(&LeafCrossing { node, crossing }, perturbations)| {
            let is_subtracted = self.nodes[node].is_subtracted;
            LineCrossing {
                normal: if is_subtracted { -crossing.normal } else { crossing.normal },
                entering: crossing.entering != is_subtracted,
                perturbations,
                share: crossing.share * perturbations.share() / crossing.perturbations.share(),
                ..crossing
            }
        })
        .collect()
    }

    /// Those crossings at which the line enters or leaves the whole shape. The `scores` are zero
    /// before and after.
    fn on_boundary(
        &self,
        line: &[LeafCrossing],
        order: &[usize],
        along: DVec3,
        scores: &mut [i32],
    ) -> Vec<usize> {
        let mut boundary: Vec<usize> = Vec::new();
        for &n in order {
            if !self.pass(&line[n], scores) {
                continue;
            }
            if boundary.pop_if(|last| self.cancel(&line[*last], &line[n], along)).is_none() {
                boundary.push(n);
            }
        }
        for &n in order {
            let ancestors =
                std::iter::successors(Some(line[n].node), |&own| self.nodes[own].parent);
            ancestors.for_each(|node| scores[node] = 0);
        }
        boundary
    }

    /// Updates the scores, and returns whether the line has entered or left the whole shape.
    fn pass(&self, own: &LeafCrossing, scores: &mut [i32]) -> bool {
        let (mut next, mut change) = (Some(own.node), if own.crossing.entering { 1 } else { -1 });
        while let Some(index) = next {
            let node = &self.nodes[index];
            let was_inside = scores[index] >= node.threshold;
            scores[index] += change;
            if was_inside == (scores[index] >= node.threshold) {
                return false;
            }
            (next, change) = (node.parent, if was_inside { -node.weight } else { node.weight });
        }
        true
    }

    /// Whether two crossings bound a skin or a crack between faces that coincide. A leaf that is
    /// itself so thin is kept.
    fn cancel(&self, first: &LeafCrossing, second: &LeafCrossing, along: DVec3) -> bool {
        let (a, b) = (&first.crossing, &second.crossing);
        let is_alike =
            self.nodes[first.node].is_subtracted == self.nodes[second.node].is_subtracted;
        let opposition = a.normal.dot(b.normal) * if is_alike { -1.0 } else { 1.0 };
        (first.node != second.node || !a.entering)
            && opposition > PARALLEL
            && ((b.at - a.at) * a.normal.as_dvec3().dot(along)).abs() < COINCIDENT
    }
}

/// The indices of the crossings that a line has under a perturbation, in the order in which it
/// meets them when it is shifted.
fn in_order(line: &[LeafCrossing], these: Perturbations, shift: DVec3, along: DVec3) -> Vec<usize> {
    let at = |own: &LineCrossing| {
        let normal = own.normal.as_dvec3();
        let delay = -normal.dot(shift) / normal.dot(along);
        own.at + if delay.is_finite() { delay } else { 0.0 }
    };
    let mut order =
        Vec::from_iter((0..line.len()).filter(|&n| line[n].crossing.perturbations.meets(these)));
    order.sort_by(|&a, &b| {
        let (a, b) = (&line[a].crossing, &line[b].crossing);
        a.after.cmp(&b.after).then(at(a).total_cmp(&at(b))).then(b.entering.cmp(&a.entering))
    });
    order
}
