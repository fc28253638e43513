//! What a checkpoint holds of a lattice, and where each block's part of it lies in the file.

use serde_json::{Map, Value as Json, json};

use super::format::CheckpointHeader;
use crate::device::{Buffer, Program};
use crate::error::Result;
use crate::lattice::geometry::{CellBox, CellRun};
use crate::lattice::measure::TimeAverages;
use crate::lattice::partition::{Block, RunChunk, ScalarLattice};
use crate::lattice::step::LevelView;
use crate::lattice::storage::{Populations, list_range};
use crate::lattice::tracers::Tracers;
use crate::schedule::Launch;

const KERNELS: &str = "lattice/checkpoint/populations.cl";

/// A part of the file that has a fixed number of bytes for each cell.
pub enum FileSection<'a> {
    Populations(&'a Populations),
    Plane(&'a Buffer<u8>),
    /// The root of a scalar's sum of squares, of which format 1 holds the square.
    Root(&'a Buffer<u8>),
}

/// The properties that a lattice must share with the one that was saved.
pub fn identity(view: &LevelView<'_>, tracers: &[Tracers]) -> Map<String, Json> {
    let (block, layout) = (&view.blocks[0], view.blocks[0].layout());
    let scalars = block.scalars.iter().map(|own| json!([own.scalar.name, own.scalar.reference]));
    let parts = [
        ("cells", json!(view.partition.grid.axes())),
        ("precision", json!(layout.precision.to_string())),
        ("stored", json!(block.fluid.format.scheme().content())),
        ("directions", json!(layout.directions())),
        ("velocities", json!(layout.descriptor.velocities())),
        ("scalars", scalars.collect()),
        ("planes", json!([block.published.len(), block.input_names()])),
        ("tracers", tracers.iter().map(Tracers::count).collect()),
        ("solid cells", json!(view.map().solid_cells())),
        ("cut links", json!(view.step.topology.link_count())),
    ];
    // A level is known by its place and by a checksum of its interfaces.
    let level = layout.frame.map(|frame| {
        let runs = view.map().level.overlap.runs().iter();
        let words =
            Vec::from_iter(runs.map(|run| [run.z, run.y, run.start, run.end].map(|n| n as u32)));
        ("level", json!([frame.origin.to_array(), crc32fast::hash(bytemuck::cast_slice(&words))]))
    });
    let nodes = Vec::from_iter(
        (0..block.scalars.len()).map(|n| view.solids(n).map_or(0, |own| own.network.nodes.len())),
    );
    let nodes = nodes.iter().any(|&own| own > 0).then(|| ("conducting cells", json!(nodes)));
    parts
        .into_iter()
        .chain(level)
        .chain(nodes)
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}

/// The number of the outlets' states, with the common one.
pub fn outlet_states(view: &LevelView<'_>) -> usize {
    view.tasks.outlet_count() + usize::from(view.tasks.outlet_count() > 0)
}

impl FileSection<'_> {
    pub fn cell_bytes(&self, block: &Block) -> usize {
        match self {
            Self::Populations(own) => own.format.cell_bytes(),
            Self::Plane(_) | Self::Root(_) => block.layout().precision.real_bytes(),
        }
    }
}

/// The sections of one level in the file.
pub struct LevelSections<'a> {
    view: &'a LevelView<'a>,
    averages: &'a TimeAverages,
    start: u64,
    /// The planes of the gains in each block, if the file has them.
    gains: Vec<Vec<&'a Buffer<u8>>>,
    /// If the file has only the fluid's cells, how many come before each row and after the last.
    before_rows: Option<Vec<usize>>,
}

