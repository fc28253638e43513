//! Writes a checkpoint. Each block writes its own pieces of the file.

use std::fs::File;
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use super::checksum::{ChecksumPiece, ChecksumWriter, combined_checksum};
use super::format::CheckpointHeader;
use super::sections::{FileSection, chunks_of, copy_launch, identity, sections};
use crate::error::{Error, Result};
use crate::io::atomic_file::AtomicFile;
use crate::lattice::measure::{self, TimeAverages};
use crate::lattice::partition::Block;
use crate::lattice::step::LevelView;
use crate::lattice::tracers::Tracers;

pub fn save(
    view: &LevelView<'_>,
    averages: &TimeAverages,
    tracers: &[Tracers],
    path: &Path,
    notes: &[u8],
) -> Result<()> {
    let groups = view.step.fluid_boundaries.groups[0].to_vec()?;
    // The sweep checks only what goes into a collision, so this checks what came out of the last
    // one.
    measure::means(view)?;
    let header = CheckpointHeader {
        lattice: identity(view, tracers),
        storage: view.blocks[0].fluid.format.storage.to_string(),
        steps: view.steps(),
        set_at: view.start_step,
        samples: averages.samples,
        notes: notes.len(),
        link_groups: groups.len(),
    };
    let mut head = [&header.encode(), notes, bytemuck::cast_slice(&groups)].concat();
    for own in tracers {
        head.extend(bytemuck::cast_slice::<_, u8>(&own.records()?));
    }

    let ranks = view.partition.ranks();
    let file = ranks.leads().then(|| {
        let mut file = AtomicFile::create(path)?;
        file.write_at(0, &head).map(|()| file)
    });
    let file = ranks.agree(file.transpose())?;
    let start = ranks.concat(vec![head.len() as u64])?[0];
    let mut pieces =
        ranks.concat(ranks.agree(write_blocks(view.blocks, averages, path, start))?)?;
    pieces.push([0, start, crc32fast::hash(&head).into()]);
    ranks.agree(file.map_or(Ok(()), |mut file| {
        let end = pieces.iter().map(|piece| piece[1]).sum();
        file.write_at(end, &combined_checksum(pieces).to_le_bytes())?;
        file.commit_to_disk()
    }))
}

fn write_blocks(
    blocks: &[Block],
    averages: &TimeAverages,
    path: &Path,
    start: u64,
) -> Result<Vec<ChecksumPiece>> {
    let unwritable = |cause| Error::unwritable(path, cause);
    let file =
        File::options().write(true).open(AtomicFile::temporary_path(path)).map_err(unwritable)?;
    let (mut writer, mut pieces) = (BufWriter::with_capacity(1 << 20, &file), Vec::new());
    for (n, block) in blocks.iter().enumerate() {
        for (offset, section) in sections(blocks, averages, n, start) {
            writer.seek(SeekFrom::Start(offset)).map_err(unwritable)?;
            let mut summed = ChecksumWriter::new(&mut writer, offset);
            let mut put = |bytes: &[u8]| summed.write_all(bytes).map_err(unwritable);
            match section {
                FileSection::Plane(plane) | FileSection::Root(plane) => {
                    block.layout().read_plane(plane, put)?
                }
                FileSection::Populations(own) => {
                    for (chunk, bytes) in chunks_of(block, own) {
                        let launch = copy_launch(block, own, "export_populations", chunk)?
                            .buffer(&block.flags);
                        launch.value(chunk).buffer(&block.staging).builtin()?.run()?;
                        put(&block.staging.first(bytes)?)?;
                    }
                }
            }
            pieces.push(summed.piece());
        }
    }
    writer.flush().and_then(|()| file.sync_all()).map_err(unwritable).map(|()| pieces)
}
