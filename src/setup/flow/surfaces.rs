//! The walls whose surfaces are written.

use super::Averaging;

/// A no-slip wall, as an index into the flow's bodies or its faces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Wall {
    Body(usize),
    Face(usize),
}

#[derive(Debug)]
pub(crate) struct SurfaceOutput {
    pub name: String,
    /// The name as it appears in file names.
    pub file_stem: String,
    pub wall: Wall,
    /// The reference speed of the pressure coefficient, in m/s.
    pub speed: f64,
    pub averaging: Option<Averaging>,
}
