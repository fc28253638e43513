//! A grid of labelled voxels. A cell is the unit of its frame, and a layer of the label 0 surrounds
//! the image.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{BVec3, DAffine3, DVec2, DVec3};
use ndarray::{Array3, Axis, Slice, Zip, s};

use super::cuboid::Cuboid;
use super::exact::{ExactPrimitive, ExactShape, Kind, SurfacePoint};
use crate::mesh::{Bounds, Labels, Transform};
use crate::photon::geometry::host_bvh::{Corners, corners_around};

pub(super) const KIND: Kind =
    Kind { name: "labels", file: "photon/geometry/primitives/labels.cl", slides: BVec3::FALSE };

/// A cell's label takes one byte.
pub(in crate::photon::geometry) const MAX_LABELS: usize = u8::MAX as usize;

/// Whether a body holds a grid is tested at about this many of its voxels.
const SAMPLES: usize = 8192;

/// An image whose labels are renumbered by their materials, from 1 on. Clones share the voxels.
#[derive(Clone, Debug)]
pub(in crate::photon::geometry) struct LabelGrid {
    /// Indexed `[z, y, x]`.
    labels: Arc<Array3<u8>>,
    to_body: DAffine3,
}

impl LabelGrid {
    /// A label that `numbers` lacks becomes 0.
    pub fn new(image: &Labels, transform: &Transform, numbers: &HashMap<i64, u8>) -> Self {
        let given = image.labels().t();
        let (nz, ny, nx) = given.dim();
        let mut labels = Array3::zeros((nz + 2, ny + 2, nx + 2));
        // Neighbours mostly agree, which saves the look-up.
        let mut last = (None, 0);
        Zip::from(labels.slice_mut(s![1..=nz, 1..=ny, 1..=nx])).and(given).for_each(
            |own, &label| {
                if last.0 != Some(label) {
                    last = (Some(label), numbers.get(&label.into()).copied().unwrap_or(0));
                }
                *own = last.1;
            },
        );
        let cells = DAffine3::from_scale(image.cell().into());
        let to_body = transform.0 * cells * DAffine3::from_translation(DVec3::NEG_ONE);
        Self { labels: Arc::new(labels), to_body }
    }

    fn size(&self) -> DVec3 {
        let (nz, ny, nx) = self.labels.dim();
        [nx, ny, nz].map(|count| count as f64).into()
    }

    /// The corners of the image in its body.
    pub fn corners(&self) -> [DVec3; 8] {
        let image = Bounds::around([DVec3::ONE, self.size() - 1.0]);
        image.corners().map(|corner| self.to_body.transform_point3(corner))
    }

    pub fn cell_count(&self) -> usize {
        self.labels.len()
    }

    pub fn primitive(&self) -> ExactPrimitive {
        ExactPrimitive::new(GridBox(Cuboid([DVec3::ZERO, self.size()])), self.to_body, DVec3::ONE)
    }

    /// Whether any labelled voxel may reach into a box in its body.
    pub fn has_labels_in(&self, corners: Corners) -> bool {
        let (to_cells, size) = (self.to_body.inverse(), self.size());
        let own = Bounds::around(corners).corners().map(|own| to_cells.transform_point3(own));
        let [low, high] = corners_around(own);
        let [low, high] = [low, high + 1.0].map(|own| own.clamp(DVec3::ZERO, size).as_usizevec3());
        let within = self.labels.slice(s![low.z..high.z, low.y..high.y, low.x..high.x]);
        within.iter().any(|&label| label > 0)
    }

    /// The centres of some labelled voxels in the body, spread evenly over them.
    pub fn samples(&self) -> Vec<DVec3> {
        let labelled = || self.labels.indexed_iter().filter(|voxel| *voxel.1 > 0);
        let center = |((z, y, x), _)| {
            self.to_body.transform_point3([x, y, z].map(|n: usize| n as f64 + 0.5).into())
        };
        let count = self.labels.iter().filter(|&&label| label > 0).count();
        // A stride that divides a row would sample a few planes only.
        let stride = (count / SAMPLES + 1..).find(|n| [2, 3, 5].iter().all(|p| n % p != 0));
        labelled().step_by(stride.unwrap_or(1)).map(center).collect()
    }

