//! The populations of the fluid or of one scalar, and the launches that sweep over them.

use super::Storage;
use super::layout::Layout;
use crate::device::{Buffer, Device, Program, Range, Source, embedded};
use crate::error::Result;
use crate::schedule::{Launch, Memory, Task};

pub(super) const LIST_GROUP: usize = 64;

pub(super) struct Populations {
    pub layout: Layout,
    pub memory: Memory<u8>,
}

/// The cells of one sweep.
#[derive(Clone, Copy)]
pub(super) enum Sweep<'a> {
    /// Those that the flags give to the bulk. With `skip_solid` it looks at them before it loads.
    Bulk {
        flags: &'a Buffer<u8>,
        skip_solid: bool,
    },
    Listed(&'a Buffer<[u32; 3]>),
}

impl Populations {
    /// Populations are kept as differences from rest, so cleared memory is an equilibrium.
    pub fn new(device: &Device, label: &str, layout: Layout) -> Result<Self> {
        let memory = match layout.storage {
            Storage::PingPong => Memory::ping_pong,
            Storage::InPlace => Memory::in_place,
        };
        Ok(Self {
            memory: memory(device, label, layout.directions(), layout.plane_bytes())?,
            layout,
        })
    }

    /// A launch with `POPULATION_PARAMETERS` bound.
    pub fn launch(&self, program: &Program, name: &str, range: Range) -> Launch {
        let launch = Launch::new(program, name, range).current(&self.memory);
        let launch = match self.layout.storage {
            Storage::PingPong => launch.next(&self.memory),
            Storage::InPlace => launch,
        };
        launch.flips(&self.memory).value(self.layout.grid())
    }

    /// `update` appends the source of `update_cell`, and `bind` the arguments from the alarm on.
    pub fn sweep(
        &self,
        device: &Device,
        name: &str,
        sweep: Sweep<'_>,
        update: impl Fn(Source) -> Source,
        bind: impl Fn(Launch) -> Launch,
    ) -> Result<Task> {
        let layout = &self.layout;
        let (name, source, range) = match sweep {
            Sweep::Bulk { .. } => (name.to_owned(), layout.bulk_source(), layout.bulk_range()),
            Sweep::Listed(cells) => {
                (format!("listed_{name}"), layout.source(), Range::linear(cells.len(), LIST_GROUP))
            }
        };
        let source = update(source)
            .define("SWEEP", &name)
            .switch("LISTED", matches!(sweep, Sweep::Listed(_)))
            .switch("SKIP_SOLID", matches!(sweep, Sweep::Bulk { skip_solid: true, .. }))
            .file(embedded!("lattice/alarm.cl"))
            .file(embedded!("lattice/sweep.cl"));
        let program = Program::build(device, &source)?;
        let task = |parity: &str| {
            let launch = self.launch(&program, &format!("{name}_{parity}"), range);
            bind(match sweep {
                Sweep::Bulk { flags, .. } => launch.buffer(flags),
                Sweep::Listed(cells) => launch.buffer(cells).value(cells.len() as u32),
            })
            .builtin()
        };
        match layout.storage {
            Storage::PingPong => task("even"),
            Storage::InPlace => Ok(Task::alternate(&self.memory, task("even")?, task("odd")?)),
        }
    }
}
