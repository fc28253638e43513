//! Saves a lattice to a checkpoint and restores it. Each block has its own stretches of the file.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde_json::{Value as Json, json};

use super::block::Block;
use super::checkpoint::{Header, Piece, Summed, whole_sum};
use super::pools::Pool;
use super::populations::{LIST_GROUP, Populations};
use super::region::Portion;
use super::tracers::Record;
use super::{Checkpoint, Lattice, Storage, Tracers};
use crate::device::{Buffer, Range};
use crate::error::{Error, Result, invalid, require};
use crate::io::draft::Draft;
use crate::schedule::Launch;

/// One of the parts of the file that have so many bytes for each cell.
enum Section<'a> {
    Populations(&'a Populations),
    Plane(&'a Buffer<u8>),
    /// The spread of a scalar about its mean, which format 1 holds as its square.
    Spread(&'a Buffer<u8>),
}

/// Format 1 settled surfaces through centres and edges otherwise, so these counts may differ.
const GEOMETRY: [&str; 2] = ["solid cells", "cut links"];

impl Lattice {
    /// Writes the fluid, its scalars and its averages to a file, with any bytes of your own. An
    /// earlier file there stays until the new one is whole and on the disk, and a state that has
    /// diverged is not written. Ranks must all see the path, and the notes are those of the first.
    pub fn save(&mut self, path: impl AsRef<Path>, notes: &[u8]) -> Result<()> {
        let (path, pools) = (path.as_ref(), self.start()?.exchanges[0].pools[0].to_vec()?);
        // The sweep judges what goes into a collision, and this what came out of the last one.
        self.means()?;
        let header = Header {
            lattice: self.identity()?,
            storage: self.layout.storage.to_string(),
            steps: self.steps(),
            set_at: self.set_at,
            samples: self.samples,
            notes: notes.len(),
            pools: pools.len(),
        };
        let mut head = [&header.encode(), notes, bytemuck::cast_slice(&pools)].concat();
        for tracers in &self.tracers {
            head.extend(bytemuck::cast_slice::<_, u8>(&tracers.records()?));
        }

        let ranks = self.cluster.ranks();
        let draft = ranks.leads().then(|| {
            let mut draft = Draft::create(path)?;
            draft.write_at(0, &head).map(|()| draft)
        });
        let draft = ranks.agree(draft.transpose())?;
        let start = ranks.concat(vec![head.len() as u64])?[0];
        let mut pieces = ranks.concat(ranks.agree(self.write_blocks(path, start))?)?;
        pieces.push([0, start, crc32fast::hash(&head).into()]);
        ranks.agree(draft.map_or(Ok(()), |mut draft| {
            let end = pieces.iter().map(|piece| piece[1]).sum();
            draft.write_at(end, &whole_sum(pieces).to_le_bytes())?;
            draft.commit_to_disk()
        }))
    }

    fn write_blocks(&self, path: &Path, start: u64) -> Result<Vec<Piece>> {
        let unwritable = |cause| Error::unwritable(path, cause);
        let file = File::options().write(true).open(Draft::unfinished(path)).map_err(unwritable)?;
        let (mut writer, mut pieces) = (BufWriter::with_capacity(1 << 20, &file), Vec::new());
        for block in &self.blocks {
            for (offset, section) in block.sections(start) {
                writer.seek(SeekFrom::Start(offset)).map_err(unwritable)?;
                let mut summed = Summed::new(&mut writer, offset);
                let mut put = |bytes: &[u8]| summed.write_all(bytes).map_err(unwritable);
                match section {
                    Section::Plane(plane) | Section::Spread(plane) => {
                        block.layout.read_plane(plane, put)?
                    }
                    Section::Populations(own) => {
                        for (portion, bytes) in block.portions_of(own) {
                            let launch = block
                                .copy(own, "export_populations", portion)?
                                .buffer(&block.flags);
                            launch.value(portion).buffer(&block.staging).builtin()?.run()?;
                            put(&block.staging.first(bytes)?)?;
                        }
                    }
                }
                pieces.push(summed.piece());
            }
        }
        writer.flush().and_then(|()| file.sync_all()).map_err(unwritable).map(|()| pieces)
    }

    /// Takes the state and the step count from a checkpoint. The lattice must have been built and
    /// given its tasks as the one that was saved. Its devices, its tuning and the way in which its
    /// populations stream may differ.
    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let (Checkpoint { path, header, file, .. }, here) = (checkpoint, self.identity()?);
        let is_old = checkpoint.format == 1;
        let mut compared = here.iter().filter(|entry| !(is_old && GEOMETRY.contains(&&**entry.0)));
        if let Some((key, here)) =
            compared.find(|(key, here)| header.lattice.get(*key) != Some(here))
        {
            let there = header.lattice.get(key).unwrap_or(&Json::Null);
            let meaning = if key == "planes" {
                "; those are the fields that light and tracers read and write"
            } else {
                ""
            };
            return Err(invalid!(
                "{} is of another lattice: `{key}` is {there} there, and {here} here{meaning}",
                path.display()
            ));
        }
        let take = |offset: &mut u64, bytes: usize| {
            let (mut file, mut part) = (file, vec![0; bytes]);
            let read = file.seek(SeekFrom::Start(*offset)).and_then(|_| file.read_exact(&mut part));
            *offset += bytes as u64;
            read.map(|()| part).map_err(|cause| Error::unreadable(path, cause))
        };
        let room = file.metadata().map_err(|cause| Error::unreadable(path, cause))?.len();
        let (pools, mut start) = (self.prepared()?.exchanges[0].pools.clone(), checkpoint.state);
        require!(
            pools[0].len() == header.pools || (is_old && header.pools as u64 <= room / 32),
            "{} is of a lattice with other boundaries",
            path.display()
        );
        let mut states: Vec<Pool> =
            bytemuck::pod_collect_to_vec(&take(&mut start, header.pools * size_of::<Pool>())?);
        if is_old {
            let earlier = std::mem::replace(&mut states, pools[0].to_vec()?);
            Pool::take_over(&mut states, earlier.into_iter().map(Pool::upgraded));
        }
        pools.iter().try_for_each(|own| own.write(0, &states))?;
        for tracers in &self.tracers {
            let records = take(&mut start, tracers.count() * size_of::<Record>())?;
            let records: Vec<Record> = bytemuck::pod_collect_to_vec(&records);
            require!(
                records.iter().all(|record| record.lies_in(self.layout.size)),
                "{} is damaged: a tracer lies outside the grid",
                path.display()
            );
            tracers.set_records(&records)?;
        }

        self.drop_averages();
        header.samples.map(|_| self.reset_averages()).transpose()?;
        self.samples = header.samples;
        let (precision, width) = (self.layout.precision, self.layout.precision.real_bytes());
        for block in &self.blocks {
            let values = block.scalars.iter().map(|carried| &carried.values);
            (block.all_populations().map(|own| &own.memory).chain(values))
                .for_each(|memory| memory.set_flips(header.steps));
            for (mut offset, section) in block.sections(start) {
                match section {
                    Section::Spread(plane) if is_old => {
                        block.layout.write_plane(plane, |cells| {
                            let mut squares = Vec::new();
                            precision
                                .decode(&take(&mut offset, cells.len() * width)?, &mut squares);
                            squares.iter_mut().for_each(|own| *own = own.max(0.0).sqrt());
                            Ok(precision.encode(&squares))
                        })?
                    }
                    Section::Plane(plane) | Section::Spread(plane) => block
                        .layout
                        .write_plane(plane, |cells| take(&mut offset, cells.len() * width))?,
                    Section::Populations(own) => {
                        for (portion, bytes) in block.portions_of(own) {
                            block.staging.write(0, &take(&mut offset, bytes)?)?;
                            let launch = block.copy(own, "import_populations", portion)?;
                            launch.value(portion).buffer(&block.staging).builtin()?.run()?;
                        }
                    }
                }
            }
            block.alarm.clear()?;
        }
        self.step.take_if(|_| self.set_at != header.set_at);
        (self.set_at, self.started, self.has_ghosts) = (header.set_at, true, false);
        self.scalars_started.fill(true);
        Ok(())
    }

    fn identity(&mut self) -> Result<serde_json::Map<String, Json>> {
        let (step, layout) = (self.prepared()?, &self.layout);
        let scalars =
            self.scalars().iter().map(|own| json!([own.scalar.name, own.scalar.reference]));
        let parts = [
            ("cells", json!(self.size())),
            ("precision", json!(layout.precision.to_string())),
            (
                "stored",
                json!(if layout.storage == Storage::Moments { "moments" } else { "populations" }),
            ),
            ("directions", json!(layout.directions())),
            ("velocities", json!(layout.descriptor.velocities())),
            ("scalars", scalars.collect()),
            ("planes", json!([self.blocks[0].published.len(), self.input_names()])),
            ("tracers", self.tracers.iter().map(Tracers::count).collect()),
            ("solid cells", json!(step.domain.solid_cells())),
            ("cut links", json!(step.link_count)),
        ];
        Ok(parts.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }
}

impl Block {
    /// Each with the offset of this block's cells, if the first starts at `start`.
    fn sections(&self, mut start: u64) -> impl Iterator<Item = (u64, Section<'_>)> {
        let planes = (self.published.iter())
            .chain(self.scalars.iter().map(|carried| &carried.values))
            .chain(self.inputs.iter().map(|input| &input.1))
            .map(|plane| Section::Plane(plane.current(0)));
        let averages = self.averages.iter().enumerate().flat_map(|(n, [mean, spread])| {
            let kind = if n > self.layout.dimensions() { Section::Spread } else { Section::Plane };
            [Section::Plane(mean), kind(spread)]
        });
        let all = self.all_populations().map(Section::Populations).chain(planes).chain(averages);
        all.map(move |section| {
            let layout = &self.layout;
            let per_cell = match section {
                Section::Populations(own) => own.layout.crossing_bytes(0),
                Section::Plane(_) | Section::Spread(_) => layout.precision.real_bytes(),
            };
            let per_layer = (per_cell * layout.layer_cells()) as u64;
            let offset = start + per_layer * layout.layers.start as u64;
            start += per_layer * layout.size[layout.last()] as u64;
            (offset, section)
        })
    }

    /// Each with its bytes.
    fn portions_of(&self, populations: &Populations) -> impl Iterator<Item = (Portion, usize)> {
        let per_cell = populations.layout.crossing_bytes(0);
        let all = self.region().portions(self.staging.len() / per_cell);
        all.map(move |portion| (portion, portion.count as usize * per_cell))
    }

    fn copy(&self, populations: &Populations, kernel: &str, portion: Portion) -> Result<Launch> {
        let range = Range::linear(portion.count as usize, LIST_GROUP);
        Ok(populations.launch(&self.plane_program(&populations.layout)?, kernel, range))
    }
}
