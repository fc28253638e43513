//! Geometry on the host, for both flow and light: triangle meshes, exact shapes, label images and
//! transforms.

mod bounds;
mod convex;
mod cracks;
mod ear_clipping;
mod kd_tree;
mod labels;
mod obj;
mod open_end;
mod polygons;
mod profile;
mod repair;
mod shape;
mod stl;
mod topology;
mod transform;
mod voxel_solid;

use std::collections::HashMap;
use std::path::Path;

use glam::{DVec2, DVec3};

pub use crate::io::labels::{Element, RawLayout};
pub use bounds::Bounds;
pub(crate) use ear_clipping::triangulate;
pub(crate) use kd_tree::KdTree;
pub use labels::{LabelOptions, Labels};
pub use open_end::OpenEnd;
pub(crate) use polygons::{cut_into_cells, halves, vector_area};
pub(crate) use profile::Profile;
pub use repair::Repairs;
pub use shape::Shape;
pub(crate) use shape::{Form, Operation, SEGMENTS};
pub(crate) use topology::Edges;
pub use topology::Hole;
pub use transform::Transform;
pub use voxel_solid::VoxelSolid;

use crate::error::{Result, invalid, require};
use crate::io::input::{self, Warn};
use crate::io::limits::{MESH_BYTES, TRIANGLES};

/// An indexed triangle mesh. Triangles are wound counter-clockwise as seen from outside.
///
/// ```
/// // A cone of radius 1 and height 3 has the volume π. Its facets enclose slightly less.
/// let cone = schlieren::mesh::Mesh::revolve(&[[0.0, 3.0], [1.0, 0.0], [0.0, 0.0]], 256)?;
/// assert!(cone.holes().is_empty() && (cone.volume() - std::f64::consts::PI).abs() < 1e-3);
/// # Ok::<(), schlieren::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    vertices: Vec<[f64; 3]>,
    triangles: Vec<[u32; 3]>,
    /// Whether the triangles are known to face outward.
    oriented: bool,
}

impl Mesh {
    /// A mesh from vertices and triples of indices into them. Equal vertices are merged.
    pub fn new(vertices: &[[f64; 3]], triangles: &[[u32; 3]]) -> Result<Self> {
        for (number, triangle) in triangles.iter().enumerate() {
            let count = vertices.len();
            require!(
                triangle.iter().all(|&index| (index as usize) < count),
                "triangle {number} is {triangle:?}, but there are only {count} vertices"
            );
        }
        Self::from_triangles(triangles.iter().map(|t| t.map(|index| vertices[index as usize])))
    }

    /// A mesh from the corners of each triangle. Equal corners are merged.
    pub fn from_triangles(corners: impl IntoIterator<Item = [[f64; 3]; 3]>) -> Result<Self> {
        let mut mesh = Self { vertices: Vec::new(), triangles: Vec::new(), oriented: false };
        let mut known = HashMap::new();
        for (number, triangle) in corners.into_iter().enumerate() {
            require!(
                triangle.as_flattened().iter().all(|c| c.is_finite()),
                "triangle {} has a corner that is not finite: {triangle:?}",
                number + 1
            );
            require!(number < TRIANGLES, "a mesh may have at most {TRIANGLES} triangles");
            let indices = triangle.map(|corner| {
                // Adding zero makes a negative zero positive.
                *known.entry(corner.map(|c| (c + 0.0).to_bits())).or_insert_with(|| {
                    mesh.vertices.push(corner);
                    mesh.vertices.len() as u32 - 1
                })
            });
            mesh.triangles.push(indices);
        }
        require!(!mesh.triangles.is_empty(), "there are no triangles");
        Ok(mesh)
    }

