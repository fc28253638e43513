//! Builds compressed eight-wide bounding volume hierarchies (BVHs), which
//! `cl/photon/geometry/bvh.cl` traverses.

use std::time::Duration;

use glam::DVec3;
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::cwbvh::builder::build_cwbvh;

use crate::error::{Result, require};
use crate::mesh::Bounds;

pub(super) use obvhs::cwbvh::node::CwBvhNode as BvhNode;

/// Only many coincident boxes make a BVH deeper than this.
const MAX_DEPTH: usize = 64;

pub(super) struct WideBvh {
    nodes: Vec<BvhNode>,
    /// For each leaf slot, the index of its box.
    pub order: Vec<u32>,
    pub depth: usize,
}

impl WideBvh {
    /// The padding must cover the rounding of the boxes to `f32`, and of their quantisation.
    pub fn build(boxes: &[Bounds], padding: f64, per_leaf: u32) -> Result<Self> {
        let padded = |bounds: &Bounds| {
            let (min, max) = (DVec3::from(bounds.min) - padding, DVec3::from(bounds.max) + padding);
            Aabb::new(min.as_vec3a(), max.as_vec3a())
        };
        let boxes: Vec<Aabb> = boxes.iter().map(padded).collect();
        let effort = if boxes.len() < 200_000 {
            BvhBuildParams::slow_build()
        } else {
            BvhBuildParams::medium_build()
        };
        let parameters =
            BvhBuildParams { max_prims_per_leaf: per_leaf, pre_split: false, ..effort };
        let built = build_cwbvh(&boxes, parameters, &mut Duration::default());

        // Children come after their parent.
        let mut depths = vec![1; built.nodes.len()];
        for (index, node) in built.nodes.iter().enumerate() {
            let (first, depth) = (node.child_base_idx as usize, depths[index] + 1);
            depths[first..first + node.imask.count_ones() as usize].fill(depth);
        }
        let depth = depths.into_iter().max().unwrap_or(1);
        require!(
            depth <= MAX_DEPTH,
            "hundreds of triangles or placements lie in the same place; remove the copies"
        );
        Ok(Self { nodes: built.nodes, order: built.primitive_indices, depth })
    }

    /// Appends the nodes to those of other BVHs, and returns the index of the root.
    pub fn append_to(&self, nodes: &mut Vec<BvhNode>, first_slot: usize) -> u32 {
        let root = nodes.len() as u32;
        nodes.extend(self.nodes.iter().map(|&node| BvhNode {
            child_base_idx: node.child_base_idx + root,
            primitive_base_idx: node.primitive_base_idx + first_slot as u32,
            ..node
        }));
        root
    }

    /// Appends the nodes, and copies the root to the first place, where a traversal starts.
    pub fn put_first(&self, nodes: &mut Vec<BvhNode>) {
        let root = self.append_to(nodes, 0);
        nodes[0] = nodes[root as usize];
    }
}
