//! Atomic file writes: a file is written under a temporary name and renamed once it is complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// With the default buffer of 8 kB, the system calls take longer than the writing.
const BUFFER_BYTES: usize = 1 << 18;

/// A file that is written atomically. The temporary file is removed unless it is committed.
pub(crate) struct AtomicFile {
    file: BufWriter<File>,
    temporary: PathBuf,
    path: PathBuf,
    /// So many of the next bytes are in the file already.
    known: u64,
    /// Whether the temporary file stays even if it is not committed.
    is_kept: bool,
}

impl AtomicFile {
    /// Starts the file. A temporary file that a killed run has left behind is replaced.
    pub fn create(path: &Path) -> Result<Self> {
        Self::new(path, Self::temporary_path(path), File::create)
    }

    /// Starts the file under a temporary name that includes the process ID. This is for folders in
    /// which the usual temporary name may belong to the user, or in which another process may write
    /// the same file.
    pub fn create_unique(path: &Path) -> Result<Self> {
        let unique = path.with_added_extension(std::process::id().to_string());
        Self::new(path, Self::temporary_path(&unique), File::create_new)
    }

    /// Goes on with the [latest](Self::latest_path) state of a file after its first `length` bytes.
    /// The writer starts from the beginning again, and those bytes are passed over.
    pub fn continued(path: &Path, length: u64) -> Result<Self> {
        let (temporary, fault) =
            (Self::temporary_path(path), |cause| Error::unwritable(path, cause));
        fs::rename(Self::latest_path(path), &temporary).map_err(fault)?;
        let mut own = Self::new(path, temporary, |path| File::options().write(true).open(path))?;
        (own.known, own.is_kept) = (length, true);
        own.file
            .get_ref()
            .set_len(length)
            .and_then(|()| own.file.seek(SeekFrom::End(0)))
            .map_err(fault)?;
        Ok(own)
    }

    /// The temporary file if there is one, and otherwise the finished one.
    pub fn latest_path(path: &Path) -> PathBuf {
        Some(Self::temporary_path(path)).filter(|own| own.exists()).unwrap_or(path.to_owned())
    }

    /// Syncs what has been written, and keeps it whatever happens, since a checkpoint refers to it.
    pub fn keep_on_disk(&mut self) -> io::Result<()> {
        self.is_kept = true;
        self.file.flush().and_then(|()| self.file.get_ref().sync_all())
    }

    fn new(path: &Path, temporary: PathBuf, open: fn(PathBuf) -> io::Result<File>) -> Result<Self> {
        let file = open(temporary.clone()).map_err(|cause| Error::unwritable(path, cause))?;
        Ok(Self {
            file: BufWriter::with_capacity(BUFFER_BYTES, file),
            temporary,
            path: path.to_owned(),
            known: 0,
            is_kept: false,
        })
    }

    /// The temporary name under which `path` is written.
    pub fn temporary_path(path: &Path) -> PathBuf {
        path.with_added_extension("partial")
    }

    /// The final name of the file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The error for a failed write to this file.
    pub fn fault(&self, cause: io::Error) -> Error {
        Error::unwritable(&self.path, cause)
    }

    pub fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let written =
            self.file.seek(SeekFrom::Start(offset)).and_then(|_| self.file.write_all(bytes));
        written.map_err(|cause| self.fault(cause))
    }

    /// Renames the file to its final name.
    pub fn commit(mut self) -> Result<()> {
        let renamed = self.file.flush().and_then(|()| fs::rename(&self.temporary, &self.path));
        renamed.map_err(|cause| self.fault(cause))
    }

    /// Syncs the file to disk and then commits it, so that even a power failure leaves either the
    /// old file or the new one.
    pub fn commit_to_disk(mut self) -> Result<()> {
        let synced = self.file.flush().and_then(|()| self.file.get_ref().sync_all());
        synced.map_err(|cause| self.fault(cause))?;
        self.commit()
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let passed = self.known.min(bytes.len() as u64);
        self.known -= passed;
        if passed > 0 { Ok(passed as usize) } else { self.file.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        if !self.is_kept {
            let _ = fs::remove_file(&self.temporary);
        }
    }
}