    /// The words that `cl/photon/geometry/primitives/labels.cl` reads.
    pub fn cells(&self) -> impl Iterator<Item = u16> {
        let labels = &*self.labels;
        let alike = |(z, y, x): (usize, usize, usize)| {
            let offsets =
                [[-1, 0, 0], [0, -1, 0], [0, 0, -1], [0; 3], [0, 0, 1], [0, 1, 0], [1, 0, 0]];
            let is_alike = |[c, b, a]: [isize; 3]| {
                let at = [(z, c), (y, b), (x, a)].map(|(own, by)| own.wrapping_add_signed(by));
                labels.get(at) == Some(&labels[[z, y, x]])
            };
            offsets
                .into_iter()
                .zip(0..)
                .map(|(offset, bit)| u8::from(is_alike(offset)) << bit)
                .sum()
        };
        let word = |at, &label: &u8, &radius: &u8| {
            u16::from_le_bytes([
                label,
                if radius > 0 { radius.saturating_add(127) } else { alike(at) },
            ])
        };
        Zip::indexed(labels).and(&self.radii()).map_collect(word).into_iter()
    }

    /// For each cell, the Chebyshev distance within which all cells have its label. That is the
    /// distance to the nearest cell that has another label beside it, which two passes of a chamfer
    /// find exactly (Rosenfeld and Pfaltz, J. ACM 13, 471, 1966).
    fn radii(&self) -> Array3<u8> {
        let (least, most) = (around(&self.labels, u8::min), around(&self.labels, u8::max));
        let mut radii = Zip::from(&least).and(&most).map_collect(|a, b| u8::MAX * u8::from(a == b));
        let (_, ny, nx) = radii.dim();
        if let Some(cells) = radii.as_slice_mut() {
            for _ in 0..2 {
                sweep(cells, nx, ny);
                cells.reverse();
            }
        }
        radii
    }
}

/// Combines each cell with its 26 neighbours.
fn around(cells: &Array3<u8>, combine: impl Fn(u8, u8) -> u8) -> Array3<u8> {
    (0..3).map(Axis).fold(cells.clone(), |before, axis| {
        let mut after = before.clone();
        let [lower, upper] = [Slice::from(..-1), Slice::from(1..)];
        for (own, other) in [(lower, upper), (upper, lower)] {
            let others = before.slice_axis(axis, other);
            after.slice_axis_mut(axis, own).zip_mut_with(&others, |a, &b| *a = combine(*a, b));
        }
        after
    })
}

/// Lowers each cell to one more than the least of its 13 earlier neighbours.
fn sweep(cells: &mut [u8], nx: usize, ny: usize) {
    let mut earlier = vec![u8::MAX; nx + 2];
    for row in 0..cells.len() / nx {
        let (done, own) = cells.split_at_mut(row * nx);
        earlier.fill(u8::MAX);
        let (y, z) = (row % ny, row / ny);
        let below =
            (y.saturating_sub(1)..ny.min(y + 2)).filter(|_| z > 0).map(|y| (z - 1) * ny + y);
        for other in below.chain((y > 0).then(|| row - 1)) {
            let pairs = earlier[1..].iter_mut().zip(&done[other * nx..][..nx]);
            pairs.for_each(|(least, &radius)| *least = radius.min(*least));
        }
        let mut last = u8::MAX;
        for (radius, three) in own.iter_mut().zip(earlier.windows(3)) {
            *radius =
                (*radius).min(last.min(three[0]).min(three[1]).min(three[2]).saturating_add(1));
            last = *radius;
        }
    }
}

/// The host needs no more of a grid than its box.
struct GridBox(Cuboid);

impl ExactShape for GridBox {
    fn kind(&self) -> &'static Kind {
        &KIND
    }

    fn bounds(&self) -> Corners {
        self.0.bounds()
    }

    fn signed_distance(&self, point: DVec3) -> f64 {
        self.0.signed_distance(point)
    }

    fn patches(&self) -> usize {
        self.0.patches()
    }

    fn on_patch(&self, patch: usize, at: DVec2) -> SurfacePoint {
        self.0.on_patch(patch, at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_radius_is_the_largest_within_which_the_label_is_the_same() {
        let label = |(x, y, z): (usize, usize, usize)| i32::from(x + 2 * y > 12) + i32::from(z > 9);
        let image = Labels::new(Array3::from_shape_fn((13, 11, 17), label), [1.0; 3]).unwrap();
        let grid = LabelGrid::new(&image, &Transform::IDENTITY, &[(1, 1), (2, 2)].into());
        for ((z, y, x), &radius) in grid.radii().indexed_iter() {
            let others = grid.labels.indexed_iter().filter(|own| *own.1 != grid.labels[[z, y, x]]);
            let distances =
                others.map(|((c, b, a), _)| a.abs_diff(x).max(b.abs_diff(y)).max(c.abs_diff(z)));
            assert_eq!(usize::from(radius) + 1, distances.min().unwrap(), "{x} {y} {z}");
        }
    }
}
