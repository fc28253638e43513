//! A lattice's whole state in one file, from which a run goes on bit for bit.
//!
//! Format 1, little-endian. Cells are in order with x fastest, whatever the storage scheme.
//!
//! | Part | Content |
//! |---|---|
//! | 16 bytes | `schlieren state\n` |
//! | u32, u32 | the format, and the length of the header |
//! | header | JSON: the grid, the step, and the lengths of the next two parts |
//! | notes | the caller's own bytes |
//! | pools | the state of outflows and curved walls, 32 bytes each |
//! | populations | of the fluid and of each scalar: every cell's own, after collision, as stored |
//! | planes | a real for each cell: what the fluid publishes, each scalar, each input, and the averages |
//! | tracers | 48 bytes each |
//! | u32 | the CRC-32 of all before it |

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::pools::Pool;
use super::populations::{LIST_GROUP, Populations};
use super::region::Portion;
use super::{Lattice, Storage};
use crate::device::{Buffer, Range};
use crate::draft::Draft;
use crate::error::{Error, Result, invalid, require};

const MAGIC: &[u8; 16] = b"schlieren state\n";
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Header {
    /// What must be the same in the lattice that takes the state.
    lattice: serde_json::Map<String, Json>,
    storage: String,
    steps: u64,
    set_at: u64,
    samples: Option<u64>,
    notes: usize,
    pools: usize,
}

/// A checkpoint file that has been found whole.
#[derive(Debug)]
pub struct Checkpoint {
    path: PathBuf,
    file: File,
    header: Header,
    notes: Vec<u8>,
    /// Where the pools start.
    state: u64,
}

impl Checkpoint {
    /// Opens a file that [`Lattice::save`] wrote, and reads all of it to check its sum.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let unreadable = |cause| Error::unreadable(path, cause);
        let damaged =
            || invalid!("{} is damaged or cut short: its checksum is wrong", path.display());
        let mut file = File::open(path).map_err(unreadable)?;
        let (length, mut start) = (file.metadata().map_err(unreadable)?.len(), [0; 24]);
        require!(
            length >= 28 && file.read_exact(&mut start).is_ok() && start.starts_with(MAGIC),
            "{} is not a checkpoint",
            path.display()
        );
        let [format, header_bytes] =
            [16, 20].map(|at| u32::from_le_bytes([0, 1, 2, 3].map(|n| start[at + n])));
        require!(
            format == FORMAT,
            "{} has format {format}, and this version reads format {FORMAT}; update schlieren",
            path.display()
        );

        let (mut summed, mut sum) = (Summed(io::sink(), crc32fast::Hasher::new()), [0; 4]);
        let mut reader = BufReader::with_capacity(1 << 20, &file);
        (reader.rewind())
            .and_then(|()| io::copy(&mut (&mut reader).take(length - 4), &mut summed))
            .and_then(|_| reader.read_exact(&mut sum))
            .map_err(unreadable)?;
        if summed.1.finalize().to_le_bytes() != sum {
            return Err(damaged());
        }

        reader.seek(SeekFrom::Start(start.len() as u64)).map_err(unreadable)?;
        let mut part = |bytes: u64| {
            let mut part = Vec::new();
            (&mut reader).take(bytes).read_to_end(&mut part).map(|_| part).map_err(unreadable)
        };
        let header: Header =
            serde_json::from_slice(&part(header_bytes.into())?).map_err(|_| damaged())?;
        let notes = part(header.notes as u64)?;
        let state = reader.stream_position().map_err(unreadable)?;
        Ok(Self { path: path.to_owned(), file, header, notes, state })
    }

    /// The steps that had been taken.
    pub fn steps(&self) -> u64 {
        self.header.steps
    }

    /// The scheme of the lattice that was saved.
    pub fn storage(&self) -> Storage {
        let known = Storage::ALL.iter().find(|storage| storage.to_string() == self.header.storage);
        known.copied().unwrap_or_default()
    }

    /// The bytes that were saved with the state.
    pub fn notes(&self) -> &[u8] {
        &self.notes
    }
}

