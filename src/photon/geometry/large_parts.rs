//! Chooses the parts that every ray tests in turn, apart from the BVH.
//!
//! In a BVH the lanes of a warp reach an instance at different times, and each kind of primitive and
//! each boolean then runs once for every lane. The large parts, which most rays meet, are faster in
//! one loop that all lanes share.

use glam::DVec3;

use super::instances::{MESH_KIND, PlacedPrimitive};
use super::shape_tree::MAX_OPERANDS;
use crate::mesh::Bounds;
use crate::photon::vector::float4;

const MAX_LISTED: usize = 64;

/// Where not all fit, a listed part's box has at least this share of the area of the second
/// largest. The largest is often a world that dwarfs the rest.
const LEAST_AREA: f64 = 0.01;

/// The indices of the listed primitives, with those of each part together, and of the others.
pub(super) fn split_off_large(primitives: &[PlacedPrimitive]) -> [Vec<u32>; 2] {
    let indices = Vec::from_iter(0..primitives.len() as u32);
    let of = |index: u32| &primitives[index as usize];
    let area = |part: &[u32]| {
        let size = DVec3::from(Bounds::enclosing(part.iter().map(|&n| of(n).bounds)).size());
        size.dot(DVec3::new(size.y, size.z, size.x))
    };
    let is_exact = |part: &&[u32]| {
        part.len() <= MAX_OPERANDS && part.iter().all(|&n| of(n).primitive.kind != MESH_KIND)
    };
    let parts = indices.chunk_by(|&a, &b| of(a).parts[0] == of(b).parts[0]).filter(is_exact);
    let mut parts = Vec::from_iter(parts.map(|own| (area(own), own)));
    parts.sort_by(|a, b| b.0.total_cmp(&a.0));
    if parts.iter().map(|own| own.1.len()).sum::<usize>() > MAX_LISTED {
        // Parts of one size are listed all or not at all.
        let mut count = 0;
        let first_left = parts.iter().find(|own| {
            count += own.1.len();
            count > MAX_LISTED
        });
        let least = first_left
            .map_or(0.0, |own| 2.0 * own.0)
            .max(LEAST_AREA * parts[1.min(parts.len() - 1)].0);
        parts.retain(|own| own.0 > least);
    }
    let mut listed = Vec::from_iter(parts.into_iter().flat_map(|own| own.1).copied());
    listed.sort_unstable();
    let others = indices.iter().copied().filter(|own| listed.binary_search(own).is_err()).collect();
    [listed, others]
}

/// Two vectors for each listed primitive: the corners of its part's box, with the number of the
/// part's primitives in w.
pub(super) fn listed_boxes(
    listed: &[u32],
    primitives: &[PlacedPrimitive],
    padded: impl Fn(&PlacedPrimitive) -> Bounds,
) -> Vec<[f32; 4]> {
    let of = |index: &u32| &primitives[*index as usize];
    let mut vectors = Vec::new();
    for part in listed.chunk_by(|a, b| of(a).parts[0] == of(b).parts[0]) {
        let whole = Bounds::enclosing(part.iter().map(|own| padded(of(own))));
        let corners = [whole.min, whole.max].map(|own| float4(own.into(), part.len() as f64));
        vectors.extend(corners.repeat(part.len()));
    }
    vectors
}
