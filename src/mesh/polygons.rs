//! Cuts triangles into convex polygons that are small enough to carry a field on a grid.

use glam::DVec3;

use super::Bounds;

/// A triangle that spans at most this many cells along each axis is left whole.
const LARGEST_WHOLE: f64 = 2.0;
/// A polygon is cut only by planes that lie farther inside it than this.
const SLIVER: f64 = 1e-3;

/// Appends the parts of a triangle that lie in a box. A large one is cut by the planes of whole
/// coordinates, so that its parts meet those of its neighbours at common corners. With `is_flat`
/// the parts are the segments in which it crosses z = 0, with its back on their left.
pub(crate) fn cut_into_cells(
    corners: [DVec3; 3],
    domain: &Bounds,
    is_flat: bool,
    parts: &mut Vec<Vec<DVec3>>,
) {
    let whole = if is_flat { section(corners) } else { corners.to_vec() };
    let is_large =
        Bounds::around(whole.iter().copied()).size().iter().any(|&side| side > LARGEST_WHOLE);
    let mut pending = vec![whole];
    while let Some(polygon) = pending.pop() {
        let Bounds { min, max } = Bounds::around(polygon.iter().copied());
        let axes = || 0..if is_flat { 2 } else { 3 };
        if axes().any(|k| max[k] <= domain.min[k] + SLIVER || min[k] >= domain.max[k] - SLIVER) {
            continue;
        }
        let plane =
            |k: usize| (k, min[k].midpoint(max[k]).round().clamp(domain.min[k], domain.max[k]));
        let cut = axes()
            .map(plane)
            .find(|&(k, at)| is_large && min[k] + SLIVER < at && at < max[k] - SLIVER);
        match cut {
            Some((axis, at)) => {
                pending.extend([1.0, -1.0].map(|side| clipped(&polygon, axis, at, side)))
            }
            None => parts.push(polygon),
        }
    }
}

/// Cuts a convex polygon across the middle of the longest side of its box.
pub(crate) fn halves(polygon: &[DVec3]) -> [Vec<DVec3>; 2] {
    let bounds = Bounds::around(polygon.iter().copied());
    let axis = DVec3::from(bounds.size()).max_position();
    [1.0, -1.0].map(|side| clipped(polygon, axis, bounds.center()[axis], side))
}

/// The part of a polygon or a segment on one side of a plane across an axis.
fn clipped(polygon: &[DVec3], axis: usize, at: f64, side: f64) -> Vec<DVec3> {
    let (mut kept, height) = (Vec::new(), |point: DVec3| side * (point[axis] - at));
    for (n, &from) in polygon.iter().enumerate() {
        kept.extend((height(from) >= 0.0).then_some(from));
        let to = polygon[(n + 1) % polygon.len()];
        // A segment has no edge that leads back to its start.
        if height(from) * height(to) < 0.0 && (polygon.len() > 2 || n == 0) {
            kept.push(from.lerp(to, height(from) / (height(from) - height(to))));
        }
    }
    kept
}

/// The two ends of the segment in which a triangle crosses z = 0, or none.
fn section(corners: [DVec3; 3]) -> Vec<DVec3> {
    let crossing = |descends: bool| {
        let mut edges = [(0, 1), (1, 2), (2, 0)].map(|(a, b)| (corners[a], corners[b])).into_iter();
        let (from, to) =
            edges.find(|(from, to)| (from.z > 0.0) == descends && (to.z > 0.0) != descends)?;
        Some(from.lerp(to, from.z / (from.z - to.z)).with_z(0.0))
    };
    [true, false].into_iter().filter_map(crossing).collect()
}

/// The area of a polygon or the length of a segment, times its normal.
pub(crate) fn vector_area(polygon: &[DVec3]) -> DVec3 {
    match polygon {
        [from, to] => (to - from).cross(DVec3::Z),
        _ => polygon
            .windows(2)
            .map(|own| (own[0] - polygon[0]).cross(own[1] - polygon[0]) / 2.0)
            .sum(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::Shape;

    #[test]
    fn the_parts_of_a_box_are_small_face_outward_and_have_the_area_that_lies_in_the_domain() {
        let mesh = Shape::cuboid([1.3, 2.0, -4.2], [30.0, 6.5, 3.1]).unwrap().to_mesh(3).unwrap();
        let domain = Bounds { min: [0.0, 0.0, -9.0], max: [10.0; 3] };
        let sides = [8.7, 4.5, 7.3];
        let areas = [
            sides[1] * sides[2] + 2.0 * sides[0] * (sides[1] + sides[2]),
            sides[1] + 2.0 * sides[0],
        ];
        for (is_flat, area) in [false, true].into_iter().zip(areas) {
            let mut parts = Vec::new();
            (0..12).for_each(|n| cut_into_cells(mesh.corners(n), &domain, is_flat, &mut parts));
            let found: f64 = parts.iter().map(|part| vector_area(part).length()).sum();
            assert!((found - area).abs() < 1e-9, "{found} for {area}");
            for part in parts {
                assert!(part.iter().all(|corner| corner.distance(part[0]) < 2.1));
                assert!(vector_area(&part).dot(part[0] - DVec3::new(5.0, 4.0, 0.0)) >= 0.0);
            }
        }
    }
}
