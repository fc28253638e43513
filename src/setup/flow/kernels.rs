//! A user kernel, which runs on some cells after each step.

use crate::device::Source;
use crate::mesh::Shape;
use crate::setup::Location;

#[derive(Debug)]
pub(crate) struct KernelSetup {
    pub name: String,
    pub location: Location,
    pub source: Source,
    pub function: String,
    /// The region in lattice units, or `None` for all cells.
    pub shape: Option<Shape>,
    pub parameters: Vec<(String, f64)>,
}

impl KernelSetup {
    /// A checksum that changes when one of its files does.
    pub fn fingerprint(&self) -> u32 {
        let shapes = self.shape.iter().flat_map(Shape::primitives);
        let corners = shapes.flat_map(|shape| shape.fingerprint_vertices()).flatten().flatten();
        self.source.fingerprint()
            ^ crc32fast::hash(&corners.flat_map(f64::to_le_bytes).collect::<Vec<_>>())
    }
}