/// Passes bytes on, and sums them.
struct Summed<W>(W, crc32fast::Hasher);

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.update(bytes);
        self.0.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Lattice {
    /// Writes the fluid, its scalars and its averages to a file, with any bytes of your own. An
    /// earlier file there stays until the new one is whole and on the disk, and a state that has
    /// diverged is not written.
    pub fn save(&mut self, path: impl AsRef<Path>, notes: &[u8]) -> Result<()> {
        let (path, pools) = (path.as_ref(), self.start()?.exchanges[0].pools.to_vec()?);
        self.sync()?;
        let header = Header {
            lattice: self.identity()?,
            storage: self.layout.storage.to_string(),
            steps: self.steps(),
            set_at: self.set_at,
            samples: self.averages.as_ref().map(|averages| averages.samples),
            notes: notes.len(),
            pools: pools.len(),
        };
        let header = json!(header).to_string();
        // The sweep judges what goes into a collision, and this what came out of the last one.
        self.means()?;

        let mut file = Summed(Draft::create(path)?, crc32fast::Hasher::new());
        let mut put =
            |bytes: &[u8]| file.write_all(bytes).map_err(|cause| Error::unwritable(path, cause));
        let [format, length] = [FORMAT, header.len() as u32].map(u32::to_le_bytes);
        let start =
            [MAGIC, &format[..], &length, header.as_bytes(), notes, bytemuck::cast_slice(&pools)];
        start.into_iter().try_for_each(&mut put)?;
        for populations in self.all_populations() {
            let program = self.plane_program(&populations.layout)?;
            for (portion, range, bytes) in self.portions_of(populations) {
                let launch = populations.launch(&program, "export_populations", range);
                launch.buffer(&self.flags).value(portion).buffer(&self.staging).builtin()?.run()?;
                put(&self.staging.first(bytes)?)?;
            }
        }
        self.all_planes().try_for_each(|plane| self.read_plane(plane, &mut put))?;
        self.tracers
            .iter()
            .try_for_each(|tracers| put(bytemuck::cast_slice(&tracers.to_vec()?)))?;
        let Summed(mut draft, sum) = file;
        draft.write_all(&sum.finalize().to_le_bytes()).map_err(|cause| draft.fault(cause))?;
        draft.commit_to_disk()
    }

    /// Takes the state and the step count from a checkpoint. The lattice must have been built and
    /// given its tasks as the one that was saved; its storage scheme and tuning may differ.
    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let Checkpoint { path, header, .. } = checkpoint;
        let here = self.identity()?;
        if let Some((key, here)) =
            here.iter().find(|(key, here)| header.lattice.get(*key) != Some(here))
        {
            let there = header.lattice.get(key).unwrap_or(&Json::Null);
            return Err(invalid!(
                "{} is of another lattice: `{key}` is {there} there, and {here} here",
                path.display()
            ));
        }
        let mut file = &checkpoint.file;
        file.seek(SeekFrom::Start(checkpoint.state))
            .map_err(|cause| Error::unreadable(path, cause))?;
        let mut take = |bytes: usize| {
            let mut part = vec![0; bytes];
            file.read_exact(&mut part)
                .map(|()| part)
                .map_err(|cause| Error::unreadable(path, cause))
        };
        let pools = self.prepared()?.exchanges[0].pools.clone();
        require!(
            pools.len() == header.pools,
            "{} is of a lattice with other boundaries",
            path.display()
        );
        pools.write(0, &bytemuck::pod_collect_to_vec(&take(header.pools * size_of::<Pool>())?))?;

        self.averages = None;
        if let Some(samples) = header.samples {
            self.reset_averages()?;
            self.averages.iter_mut().for_each(|averages| averages.samples = samples);
        }
        self.scalars.iter().for_each(|carried| carried.values.set_flips(header.steps));
        for populations in self.all_populations() {
            populations.memory.set_flips(header.steps);
            let program = self.plane_program(&populations.layout)?;
            for (portion, range, bytes) in self.portions_of(populations) {
                self.staging.write(0, &take(bytes)?)?;
                let launch = populations.launch(&program, "import_populations", range);
                launch.value(portion).buffer(&self.staging).builtin()?.run()?;
            }
        }
        let real_bytes = self.layout.precision.real_bytes();
        for plane in self.all_planes() {
            self.write_plane(plane, |cells| take(cells.len() * real_bytes))?;
        }
        for tracers in &self.tracers {
            tracers.write(
                0,
                &bytemuck::pod_collect_to_vec(&take(
                    tracers.len() * size_of::<super::tracers::Record>(),
                )?),
            )?;
        }
        self.step.take_if(|_| self.set_at != header.set_at);
        (self.set_at, self.started) = (header.set_at, true);
        self.scalars.iter_mut().for_each(|carried| carried.started = true);
        self.alarm.clear()
    }

    fn identity(&mut self) -> Result<serde_json::Map<String, Json>> {
        let step = self.prepared()?;
        let scalars = self
            .scalars
            .iter()
            .map(|carried| json!([carried.scalar.name, carried.scalar.reference]));
        let parts = [
            ("cells", json!(self.size())),
            ("precision", json!(self.layout.precision.to_string())),
            ("directions", json!(self.layout.directions())),
            ("velocities", json!(self.layout.descriptor.velocities())),
            ("scalars", scalars.collect()),
            ("planes", json!([self.published.len(), self.input_names()])),
            ("tracers", self.tracers.iter().map(Buffer::len).collect()),
            ("solid cells", json!(step.domain.solid_cells())),
            ("cut links", json!(step.exchanges[0].link_count)),
        ];
        Ok(parts.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    fn all_populations(&self) -> impl Iterator<Item = &Populations> {
        [&self.fluid].into_iter().chain(self.scalars.iter().map(|carried| &carried.populations))
    }

    fn all_planes(&self) -> impl Iterator<Item = &Buffer<u8>> {
        let scalars = self.scalars.iter().map(|carried| &carried.values);
        let averages = self.averages.iter().flat_map(|averages| averages.planes.as_flattened());
        self.published
            .iter()
            .chain(scalars)
            .chain(self.inputs.iter().map(|input| &input.1))
            .map(|plane| plane.current(0))
            .chain(averages)
    }

    /// Each with its work-items and its bytes.
    fn portions_of(
        &self,
        Populations { layout, .. }: &Populations,
    ) -> impl Iterator<Item = (Portion, Range, usize)> {
        let per_cell = layout.directions() * layout.precision.stored_bytes();
        self.region().portions(self.staging.len() / per_cell).map(move |portion| {
            let count = portion.count as usize;
            (portion, Range::linear(count, LIST_GROUP), count * per_cell)
        })
    }
}
