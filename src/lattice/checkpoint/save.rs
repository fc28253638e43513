//! Writes a checkpoint. Each block writes its own pieces of the file.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use super::checksum::{ChecksumPiece, combined_checksum};
use super::format::{CheckpointHeader, LevelHeader};
use super::sections::{FileSection, LevelSections, copy_launch, identity, outlet_states};
use crate::device::lock;
use crate::error::{Error, Result};
use crate::io::atomic_file::{AtomicFile, sync_to_disk};
use crate::lattice::conduction::Solids;
use crate::lattice::measure::{self, TimeAverages};
use crate::lattice::partition::{Block, RunChunk};
use crate::lattice::scalars::MassFixer;
use crate::lattice::step::{LevelView, mass_debt};
use crate::lattice::tracers::Tracers;

pub fn save(
    levels: &[LevelView<'_>],
    averages: &[TimeAverages],
    (tracers, mass_fixer): (&[Tracers], &MassFixer),
    path: &Path,
    notes: &[u8],
) -> Result<()> {
    let (view, layout) = (&levels[0], levels[0].blocks[0].layout());
    // The sweep checks only what goes into a collision, so this checks what came out of the last
    // one.
    measure::means(levels)?;
    let level_header = |view: &LevelView<'_>| -> Result<_> {
        Ok(LevelHeader {
            lattice: identity(view, tracers),
            set_at: view.start_step,
            link_groups: view.step.fluid_boundaries.groups[0].len(),
            loads: view.step.moving.as_ref().map_or(Ok(Vec::new()), |own| own.history.words())?,
            mass_debt: bytemuck::cast(mass_debt(view.blocks, view.partition.ranks())?),
        })
    };
    let solids =
        (0..view.step.scalars.len()).map(|n| view.solids(n).map_or(Ok(Vec::new()), Solids::words));
    let solids = solids.collect::<Result<Vec<_>>>()?;
    let budgets = lock(&mass_fixer.0)
        .iter()
        .filter(|_| view.map().is_advective())
        .map(|&own| bytemuck::cast(own))
        .collect();
    let header = CheckpointHeader {
        coarsest: level_header(view)?,
        storage: view.blocks[0].fluid.format.storage.to_string(),
        steps: view.steps(),
        samples: averages[0].samples,
        notes: notes.len(),
        fluid_only: layout.tiles.is_some() || layout.frame.is_some(),
        outlets: bytemuck::cast_slice(&view.blocks[0].outlets.first(outlet_states(view))?).to_vec(),
        finer: levels[1..].iter().map(level_header).collect::<Result<_>>()?,
        budgets,
        solids: solids.iter().map(Vec::len).collect(),
    };
    let mut head = [&header.encode(), notes].concat();
    for view in levels {
        head.extend(bytemuck::cast_slice::<_, u8>(&view.step.fluid_boundaries.groups[0].to_vec()?));
    }
    for own in tracers {
        head.extend(bytemuck::cast_slice::<_, u8>(&own.records()?));
    }
    head.extend(bytemuck::cast_slice::<_, u8>(&solids.concat()));

    let ranks = view.partition.ranks();
    let file = ranks.leads().then(|| {
        let mut file = AtomicFile::create(path)?;
        file.write_at(0, &head).map(|()| file)
    });
    let file = ranks.agree(file.transpose())?;
    let start = ranks.concat(vec![head.len() as u64])?[0];
    let sections = LevelSections::of_all(levels, averages, (start, &header))?;
    let mut pieces = ranks.concat(ranks.agree(write_levels(&sections, path))?)?;
    pieces.push([0, start, crc32fast::hash(&head).into()]);
    ranks.agree(file.map_or(Ok(()), |mut file| {
        let end = pieces.iter().map(|piece| piece[1]).sum();
        file.write_at(end, &combined_checksum(pieces).to_le_bytes())?;
        file.commit_to_disk()
    }))
}

fn write_levels(levels: &[LevelSections<'_>], path: &Path) -> Result<Vec<ChecksumPiece>> {
    let unwritable = |cause| Error::unwritable(path, cause);
    let mut file =
        File::options().write(true).open(AtomicFile::temporary_path(path)).map_err(unwritable)?;
    let mut written = Vec::new();
    for level in levels {
        level.for_each_chunk(|block, section, chunk, pieces| {
            let bytes = read_chunk(block, section, chunk)?;
            let mut rest = &bytes[..];
            for &(offset, length) in pieces {
                let own;
                (own, rest) = rest.split_at(length);
                (file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(own)))
                    .map_err(unwritable)?;
                written.push([offset, length as u64, crc32fast::hash(own).into()]);
            }
            Ok(())
        })?;
    }
    sync_to_disk(&file).map_err(unwritable).map(|()| written)
}

fn read_chunk(block: &Block, section: &FileSection<'_>, chunk: &RunChunk) -> Result<Vec<u8>> {
    match section {
        FileSection::Plane(plane) | FileSection::Root(plane) => block.read_plane(plane, chunk),
        FileSection::Populations(own) => {
            let launch = copy_launch(block, own, "export_populations", chunk)?;
            block.run_on_chunk(launch.buffer(&block.flags), chunk)?;
            block.staging.first(chunk.count * section.cell_bytes(block))
        }
    }
}
