//! Finds the gaps and the parts that are too narrow for single precision, and words their warnings.

use glam::DVec3;

use super::relation::given_precision;
use crate::mesh::Bounds;
use crate::photon::geometry::placed_parts::{PlacedPart, PlacedParts};
use crate::photon::geometry::primitives::{ROUNDING, largest};
use crate::photon::geometry::shape_tree::{Leaf, ShapeTree};
use crate::text::{self, figure};

pub(super) fn closed_gap(names: &str, width: f64, at: DVec3) -> String {
    format!(
        "{names} miss each other by {} m near {} m, or overlap by that much; it is too little to tell from touching, so light may or may not see a gap; make them touch, or leave a wider gap",
        figure(width),
        text::point(&at.to_array())
    )
}

pub(super) fn wall_gap(
    item: &PlacedPart<'_>,
    domain: &Bounds,
    placed: &PlacedParts<'_>,
) -> Option<String> {
    let (own, margin) = (item.bounds, placed.frame.wall_margin());
    let is_near =
        |k: usize| own.min[k] <= domain.max[k] + margin && own.max[k] >= domain.min[k] - margin;
    let pairs = |k: usize| {
        [own.min[k], own.max[k]]
            .map(|face| [domain.min[k], domain.max[k]].map(|wall| (k, face, wall)))
    };
    let precision = given_precision(item.part.mesh().is_some());
    let is_gap = |&(_, face, wall): &(usize, f64, f64)| {
        (precision * (face.abs() + margin)..margin).contains(&(face - wall).abs())
    };
    let (axis, face, wall) = (0..3).flat_map(pairs).flatten().find(is_gap)?;
    let mut at = DVec3::from(own.center());
    at[axis] = wall;
    let names = format!("{} and the domain", item.name());
    (0..3).all(is_near).then(|| closed_gap(&names, (face - wall).abs(), at))
}

/// A photon cannot stop between two faces that are nearer than this many error bounds.
pub(super) const THINNEST: f64 = 3.5;
/// A probe passes nothing that is thicker than so many error bounds.
pub(super) const THICKEST: f64 = 8.0 * THINNEST;

/// How near the two sides of a part are.
pub(super) struct Thinness {
    /// Whether a ray's offset from one side of a plain mesh may pass the other.
    pub needs_probe: bool,
    pub warning: Option<String>,
}

/// At least the error bound of any of its faces.
pub(super) fn coarsest_error(item: &PlacedPart<'_>, placed: &PlacedParts<'_>) -> f64 {
    let own = placed.frame.bodies[item.part.body_number].transform_extent;
    ROUNDING * (largest(&item.bounds.relative_to(placed.frame.origin)).length() + own)
}

pub(super) fn thinness(item: &PlacedPart<'_>, placed: &PlacedParts<'_>) -> Thinness {
    let coarsest = coarsest_error(item, placed);
    let flat = thickness(item, placed);
    let is_too_thin = |&(thickness, error): &(f64, f64)| {
        item.part.given.inside.is_some() && thickness < THINNEST * error
    };
    let warning = flat.or_else(|| least_width(item, placed)).filter(is_too_thin).map(|(thickness, error)| {
        format!(
            "{} is {} m thick, and single precision needs {} m that far from the middle of the scene, so light meets only its surface",
            item.name(),
            figure(thickness),
            figure(THINNEST * error)
        )
    });
    Thinness { needs_probe: flat.is_some_and(|own| own.0 < THICKEST * coarsest), warning }
}

/// The least side of the box that a round primitive has in its own frame, and the error bound there.
fn least_width(item: &PlacedPart<'_>, placed: &PlacedParts<'_>) -> Option<(f64, f64)> {
    let ShapeTree::Leaf(Leaf::Exact(primitive)) = &item.part.shape else { return None };
    let ([low, high], to_scene) = (primitive.shape.bounds(), item.place * primitive.to_body);
    let across = |k: usize| {
        let gradient = to_scene.matrix3.inverse().row(k);
        let face = [to_scene.transform_point3(low.midpoint(high)), gradient.normalize()];
        ((high - low)[k] / gradient.length(), item.least_error(placed.frame, face))
    };
    (0..3).map(across).min_by(|a, b| a.0.total_cmp(&b.0))
}

/// The mean thickness of a closed part with flat faces, and the error bound of its largest face.
fn thickness(item: &PlacedPart<'_>, placed: &PlacedParts<'_>) -> Option<(f64, f64)> {
    let mesh = &item.part.triangles().filter(|_| item.part.closed)?.mesh;
    let face = |triangle| {
        let [a, b, c] = mesh.corners(triangle);
        ((b - a).cross(c - a) / 2.0, a)
    };
    let faces = || (0..mesh.triangles().len()).map(face);
    let area: f64 = faces().map(|face| face.0.length()).sum();
    let (normal, corner) = faces().max_by(|a, b| a.0.length().total_cmp(&b.0.length()))?;
    let normal = item.place.transform_vector3(normal.normalize_or_zero());
    let error = item.least_error(placed.frame, [item.place.transform_point3(corner), normal]);
    Some((2.0 * item.part.volume / area, error))
}
