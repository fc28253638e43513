//! Finds how two parts lie to each other if either is curved or a boolean. The surface of each is
//! sampled against the signed distance of the other, by branch and bound: a patch is divided until
//! it is farther from the other surface than it is large.

use std::collections::BinaryHeap;

use glam::{DVec2, DVec3};

use super::relation::{Relation, given_precision};
use crate::photon::geometry::frame::Frame;
use crate::photon::geometry::placed_parts::{OFF_CENTER, PlacedPart};
use crate::photon::geometry::primitives::{ROUNDING, SurfacePoint};
use crate::photon::geometry::shape_tree::Leaf;

/// The number of patches that are divided at most. Flush faces would take any number.
const DIVISIONS: usize = 512;

/// No patch is divided below this many roundings of its coordinates, so that its corners stay clear
/// of a neighbouring face that is flush.
const SMALLEST_PATCH: f64 = 2000.0;

/// A patch's corners are sampled this far within it, as a share of its size.
const INSET: f64 = 0.002;

/// One part may reach this many error bounds into another, since the kernels join such faces.
const DEPTH: f64 = 3.0;

/// A gap of up to this many of the least error bounds may be closed.
const WIDEST_CLOSED_GAP: f64 = 8.0;

pub(super) fn relate(pair: [&PlacedPart<'_>; 2], frame: &Frame) -> Relation {
    for (outer, inner) in [(0, 1), (1, 0)] {
        if is_clear_of(pair[outer], pair[inner], frame) {
            let holds = pair[outer].part.closed && pair[outer].contains(center_of(pair[inner]));
            return Relation { holder: holds.then_some(outer), ..Relation::default() };
        }
    }
    let surveys = [0, 1].map(|own| Survey::of(pair[own], pair[1 - own], frame, true));
    let mut relation = Relation {
        touches: surveys.iter().any(|survey| survey.is_near),
        closed_gap: surveys[0].gap.or(surveys[1].gap),
        ..Relation::default()
    };
    // Nothing is inside an open part, so only a closed one can tell that the other passes through.
    let reaches = [0, 1].map(|own| surveys[own].inside.filter(|_| pair[1 - own].part.closed));
    let is_held = [0, 1].map(|own| reaches[own].is_some() && surveys[own].outside.is_none());
    match is_held {
        [false, false] => relation.overlap = reaches[0].or(reaches[1]),
        // A coating may be thinner than the depth at which the points lie.
        [true, true] if surveys[0].lies_within != surveys[1].lies_within => {
            relation.holder = Some(usize::from(surveys[0].lies_within));
        }
        [true, true] if pair.iter().all(|own| own.part.has_material()) => {
            (relation.overlap, relation.coincide) = (reaches[0], true);
        }
        _ => {
            let outer = usize::from(is_held[0]);
            relation.holder = Some(outer);
            // The inner part's surface may lie in the outer one, and yet enclose a cavity of it.
            if pair[1 - outer].part.closed && reaches[outer].is_some() {
                relation.overlap = Survey::of(pair[outer], pair[1 - outer], frame, false).inside;
            }
        }
    }
    relation
}

/// Whether one part's surface stays out of a box or a ball around another.
fn is_clear_of(own: &PlacedPart<'_>, other: &PlacedPart<'_>, frame: &Frame) -> bool {
    if let Some(mesh) = own.part.mesh() {
        return mesh.tree().near(other.bounds_in(own), frame.max_gap()).is_empty();
    }
    let radius = DVec3::from(other.part.bounds.size()).length() / 2.0;
    own.signed_distance(center_of(other)).abs() > radius + frame.max_gap()
}

fn center_of(item: &PlacedPart<'_>) -> DVec3 {
    item.place.transform_point3(item.part.bounds.center().into())
}

/// A rectangle of the parameters of one of a primitive's patches.
#[derive(Clone, Copy)]
struct Piece {
    leaf: usize,
    patch: usize,
    low: DVec2,
    size: DVec2,
}

/// What the points beside one part's surface tell of another part.
struct Survey<'a> {
    own: &'a PlacedPart<'a>,
    other: &'a PlacedPart<'a>,
    frame: &'a Frame,
    leaves: Vec<&'a Leaf<'a>>,
    /// Whether the points are within the own part, or outside it.
    inner: bool,
    /// A point that is inside the other part, and one that is outside.
    inside: Option<DVec3>,
    outside: Option<DVec3>,
    is_near: bool,
    gap: Option<(f64, DVec3)>,
    /// Whether the surface is inside the other part at that gap.
    lies_within: bool,
}

