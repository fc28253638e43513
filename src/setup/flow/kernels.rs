//! A user kernel, which runs on some cells after each step.

use crate::device::Source;
use crate::error::Result;
use crate::lattice::Scales;
use crate::mesh::Shape;
use crate::setup::Location;

#[derive(Debug)]
pub(crate) struct KernelSetup {
    pub name: String,
    pub location: Location,
    /// The text of its file.
    pub code: Source,
    pub function: String,
    /// The region in metres, or `None` for all cells.
    pub shape: Option<Shape>,
    pub parameters: Vec<(String, f64)>,
}

impl KernelSetup {
    /// Its code after the definitions of a grid's units.
    pub fn source(&self, scales: &Scales) -> Source {
        let real = |value: f64| format!("REAL({value:e})");
        let origin = scales.point_to_si([0.0; 3]).map(real).join(", ");
        (Source::new().define("CELL_SIZE", real(scales.cell())))
            .define("TIME_STEP", real(scales.time_step()))
            .define("DENSITY", real(scales.pressure() / scales.speed().powi(2)))
            .define("ORIGIN", format_args!("((real3)({origin}))"))
            .then(&self.code)
    }

    /// A checksum that changes when one of its files does.
    pub fn fingerprint(&self, scales: &Scales) -> Result<u32> {
        let shape = self.shape.as_ref().map(|own| scales.shape_to_lattice(own)).transpose()?;
        let shapes = shape.iter().flat_map(Shape::primitives);
        let corners = shapes.flat_map(|shape| shape.fingerprint_vertices()).flatten().flatten();
        Ok(self.source(scales).fingerprint()
            ^ crc32fast::hash(&corners.flat_map(f64::to_le_bytes).collect::<Vec<_>>()))
    }
}
