//! The populations of the fluid or of one scalar on a device, and the launches that sweep over
//! them.

use super::layout::GridArgument;
use super::{Layout, PopulationFormat, SweepCells};
use crate::device::{Buffer, Device, Program, Range, Source};
use crate::error::Result;
use crate::schedule::{Launch, Memory, Task};

/// What kernels need to find a block's cells.
#[derive(Clone)]
pub struct DeviceGrid {
    argument: GridArgument,
    tile_table: Option<Buffer<u32>>,
}

impl DeviceGrid {
    pub fn new(device: &Device, layout: &Layout) -> Result<Self> {
        let table =
            layout.tiles.as_ref().map(|own| Buffer::from_slice(device, "tiles", &own.table()));
        Ok(Self { argument: layout.grid(), tile_table: table.transpose()? })
    }

    /// Binds `GRID_PARAMETERS`.
    pub fn bind(&self, launch: Launch) -> Launch {
        self.tile_table.iter().fold(launch.value(self.argument), Launch::buffer)
    }
}

#[derive(Clone)]
pub struct Populations {
    pub format: PopulationFormat,
    pub grid: DeviceGrid,
    /// It flips once in each step.
    pub memory: Memory<u8>,
}

impl Populations {
    /// Populations are stored as differences from rest, so cleared memory is an equilibrium.
    pub fn new(
        device: &Device,
        label: &str,
        format: PopulationFormat,
        grid: DeviceGrid,
    ) -> Result<Self> {
        let (lengths, is_in_place) = (format.arrays().buffer_bytes, format.scheme().is_in_place());
        Ok(Self { memory: Memory::of_lengths(device, label, &lengths, is_in_place)?, format, grid })
    }

    /// A launch with `POPULATION_PARAMETERS` bound.
    pub fn launch(&self, program: &Program, name: &str, range: Range) -> Launch {
        self.launch_ahead(program, name, range, false)
    }

    /// The same. With `ahead`, the buffers are bound as they will be after the next flip.
    pub fn launch_ahead(&self, program: &Program, name: &str, range: Range, ahead: bool) -> Launch {
        let (launch, memory) = (Launch::new(program, name, range), &self.memory);
        let launch = match (self.format.scheme().is_in_place(), ahead) {
            (true, _) => launch.current(memory),
            (false, true) => launch.next(memory).current(memory),
            (false, false) => launch.current(memory).next(memory),
        };
        self.grid.bind(launch.value(self.format.arrays().stride as u64).flips(memory))
    }

    /// The task that streams and collides some cells. `update` appends the source of `update_cell`,
    /// and `bind` binds the arguments from the divergence record on.
    pub fn sweep(
        &self,
        device: &Device,
        name: &str,
        cells: &SweepCells,
        update: impl Fn(Source) -> Source,
        bind: impl Fn(Launch) -> Launch,
    ) -> Result<Task> {
        let (format, scheme) = (&self.format, self.format.scheme());
        let (stem, source, is_listed) = match cells {
            SweepCells::Bulk { .. } => (name.to_owned(), format.bulk_source(), false),
            SweepCells::Listed { .. } => (format!("listed_{name}"), format.source(), true),
        };
        let source = update(source).define("SWEEP", &stem).switch("LISTED", is_listed);
        let source = scheme.include_sweep(device, &format.layout, cells, source);
        let program = Program::build(device, &source)?;
        if !is_listed
            && let Some(format) = format.narrowed_for(&program, &format!("{stem}_even"))?
        {
            let narrowed = Self { format, ..self.clone() };
            return narrowed.sweep(device, name, &cells.without_parts(), update, bind);
        }
        let task = |parity: &str| {
            let launch = |range| self.launch(&program, &format!("{stem}_{parity}"), range);
            bind(scheme.launch_sweep(&format.layout, cells, &launch)).builtin()
        };
        match scheme.is_in_place() {
            true => Ok(Task::alternate(&self.memory, task("even")?, task("odd")?)),
            false => task("even"),
        }
    }
}