impl<'a> Survey<'a> {
    fn of(
        own: &'a PlacedPart<'a>,
        other: &'a PlacedPart<'a>,
        frame: &'a Frame,
        inner: bool,
    ) -> Self {
        let (leaves, inside, outside) = (own.part.shape.leaves(), None, None);
        let (is_near, gap, lies_within) = (false, None, false);
        let mut survey =
            Self { own, other, frame, leaves, inner, inside, outside, is_near, gap, lies_within };
        let whole = |leaf, patch| Piece { leaf, patch, low: DVec2::ZERO, size: DVec2::ONE };
        let mut pieces: Vec<Piece> = match own.part.mesh() {
            Some(mesh) => {
                let near = mesh.tree().near(other.bounds_in(own), frame.max_gap());
                let is_all = near.len() == mesh.triangle_count();
                survey.outside = (!is_all).then(|| own.bounds.center().into());
                near.into_iter().map(|triangle| whole(0, triangle)).collect()
            }
            None => (survey.leaves.iter().enumerate())
                .flat_map(|(leaf, own)| (0..own.patches()).map(move |patch| whole(leaf, patch)))
                .collect(),
        };
        // The bits of positive floats are in their order.
        let mut waiting = BinaryHeap::new();
        let mut next = 0;
        for _ in 0..DIVISIONS {
            for (index, piece) in pieces.iter().enumerate().skip(next) {
                waiting.extend(survey.examine(piece).map(|own| (own.to_bits(), index)));
            }
            next = pieces.len();
            let Some((_, index)) = waiting.pop() else { return survey };
            pieces.extend(survey.halves(pieces[index]));
        }
        Self { is_near: true, ..survey }
    }

    fn at(&self, piece: &Piece, shares: DVec2) -> SurfacePoint {
        self.own.on_patch(self.leaves[piece.leaf], piece.patch, piece.low + piece.size * shares)
    }

    fn halves(&self, piece: Piece) -> [Piece; 2] {
        let length = |axis: DVec2| {
            let [from, to] = [-0.5, 0.5].map(|end| self.at(&piece, 0.5 + end * axis)[0]);
            from.distance(to)
        };
        let axis = if length(DVec2::X) > length(DVec2::Y) { DVec2::X } else { DVec2::Y };
        let half = piece.size * axis / 2.0;
        [piece.low, piece.low + half].map(|low| Piece { low, size: piece.size - half, ..piece })
    }

    /// Samples a piece. If it has to be divided, returns how far it may reach past the other surface.
    fn examine(&mut self, piece: &Piece) -> Option<f64> {
        let middle = self.at(piece, OFF_CENTER);
        let (distance, corners) = (self.sample(middle), [[0, 0], [0, 1], [1, 0], [1, 1]]);
        let corners = corners.map(|ends| ends.map(|end| [INSET, 1.0 - INSET][end]));
        let corners = corners.map(|shares| self.at(piece, shares.into()));
        let farthest =
            corners.iter().map(|corner| corner[0].distance(middle[0])).fold(0.0, f64::max);
        let (radius, magnitude) = (1.1 * farthest, (middle[0] - self.frame.origin).length());
        if self.own.part.hides_faces && self.own.signed_distance(middle[0]).abs() > radius {
            return None;
        }
        let reach = radius + self.frame.max_gap() - distance.abs();
        // A hidden middle has told nothing of the piece's side.
        let is_known = if distance < 0.0 { self.inside } else { self.outside }.is_some();
        let is_small = radius < SMALLEST_PATCH * ROUNDING * magnitude;
        if reach < 0.0 {
            return (!is_known && !is_small && self.own.part.hides_faces).then_some(0.0);
        }
        if is_small {
            self.is_near = true;
            return None;
        }
        let distances = corners.map(|corner| self.sample(corner));
        let error = self.error(middle);
        let [least, most] =
            [f64::min, f64::max].map(|pick| distances.into_iter().fold(distance, pick));
        let has_mesh = [self.own, self.other].iter().any(|item| item.part.mesh().is_some());
        let noise = given_precision(has_mesh) * (middle[1].abs().dot(middle[0].abs()) + radius);
        let is_gap = (noise..WIDEST_CLOSED_GAP * error).contains(&distance.abs())
            && most - least < distance.abs() / 4.0;
        if is_gap && self.gap.is_none() && self.own.beside(middle, DEPTH * error, true).is_some() {
            self.gap = Some((distance.abs(), middle[0]));
            self.lies_within = distance < 0.0;
        }
        Some(reach)
    }

    fn error(&self, point: SurfacePoint) -> f64 {
        self.own.least_error(self.frame, point).max(self.other.least_error(self.frame, point))
    }

    /// Notes the side of the other part that a point lies on, and returns its signed distance.
    fn sample(&mut self, point: SurfacePoint) -> f64 {
        let (distance, depth) = (self.other.signed_distance(point[0]), DEPTH * self.error(point));
        let is_known = if distance < 0.0 { self.inside } else { self.outside }.is_some();
        if is_known && distance.abs() > depth {
            return distance;
        }
        if let Some(beside) = self.own.beside(point, depth, self.inner) {
            // The distance is zero also on the faces that a boolean hides.
            match self.other.signed_distance(beside) / depth {
                ..-1e-3 => self.inside = self.inside.or(Some(beside)),
                1e-3.. => self.outside = self.outside.or(Some(beside)),
                _ => {}
            }
        }
        distance
    }
}
