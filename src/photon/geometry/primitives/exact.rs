//! What the host knows of an exact primitive. `cl/photon/geometry/primitives/primitive.cl` lists
//! what its kernel file defines.

use std::f64::consts::TAU;

use glam::{BVec3, DAffine3, DVec2, DVec3};

use crate::photon::geometry::host_bvh::Corners;

/// A round face is sampled in this many sectors.
pub(super) const SECTORS: usize = 8;

/// A kind of exact primitive.
pub(in crate::photon::geometry) struct Kind {
    /// The prefix of its functions in the kernel file.
    pub name: &'static str,
    pub file: &'static str,
    /// The axes along which its box alone places it. Its frame then slides along them to the
    /// scene's origin, so that a face near there keeps all its digits.
    pub slides: BVec3,
}

/// A point and the outward normal there.
pub(in crate::photon::geometry) type SurfacePoint = [DVec3; 2];

/// An exact shape in its own frame.
pub(in crate::photon::geometry) trait ExactShape: Send + Sync {
    fn kind(&self) -> &'static Kind;

    fn bounds(&self) -> Corners;

    /// Negative inside. Its magnitude is at most the distance to the surface.
    fn signed_distance(&self, point: DVec3) -> f64;

    /// The number of patches that cover the surface. None may turn by over an eighth of a circle.
    fn patches(&self) -> usize;

    /// A point of a patch, by two parameters from 0 to 1.
    fn on_patch(&self, patch: usize, at: DVec2) -> SurfacePoint;

    /// What the kernel needs beside the box, as records of two vectors.
    fn records(&self) -> Vec<[[f32; 4]; 2]> {
        Vec::new()
    }
}

/// An exact shape in its body.
pub(in crate::photon::geometry) struct ExactPrimitive {
    pub shape: Box<dyn ExactShape>,
    pub to_body: DAffine3,
    to_own: DAffine3,
    /// The length that a unit of its own frame has at least.
    pub metres: f64,
}

impl ExactPrimitive {
    /// `transform` places the shape as it was before it was stretched by `scale`. Moving the scale
    /// into the shape leaves a rigid map in all usual cases.
    pub(super) fn new(shape: impl ExactShape + 'static, transform: DAffine3, scale: DVec3) -> Self {
        let to_body = transform * DAffine3::from_scale(scale.recip());
        let to_own = to_body.inverse();
        // Gershgorin's bound on the largest singular value is exact if the rows are orthogonal.
        let gram = to_own.matrix3 * to_own.matrix3.transpose();
        let most = (gram.abs() * DVec3::ONE).max_element();
        Self { shape: Box::new(shape), to_body, to_own, metres: most.sqrt().recip() }
    }

    pub fn signed_distance(&self, point: DVec3) -> f64 {
        self.metres * self.shape.signed_distance(self.to_own.transform_point3(point))
    }

    pub fn on_patch(&self, patch: usize, at: DVec2) -> SurfacePoint {
        let [point, normal] = self.shape.on_patch(patch, at);
        let normal = (self.to_own.matrix3.transpose() * normal).normalize_or_zero();
        [self.to_body.transform_point3(point), normal]
    }
}

/// The lengths of a map's three axes.
pub(super) fn scale_of(transform: DAffine3) -> DVec3 {
    [0, 1, 2].map(|k| transform.matrix3.col(k).length()).into()
}

/// Revolves a radius and a height about the z axis, by a share of one sector.
pub(super) fn revolve(point: DVec2, sector: usize, share: f64) -> DVec3 {
    let angle = TAU * ((sector % SECTORS) as f64 + share) / SECTORS as f64;
    (point.x * DVec2::from_angle(angle)).extend(point.y)
}

/// The outward normal of a band of a profile.
pub(super) fn band_normal([from, to]: [DVec2; 2]) -> DVec2 {
    (to - from).perp().normalize()
}

pub(super) fn on_band(band: [DVec2; 2], sector: usize, at: DVec2) -> SurfacePoint {
    [band[0].lerp(band[1], at.y), band_normal(band)].map(|own| revolve(own, sector, at.x))
}
