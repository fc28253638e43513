//! Axis-aligned bounding boxes.

use glam::{DAffine3, DVec3};

/// An axis-aligned bounding box (AABB).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bounds {
    /// The lowest corner.
    pub min: [f64; 3],
    /// The highest corner.
    pub max: [f64; 3],
}

impl Bounds {
    pub(crate) fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        let empty = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        let (min, max) = points.into_iter().fold(empty, |(lo, hi), p| (lo.min(p), hi.max(p)));
        Self { min: min.into(), max: max.into() }
    }

    pub(crate) fn enclosing(boxes: impl IntoIterator<Item = Self>) -> Self {
        Self::around(boxes.into_iter().flat_map(|own| [own.min.into(), own.max.into()]))
    }

    /// What lies in another box too. If nothing does, it is the nearest face or corner of that.
    pub(crate) fn within(self, other: Self) -> Self {
        let clamped = |corner| DVec3::from(corner).max(other.min.into()).min(other.max.into());
        Self::around([self.min, self.max].map(clamped))
    }

    /// The box around this one after a transform.
    pub(crate) fn placed(&self, place: DAffine3) -> Self {
        Self::around(self.corners().map(|corner| place.transform_point3(corner)))
    }

    pub(crate) fn relative_to(&self, origin: DVec3) -> Self {
        Self::around([self.min, self.max].map(|corner| DVec3::from(corner) - origin))
    }

    /// The centre.
    pub fn center(&self) -> [f64; 3] {
        DVec3::from(self.min).midpoint(self.max.into()).into()
    }

    /// The length along each axis.
    pub fn size(&self) -> [f64; 3] {
        (DVec3::from(self.max) - DVec3::from(self.min)).into()
    }

    pub(crate) fn corners(&self) -> [DVec3; 8] {
        let corner = |n: usize| [0, 1, 2].map(|k| [self.min[k], self.max[k]][(n >> k) & 1]);
        std::array::from_fn(|n| corner(n).into())
    }
}
