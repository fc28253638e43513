//! Atomic file writes: a file is written under a temporary name and renamed once it is complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// With the default buffer of 8 kB, the system calls take longer than the writing.
const BUFFER_BYTES: usize = 1 << 18;
/// How long another program may keep a file from being renamed.
const PATIENCE: Duration = Duration::from_secs(5);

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
        if !temporary.exists() {
            rename(path, &temporary).map_err(fault)?;
        }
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
        self.file.flush().and_then(|()| sync_to_disk(self.file.get_ref()))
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
        let renamed = self.file.flush().and_then(|()| rename(&self.temporary, &self.path));
        renamed.map_err(|cause| self.fault(cause))
    }

    /// Syncs the file to disk and then commits it, so that even a power failure leaves either the
    /// old file or the new one.
    pub fn commit_to_disk(mut self) -> Result<()> {
        let synced = self.file.flush().and_then(|()| sync_to_disk(self.file.get_ref()));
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

/// Waits until the file is on the disk.
pub(crate) fn sync_to_disk(file: &File) -> io::Result<()> {
    let synced = file.sync_all();
    // On macOS that asks the drive to empty its cache, which network file systems refuse.
    #[cfg(target_os = "macos")]
    if synced.as_ref().is_err_and(|cause| cause.raw_os_error() == Some(libc::ENOTSUP)) {
        // SAFETY: the descriptor is open while the file lives.
        let status = unsafe { libc::fsync(std::os::fd::AsRawFd::as_raw_fd(file)) };
        return if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
    }
    synced
}

/// Windows refuses while another program has either file open, as a virus scanner briefly has.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let is_in_use = |cause: &io::Error| {
        cfg!(windows) && matches!(cause.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
    };
    let start = Instant::now();
    loop {
        match fs::rename(from, to) {
            Err(cause) if is_in_use(&cause) && start.elapsed() < PATIENCE => {
                thread::sleep(PATIENCE / 100);
            }
            outcome => return outcome,
        }
    }
}
