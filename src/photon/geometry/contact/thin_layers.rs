//! Finds the volumes that a probe may pass at once, such as a coating. Light crosses those in
//! `cl/photon/transport/thin_layer.cl`.

use glam::{DVec2, DVec3};

use super::resolution::{THINNEST, coarsest_error};
use crate::mesh::Bounds;
use crate::photon::geometry::placed_parts::{PlacedPart, PlacedParts};
use crate::photon::geometry::primitives::{SurfacePoint, largest};
use crate::photon::geometry::shape_tree::ShapeTree;
use crate::text::figure;

/// So many points of its faces are examined, if they are found among the tries.
const POINTS: usize = 48;
const TRIES: usize = 4096;
/// Each try evaluates all of a boolean's primitives.
const MOST_EVALUATIONS: usize = 1 << 18;

/// A volume that is thin somewhere, between its own faces or around a daughter.
pub(super) struct ThinLayer {
    /// The median over the places where it is thin.
    pub thickness: f64,
    /// The greatest error bound there.
    error: f64,
    points: Vec<DVec3>,
    /// Whether a boolean's operands are flush somewhere with nothing between them, which a probe
    /// could not tell from the layer.
    has_flush_faces: bool,
    /// The same for it and a daughter.
    has_flush_daughter: bool,
}

impl ThinLayer {
    /// A part with a `surface` of its own has that in place of a layer. `daughters` are those that
    /// touch it.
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
        let reach = 8.0 * THINNEST * coarsest_error(item, placed);
        // Anything thinner is taken for the rounding of a file's numbers.
        let least = (1e-13 * largest(&item.bounds).length()).max(1e-11).min(reach / 1e3);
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
        Some(Self { thickness, error, points, has_flush_faces, has_flush_daughter: shared > 0 })
    }

    pub fn can_be_crossed(&self) -> bool {
        !self.has_flush_faces
    }

    /// There is none if rays resolve it. `others` are the thin parts that touch it.
    pub fn warning<'a>(
        &self,
        item: &PlacedPart<'_>,
        mut others: impl Iterator<Item = &'a PlacedPart<'a>>,
    ) -> Option<String> {
        let needed = THINNEST * self.error;
        let lies_on = |other: &&PlacedPart<'_>| {
            self.points.iter().filter(|&&own| other.signed_distance(own).abs() < needed).count() > 1
        };
        let result = match others.find(lies_on) {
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
        (self.thickness < 2.0 * needed).then(|| {
            format!(
                "{} is {} m thick, and single precision needs {} m that far from the middle of the scene, so {result}",
                item.name(),
                figure(self.thickness),
                figure(2.0 * needed)
            )
        })
    }
}

/// Points that are spread over the faces of all its primitives.
fn face_points<'a>(item: &'a PlacedPart<'a>) -> impl Iterator<Item = SurfacePoint> {
    // The powers of the inverse of the root of x⁴ = x + 1 make a low-discrepancy sequence.
    const STRIDE: DVec3 = DVec3::new(0.819_172_513_396, 0.671_043_606_704, 0.549_700_477_902);
    let leaves = item.part.shape.leaves();
    (0..TRIES.min(MOST_EVALUATIONS / leaves.len())).map(move |n| {
        let (leaf, at) =
            (leaves[n % leaves.len()], (STRIDE * (1 + n / leaves.len()) as f64).fract());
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
