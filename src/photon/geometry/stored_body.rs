//! A body's primitives as the device stores them, once for all placements.

use bytemuck::Zeroable;

use super::body::PartForm;
use super::bvh::BvhNode;
use super::frame::BodyFrame;
use super::placed_parts::HostPart;
use super::primitives::{ExactPrimitive, MeshGroup, MeshMember, TriangleInfo, TriangleRecord};
use super::shape_tree::Leaf;
use crate::error::Result;
use crate::mesh::Mesh;

/// The data of the primitives of all bodies.
pub(super) struct PrimitiveData {
    pub nodes: Vec<BvhNode>,
    pub triangles: Vec<TriangleRecord>,
    pub triangle_info: Vec<TriangleInfo>,
    /// No data starts at 0, which stands for none.
    pub vectors: Vec<[f32; 4]>,
    pub cells: Vec<u16>,
    /// The depth of the deepest BVH over triangles.
    pub depth: usize,
    pub has_slivers: bool,
    pub has_smooth_normals: bool,
}

/// A primitive whose data has not been given its place yet.
pub(super) enum Prepared<'a> {
    /// With the meshes' parts.
    Meshes(MeshGroup, Vec<(usize, &'a Mesh)>),
    Exact(&'a ExactPrimitive, &'a HostPart<'a>),
}

pub(super) enum Stored<'a> {
    Meshes { root: u32, members: Vec<(usize, &'a Mesh)> },
    Exact { primitive: &'a ExactPrimitive, part: usize, data: u32, count: u32 },
}

impl Stored<'_> {
    /// The first part that it belongs to.
    pub fn part(&self) -> usize {
        match self {
            Self::Meshes { members, .. } => members[0].0,
            Self::Exact { part, .. } => *part,
        }
    }
}

/// Each leaf of a boolean is a primitive, and they come in the order of its formula. All plain
/// meshes together are the last one.
pub(super) fn prepare<'a>(
    parts: &'a [HostPart<'a>],
    frame: &BodyFrame,
) -> Result<Vec<Prepared<'a>>> {
    let group = |members: Vec<(usize, MeshMember<'a>)>| {
        let meshes = members.iter().map(|(part, member)| (*part, member.mesh)).collect();
        let members: Vec<_> = members.into_iter().map(|own| own.1).collect();
        Ok(Prepared::Meshes(
            MeshGroup::new(&members, frame.origin, frame.transform_extent)?,
            meshes,
        ))
    };
    let (mut prepared, mut plain, mut first_triangle) = (Vec::new(), Vec::new(), 0);
    for (number, part) in parts.iter().enumerate() {
        for leaf in part.shape.leaves() {
            match leaf {
                Leaf::Exact(primitive) => prepared.push(Prepared::Exact(primitive, part)),
                Leaf::Mesh(own) => {
                    let (mesh, crease_angle) = (&*own.mesh, part.given.crease_angle);
                    let member = MeshMember { mesh, part: 0, first_triangle, crease_angle };
                    first_triangle += own.triangle_count();
                    if part.mesh().is_some() {
                        let first = plain.first().map_or(number, |own: &(usize, _)| own.0);
                        plain
                            .push((number, MeshMember { part: (number - first) as u32, ..member }));
                    } else {
                        prepared.push(group(vec![(number, member)])?);
                    }
                }
            }
        }
    }
    if !plain.is_empty() {
        prepared.push(group(plain)?);
    }
    Ok(prepared)
}

impl Default for PrimitiveData {
    /// The first node is kept for the root of the BVH over the instances.
    fn default() -> Self {
        Self {
            nodes: vec![BvhNode::zeroed()],
            triangles: Vec::new(),
            triangle_info: Vec::new(),
            vectors: vec![[0.0; 4]],
            cells: Vec::new(),
            depth: 0,
            has_slivers: false,
            has_smooth_normals: false,
        }
    }
}

impl PrimitiveData {
    pub fn store<'a>(&mut self, prepared: Prepared<'a>) -> Stored<'a> {
        match prepared {
            Prepared::Meshes(group, members) => {
                let root = group.tree.append_to(&mut self.nodes, self.triangles.len());
                let before = self.vectors.len() as u32 - 1;
                self.triangle_info.extend(group.info.into_iter().map(|mut own| {
                    own.normals += if own.normals > 0 { before } else { 0 };
                    own
                }));
                self.depth = self.depth.max(group.tree.depth);
                self.has_slivers |= group.has_slivers;
                self.has_smooth_normals |= !group.normals.is_empty();
                self.triangles.extend(group.records);
                self.vectors.extend(group.normals);
                Stored::Meshes { root, members }
            }
            Prepared::Exact(primitive, part) => {
                let records = primitive.shape.records();
                let mut data = self.vectors.len() as u32;
                self.vectors.extend(records.as_flattened());
                if let PartForm::Voxels(grid, _) = &part.given.form {
                    data = self.cells.len() as u32;
                    self.cells.extend(grid.cells());
                }
                Stored::Exact { primitive, part: part.number, data, count: records.len() as u32 }
            }
        }
    }
}
