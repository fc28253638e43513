//! The folder of one run. It lists the files that are ours, so that no other is ever removed.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::device::lock;
use crate::error::{Error, Result, invalid, require};

const MANIFEST: &str = ".schlieren-files";
/// The names that a run may write at the top of its folder.
const RESULTS: [&str; 6] =
    ["summary.json", "hits.parquet", "fields.pvd", "fields", "probes", "pictures"];
const UNFINISHED: &str = ".partial";
/// File systems take 255 bytes, and our own endings need some.
const LONGEST_NAME: usize = 200;

/// A user's name for something as part of a file name, with `%XX` for what would not be plain text.
pub(crate) fn file_name(name: &str) -> Result<String> {
    let escape = |(index, c): (usize, char)| {
        let special = c.is_ascii_control() || r#"/\:*?"<>|%"#.contains(c) || (index, c) == (0, '.');
        if special { format!("%{:02X}", c as u32) } else { c.to_string() }
    };
    let escaped: String = name.chars().enumerate().map(escape).collect();
    require!(
        (1..=LONGEST_NAME).contains(&escaped.len()),
        "a name has from 1 to {LONGEST_NAME} characters"
    );
    Ok(escaped)
}

/// Clones share the folder, which is locked against other runs while any is alive.
#[derive(Clone)]
pub(crate) struct Folder {
    path: PathBuf,
    manifest: Arc<Mutex<(File, HashSet<String>)>>,
}

impl Folder {
    /// An error if a run would overwrite something there.
    pub fn require_unused(path: &Path) -> Result<()> {
        match RESULTS.iter().find(|name| path.join(name).symlink_metadata().is_ok()) {
            None => Ok(()),
            Some(name) => Err(invalid!(
                "{} already holds `{name}`; choose another folder, or pass --overwrite",
                path.display()
            )),
        }
    }

    /// Makes the folder if need be, and leaves what is in it.
    pub fn open(path: &Path) -> Result<Self> {
        let unwritable = |cause| Error::unwritable(path, cause);
        fs::create_dir_all(path).map_err(unwritable)?;
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path.join(MANIFEST))
            .map_err(unwritable)?;
        // Some network file systems have no locks, which is no reason to refuse them.
        require!(
            !matches!(file.try_lock(), Err(TryLockError::WouldBlock)),
            "another run is writing to {}; choose another folder",
            path.display()
        );
        let listed = io::read_to_string(&mut file).map_err(unwritable)?;
        let inside = |name: &&str| {
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        };
        let names = listed
            .lines()
            .filter(|name| !name.is_empty())
            .filter(inside)
            .map(str::to_owned)
            .collect();
        Ok(Self { path: path.to_owned(), manifest: Arc::new(Mutex::new((file, names))) })
    }

    /// Removes the files of earlier runs.
    pub fn clear(&self) -> Result<()> {
        let (file, names) = &mut *lock(&self.manifest);
        for name in names.drain() {
            for path in [self.path.join(&name), self.path.join(name + UNFINISHED)] {
                match fs::remove_file(&path) {
                    Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                        return Err(Error::unwritable(&path, cause));
                    }
                    _ => {}
                }
            }
        }
        // This only succeeds for folders that are now empty.
        RESULTS.iter().for_each(|name| drop(fs::remove_dir(self.path.join(name))));
        file.set_len(0).map_err(|cause| Error::unwritable(&self.path, cause))
    }

    /// Lists a file as ours, makes its folder, and returns its path.
    pub(super) fn claim(&self, name: &str) -> Result<PathBuf> {
        let path = self.path.join(name);
        let (file, names) = &mut *lock(&self.manifest);
        let listed = if names.insert(name.to_owned()) {
            file.write_all(format!("{name}\n").as_bytes())
        } else {
            Ok(())
        };
        let made = listed.and_then(|()| path.parent().map_or(Ok(()), fs::create_dir_all));
        made.map_err(|cause| Error::unwritable(&path, cause))?;
        Ok(path)
    }

    /// Starts a file that gets its name only when it is whole.
    pub fn draft(&self, name: &str) -> Result<Draft> {
        let path = self.claim(name)?;
        let unfinished = self.path.join(format!("{name}{UNFINISHED}"));
        let file = File::create(&unfinished).map_err(|cause| Error::unwritable(&path, cause))?;
        Ok(Draft { file: BufWriter::new(file), unfinished, path })
    }

    /// Writes a whole file, or leaves the old one.
    pub fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        let mut draft = self.draft(name)?;
        draft.write_all(content).map_err(|cause| draft.fault(cause))?;
        draft.commit()
    }
}

/// A file under a temporary name, which is removed unless it is committed.
pub(crate) struct Draft {
    file: BufWriter<File>,
    unfinished: PathBuf,
    path: PathBuf,
}

impl Draft {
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
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.unfinished);
    }
}
