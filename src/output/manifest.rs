//! The list of the files that runs wrote into a folder. Its lock keeps other runs out.
//!
//! A name is added before its file is begun. When the run ends, `/FINGERPRINT NAME` follows, which
//! distinguishes that file from one that the user has since put there. The last line about a
//! name counts, and release 0.1 ignores those that start with `/`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, TryLockError};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use super::growing_file;
use crate::error::{Error, Result, require};
use crate::io::atomic_file::AtomicFile;

pub(super) const FILE: &str = ".schlieren-files";
/// Fields are too large to be read again, so a fingerprint is the length and a checksum of the
/// first bytes.
const CHECKSUM_BYTES: u64 = 1 << 14;
/// The fingerprint of a name under which there is no plain file.
const NO_FILE: &str = "-";

pub(super) struct Manifest {
    file: File,
    folder: PathBuf,
    /// A run that was killed has left no fingerprints, and neither has one of release 0.1.
    fingerprints: BTreeMap<String, Option<String>>,
    /// The names that the present run has added.
    added: BTreeSet<String>,
    /// Whether other ranks write pieces of the fields.
    has_several_ranks: bool,
}

impl Manifest {
    /// Locks and reads the list of a folder, from a file that is open to read and to write.
    pub fn lock(mut file: File, folder: &Path, has_several_ranks: bool) -> Result<Self> {
        // Some network file systems have no locks, which is no reason to refuse them.
        require!(
            !matches!(file.try_lock(), Err(TryLockError::WouldBlock)),
            "another run is writing to {}; choose another folder",
            folder.display()
        );
        let text =
            read_complete_lines(&mut file).map_err(|cause| Error::unwritable(folder, cause))?;
        let entry = |line: &str| match line.strip_prefix('/').and_then(|own| own.split_once(' ')) {
            Some((fingerprint, name)) => (name.to_owned(), Some(fingerprint.to_owned())),
            None => (line.to_owned(), None),
        };
        let is_inside = |name: &str| {
            !name.is_empty()
                && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        };
        let fingerprints = text.lines().map(entry).filter(|own| is_inside(&own.0)).collect();
        let folder = folder.to_owned();
        Ok(Self { file, folder, fingerprints, added: BTreeSet::new(), has_several_ranks })
    }

    /// The names whose files still exist as a run left them, in order.
    pub fn written(&self) -> impl Iterator<Item = &String> {
        self.fingerprints.keys().filter(|name| self.has_written(name))
    }

    /// The names that the present run has added.
    pub fn added(&self) -> impl Iterator<Item = &String> {
        self.added.iter()
    }

    /// All names, whatever has become of their files.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.fingerprints.keys()
    }

    /// Returns a name's temporary file and its finished file, each only if a run may have written
    /// it.
    pub fn run_files(&self, name: &str) -> Vec<PathBuf> {
        let path = self.folder.join(name);
        let file =
            (self.fingerprints.get(name) == Some(&None)).then(|| AtomicFile::temporary_path(&path));
        file.into_iter().chain(self.has_written(name).then_some(path)).collect()
    }

    fn has_written(&self, name: &str) -> bool {
        let path = self.folder.join(name);
        self.fingerprints.get(name).is_some_and(|known| {
            path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
                && known.as_ref().is_none_or(|known| *known == fingerprint(&path))
        })
    }

    /// Records a name, unless a file that no run wrote is in its way.
    pub fn claim(&mut self, name: &str) -> Result<()> {
        if self.added.contains(name) {
            return Ok(());
        }
        if !self.is_piece(name) {
            require_free(&self.folder, name, Some(self))?;
        }
        self.adopt(name)
    }

    /// Records a name, whoever wrote its file.
    pub fn adopt(&mut self, name: &str) -> Result<()> {
        let listed = growing_file::append(&self.file, &format!("{name}\n"));
        listed.map_err(|cause| Error::unwritable(&self.folder.join(name), cause))?;
        self.fingerprints.insert(name.to_owned(), None);
        self.added.insert(name.to_owned());
        Ok(())
    }

    pub fn clear(&mut self) -> Result<()> {
        self.fingerprints.clear();
        self.file.set_len(0).map_err(|cause| Error::unwritable(&self.folder, cause))
    }

    /// Whether a file may be another rank's piece. That rank may begin it before this one records
    /// it, and finish after this one ends.
    fn is_piece(&self, name: &str) -> bool {
        self.has_several_ranks && name.starts_with("fields/")
    }
}

impl Drop for Manifest {
    fn drop(&mut self) {
        let lines = self.added.iter().filter_map(|name| {
            let found = fingerprint(&self.folder.join(name));
            (found != NO_FILE || !self.is_piece(name)).then(|| format!("/{found} {name}\n"))
        });
        // If the disk is full, the names remain without fingerprints.
        let _ = growing_file::append(&self.file, &String::from_iter(lines));
        // A process that the driver has just forked would keep the lock beyond the file's closing.
        let _ = self.file.unlock();
    }
}

/// Returns an error if writing `name` would replace a file that no run wrote.
pub(super) fn require_free(folder: &Path, name: &str, manifest: Option<&Manifest>) -> Result<()> {
    let (path, own) = (folder.join(name), manifest.map_or(Vec::new(), |own| own.run_files(name)));
    let file = AtomicFile::temporary_path(&path);
    // A writer may make a folder at any moment, so what is there is found before it is examined.
    let is_obstacle = |parent: &&Path| parent.symlink_metadata().is_ok() && !parent.is_dir();
    for other in parents(&path, name).filter(is_obstacle).chain([&*path, &*file]) {
        require!(
            other.symlink_metadata().is_err() || own.iter().any(|own| own == other),
            "{} is in the way of a result, and no run wrote it, or it has been changed since; \
             move it, or choose another folder",
            other.display()
        );
    }
    Ok(())
}

/// The parent folders of `path` that are part of `name`, its relative ending.
pub(super) fn parents<'a>(path: &'a Path, name: &str) -> impl Iterator<Item = &'a Path> {
    path.ancestors().skip(1).take(Path::new(name).components().count() - 1)
}

/// Reads the file, and cuts off a last line that a full disk has left unfinished, so that the next
/// does not join it.
fn read_complete_lines(file: &mut File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let end = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    if end < bytes.len() {
        file.set_len(end as u64)?;
    }
    Ok(String::from_utf8_lossy(&bytes[..end]).into_owned())
}

fn fingerprint(path: &Path) -> String {
    let take = || {
        let metadata = path.symlink_metadata().ok().filter(|metadata| metadata.is_file())?;
        let mut start = Vec::new();
        File::open(path).ok()?.take(CHECKSUM_BYTES).read_to_end(&mut start).ok()?;
        Some(format!("{}:{:08x}", metadata.len(), crc32fast::hash(&start)))
    };
    take().unwrap_or_else(|| NO_FILE.to_owned())
}

#[cfg(test)]
mod tests {
    use std::{fs, thread};

    use super::*;

    #[test]
    fn a_folder_that_a_writer_is_just_making_is_not_in_the_way() {
        let dir = tempfile::tempdir().unwrap();
        for n in 0..2000 {
            let (folder, name) = (dir.path().join(n.to_string()), format!("{n}/probe.csv"));
            let writer = thread::spawn(|| fs::create_dir(folder));
            while !writer.is_finished() {
                require_free(dir.path(), &name, None).unwrap();
            }
        }
    }
}
