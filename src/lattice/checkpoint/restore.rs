//! Restores a lattice from a checkpoint. Each block reads its own pieces of the file.

use std::io::{Read, Seek, SeekFrom};

use bytemuck::Zeroable;
use serde_json::Value as Json;

use super::Checkpoint;
use super::format::LevelHeader;
use super::sections::{FileSection, LevelSections, copy_launch, identity, outlet_states};
use crate::error::{Error, Result, require};
use crate::lattice::boundary::LinkGroup;
use crate::lattice::measure::TimeAverages;
use crate::lattice::partition::{Block, MassDebt, RunChunk};
use crate::lattice::scalars::{Budget, MassFixer};
use crate::lattice::step::LevelView;
use crate::lattice::tracers::{TracerRecord, Tracers};

/// Format 1 settled surfaces through centres and edges in another way, so these counts may differ.
const GEOMETRY: [&str; 2] = ["solid cells", "cut links"];

/// Returns the step at which the fluid of each level was last set.
pub fn restore(
    checkpoint: &Checkpoint,
    levels: &[LevelView<'_>],
    averages: &mut [TimeAverages],
    (tracers, mass_fixer): (&[Tracers], &MassFixer),
) -> Result<Vec<u64>> {
    let (header, view) = (&checkpoint.header, &levels[0]);
    let saved = || levels.iter().zip(header.levels());
    saved().try_for_each(|(view, level)| require_same_level(checkpoint, level, view, tracers))?;
    let path = checkpoint.path.display();
    require!(
        header.outlets.len() == outlet_states(view),
        "{path} is of a lattice with other outlets"
    );
    view.blocks
        .iter()
        .try_for_each(|own| own.outlets.write(0, bytemuck::cast_slice(&header.outlets)))?;
    let mut reader = StateReader { checkpoint, offset: checkpoint.state };
    saved().try_for_each(|(view, level)| reader.link_groups(view, level.link_groups))?;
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
    for number in 0..view.step.scalars.len() {
        let words = reader.words(header.solids.get(number).copied().unwrap_or(0))?;
        require!(
            words.is_empty() || view.solids(number).is_some(),
            "{path} is of a lattice with solids that conduct"
        );
        view.solids(number)
            .iter()
            .try_for_each(|own| own.set_words(&words))
            .map_err(|error| error.within(&path))?;
        let budget =
            header.budgets.get(number).map_or(Budget::zeroed(), |&own| bytemuck::cast(own));
        mass_fixer.set(number, budget, levels.iter().flat_map(|own| own.blocks))?;
    }
    for (view, level) in saved() {
        require!(
            level.loads.is_empty() || view.step.moving.is_some(),
            "{path} is of a lattice with bodies that move"
        );
        view.step
            .moving
            .iter()
            .try_for_each(|own| own.history.set_words(&level.loads))
            .map_err(|error| error.within(&path))?;
        // The sums are those of all blocks, so only one gets them.
        let debt: MassDebt = bytemuck::cast(level.mass_debt);
        let mut blocks = view.blocks.iter().zip(view.partition.local_blocks());
        blocks.try_for_each(|(own, n)| {
            own.mass_debt.write(0, &[if n == 0 { debt } else { MassDebt { sums: [0; 2], ..debt } }])
        })?;
    }
    for (view, averages) in levels.iter().zip(&mut *averages) {
        match header.samples {
            Some(_) => averages.reset(view.blocks)?,
            None => *averages = TimeAverages::default(),
        }
        averages.samples = header.samples;
        view.blocks.iter().for_each(|block| block.set_steps(header.steps << view.frame().depth));
        view.blocks.iter().try_for_each(|block| block.divergence.clear())?;
    }
    for level in LevelSections::of_all(levels, averages, (reader.offset, header))? {
        level.for_each_chunk(|block, section, chunk, pieces| {
            let mut bytes = Vec::new();
            for &(offset, length) in pieces {
                bytes.append(&mut StateReader { checkpoint, offset }.take(length)?);
            }
            write_chunk(block, (section, checkpoint.format), chunk, bytes)
        })?;
    }
    Ok(header.levels().map(|level| level.set_at).collect())
}

fn write_chunk(
    block: &Block,
    (section, format): (&FileSection<'_>, u32),
    chunk: &RunChunk,
    bytes: Vec<u8>,
) -> Result<()> {
    match section {
        FileSection::Root(plane) if format == 1 => {
            let (precision, mut squares) = (block.layout().precision, Vec::new());
            precision.decode(&bytes, &mut squares);
            squares.iter_mut().for_each(|own| *own = own.max(0.0).sqrt());
            block.write_plane(plane, chunk, &precision.encode(&squares))
        }
        FileSection::Plane(plane) | FileSection::Root(plane) => {
            block.write_plane(plane, chunk, &bytes)
        }
        FileSection::Populations(own) => {
            block.staging.write(0, &bytes)?;
            block.run_on_chunk(copy_launch(block, own, "import_populations", chunk)?, chunk)
        }
    }
}

fn require_same_level(
    checkpoint: &Checkpoint,
    saved: &LevelHeader,
    view: &LevelView<'_>,
    tracers: &[Tracers],
) -> Result<()> {
    for (key, here) in &identity(view, tracers) {
        let there = saved.lattice.get(key).unwrap_or(&Json::Null);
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

    fn words(&mut self, count: usize) -> Result<Vec<f64>> {
        let Checkpoint { path, file, .. } = self.checkpoint;
        let length = file.metadata().map_err(|cause| Error::unreadable(path, cause))?.len();
        require!(
            count as u64 <= length / 8,
            "{} is damaged: it is too short for its solids",
            path.display()
        );
        self.take(8 * count).map(|bytes| bytemuck::pod_collect_to_vec(&bytes))
    }

    fn link_groups(&mut self, view: &LevelView<'_>, count: usize) -> Result<()> {
        let Checkpoint { path, file, format, .. } = self.checkpoint;
        let groups = &view.step.fluid_boundaries.groups;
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
}
