//! Label images: a box of voxels, each with a whole number that stands for a material.

use std::path::Path;
use std::sync::Arc;

use glam::DVec3;
use ndarray::Array3;

use super::Bounds;
use crate::error::{Result, invalid, require};
use crate::io::labels::{self, LabelImage, RawLayout};
use crate::io::limits::VOXELS;

/// What [`Labels::read`] needs to know that a file may not say.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct LabelOptions {
    pub(crate) cell: Option<[f64; 3]>,
    pub(crate) array: Option<String>,
    pub(crate) raw: Option<RawLayout>,
}

impl LabelOptions {
    /// No options, which suits a file that states its spacing and its unit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the sides of one voxel, in place of any that the file states.
    pub fn cell(self, cell: [f64; 3]) -> Self {
        Self { cell: Some(cell), ..self }
    }

    /// Names the array in an `.npz` file that holds several.
    pub fn array(self, name: &str) -> Self {
        Self { array: Some(name.to_owned()), ..self }
    }

    /// Describes a file that has no header.
    pub fn raw(self, layout: RawLayout) -> Self {
        Self { raw: Some(layout), ..self }
    }
}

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

    /// Reads an `.npy`, `.npz`, NIfTI (`.nii`, `.nii.gz`), TIFF or raw file, or a folder of TIFF
    /// slices. Booleans, and floats that are whole numbers, are labels too. A spacing that the file
    /// states is converted to metres, and a NIfTI file's orientation and origin are not used.
    pub fn read(path: impl AsRef<Path>, options: &LabelOptions) -> Result<Self> {
        let path = path.as_ref();
        let image = labels::read(path, options.array.as_deref(), options.raw.as_ref())?;
        Self::of(image, options.cell).map_err(|error| error.within(path.display()))
    }

    pub(crate) fn of(image: LabelImage, cell: Option<[f64; 3]>) -> Result<Self> {
        let unstated = invalid!(
            "it does not state the spacing of its voxels with a unit; give their `cell`, such as \"1 mm\""
        );
        Self::new(image.labels, cell.or(image.cell).ok_or(unstated)?)
    }

    /// The image followed by its mirror image along an axis, so that its two ends match.
    pub fn mirrored(&self, axis: usize) -> Result<Self> {
        require!(axis < 3, "an axis is 0, 1 or 2, not {axis}");
        require!(
            2 * self.labels.len() <= VOXELS,
            "a mirrored image may have at most {VOXELS} voxels"
        );
        let (mut shape, last) = (self.labels.raw_dim(), 2 * self.labels.shape()[axis] - 1);
        shape[axis] *= 2;
        let label = |index: (usize, usize, usize)| {
            let mut index = <[usize; 3]>::from(index);
            index[axis] = index[axis].min(last - index[axis]);
            self.labels[index]
        };
        Self::new(Array3::from_shape_fn(shape, label), self.cell)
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
