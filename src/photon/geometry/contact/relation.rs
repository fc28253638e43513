//! How two parts lie to each other.

use glam::DVec3;

#[derive(Clone, Copy, Default)]
pub(super) struct Relation {
    /// Which of the two holds the other.
    pub holder: Option<usize>,
    /// Whether their faces may be too near for a ray to start between them.
    pub touches: bool,
    /// The distance within which their faces must count as touching, beyond what the kernels find.
    pub contact: f64,
    /// The width and the place of a gap that is closed.
    pub closed_gap: Option<(f64, DVec3)>,
    /// A point where each reaches into the other.
    pub overlap: Option<DVec3>,
    /// Whether they overlap because they fill the same space.
    pub coincide: bool,
}

/// Faces that are computed in double precision differ by less than this share of their
/// coordinates if they are meant to touch. A mesh file may hold single precision.
pub(super) fn given_precision(has_mesh: bool) -> f64 {
    if has_mesh { 2.0 * f64::from(f32::EPSILON) } else { 1e-12 }
}
