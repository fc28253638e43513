//! Restores a lattice from a checkpoint. Each block reads its own pieces of the file.

use std::io::{Read, Seek, SeekFrom};

use serde_json::Value as Json;

use super::Checkpoint;
use super::sections::{FileSection, chunks_of, copy_launch, identity, sections};
use crate::error::{Error, Result, require};
use crate::lattice::boundary::LinkGroup;
use crate::lattice::measure::TimeAverages;
use crate::lattice::partition::Block;
use crate::lattice::step::LevelView;
use crate::lattice::tracers::{TracerRecord, Tracers};

/// Format 1 settled surfaces through centres and edges in another way, so these counts may differ.
const GEOMETRY: [&str; 2] = ["solid cells", "cut links"];

/// Returns the step at which the saved fluid was last set.
pub fn restore(
    checkpoint: &Checkpoint,
    view: &LevelView<'_>,
    averages: &mut TimeAverages,
    tracers: &[Tracers],
) -> Result<u64> {
    require_same_lattice(checkpoint, view, tracers)?;
    let (header, mut reader) =
        (&checkpoint.header, StateReader { checkpoint, offset: checkpoint.state });
    reader.link_groups(view)?;
    for own in tracers {
        let records = reader.take(own.count() * size_of::<TracerRecord>())?;
        let records: Vec<TracerRecord> = bytemuck::pod_collect_to_vec(&records);
        require!(
            records.iter().all(|record| record.lies_in(view.partition.grid)),
            "{} is damaged: a tracer lies outside the grid",
            checkpoint.path.display()
        );
        own.set_records(&records)?;
    }
    match header.samples {
        Some(_) => averages.reset(view.blocks)?,
        None => *averages = TimeAverages::default(),
    }
    averages.samples = header.samples;
    for (n, block) in view.blocks.iter().enumerate() {
        let values = block.scalars.iter().map(|own| &own.values);
        let memories = block.all_populations().map(|own| &own.memory).chain(values);
        memories.for_each(|memory| memory.set_flips(header.steps));
        for (offset, section) in sections(view.blocks, averages, n, reader.offset) {
            StateReader { checkpoint, offset }.section(block, section)?;
        }
        block.divergence.clear()?;
    }
    Ok(header.set_at)
}

fn require_same_lattice(
    checkpoint: &Checkpoint,
    view: &LevelView<'_>,
    tracers: &[Tracers],
) -> Result<()> {
    for (key, here) in &identity(view, tracers) {
        let there = checkpoint.header.lattice.get(key).unwrap_or(&Json::Null);
        let meaning = if key == "planes" {
            "; those are the fields that light and tracers read and write"
        } else {
            ""
        };
        require!(
            there == here || (checkpoint.format == 1 && GEOMETRY.contains(&key.as_str())),
            "{} is of another lattice: `{key}` is {there} there, and {here} here{meaning}",
            checkpoint.path.display()
        );
    }
    Ok(())
}

/// Reads a checkpoint from an offset on.
struct StateReader<'a> {
    checkpoint: &'a Checkpoint,
    offset: u64,
}

impl StateReader<'_> {
    fn take(&mut self, bytes: usize) -> Result<Vec<u8>> {
        let (mut file, mut part) = (&self.checkpoint.file, vec![0; bytes]);
        let read = file.seek(SeekFrom::Start(self.offset)).and_then(|_| file.read_exact(&mut part));
        self.offset += bytes as u64;
        read.map(|()| part).map_err(|cause| Error::unreadable(&self.checkpoint.path, cause))
    }

    fn link_groups(&mut self, view: &LevelView<'_>) -> Result<()> {
        let Checkpoint { path, file, format, header, .. } = self.checkpoint;
        let (groups, count) = (&view.step.fluid_boundaries.groups, header.link_groups);
        let length = file.metadata().map_err(|cause| Error::unreadable(path, cause))?.len();
        let could_fit = count as u64 <= length / size_of::<LinkGroup>() as u64;
        require!(
            groups[0].len() == count || (*format == 1 && could_fit),
            "{} is of a lattice with other boundaries",
            path.display()
        );
        let mut states: Vec<LinkGroup> =
            bytemuck::pod_collect_to_vec(&self.take(count * size_of::<LinkGroup>())?);
        if *format == 1 {
            let earlier = std::mem::replace(&mut states, groups[0].to_vec()?);
            LinkGroup::inherit(&mut states, earlier.into_iter().map(LinkGroup::upgraded));
        }
        groups.iter().try_for_each(|own| own.write(0, &states))
    }

    fn section(mut self, block: &Block, section: FileSection<'_>) -> Result<()> {
        let (layout, precision) = (block.layout(), block.layout().precision);
        match section {
            FileSection::Root(plane) if self.checkpoint.format == 1 => {
                layout.write_plane(plane, |cells| {
                    let mut squares = Vec::new();
                    precision
                        .decode(&self.take(cells.len() * precision.real_bytes())?, &mut squares);
                    squares.iter_mut().for_each(|own| *own = own.max(0.0).sqrt());
                    Ok(precision.encode(&squares))
                })
            }
            FileSection::Plane(plane) | FileSection::Root(plane) => {
                layout.write_plane(plane, |cells| self.take(cells.len() * precision.real_bytes()))
            }
            FileSection::Populations(own) => {
                chunks_of(block, own).try_for_each(|(chunk, bytes)| {
                    block.staging.write(0, &self.take(bytes)?)?;
                    let launch = copy_launch(block, own, "import_populations", chunk)?;
                    launch.value(chunk).buffer(&block.staging).builtin()?.run()
                })
            }
        }
    }
}
