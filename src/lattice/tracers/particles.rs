//! The tracers on the devices, and their migration between blocks.

use bytemuck::{Pod, Zeroable};

use super::{Doses, Release, Tracer};
use crate::cluster::Ranks;
use crate::device::{Buffer, Program};
use crate::error::{Result, require};
use crate::lattice::geometry::{GridSize, Subdomain};
use crate::lattice::model::fluid_fields;
use crate::lattice::partition::{Halo, HaloContents, HaloPopulations};
use crate::lattice::step::{CellFormulas, LevelView};
use crate::lattice::storage::list_range;
use crate::schedule::{Launch, Schedule, Task};

/// The state `GONE` of `cl/lattice/tracers/tracers.cl`.
const GONE: i32 = 2;

/// `Tracer` in that file. Checkpoints hold these bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TracerRecord {
    /// The fourth component is its state.
    pub cell: [i32; 4],
    /// The fourth component is its dose.
    pub within: [f32; 4],
    pub weight: f32,
    pub age: f32,
    pub number: u32,
    pub unused: u32,
}

impl TracerRecord {
    /// The kernel reads the cells around a tracer without a check, so a restored one must pass
    /// this.
    pub fn lies_in(&self, grid: GridSize) -> bool {
        (0..3).all(|k| self.indices()[k] < grid.cells[k] && (0.0..=1.0).contains(&self.within[k]))
    }

    fn indices(&self) -> [usize; 3] {
        [0, 1, 2].map(|k| self.cell[k] as usize)
    }

    fn dose(&self) -> f32 {
        self.within[3]
    }
}

/// Tracers on a lattice. They move in its steps, and are part of its checkpoints.
#[derive(Clone, Debug)]
pub struct Tracers {
    blocks: Vec<BlockTracers>,
    ranks: Ranks,
}

/// One block's copy of all tracers.
#[derive(Clone, Debug)]
struct BlockTracers {
    program: Program,
    subdomain: Subdomain,
    records: Buffer<TracerRecord>,
    /// The tracers that have just left the block.
    leaving: Buffer<TracerRecord>,
    /// Their number.
    left: Buffer<u32>,
}

impl Tracers {
    /// Also returns the task that moves them, which belongs after each step.
    pub(in crate::lattice) fn new(view: &LevelView<'_>, release: &Release) -> Result<(Self, Task)> {
        require!(
            !view.blocks[0].published.is_empty(),
            "tracers need a lattice that was built with `publish`"
        );
        let (argument, count) = (release.argument(view.map())?, release.count);
        let (clock, is_split) = (&view.blocks[0].fluid.memory, view.partition.block_count() > 1);
        let (mut moves, mut blocks) = (Schedule::new(), Vec::new());
        for block in view.blocks {
            let (device, layout) = (&block.device, block.layout());
            let rate = CellFormulas::new(block, std::slice::from_ref(&release.rate))?;
            let source = block.define_published(rate.define(block.fluid.format.source()));
            let own = BlockTracers {
                program: Program::build(device, &source.include("lattice/tracers/tracers.cl"))?,
                subdomain: layout.subdomain.clone(),
                records: Buffer::zeroed(device, "tracers", count)?,
                leaving: Buffer::new(device, "tracers", if is_split { count } else { 0 })?,
                left: Buffer::zeroed(device, "tracers", 1)?,
            };
            let launch = Launch::new(&own.program, "move_tracers", list_range(count));
            let launch = block.bind_grid(launch).flips(clock).buffer(&block.flags);
            let launch = launch.buffer(&own.records).value(count as u32).value(argument);
            let launch = launch.buffer(&own.leaving).buffer(&own.left);
            moves = moves.then(block.bind_published(rate.bind(launch)).builtin()?);
            blocks.push(own);
        }
        let tracers = Self { blocks, ranks: view.partition.ranks().clone() };
        if is_split {
            let mut planes = fluid_fields(view.dimensions())[..view.dimensions()].to_vec();
            planes.extend(release.rate.fields());
            let contents = HaloContents {
                map: view.map(),
                populations: HaloPopulations::None,
                planes: &planes,
                requests: &[],
                is_periodic: [true; 3],
            };
            let (halo, own) = (Halo::new(view.partition, view.blocks, &contents)?, tracers.clone());
            moves = halo.exchange().then(moves).then(Task::host(move || own.migrate()));
        }
        Ok((tracers, Task::periodic(clock, release.interval(), moves)))
    }

    pub(in crate::lattice) fn count(&self) -> usize {
        self.blocks[0].records.len()
    }

    /// Takes each tracer from the block that it is in. One that has not been released is zero in
    /// all blocks.
    pub(in crate::lattice) fn records(&self) -> Result<Vec<TracerRecord>> {
        let mut all = vec![TracerRecord::zeroed(); self.count()];
        for BlockTracers { subdomain, records, .. } in &self.blocks {
            for (slot, record) in all.iter_mut().zip(records.to_vec()?) {
                if subdomain.contains(record.indices()) {
                    *slot = record;
                }
            }
        }
        self.ranks.sum(&mut all).map(|()| all)
    }

    pub(in crate::lattice) fn set_records(&self, records: &[TracerRecord]) -> Result<()> {
        self.blocks.iter().try_for_each(|block| block.records.write(0, records))
    }

    // Hands the tracers that have left a block to all blocks.
    fn migrate(&self) -> Result<()> {
        let mut migrants = Vec::new();
        for BlockTracers { leaving, left, .. } in &self.blocks {
            migrants.extend(leaving.first(left.to_vec()?[0] as usize)?);
            left.clear()?;
        }
        let migrants = self.ranks.concat(migrants)?;
        self.blocks.iter().filter(|_| !migrants.is_empty()).try_for_each(|block| {
            block.leaving.write(0, &migrants)?;
            let launch = Launch::new(&block.program, "receive_tracers", list_range(migrants.len()));
            launch
                .buffer(&block.records)
                .buffer(&block.leaving)
                .value(migrants.len() as u32)
                .builtin()?
                .run()
        })
    }

    /// Waits for the queued steps and returns their doses.
    pub fn doses(&self) -> Result<Doses> {
        let mut records = self.records()?;
        records.retain(|record| record.weight > 0.0);
        require!(
            records.iter().all(|record| record.dose().is_finite()),
            "the tracers' rate is not finite everywhere"
        );
        records.sort_by(|a, b| a.dose().total_cmp(&b.dose()));
        let total: f64 = records.iter().map(|record| f64::from(record.weight)).sum();
        let tracer = |r: &TracerRecord| Tracer {
            weight: f64::from(r.weight) / total,
            dose: r.dose().into(),
            age: r.age.into(),
            has_left: r.cell[3] == GONE,
        };
        Ok(Doses(records.iter().map(tracer).collect()))
    }
}
