//! A lattice's whole state in one file, from which a run goes on bit for bit.
//!
//! Format 2, little-endian. Cells are in order with x fastest, however the grid was cut.
//!
//! | Part | Content |
//! |---|---|
//! | 16 bytes | `schlieren state\n` |
//! | u32, u32 | the format, and the length of the header |
//! | header | JSON: the grid, the step, and the lengths of the next two parts |
//! | notes | the caller's own bytes |
//! | pools | the state of outflows and curved walls, 32 bytes each |
//! | tracers | 48 bytes each |
//! | populations | of the fluid and of each scalar: every cell's own, or its moments, after collision, as stored |
//! | planes | a real for each cell: what the fluid publishes, each scalar, each input, and the averages |
//! | u32 | the CRC-32 of all before it |
//!
//! Format 1 has the same parts. Its pools count in another unit, and its averages of scalars have
//! sums of squares in place of their roots. Both are converted when it is restored.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Storage;
use crate::cluster::Ranks;
use crate::error::{Error, Result, invalid, require};

const MAGIC: &[u8; 16] = b"schlieren state\n";
const FORMAT: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Header {
    /// What must be the same in the lattice that takes the state.
    pub lattice: serde_json::Map<String, Json>,
    pub storage: String,
    pub steps: u64,
    pub set_at: u64,
    pub samples: Option<u64>,
    pub notes: usize,
    pub pools: usize,
}

impl Header {
    /// The file up to its notes.
    pub fn encode(&self) -> Vec<u8> {
        let text = serde_json::json!(self).to_string();
        let [format, length] = [FORMAT, text.len() as u32].map(u32::to_le_bytes);
        [MAGIC, &format[..], &length, text.as_bytes()].concat()
    }
}

/// A checkpoint file that has been found whole.
#[derive(Debug)]
pub struct Checkpoint {
    pub(super) path: PathBuf,
    pub(super) file: File,
    pub(super) format: u32,
    pub(super) header: Header,
    notes: Vec<u8>,
    /// Where the pools start.
    pub(super) state: u64,
}

impl Checkpoint {
    /// Opens a file that [`Lattice::save`](super::Lattice::save) wrote, and reads all of it to check
    /// its sum.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_on(path, &Ranks::alone())
    }

    /// The same on every rank, each of which reads a share.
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
        let (mut summed, mut sum) = (Summed::new(io::sink(), from), [0; 4]);
        let mut reader = BufReader::with_capacity(1 << 20, &file);
        (reader.seek(SeekFrom::Start(from)))
            .and_then(|_| io::copy(&mut (&mut reader).take(to - from), &mut summed))
            .and_then(|_| reader.seek(SeekFrom::End(-4)))
            .and_then(|_| reader.read_exact(&mut sum))
            .map_err(unreadable)?;
        if whole_sum(ranks.concat(vec![summed.piece()])?).to_le_bytes() != sum {
            return Err(damaged());
        }

        reader.seek(SeekFrom::Start(start.len() as u64)).map_err(unreadable)?;
        let mut part = |bytes: u64| {
            let mut part = Vec::new();
            (&mut reader).take(bytes).read_to_end(&mut part).map(|_| part).map_err(unreadable)
        };
        let header: Header =
            serde_json::from_slice(&part(header_bytes.into())?).map_err(|_| damaged())?;
        let counts = [header.steps, header.samples.unwrap_or(0)];
        if header.set_at > header.steps || counts.iter().any(|&count| count > 1 << 62) {
            return Err(invalid!("{} is damaged: its counts of steps cannot be", path.display()));
        }
        let notes = part(header.notes as u64)?;
        let state = reader.stream_position().map_err(unreadable)?;
        Ok(Self { path: path.to_owned(), file, format, header, notes, state })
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

/// A stretch of a file: its offset, its length and its CRC.
pub(super) type Piece = [u64; 3];

/// The CRC of a file that these pieces fill.
pub(super) fn whole_sum(mut pieces: Vec<Piece>) -> u32 {
    pieces.sort_unstable();
    let mut whole = Hasher::new();
    for [_, length, sum] in pieces {
        whole.combine(&Hasher::new_with_initial_len(sum as u32, length));
    }
    whole.finalize()
}

/// Passes the bytes of a piece on, and sums them.
pub(super) struct Summed<W> {
    inner: W,
    offset: u64,
    length: u64,
    sum: Hasher,
}

impl<W> Summed<W> {
    pub fn new(inner: W, offset: u64) -> Self {
        Self { inner, offset, length: 0, sum: Hasher::new() }
    }

    pub fn piece(self) -> Piece {
        [self.offset, self.length, self.sum.finalize().into()]
    }
}

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sum.update(bytes);
        self.length += bytes.len() as u64;
        self.inner.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
