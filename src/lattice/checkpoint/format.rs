//! The format of a checkpoint file, and the reading of its head.
//!
//! This is format 2, which is little-endian. Cells are in order with x fastest, however the grid
//! was split. A sparse or a refined grid has only its fluid cells in the file. A refined grid has
//! the link groups of one level after another, and later their populations and planes likewise.
//!
//! | Part | Content |
//! |---|---|
//! | 16 bytes | `schlieren state\n` |
//! | u32, u32 | The format, and the length of the header |
//! | header | JSON: the grid, the step, and the lengths of the next two parts |
//! | notes | The caller's own bytes |
//! | link groups | The state of outflows and curved walls, 32 bytes each. The header counts them as `pools` |
//! | tracers | 48 bytes each |
//! | solids | For each scalar, the state of the solids that conduct it, in f64. The header counts the words |
//! | populations | For the fluid and each scalar, every cell's populations or moments after collision, as stored |
//! | planes | A real for each cell: what the fluid publishes, each scalar, each input, the averages, and the gains of each scalar that has a budget |
//! | u32 | The CRC-32 of all that comes before it |
//!
//! Format 1 has the same parts. Its link groups count in another unit, and its averages of scalars
//! have sums of squares in place of their roots. Both are converted when it is restored.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::checksum::{ChecksumWriter, combined_checksum};
use crate::cluster::Ranks;
use crate::error::{Error, Result, invalid, require};
use crate::lattice::geometry::Region;
use crate::lattice::storage::Storage;

const MAGIC: &[u8; 16] = b"schlieren state\n";
const FORMAT: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct CheckpointHeader {
    #[serde(flatten)]
    pub coarsest: LevelHeader,
    pub storage: String,
    pub steps: u64,
    pub samples: Option<u64>,
    pub notes: usize,
    /// Whether the file leaves out the cells that are not fluid.
    #[serde(default)]
    pub fluid_only: bool,
    /// The further levels that were running.
    #[serde(default)]
    pub finer: Vec<LevelHeader>,
    /// The words of the outlets' states, if there are outlets.
    #[serde(default)]
    pub outlets: Vec<[u32; 6]>,
    /// The words of each scalar's budget, if the scalars take the advective form.
    #[serde(default)]
    pub budgets: Vec<[u64; 8]>,
    /// For each scalar, the number of its solids' words, if any solid conducts.
    #[serde(default)]
    pub solids: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct LevelHeader {
    /// The properties that the restoring level must share with the saved one.
    pub lattice: serde_json::Map<String, Json>,
    /// The level's step at which its fluid was last set.
    pub set_at: u64,
    #[serde(rename = "pools")]
    pub link_groups: usize,
    /// The words of the mass that the bodies which move have to return.
    #[serde(default)]
    pub mass_debt: [u64; 3],
    /// The words of their last loads.
    #[serde(default)]
    pub loads: Vec<i64>,
}

impl CheckpointHeader {
    pub fn levels(&self) -> impl Iterator<Item = &LevelHeader> {
        [&self.coarsest].into_iter().chain(&self.finer)
    }

    /// The bytes of the file up to its notes.
    pub fn encode(&self) -> Vec<u8> {
        let text = serde_json::json!(self).to_string();
        let [format, length] = [FORMAT, text.len() as u32].map(u32::to_le_bytes);
        [MAGIC, &format[..], &length, text.as_bytes()].concat()
    }
}

/// A checkpoint file whose checksum has been verified.
#[derive(Debug)]
pub struct Checkpoint {
    pub(super) path: PathBuf,
    pub(super) file: File,
    pub(super) format: u32,
    pub(super) header: CheckpointHeader,
    notes: Vec<u8>,
    /// The offset of the link groups.
    pub(super) state: u64,
}

impl Checkpoint {
    /// Opens a file that [`Lattice::save`](crate::lattice::Lattice::save) wrote, and reads all of
    /// it to verify its checksum.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_on(path, &Ranks::alone())
    }

    /// The same on every rank, each of which reads a share of the file.
    pub fn open_on(path: impl AsRef<Path>, ranks: &Ranks) -> Result<Self> {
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
            (1..=FORMAT).contains(&format),
            "{} has format {format}, and this version reads up to format {FORMAT}; update schlieren",
            path.display()
        );

        let share = (length - 4).div_ceil(ranks.count() as u64);
        let [from, to] = [0, 1].map(|n| (share * (ranks.rank() as u64 + n)).min(length - 4));
        let (mut summed, mut sum) = (ChecksumWriter::new(io::sink(), from), [0; 4]);
        let mut reader = BufReader::with_capacity(1 << 20, &file);
        (reader.seek(SeekFrom::Start(from)))
            .and_then(|_| io::copy(&mut (&mut reader).take(to - from), &mut summed))
            .and_then(|_| reader.seek(SeekFrom::End(-4)))
            .and_then(|_| reader.read_exact(&mut sum))
            .map_err(unreadable)?;
        if combined_checksum(ranks.concat(vec![summed.piece()])?).to_le_bytes() != sum {
            return Err(damaged());
        }

        reader.seek(SeekFrom::Start(start.len() as u64)).map_err(unreadable)?;
        let mut part = |bytes: u64| {
            let mut part = Vec::new();
            (&mut reader).take(bytes).read_to_end(&mut part).map(|_| part).map_err(unreadable)
        };
        let header: CheckpointHeader =
            serde_json::from_slice(&part(header_bytes.into())?).map_err(|_| damaged())?;
        let counts = [header.steps, header.samples.unwrap_or(0)];
        let most = 1 << 62 >> header.finer.len().min(Region::MOST_LEVELS);
        if counts.iter().any(|&count| count > most)
            || header.finer.len() >= Region::MOST_LEVELS
            || header.levels().zip(0..).any(|(level, depth)| level.set_at > header.steps << depth)
        {
            return Err(invalid!(
                "{} is damaged: its counts of steps are impossible",
                path.display()
            ));
        }
        let notes = part(header.notes as u64)?;
        let state = reader.stream_position().map_err(unreadable)?;
        Ok(Self { path: path.to_owned(), file, format, header, notes, state })
    }

    /// The number of steps that had been taken.
    pub fn steps(&self) -> u64 {
        self.header.steps
    }

    /// The number of the levels that were running.
    pub fn level_count(&self) -> usize {
        self.header.levels().count()
    }

    /// The storage scheme of the lattice that was saved.
    pub fn storage(&self) -> Storage {
        let known = Storage::ALL.iter().find(|storage| storage.to_string() == self.header.storage);
        known.copied().unwrap_or_default()
    }

    /// The bytes that were saved with the state.
    pub fn notes(&self) -> &[u8] {
        &self.notes
    }
}
