//! The triangles of one body in single precision, with the margins that keep photons from leaking.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::Part;
use super::bvh::Tree;
use super::record::with_fourth;
use crate::error::{Result, require};
use crate::mesh::{Bounds, Edges, Mesh};
use crate::text::figure;

/// Eight roundings of an `f32`: bounds the error of a distance to a plane, relative to the
/// coordinates that go into it.
pub(super) const ROUNDING: f64 = 1.0 / (1 << 21) as f64;

/// A body must be this many times larger than the rounding of its coordinates.
const SMALLEST_BODY: f64 = 100.0;

/// Margins grow as folds get sharper, down to this sine of the angle: a quarter of a degree.
const SHARPEST_FOLD: f64 = 1.0 / 256.0;

/// `Triangle` in `cl/photon/traverse.cl`.
pub(super) type Triangle = [[f32; 4]; 3];

/// `Facet` in `cl/photon/depart.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Facet {
    part: u32,
    number: u32,
    margin: f32,
    unused: u32,
}

/// In the order of the tree's leaves.
pub(super) struct Facets {
    pub tree: Tree,
    pub triangles: Vec<Triangle>,
    pub facets: Vec<Facet>,
}

impl Facets {
    /// Coordinates are taken relative to `origin`. `slack` is the size of any others that round
    /// when a ray is brought into that frame.
    pub fn new(parts: &[Part], origin: DVec3, slack: f64) -> Result<Self> {
        let numbered = parts.iter().zip(0..).flat_map(|(part, number)| {
            (0..part.mesh.triangles().len())
                .map(move |t| (number, part.mesh.corners(t).map(|c| c - origin)))
        });
        let (owners, exact): (Vec<u32>, Vec<[DVec3; 3]>) = numbered.unzip();
        // Merging the parts finds the folds where they meet.
        let mesh =
            Mesh::from_triangles(exact.iter().map(|t| t.map(|c| c.as_vec3().as_dvec3().into())))?;
        let bounds = mesh.bounds();
        let doubt = ROUNDING * (largest(&bounds).length() + slack);
        let size = DVec3::from(bounds.size()).max_element();
        require!(
            size > SMALLEST_BODY * doubt,
            "it is {} m across, and single precision resolves only {} m that far from the middle of \
             the scene; check its unit, or bring the other bodies closer",
            figure(size),
            figure(doubt)
        );

        let edges = Edges::of(&mesh);
        let (normals, sines) = (normals(&exact, &edges), fold_sines(&mesh, &edges));
        let kept: Vec<usize> = (0..exact.len()).filter(|&t| normals[t].is_some()).collect();
        require!(!kept.is_empty(), "none of its triangles has an area");
        let boxes: Vec<Bounds> = kept.iter().map(|&t| Bounds::around(mesh.corners(t))).collect();
        let tree = Tree::build(&boxes, 4.0 * doubt, 3)?;

        let slots = tree.order.iter().map(|&index| kept[index as usize]);
        let (triangles, facets) = slots
            .map(|t| {
                let (corners, normal) = (mesh.corners(t), normals[t].unwrap_or_default().as_vec3());
                let triangle =
                    [0, 1, 2].map(|k| with_fourth(corners[k].as_vec3().into(), normal[k]));
                // A photon starts two doubts off its own face and must end up one clear of the next.
                let sine =
                    mesh.triangles()[t].iter().map(|&v| sines[v as usize]).fold(1.0, f64::min);
                let margin = (4.0 * doubt / sine.max(SHARPEST_FOLD)) as f32;
                (triangle, Facet { part: owners[t], number: t as u32, margin, unused: 0 })
            })
            .unzip();
        Ok(Self { tree, triangles, facets })
    }
}

/// The largest magnitude of a coordinate along each axis.
pub(super) fn largest(bounds: &Bounds) -> DVec3 {
    DVec3::from(bounds.min).abs().max(DVec3::from(bounds.max).abs())
}

/// A triangle without area may still close a crack once it is rounded, so it borrows the normal of
/// a neighbour.
fn normals(triangles: &[[DVec3; 3]], edges: &Edges) -> Vec<Option<DVec3>> {
    let own = |&[a, b, c]: &[DVec3; 3]| {
        let area = (b - a).cross(c - a);
        (area.length() > 1e-12 * (b - a).length() * (c - a).length()).then(|| area.normalize())
    };
    let mut normals: Vec<Option<DVec3>> = triangles.iter().map(own).collect();
    for sides in edges.iter() {
        let lent = sides.iter().find_map(|side| normals[side.triangle as usize]);
        for side in sides {
            normals[side.triangle as usize] = normals[side.triangle as usize].or(lent);
        }
    }
    normals
}

/// For each vertex, the sine of the sharpest acute fold among its edges, or 1.
fn fold_sines(mesh: &Mesh, edges: &Edges) -> Vec<f64> {
    let mut sines = vec![1.0f64; mesh.vertices().len()];
    for sides in edges.iter() {
        let [from, to] = sides[0].ends.map(|v| DVec3::from(mesh.vertices()[v as usize]));
        let wing = |triangle: u32| {
            let middle = mesh.corners(triangle as usize).iter().sum::<DVec3>() / 3.0;
            (middle - from).reject_from(to - from).normalize_or_zero()
        };
        for (n, first) in sides.iter().enumerate().take(8) {
            for second in &sides[..n] {
                let (a, b) = (wing(first.triangle), wing(second.triangle));
                let sine = if a.dot(b) > 0.0 { a.cross(b).length() } else { 1.0 };
                first.ends.iter().for_each(|&v| sines[v as usize] = sines[v as usize].min(sine));
            }
        }
    }
    sines
}
