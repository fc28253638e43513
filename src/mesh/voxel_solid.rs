//! A solid that is made of some labels of an image, such as the grains of a rock.

use glam::DVec3;

use super::{Bounds, Labels, Transform};

/// The voxels of an image that have some labels, placed in space.
#[derive(Clone, Debug)]
pub struct VoxelSolid {
    image: Labels,
    /// They are sorted.
    labels: Vec<i32>,
    transform: Transform,
}

impl VoxelSolid {
    /// The voxels that have one of these labels.
    pub fn new(image: &Labels, labels: impl IntoIterator<Item = i32>) -> Self {
        let mut labels = Vec::from_iter(labels);
        labels.sort_unstable();
        Self { image: image.clone(), labels, transform: Transform::IDENTITY }
    }

    /// The solid after a transform.
    #[must_use]
    pub fn transformed(&self, transform: &Transform) -> Self {
        Self { transform: self.transform.then(transform), ..self.clone() }
    }

    /// The axis-aligned box around its whole image.
    pub fn bounds(&self) -> Bounds {
        self.image.bounds().placed(self.transform.0)
    }

    /// A test of whether a point lies in it. A point between two voxels belongs to the upper one.
    pub fn contains(&self) -> impl Fn([f64; 3]) -> bool + Sync {
        let (inverse, cell) = (self.transform.0.inverse(), DVec3::from(self.image.cell()));
        move |point| {
            // Rounding must not decide for the cells whose centres lie on the voxels' sides.
            let place = inverse.transform_point3(point.into()) / cell + 1e-6;
            let label = self.image.labels().get(place.as_usizevec3().to_array());
            place.min_element() >= 0.0
                && label.is_some_and(|own| self.labels.binary_search(own).is_ok())
        }
    }

    /// A checksum of its voxels.
    pub(crate) fn fingerprint(&self) -> u32 {
        let mut sum = crc32fast::Hasher::new();
        for row in self.image.labels().rows() {
            sum.update(&Vec::from_iter(
                row.iter().map(|own| u8::from(self.labels.binary_search(own).is_ok())),
            ));
        }
        sum.finalize()
    }
}
