//! Meshes in single precision, with the margins that keep photons from leaking.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::smooth_normals::corner_normals;
use crate::error::{Result, require};
use crate::mesh::{Bounds, Edges, Mesh};
use crate::photon::geometry::bvh::WideBvh;
use crate::photon::vector::{float4, with_fourth};
use crate::text::figure;

/// Eight roundings of an `f32`. This bounds the error of a distance to a plane, relative to the
/// coordinates that it is computed from.
pub(in crate::photon) const ROUNDING: f64 = 1.0 / (1 << 21) as f64;

/// A body must be this many times larger than the rounding of its coordinates.
const SMALLEST_BODY: f64 = 100.0;

/// Margins grow as the dihedral angle gets sharper, down to this sine: a quarter of a degree.
const SHARPEST_DIHEDRAL: f64 = 1.0 / 256.0;

/// A triangle is a sliver if its incircle has a radius of fewer margins than this, or
/// if a corner is more such radii from it than `SLIVER_RADII`. Insetting a point would move it far.
const SLIVER_MARGINS: f64 = 8.0;
const SLIVER_RADII: f64 = 128.0;

/// `Triangle` in `cl/photon/geometry/instances.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::photon::geometry) struct TriangleRecord {
    a: [f32; 4],
    b: [f32; 4],
    c: [f32; 4],
}

/// `TriangleInfo` in `cl/photon/geometry/instances.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::photon::geometry) struct TriangleInfo {
    part: u32,
    number: u32,
    margin: f32,
    pub normals: u32,
}

/// One of the meshes of a [`MeshGroup`].
pub(in crate::photon::geometry) struct MeshMember<'a> {
    pub mesh: &'a Mesh,
    /// Its part, counted from that of the group's first member.
    pub part: u32,
    /// The number of its first triangle in its body.
    pub first_triangle: usize,
    pub crease_angle: Option<f64>,
}

/// Meshes that share one BVH. The triangles are in the order of its leaves.
pub(in crate::photon::geometry) struct MeshGroup {
    pub tree: WideBvh,
    pub records: Vec<TriangleRecord>,
    /// Its `normals` count from 1 within the group's.
    pub info: Vec<TriangleInfo>,
    pub normals: Vec<[f32; 4]>,
    /// Whether any triangle is a sliver.
    pub has_slivers: bool,
}

impl MeshGroup {
    /// Coordinates are taken relative to `origin`. `transform_extent` is the magnitude of the other
    /// coordinates that round when a ray is transformed into that frame.
    pub fn new(members: &[MeshMember<'_>], origin: DVec3, transform_extent: f64) -> Result<Self> {
        let numbered = members.iter().enumerate().flat_map(|(index, MeshMember { mesh, .. })| {
            let shifted = move |t| ((index, t), mesh.corners(t).map(|c| c - origin));
            (0..mesh.triangles().len()).map(shifted)
        });
        let (owners, exact): (Vec<(usize, usize)>, Vec<[DVec3; 3]>) = numbered.unzip();
        // Merging the meshes finds the sharp edges where they meet.
        let mesh =
            Mesh::from_triangles(exact.iter().map(|t| t.map(|c| c.as_vec3().as_dvec3().into())))?;
        let error_bound = ROUNDING * (largest(&mesh.bounds()).length() + transform_extent);
        require_resolved(&mesh.bounds(), error_bound)?;

        let edges = Edges::of(&mesh);
        let (normals, sines) = (normals(&exact, &edges), dihedral_sines(&mesh, &edges));
        let kept: Vec<usize> = (0..exact.len()).filter(|&t| normals[t].is_some()).collect();
        require!(!kept.is_empty(), "none of its triangles has an area");
        let boxes: Vec<Bounds> = kept.iter().map(|&t| Bounds::around(mesh.corners(t))).collect();
        let tree = WideBvh::build(&boxes, 4.0 * error_bound, 3)?;
        let smooth = |own: &MeshMember<'_>| Some(corner_normals(own.mesh, own.crease_angle?));
        let smooth: Vec<_> = members.iter().map(smooth).collect();

        let slots: Vec<usize> = tree.order.iter().map(|&index| kept[index as usize]).collect();
        let (records, info) = (Vec::with_capacity(slots.len()), Vec::with_capacity(slots.len()));
        let mut group = Self { tree, records, info, normals: Vec::new(), has_slivers: false };
        for t in slots {
            let (corners, normal) = (mesh.corners(t), normals[t].unwrap_or_default().as_vec3());
            let [a, b, c] = [0, 1, 2].map(|k| with_fourth(corners[k].as_vec3().into(), normal[k]));
            group.records.push(TriangleRecord { a, b, c });
            // A photon starts two error bounds off its own face, and must stay one clear of the
            // next face.
            let sine = mesh.triangles()[t].iter().map(|&v| sines[v as usize]).fold(1.0, f64::min);
            let margin = 4.0 * error_bound / sine.max(SHARPEST_DIHEDRAL);
            group.has_slivers |= is_sliver(corners, margin);
            let (member, number) = owners[t];
            let own = smooth[member].as_ref().map(|all| all[number]);
            let own = own.filter(|own| !own.contains(&DVec3::ZERO));
            group.info.push(TriangleInfo {
                part: members[member].part,
                number: (members[member].first_triangle + number) as u32,
                margin: margin as f32,
                normals: own.map_or(0, |_| group.normals.len() as u32 + 1),
            });
            group.normals.extend(own.into_iter().flatten().map(|normal| float4(normal, 0.0)));
        }
        Ok(group)
    }
}

/// Fails if a shape is too small beside the rounding of its coordinates.
pub(in crate::photon::geometry) fn require_resolved(bounds: &Bounds, error: f64) -> Result<()> {
    let size = DVec3::from(bounds.size()).max_element();
    require!(
        size > SMALLEST_BODY * error,
        "it is {} m across, and single precision needs {} m that far from the middle of \
         the scene; check its unit, or bring the other bodies closer",
        figure(size),
        figure(SMALLEST_BODY * error)
    );
    Ok(())
}

fn is_sliver([a, b, c]: [DVec3; 3], margin: f64) -> bool {
    let sides = DVec3::new(a.distance(b), b.distance(c), c.distance(a));
    let inradius = (b - a).cross(c - a).length() / sides.element_sum().max(f64::MIN_POSITIVE);
    let farthest = sides.element_sum() / 2.0 - sides.min_element();
    inradius < (SLIVER_MARGINS * margin).max(farthest / SLIVER_RADII)
}

/// The largest magnitude of a coordinate along each axis.
pub(in crate::photon::geometry) fn largest(bounds: &Bounds) -> DVec3 {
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
            Scene::empty().source().include("photon/geometry/instances.cl"),
            &[
                layout!(TriangleRecord as "Triangle" { a, b, c }),
                layout!(TriangleInfo as "TriangleInfo" { part, number, margin, normals }),
            ],
        );
    }
}