    /// Reads an STL file, binary or ASCII, or an OBJ file. See also [`Mesh::repair`].
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_with(path.as_ref(), &drop)
    }

    /// The mesh of an STL file that is part of the program.
    pub(crate) fn of_stl(bytes: &[u8]) -> Result<Self> {
        stl::parse(bytes, &drop).and_then(Self::from_triangles)
    }

    pub(crate) fn read_with(path: &Path, warn: Warn<'_>) -> Result<Self> {
        let (place, bytes) = (path.display(), || input::bytes(path, MESH_BYTES));
        let triangles = match input::extension(path).as_str() {
            "stl" => {
                stl::check_size(path)?;
                stl::parse(&bytes()?, &|warning| warn(format!("{place}: {warning}")))
            }
            "obj" => obj::parse(&bytes()?),
            _ => return Err(invalid!("{place}: a mesh must be an .stl or an .obj file")),
        };
        triangles.and_then(Self::from_triangles).map_err(|error| error.within(place))
    }

    /// A surface of revolution, made by sweeping a profile of `[r, z]` points about the z axis. The
    /// surface faces outward if the points are listed from the top down.
    pub fn revolve(profile: &[[f64; 2]], segments: usize) -> Result<Self> {
        require!((3..=4096).contains(&segments), "a surface needs from 3 to 4096 segments");
        require!(
            2 * segments * profile.len() <= TRIANGLES,
            "a mesh may have at most {TRIANGLES} triangles; use fewer points or segments"
        );
        require!(profile.iter().all(|[r, _]| *r >= 0.0), "a profile's radii cannot be negative");
        let point = |[r, z]: [f64; 2], segment: usize| {
            let angle = std::f64::consts::TAU * (segment % segments) as f64 / segments as f64;
            [r * angle.cos(), r * angle.sin(), z]
        };
        let mut triangles = Vec::new();
        for band in profile.windows(2) {
            let (top, bottom) = (band[0], band[1]);
            for k in 0..segments {
                if bottom[0] > 0.0 {
                    triangles.push([point(top, k), point(bottom, k), point(bottom, k + 1)]);
                }
                if top[0] > 0.0 {
                    triangles.push([point(top, k), point(bottom, k + 1), point(top, k + 1)]);
                }
            }
        }
        Self::from_triangles(triangles)
    }

    /// The vertices.
    pub fn vertices(&self) -> &[[f64; 3]] {
        &self.vertices
    }

    /// The triangles, as indices of vertices.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The axis-aligned bounding box.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.vertices.iter().map(|&vertex| vertex.into()))
    }

    /// The signed volume of a closed mesh, which is negative if the mesh faces inward.
    pub fn volume(&self) -> f64 {
        self.volume_of(0..self.triangles.len())
    }

    /// The mesh after a transform. It still faces outward after a reflection.
    #[must_use]
    pub fn transformed(&self, transform: &Transform) -> Self {
        let mirrored = transform.mirrors();
        let rewind = |&[a, b, c]: &[u32; 3]| if mirrored { [a, c, b] } else { [a, b, c] };
        Self {
            vertices: self.vertices.iter().map(|&vertex| transform.apply(vertex)).collect(),
            triangles: self.triangles.iter().map(rewind).collect(),
            oriented: self.oriented,
        }
    }

    pub(crate) fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles[triangle].map(|index| self.vertices[index as usize].into())
    }

    /// A point of a triangle, by two parameters from 0 to 1, and its normal.
    pub(crate) fn on_triangle(&self, triangle: usize, at: DVec2) -> [DVec3; 2] {
        let [a, b, c] = self.corners(triangle);
        [a.lerp(b.lerp(c, at.y), at.x), (b - a).cross(c - a).normalize_or_zero()]
    }

    fn volume_of(&self, triangles: impl IntoIterator<Item = usize>) -> f64 {
        // The tetrahedra share a vertex of the mesh as their apex, which avoids cancellation far
        // from the origin.
        let mut apex = None;
        let tetrahedron = |triangle| {
            let [a, b, c] = self.corners(triangle);
            let apex = *apex.get_or_insert(a);
            (a - apex).dot((b - apex).cross(c - apex)) / 6.0
        };
        triangles.into_iter().map(tetrahedron).sum()
    }
}
