//! The CRC-32 of a file that several blocks and ranks write or read in pieces.

use std::io::{self, Write};

use crc32fast::Hasher;

/// The offset, the length and the CRC of a piece of a file.
pub type ChecksumPiece = [u64; 3];

/// The CRC of a file that these pieces fill.
pub fn combined_checksum(mut pieces: Vec<ChecksumPiece>) -> u32 {
    pieces.sort_unstable();
    let mut whole = Hasher::new();
    for [_, length, sum] in pieces {
        whole.combine(&Hasher::new_with_initial_len(sum as u32, length));
    }
    whole.finalize()
}

/// Passes on the bytes of one piece, and computes their CRC.
pub struct ChecksumWriter<W> {
    inner: W,
    offset: u64,
    length: u64,
    sum: Hasher,
}

impl<W> ChecksumWriter<W> {
    pub fn new(inner: W, offset: u64) -> Self {
        Self { inner, offset, length: 0, sum: Hasher::new() }
    }

    pub fn piece(self) -> ChecksumPiece {
        [self.offset, self.length, self.sum.finalize().into()]
    }
}

impl<W: Write> Write for ChecksumWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sum.update(bytes);
        self.length += bytes.len() as u64;
        self.inner.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
