//! The definitions that specialise the kernels for a population format.

use std::collections::HashMap;
use std::sync::Mutex;

use super::PopulationFormat;
use super::layout::GridArgument;
use crate::device::{Device, Program, Source, lock};
use crate::error::Result;
use crate::lattice::geometry::{CellFlag, GHOST_DEPTH};

impl PopulationFormat {
    /// The start of a source whose work-items each take one cell or one link. It has the scheme's
    /// `access.cl`.
    pub fn source(&self) -> Source {
        self.source_with(1, "grid")
    }

    /// The same for the bulk. Only there is it worth a compilation to know the grid's size.
    pub(super) fn bulk_source(&self) -> Source {
        let layout = &self.layout;
        let GridArgument { nx, ny, nz, pitch, first, end, ghosts } = layout.grid();
        // The layers stay arguments in a split grid, so that its blocks share one program.
        let layers =
            if ghosts > 0 { "grid.first, grid.end".to_owned() } else { format!("{first}, {end}") };
        let known = format!("{{{nx}, {ny}, {nz}, {pitch}, {layers}, {ghosts}}}");
        self.source_with(layout.tuning.lanes, if layout.is_large() { &known } else { "grid" })
    }

    fn source_with(&self, lanes: usize, grid: &str) -> Source {
        let (layout, descriptor) = (&self.layout, &self.layout.descriptor);
        let braced = |items: Vec<String>| format!("{{{}}}", items.join(", "));
        let velocities = descriptor.velocities().iter();
        let velocities = velocities.map(|c| braced(c.map(|c| c.to_string()).into())).collect();
        let reals =
            |values: &[f64]| braced(values.iter().map(|v| format!("REAL({v:e})")).collect());
        let source = Source::new()
            .define("D", layout.dimensions())
            .define("Q", layout.directions())
            .define("VELOCITIES", braced(velocities))
            .define("WEIGHTS", reals(descriptor.weights()))
            .define("THIRD_ORDER", reals(&descriptor.third_order()))
            .define(
                "FOURTH_MOMENT_DEFECT",
                format!("REAL({:e})", descriptor.fourth_moment_defect()),
            )
            .define("PLANES", self.planes())
            .define("FOR_PLANES(DO)", for_each(self.planes()))
            .define("REACH", GHOST_DEPTH)
            .define("GRID", grid)
            .define("PLANE_SKEW", self.skew_bytes() / layout.precision.stored_bytes())
            .define("INDEX", if self.stored_cells() <= 1 << 32 { "uint" } else { "ulong" })
            .define("BITS", 8 * layout.precision.stored_bytes())
            .define("LANES", lanes)
            .define("FLAG_BULK", CellFlag::Bulk as u8)
            .define("FLAG_SOLID", CellFlag::Solid as u8)
            .switch("IN_PLACE", self.scheme().is_in_place())
            .switch("UNALIGNED_VECTORS", layout.on_cpu && lanes > 1);
        self.scheme().include_access(layout, source)
    }
}

/// The body of a macro that applies `DO` to each number below `count`.
pub fn for_each(count: usize) -> String {
    (0..count).map(|n| format!("DO({n}) ")).collect()
}

/// Programs by the name of their main file, so that a measurement in every step does not put its
/// source together again.
#[derive(Default)]
pub struct ProgramsByFile(Mutex<HashMap<&'static str, Program>>);

impl ProgramsByFile {
    pub fn get(
        &self,
        device: &Device,
        file: &'static str,
        source: impl FnOnce() -> Source,
    ) -> Result<Program> {
        let mut programs = lock(&self.0);
        if let Some(program) = programs.get(file) {
            return Ok(program.clone());
        }
        let program = Program::build(device, &source())?;
        Ok(programs.entry(file).or_insert(program).clone())
    }
}
