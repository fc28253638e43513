//! What a checkpoint holds of a lattice, and where each block's part of it lies in the file.

use serde_json::{Map, Value as Json, json};

use crate::device::{Buffer, Program};
use crate::error::Result;
use crate::lattice::geometry::CellChunk;
use crate::lattice::measure::TimeAverages;
use crate::lattice::partition::Block;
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
        ("cut links", json!(view.step.topology.link_count)),
    ];
    parts.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Each section with the offset of the n-th block's cells in it. The first section begins at
/// `start`.
pub fn sections<'a>(
    blocks: &'a [Block],
    averages: &'a TimeAverages,
    n: usize,
    mut start: u64,
) -> impl Iterator<Item = (u64, FileSection<'a>)> {
    let (block, layout) = (&blocks[n], blocks[n].layout());
    let planes = (block.published.iter())
        .chain(block.scalars.iter().map(|own| &own.values))
        .chain(block.inputs.iter().map(|input| &input.1))
        .map(|plane| FileSection::Plane(plane.current(0)));
    let averages = averages.planes(n).iter().flat_map(|own| {
        let spread = if own.is_root { FileSection::Root } else { FileSection::Plane };
        [FileSection::Plane(&own.mean), spread(&own.spread)]
    });
    let all = block.all_populations().map(FileSection::Populations).chain(planes).chain(averages);
    all.map(move |section| {
        let per_cell = match section {
            FileSection::Populations(own) => own.format.cell_bytes(),
            FileSection::Plane(_) | FileSection::Root(_) => layout.precision.real_bytes(),
        } as u64;
        let subdomain = &layout.subdomain;
        let offset =
            start + per_cell * (subdomain.cells_per_layer() * subdomain.layers.start) as u64;
        start += per_cell * subdomain.grid.cell_count() as u64;
        (offset, section)
    })
}

/// The chunks in which some populations pass through a block's staging buffer, each with its bytes.
pub fn chunks_of(
    block: &Block,
    populations: &Populations,
) -> impl Iterator<Item = (CellChunk, usize)> {
    let per_cell = populations.format.cell_bytes();
    let all = block.layout().subdomain.region().chunks(block.staging.len() / per_cell);
    all.map(move |chunk| (chunk, chunk.count as usize * per_cell))
}

/// A launch of a kernel that copies a chunk of populations, with `POPULATION_PARAMETERS` bound.
pub fn copy_launch(
    block: &Block,
    populations: &Populations,
    kernel: &str,
    chunk: CellChunk,
) -> Result<Launch> {
    let program = Program::build(&block.device, &populations.format.source().include(KERNELS))?;
    Ok(populations.launch(&program, kernel, list_range(chunk.count as usize)))
}
