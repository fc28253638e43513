//! Finds the volumes that a probe may pass at once, such as a coating. Light crosses those in
//! `cl/photon/transport/thin_layer.cl`.

use glam::{DVec2, DVec3};

use super::resolution::{THICKEST, THINNEST, coarsest_error};
use crate::mesh::Bounds;
use crate::photon::geometry::placed_parts::{PlacedPart, PlacedParts};
use crate::photon::geometry::primitives::{SurfacePoint, largest};
use crate::photon::geometry::shape_tree::{ShapeTree, spread_point};
use crate::text::figure;

/// So many points of its faces are examined, if they are found among the tries.
const POINTS: usize = 48;
const TRIES: usize = 4096;
/// Each try evaluates all of a boolean's primitives.
const MOST_EVALUATIONS: usize = 1 << 18;

/// A ray starts and ends two error bounds from a face, so it skips four of a volume's thickness.
const SKIPPED: f64 = 4.0;
/// That does not matter in a material in which it is less than this optical depth.
const NEGLIGIBLE_DEPTH: f64 = 1e-3;
/// In any other, the run warns if it is more than this share of the thickness.
const NEGLIGIBLE_SHARE: f64 = 0.02;

/// A volume that is thin somewhere, between its own faces or around a daughter.
pub(super) struct ThinLayer {
    /// The median over the places where it is thin.
    pub thickness: f64,
    /// Whether its material absorbs or scatters noticeably in what a ray skips.
    is_dense: bool,
    /// The greatest error bound there, and that of any of its faces.
    error: f64,
    coarsest: f64,
    points: Vec<DVec3>,
    /// Whether a boolean's operands are flush somewhere with nothing between them, which a probe
    /// could not tell from the layer.
    has_flush_faces: bool,
    /// The same for it and a daughter.
    has_flush_daughter: bool,
}

impl ThinLayer {
    /// A part with a `surface` of its own has that in place of a layer.
    pub fn of(
        item: &PlacedPart<'_>,
        daughters: &[&PlacedPart<'_>],
        placed: &PlacedParts<'_>,
    ) -> Option<Self> {
        let (part, given) = (item.part, item.part.given);
        let inside = given.inside.as_ref().filter(|_| part.closed && given.surface.is_none())?;
        let acts = given.skin.is_some() || given.is_sensitive || inside.is_opaque();
        if !(acts || part.body.mothers.is_some()) || part.grid().is_some() {
            return None;
        }
        let coarsest = coarsest_error(item, placed);
        let is_dense = SKIPPED * coarsest > NEGLIGIBLE_DEPTH * inside.shortest_length();
        let reach = coarsest * if is_dense { SKIPPED / NEGLIGIBLE_SHARE } else { THICKEST };
        // Anything thinner is taken for the rounding of a file's numbers.
        let least =
            (1e-13 * largest(&item.bounds).length()).max(1e-11).min(THICKEST * coarsest / 1e3);
        let (mut found, mut error, mut has_flush_faces, mut shared) = (Vec::new(), 0.0, false, 0);
        let is_in = |daughter: &&PlacedPart<'_>, point: DVec3| {
            let Bounds { min, max } = daughter.bounds;
            point.cmpge(min.into()).all()
                && point.cmple(max.into()).all()
                && daughter.contains(point)
        };
        let near = face_points(item).filter(|face| item.signed_distance(face[0]).abs() < least);
        for face @ [point, normal] in near.take(POINTS) {
            let at = |depth: f64| point + depth * normal;
            let holds = |depth| {
                item.contains(at(depth)) && !daughters.iter().any(|own| is_in(own, at(depth)))
            };
            match [-1.0, 1.0].into_iter().find(|side| item.contains(at(side * least))) {
                None => has_flush_faces |= matches!(part.shape, ShapeTree::Boolean(..)),
                Some(side) if !holds(side * least) => shared += 1,
                Some(side) if !holds(side * reach) => {
                    found.push((last_holding([least, reach], |own| holds(side * own)), point));
                    error = item.least_error(placed.frame, face).max(error);
                }
                Some(_) => {}
            }
        }
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        // A thick part is thin beside a sharp edge, where a single point may happen to lie.
        let thickness = found.get(found.len() / 2).filter(|_| found.len() > 1.max(shared / 2))?.0;
        let points = found.into_iter().map(|own| own.1).collect();
        Some(Self {
            thickness,
            is_dense,
            error,
            coarsest,
            points,
            has_flush_faces,
            has_flush_daughter: shared > 0,
        })
    }

    /// The thickness, in error bounds, from which rays go through it.
    pub fn resolved_from(&self) -> f64 {
        if self.is_dense { THICKEST } else { 2.0 * THINNEST }
    }

    pub fn is_crossed(&self) -> bool {
        !self.has_flush_faces && self.thickness < THICKEST * self.coarsest
    }

    /// There is none if rays resolve it. `others` are the thin parts that touch it.
    pub fn warning<'a>(
        &self,
        item: &PlacedPart<'_>,
        mut others: impl Iterator<Item = &'a PlacedPart<'a>>,
    ) -> Option<String> {
        let (near, skipped) = (THINNEST * self.error, SKIPPED * self.error / self.thickness);
        let lies_on = |other: &&PlacedPart<'_>| {
            self.points.iter().filter(|&&own| other.signed_distance(own).abs() < near).count() > 1
        };
        let resolved =
            self.error * if self.is_crossed() { self.resolved_from() } else { 2.0 * THINNEST };
        let is_skipped = self.is_dense && self.thickness >= resolved;
        let needed = if is_skipped { SKIPPED / NEGLIGIBLE_SHARE * self.error } else { resolved };
        let result = match others.find(lies_on) {
            _ if is_skipped => {
                format!("light skips up to {:.0} % of that thickness", 100.0 * skipped)
            }
            _ if self.has_flush_faces => {
                "light does not meet it; let what is subtracted reach beyond its faces".to_owned()
            }
            Some(other) => {
                format!("light meets only one of it and {}, on which it lies", other.name())
            }
            None if self.has_flush_daughter => {
                "light meets it also on the faces that it shares with a daughter".to_owned()
            }
            None => {
                "light that it guides does not reach its rim, and counts as absorbed".to_owned()
            }
        };
        (self.thickness < needed).then(|| {
            format!(
                "{} is {} m thick, and single precision needs {} m that far from the middle of the scene, so {result}",
                item.name(),
                figure(self.thickness),
                figure(needed)
            )
        })
    }
}

/// Points that are spread over the faces of all its primitives.
fn face_points<'a>(item: &'a PlacedPart<'a>) -> impl Iterator<Item = SurfacePoint> {
    let leaves = item.part.shape.leaves();
    (0..TRIES.min(MOST_EVALUATIONS / leaves.len())).map(move |n| {
        let (leaf, at) = (leaves[n % leaves.len()], spread_point(1 + n / leaves.len()));
        item.on_patch(leaf, (at.z * leaf.patches() as f64) as usize, DVec2::new(at.x, at.y))
    })
}

/// By bisection, between a depth that holds and one that does not.
fn last_holding([mut low, mut high]: [f64; 2], holds: impl Fn(f64) -> bool) -> f64 {
    while high > 1.0001 * low {
        let middle = (low * high).sqrt();
        *(if holds(middle) { &mut low } else { &mut high }) = middle;
    }
    low
}
