//! One body's triangles in single precision, with the margins that keep photons from leaking.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::body::Part;
use super::bvh::WideBvh;
use crate::error::{Result, require};
use crate::mesh::{Bounds, Edges, Mesh};
use crate::photon::vector::with_fourth;
use crate::text::figure;

/// Eight roundings of an `f32`. This bounds the error of a distance to a plane, relative to the
/// coordinates that it is computed from.
pub(in crate::photon) const ROUNDING: f64 = 1.0 / (1 << 21) as f64;

/// A body must be this many times larger than the rounding of its coordinates.
const SMALLEST_BODY: f64 = 100.0;

/// Margins grow as the dihedral angle gets sharper, down to this sine: a quarter of a degree.
const SHARPEST_DIHEDRAL: f64 = 1.0 / 256.0;

/// `Triangle` in `cl/photon/geometry/instances.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TriangleRecord {
    a: [f32; 4],
    b: [f32; 4],
    c: [f32; 4],
}

/// `TriangleInfo` in `cl/photon/geometry/ray_offset.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::photon) struct TriangleInfo {
    part: u32,
    number: u32,
    margin: f32,
    unused: u32,
}

/// The triangles are in the order of the BVH's leaves.
pub(super) struct BodyTriangles {
    pub tree: WideBvh,
    pub records: Vec<TriangleRecord>,
    pub info: Vec<TriangleInfo>,
}

impl BodyTriangles {
    /// Coordinates are taken relative to `origin`. `transform_extent` is the magnitude of the other
    /// coordinates that round when a ray is transformed into that frame.
    pub fn new(parts: &[Part], origin: DVec3, transform_extent: f64) -> Result<Self> {
        let numbered = parts.iter().zip(0..).flat_map(|(part, number)| {
            (0..part.mesh.triangles().len())
                .map(move |t| (number, part.mesh.corners(t).map(|c| c - origin)))
        });
        let (owners, exact): (Vec<u32>, Vec<[DVec3; 3]>) = numbered.unzip();
        // Merging the parts finds the sharp edges where they meet.
        let mesh =
            Mesh::from_triangles(exact.iter().map(|t| t.map(|c| c.as_vec3().as_dvec3().into())))?;
        let bounds = mesh.bounds();
        let error_bound = ROUNDING * (largest(&bounds).length() + transform_extent);
        let size = DVec3::from(bounds.size()).max_element();
        require!(
            size > SMALLEST_BODY * error_bound,
            "it is {} m across, and single precision resolves only {} m that far from the middle of \
             the scene; check its unit, or bring the other bodies closer",
            figure(size),
            figure(error_bound)
        );

        let edges = Edges::of(&mesh);
        let (normals, sines) = (normals(&exact, &edges), dihedral_sines(&mesh, &edges));
        let kept: Vec<usize> = (0..exact.len()).filter(|&t| normals[t].is_some()).collect();
        require!(!kept.is_empty(), "none of its triangles has an area");
        let boxes: Vec<Bounds> = kept.iter().map(|&t| Bounds::around(mesh.corners(t))).collect();
        let tree = WideBvh::build(&boxes, 4.0 * error_bound, 3)?;

        let slots = tree.order.iter().map(|&index| kept[index as usize]);
        let (records, info) = slots
            .map(|t| {
                let (corners, normal) = (mesh.corners(t), normals[t].unwrap_or_default().as_vec3());
                let [a, b, c] =
                    [0, 1, 2].map(|k| with_fourth(corners[k].as_vec3().into(), normal[k]));
                // A photon starts two error bounds off its own face, and must stay one clear of the
                // next face.
                let sine =
                    mesh.triangles()[t].iter().map(|&v| sines[v as usize]).fold(1.0, f64::min);
                let margin = (4.0 * error_bound / sine.max(SHARPEST_DIHEDRAL)) as f32;
                (
                    TriangleRecord { a, b, c },
                    TriangleInfo { part: owners[t], number: t as u32, margin, unused: 0 },
                )
            })
            .unzip();
        Ok(Self { tree, records, info })
    }
}

/// The largest magnitude of a coordinate along each axis.
pub(super) fn largest(bounds: &Bounds) -> DVec3 {
    DVec3::from(bounds.min).abs().max(DVec3::from(bounds.max).abs())
}

/// A degenerate triangle may still close a crack once it is rounded, so it takes the normal of a
/// neighbour.
fn normals(triangles: &[[DVec3; 3]], edges: &Edges) -> Vec<Option<DVec3>> {
    let own = |&[a, b, c]: &[DVec3; 3]| {
        let area = (b - a).cross(c - a);
        (area.length() > 1e-12 * (b - a).length() * (c - a).length()).then(|| area.normalize())
    };
    let mut normals: Vec<Option<DVec3>> = triangles.iter().map(own).collect();
    for sides in edges.iter() {
        let known = sides.iter().find_map(|side| normals[side.triangle as usize]);
        for side in sides {
            normals[side.triangle as usize] = normals[side.triangle as usize].or(known);
        }
    }
    normals
}

/// For each vertex, the sine of the sharpest acute dihedral angle among its edges, or 1.
fn dihedral_sines(mesh: &Mesh, edges: &Edges) -> Vec<f64> {
    let mut sines = vec![1.0f64; mesh.vertices().len()];
    for sides in edges.iter() {
        let [from, to] = sides[0].ends.map(|v| DVec3::from(mesh.vertices()[v as usize]));
        let across_edge = |triangle: u32| {
            let middle = mesh.corners(triangle as usize).iter().sum::<DVec3>() / 3.0;
            (middle - from).reject_from(to - from).normalize_or_zero()
        };
        for (n, first) in sides.iter().enumerate().take(8) {
            for second in &sides[..n] {
                let (a, b) = (across_edge(first.triangle), across_edge(second.triangle));
                let sine = if a.dot(b) > 0.0 { a.cross(b).length() } else { 1.0 };
                first.ends.iter().for_each(|&v| sines[v as usize] = sines[v as usize].min(sine));
            }
        }
    }
    sines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::photon::Scene;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_triangles_as_the_host_does() {
        assert_shared(
            Scene::empty().source().include("photon/geometry/ray_offset.cl"),
            &[
                layout!(TriangleRecord as "Triangle" { a, b, c }),
                layout!(TriangleInfo as "TriangleInfo" { part, number, margin, unused }),
            ],
        );
    }
}
