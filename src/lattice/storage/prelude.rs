//! The definitions that specialise the kernels for a population format.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use glam::IVec3;

use super::flags::{COVERED_FLAG, OVERLAP_FLAG};
use super::layout::GridArgument;
use super::{CellFlag, LIST_GROUP, PopulationFormat};
use crate::device::{Device, Program, Source, lock};
use crate::error::Result;
use crate::lattice::geometry::GHOST_DEPTH;

impl PopulationFormat {
    /// The start of a source whose work-items each take one cell or one link. It has the scheme's
    /// `access.cl`.
    pub fn source(&self) -> Source {
        self.source_with(1, "grid", false)
    }

    /// The same for the bulk. Only there is it worth a compilation to know the grid's size.
    pub(super) fn bulk_source(&self) -> Source {
        let layout = &self.layout;
        let GridArgument { nx, ny, nz, pitch, first, end, ghosts, rows, low, high, margin, .. } =
            layout.grid();
        // What depends on a cut stays an argument, so that the blocks of a grid share one program.
        let unless_cut = |ghosts: i32, value: i32, field: &str| match ghosts {
            0 => value.to_string(),
            _ => format!("grid.{field}"),
        };
        let pair = |values: [i32; 2], field: &str| {
            [0, 1].map(|k| unless_cut(margin[k], values[k], &format!("{field}[{k}]"))).join(", ")
        };
        let known = format!(
            "((Grid){{{nx}, {ny}, {nz}, {}, {}, {}, {ghosts}, {}, {{{}}}, {{{}}}, {{{}, {}}}}})",
            unless_cut(margin[0], pitch, "pitch"),
            unless_cut(ghosts, first, "first"),
            unless_cut(ghosts, end, "end"),
            unless_cut(margin[1], rows, "rows"),
            pair(low, "low"),
            pair(high, "high"),
            margin[0],
            margin[1],
        );
        let is_fixed =
            layout.is_large() && layout.tiles.is_none() && !layout.subdomain.is_cut().any();
        self.source_with(
            layout.tuning.lanes,
            if layout.is_large() { &known } else { "grid" },
            is_fixed,
        )
    }

    /// With `is_fixed`, the program is for no other size of block.
    fn source_with(&self, lanes: usize, grid: &str, is_fixed: bool) -> Source {
        let arrays = self.arrays();
        let stride = match is_fixed || !arrays.share_a_buffer() {
            true => format!("{}ul", arrays.stride),
            false => "lattice_stride".to_owned(),
        };
        let (layout, descriptor) = (&self.layout, &self.layout.descriptor);
        let braced = |items: Vec<String>| format!("{{{}}}", items.join(", "));
        let velocities = descriptor.velocities().iter();
        let velocities = velocities.map(|c| braced(c.map(|c| c.to_string()).into())).collect();
        let reals =
            |values: &[f64]| braced(values.iter().map(|v| format!("REAL({v:e})")).collect());
        let tile = layout.tiles.as_ref().map_or(IVec3::ONE, |own| own.shape);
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
            .define("PACKED_PLANES", self.packed_planes())
            .define("FOR_PLANE_BUFFERS(DO)", for_each(arrays.buffer_bytes.len()))
            .define("FOR_PLANE_ARRAYS(DO)", arrays.for_each())
            .switch("SHARED_BUFFER", arrays.share_a_buffer())
            .define("REACH", GHOST_DEPTH)
            .define("KNOWN_GRID", grid)
            .switch("SPARSE_GRID", layout.tiles.is_some())
            .define("SPARSE_TILE", format!("((uint3)({}, {}, {}))", tile.x, tile.y, tile.z))
            .define("SUM_GROUP", LIST_GROUP)
            .define("ARRAY_STRIDE", stride)
            .define("INDEX", if self.stored_cells() <= 1 << 32 { "uint" } else { "ulong" })
            .define("BITS", 8 * layout.precision.stored_bytes())
            .define("LANES", lanes)
            .define("FLAG_BULK", CellFlag::Bulk as u8)
            .define("FLAG_SOLID", CellFlag::Solid as u8)
            .define("FLAG_OVERLAP", layout.frame.map_or(0, |_| OVERLAP_FLAG))
            .define("FLAG_COVERED", COVERED_FLAG)
            .switch("IN_PLACE", self.scheme().is_in_place())
            .switch("UNALIGNED_VECTORS", layout.on_cpu && lanes > 1 && layout.tiles.is_none());
        self.scheme().include_access(layout, source)
    }
}

/// The body of a macro that applies `DO` to each number below `count`.
pub fn for_each(count: usize) -> String {
    (0..count).map(|n| format!("DO({n}) ")).collect()
}

/// Programs by the name of their main file, so that a measurement in every step does not put its
/// source together again.
#[derive(Clone, Default)]
pub struct ProgramsByFile(Arc<Mutex<HashMap<&'static str, Program>>>);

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
