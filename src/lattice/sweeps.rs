//! The launches that update the cells of one block.

use super::block::Block;
use super::domain::Domain;
use super::formulas::CellFormulas;
use super::layout::Stretch;
use super::populations::Sweep;
use super::scalar::Carried;
use super::survey::Survey;
use super::{Collision, Storage};
use crate::device::{Buffer, Program, Source, embedded};
use crate::error::Result;
use crate::schedule::{Launch, Schedule, Task};

/// From this share of solid cells on, the bulk looks at the flags before it loads populations.
const MUCH_SOLID: f64 = 0.03;

pub(super) struct Sweeps {
    /// Of the layers at the cuts, and of the rest.
    stages: [Vec<(Collision, Sweep)>; 2],
    /// Where the links leave their populations, if the fluid is stored as moments.
    pub arrivals: Buffer<u8>,
}

impl Sweeps {
    pub fn new(block: &Block, domain: &Domain, survey: &Survey) -> Result<Self> {
        let Block { device, layout, flags, .. } = block;
        let has_moments = layout.storage == Storage::Moments;
        let bytes =
            if has_moments { survey.links.len() * layout.precision.real_bytes() } else { 0 };
        let arrivals = Buffer::new(device, "boundaries", bytes)?;
        let cells: usize = layout.size.iter().product();
        let skip_solid = domain.solid_cells() as f64 > MUCH_SOLID * cells as f64;
        let stage = |stretch: Stretch| {
            let bulk = domain.collisions[0].filter(|_| stretch.to > stretch.from);
            let bulk = bulk.map(|own| {
                (
                    own,
                    Sweep::Bulk {
                        flags: flags.clone(),
                        skip_solid,
                        stretch,
                        closed: domain.closed(),
                    },
                )
            });
            let mut sweeps = Vec::from_iter(bulk);
            for (index, collision) in domain.collisions.iter().enumerate() {
                let own =
                    survey.listed.iter().filter(|entry| entry.0 == index).map(|entry| entry.1);
                let cells: Vec<_> = own.filter(|cell| stretch.has(cell[layout.last()])).collect();
                let Some(collision) = collision.filter(|_| !cells.is_empty()) else { continue };
                let cuts = has_moments.then(|| {
                    let cuts = Buffer::from_slice(device, "listed cells", &survey.cuts_of(&cells));
                    cuts.map(|cuts| (cuts, arrivals.clone()))
                });
                let cells = Buffer::from_slice(device, "listed cells", &cells)?;
                sweeps.push((collision, Sweep::Listed { cells, cuts: cuts.transpose()? }));
            }
            Ok::<_, crate::Error>(sweeps)
        };
        let [outer, inner] = layout.stretches();
        Ok(Self { stages: [stage(outer)?, stage(inner)?], arrivals })
    }

    /// The fluid's two stages, without the flip.
    pub fn of_fluid(&self, block: &Block, acceleration: &CellFormulas) -> Result<[Schedule; 2]> {
        let sweep = |all: Schedule, (collision, sweep): &(Collision, Sweep)| {
            let update = |source: Source| {
                let source = collision.define(source).switch("FORCED", acceleration.acts);
                (block.define_published(acceleration.define(source)))
                    .file(embedded!("lattice/collision.cl"))
                    .file(embedded!("lattice/fluid.cl"))
            };
            let bind = |launch: Launch| {
                let rates = block.layout.precision.encode(&collision.rates());
                let launch = launch.buffer(&block.alarm).value(1u32).bytes(rates);
                block.bind_published(acceleration.bind(launch))
            };
            block
                .fluid
                .sweep(&block.device, "fluid", sweep, update, bind)
                .map(|task| all.then(task))
        };
        let [outer, inner] =
            self.stages.each_ref().map(|own| own.iter().try_fold(Schedule::new(), sweep));
        Ok([outer?, inner?])
    }

    /// A scalar's whole sweep, and the task that starts it.
    pub fn of_scalar(
        &self,
        block: &Block,
        number: usize,
        advective: bool,
    ) -> Result<(Schedule, Task)> {
        let (Carried { scalar, populations, values, .. }, layout) =
            (&block.scalars[number], &block.layout);
        let formulas = block.compile(std::slice::from_ref(&scalar.source))?;
        let subgrid = self.stages.iter().flatten().any(|(collision, _)| collision.has_subgrid());
        let update = |source: Source| {
            let source = source.switch("SUBGRID", subgrid).switch("ADVECTIVE", advective);
            block.define_published(formulas.define(source)).file(embedded!("lattice/scalar.cl"))
        };
        let diffusion = layout.precision.encode(&scalar.diffusion(layout.dimensions()));
        let bind = |launch: Launch| {
            let launch =
                launch.buffer(&block.alarm).value(2 + number as u32).bytes(diffusion.clone());
            block.bind_published(formulas.bind(launch.current(values).next(values)))
        };
        let mut schedule = Schedule::new();
        for (_, sweep) in self.stages.iter().flatten() {
            schedule =
                schedule.then(populations.sweep(&block.device, "scalar", sweep, update, bind)?);
        }
        let program = Program::build(&block.device, &update(populations.layout.source()))?;
        let start = populations.launch(&program, "start_scalar", layout.cell_range());
        let start =
            start.buffer(&block.flags).bytes(diffusion.clone()).next(values).current(values);
        let start = block.bind_published(formulas.bind(start)).builtin()?;
        Ok((schedule.then(Task::flip(&populations.memory)), start))
    }
}