impl<'a> LevelSections<'a> {
    /// Those of each level. The first section begins at `start`.
    pub fn of_all(
        levels: &'a [LevelView<'a>],
        averages: &'a [TimeAverages],
        (mut start, header): (u64, &CheckpointHeader),
    ) -> Result<Vec<Self>> {
        let fluid_only = header.fluid_only;
        let of_level = |(view, averages): (&'a LevelView<'a>, _)| {
            let (map, mut before) = (view.map(), vec![0]);
            for row in CellBox::whole(map.grid).rows().take_while(|_| fluid_only) {
                let runs = map.fluid_in_row(row.y as usize, row.z as usize);
                before.push(before[before.len() - 1] + runs.map(|run| run.len()).sum::<usize>());
            }
            let gains = |block: &'a Block| {
                block.scalars.iter().take(header.budgets.len()).map(ScalarLattice::gained).collect()
            };
            let gains = view.blocks.iter().map(gains).collect::<Result<_>>()?;
            let own =
                Self { view, averages, start, gains, before_rows: fluid_only.then_some(before) };
            let bytes = own.sections(0).map(|section| section.cell_bytes(&view.blocks[0]));
            start += (bytes.sum::<usize>() * own.cell_count()) as u64;
            Ok(own)
        };
        levels.iter().zip(averages).map(of_level).collect()
    }

    /// Hands on each chunk of each section of this rank's blocks, with the offsets and the lengths
    /// of its pieces in the file.
    pub fn for_each_chunk(
        &self,
        mut visit: impl FnMut(&Block, &FileSection<'_>, &RunChunk, &[(u64, usize)]) -> Result<()>,
    ) -> Result<()> {
        for (n, block) in self.view.blocks.iter().enumerate() {
            let (mut start, layout) = (self.start, block.layout());
            let runs: Vec<CellRun> = match self.before_rows {
                Some(_) => self.view.map().fluid_in(layout.subdomain.cells).collect(),
                None => layout.stored_runs().collect(),
            };
            for section in self.sections(n) {
                let bytes = section.cell_bytes(block);
                for chunk in block.chunks(runs.iter().copied(), bytes) {
                    let pieces = (chunk.runs.iter()).map(|run| {
                        (start + (self.cells_before(run) * bytes) as u64, run.len() * bytes)
                    });
                    let mut pieces = Vec::from_iter(pieces);
                    pieces.dedup_by(|piece, earlier| {
                        let joins = earlier.0 + earlier.1 as u64 == piece.0;
                        earlier.1 += if joins { piece.1 } else { 0 };
                        joins
                    });
                    visit(block, &section, &chunk, &pieces)?;
                }
                start += (bytes * self.cell_count()) as u64;
            }
        }
        Ok(())
    }

    fn sections(&self, n: usize) -> impl Iterator<Item = FileSection<'a>> {
        let block = &self.view.blocks[n];
        let planes = (block.published.iter())
            .chain(block.scalars.iter().map(|own| &own.values))
            .chain(block.inputs.iter().map(|input| &input.1))
            .map(|plane| FileSection::Plane(plane.current(0)));
        let averages = self.averages.planes(n).iter().flat_map(|own| {
            let spread = if own.is_root { FileSection::Root } else { FileSection::Plane };
            [FileSection::Plane(&own.mean), spread(&own.spread)]
        });
        block
            .all_populations()
            .map(FileSection::Populations)
            .chain(planes)
            .chain(averages)
            .chain(self.gains[n].iter().map(|own| FileSection::Plane(own)))
    }

    fn cell_count(&self) -> usize {
        let fluid = self.before_rows.as_ref().and_then(|before| before.last().copied());
        fluid.unwrap_or(self.view.map().grid.cell_count())
    }

    /// The cells that come before a run in each section.
    fn cells_before(&self, run: &CellRun) -> usize {
        let (map, row) = (self.view.map(), self.view.map().grid.row_number(run.y, run.z));
        let Some(before) = &self.before_rows else { return row * map.grid.cells[0] + run.start };
        let earlier = map.fluid_in_row(run.y, run.z).take_while(|own| own.start < run.start);
        before[row] + earlier.map(|own| own.end.min(run.start) - own.start).sum::<usize>()
    }
}

/// A launch of a kernel that copies a chunk of populations, with `POPULATION_PARAMETERS` bound.
pub fn copy_launch(
    block: &Block,
    populations: &Populations,
    kernel: &str,
    chunk: &RunChunk,
) -> Result<Launch> {
    let program = Program::build(&block.device, &populations.format.source().include(KERNELS))?;
    Ok(populations.launch(&program, kernel, list_range(chunk.count)))
}
