//! `[flow.kernel.*]`: kernels of the user's own, over the cells in a shape.

use super::Grid;
use crate::case::Context;
use crate::case::document::{Node, Place};
use crate::case::report::Report;
use crate::case::values::demand;
use crate::device::Source;
use crate::error::{Error, Result};
use crate::lattice::{Cells, Lattice};
use crate::mesh::Shape;
use crate::schedule::Launch;
use crate::units::Dimension;

#[derive(Debug)]
pub(super) struct Kernel {
    pub name: String,
    place: Place,
    source: Source,
    function: String,
    /// In lattice units; none for all cells.
    shape: Option<Shape>,
    parameters: Vec<(String, f64)>,
}

impl Kernel {
    pub fn read(context: &mut Context<'_>, name: &str, node: &Node, grid: &Grid) -> Result<Self> {
        let table = node.table(&["file", "function", "shape", "parameters"])?;
        let (file, scales) = (table.need("file")?, &grid.scales);
        let real = |value: f64| format!("REAL({value:e})");
        let source = (Source::new().define("CELL_SIZE", real(scales.cell())))
            .define("TIME_STEP", real(scales.time_step()))
            .define("DENSITY", real(scales.pressure() / scales.speed().powi(2)))
            .define(
                "ORIGIN",
                format_args!("((real3)({}))", scales.point_to_si([0.0; 3]).map(real).join(", ")),
            );
        let in_si = |name: &str, node: &Node| {
            Ok((name.to_owned(), node.quantity(node.dimension().unwrap_or(Dimension::NUMBER))?))
        };
        Ok(Self {
            name: name.to_owned(),
            place: node.place.clone(),
            source: file.place.blame(source.read(context.file(file)?))?,
            function: table.or("function", name, Node::text)?.to_owned(),
            shape: table
                .optional("shape", |node| scales.shape_to_lattice(&context.shape(node)?))?,
            parameters: table.each("parameters", in_si)?,
        })
    }

    /// Changes when one of its files does.
    pub fn fingerprint(&self) -> u32 {
        let corners = self
            .shape
            .iter()
            .flat_map(|shape| shape.to_mesh(3))
            .flat_map(|mesh| mesh.vertices().concat());
        self.source.fingerprint()
            ^ crc32fast::hash(&corners.flat_map(f64::to_le_bytes).collect::<Vec<_>>())
    }

    pub fn schedule(&self, lattice: &mut Lattice, report: &mut Report<'_>) -> Result<()> {
        let size = lattice.size().to_vec();
        let all = || Cells::block(&vec![0; size.len()], &size);
        let cells = self
            .place
            .blame(self.shape.as_ref().map_or_else(all, |shape| Cells::inside(shape, &size)))?;
        demand!(
            self,
            !cells.is_empty(),
            "its `shape` holds no cell's centre; check its place and unit"
        );
        let tasks = lattice.launches(&self.source, &self.function, &cells).and_then(|launches| {
            // SAFETY: whoever runs a case answers for the kernels that it names, as the manual says.
            let task = |launch: Launch| unsafe { launch.numbers(&self.parameters)?.task() };
            launches.into_iter().map(task).collect::<Result<Vec<_>>>()
        });
        let tasks = tasks.map_err(|error| match error {
            Error::Build(_) => self.place.fault(error),
            other => other.within(&self.place),
        })?;
        tasks.into_iter().for_each(|task| lattice.after_each_step(task));
        report.fact(&format!("kernel {}", self.name), format_args!("{} cells", cells.len()));
        Ok(())
    }
}
