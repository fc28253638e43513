//! Files that get their name only when they are whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// With the usual 8 kB, the calls to the system take longer than the writing.
const BUFFER_BYTES: usize = 1 << 18;

/// A file under a temporary name, which is removed unless it is committed.
pub(crate) struct Draft {
    file: BufWriter<File>,
    unfinished: PathBuf,
    path: PathBuf,
}

impl Draft {
    /// Replaces what a killed run has left under the temporary name.
    pub fn create(path: &Path) -> Result<Self> {
        Self::new(path, Self::unfinished(path), File::create)
    }

    /// For a place where that name may be the user's, or another process may write the same file.
    pub fn among_others(path: &Path) -> Result<Self> {
        let own = path.with_added_extension(std::process::id().to_string());
        Self::new(path, Self::unfinished(&own), File::create_new)
    }

    fn new(
        path: &Path,
        unfinished: PathBuf,
        open: fn(PathBuf) -> io::Result<File>,
    ) -> Result<Self> {
        let file = open(unfinished.clone()).map_err(|cause| Error::unwritable(path, cause))?;
        Ok(Self {
            file: BufWriter::with_capacity(BUFFER_BYTES, file),
            unfinished,
            path: path.to_owned(),
        })
    }

    /// The temporary name.
    pub fn unfinished(path: &Path) -> PathBuf {
        path.with_added_extension("partial")
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn fault(&self, cause: io::Error) -> Error {
        Error::unwritable(&self.path, cause)
    }

    pub fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let written =
            self.file.seek(SeekFrom::Start(offset)).and_then(|_| self.file.write_all(bytes));
        written.map_err(|cause| self.fault(cause))
    }

    pub fn commit(mut self) -> Result<()> {
        let named = self.file.flush().and_then(|()| fs::rename(&self.unfinished, &self.path));
        named.map_err(|cause| self.fault(cause))
    }

    /// Commits so that even a loss of power leaves the old file or the new one.
    pub fn commit_to_disk(mut self) -> Result<()> {
        let synced = self.file.flush().and_then(|()| self.file.get_ref().sync_all());
        synced.map_err(|cause| self.fault(cause))?;
        self.commit()
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for Draft {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.unfinished);
    }
}
