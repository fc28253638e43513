//! Label images: a box of voxels, each with a whole number that stands for a material.

use std::sync::Arc;

use glam::DVec3;
use ndarray::Array3;

use super::Bounds;
use crate::error::{Result, require};
use crate::io::limits::VOXELS;

/// A label image, such as a segmented scan. Its lowest corner is at the origin, and its clones
/// share their voxels.
#[derive(Clone, Debug, PartialEq)]
pub struct Labels {
    labels: Arc<Array3<i32>>,
    cell: [f64; 3],
}

impl Labels {
    /// An image from at most 10⁹ labels, indexed `[x, y, z]`, and the sides of one voxel.
    pub fn new(labels: Array3<i32>, cell: [f64; 3]) -> Result<Self> {
        require!(!labels.is_empty(), "there are no voxels");
        require!(labels.len() <= VOXELS, "a label image may have at most {VOXELS} voxels");
        require!(
            cell.iter().all(|side| *side > 0.0 && side.is_normal()),
            "the sides of a voxel must be positive, not {cell:?}"
        );
        Ok(Self { labels: Arc::new(labels), cell })
    }

    /// The labels, indexed `[x, y, z]`. They may have any layout in memory.
    pub fn labels(&self) -> &Array3<i32> {
        &self.labels
    }

    /// The sides of one voxel.
    pub fn cell(&self) -> [f64; 3] {
        self.cell
    }

    /// The box that the voxels fill.
    pub fn bounds(&self) -> Bounds {
        let counts = <[usize; 3]>::from(self.labels.dim()).map(|count| count as f64);
        Bounds::around([DVec3::ZERO, DVec3::from(counts) * DVec3::from(self.cell)])
    }
}
