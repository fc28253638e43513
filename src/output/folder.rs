//! The folder of one run, in which only the files that a run wrote are ever replaced or removed.

use std::fs;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::io::Write;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::manifest::{Manifest, parents};
use crate::device::lock;
use crate::error::{Error, Result};
use crate::io::atomic_file::AtomicFile;

/// Starts a file that a caller has named, and makes its folder.
pub(crate) fn create_at(path: &Path) -> Result<AtomicFile> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.map_err(|cause| Error::unwritable(path, cause))?;
    AtomicFile::create_unique(path)
}

/// Clones share the folder, which is locked against other runs while any is alive. With several
/// ranks the first owns it, and the others only add their pieces of the fields.
#[derive(Clone)]
pub(crate) struct Folder {
    path: PathBuf,
    manifest: Option<Arc<Mutex<Manifest>>>,
}

impl Folder {
    pub(super) fn owned(path: &Path, manifest: Manifest) -> Self {
        Self { path: path.to_owned(), manifest: Some(Arc::new(Mutex::new(manifest))) }
    }

    /// The folder that another rank owns.
    pub fn of_other_rank(path: &Path) -> Self {
        Self { path: path.to_owned(), manifest: None }
    }

    /// Whether this rank owns the folder, and so writes the files that are not split into pieces.
    pub fn is_owner(&self) -> bool {
        self.manifest.is_some()
    }

    /// The files that this run or an earlier one has written, in order.
    pub fn names(&self) -> Vec<String> {
        let written = |manifest: &Arc<_>| Manifest::written(&lock(manifest)).cloned().collect();
        self.manifest.as_ref().map_or(Vec::new(), written)
    }

    /// Reads one of the folder's files, if it has been finished.
    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.path.join(name)).ok()
    }

    /// Removes the files of earlier runs.
    pub(super) fn clear(&self) -> Result<()> {
        let Some(manifest) = &self.manifest else { return Ok(()) };
        let mut manifest = lock(manifest);
        manifest.names().try_for_each(|name| self.erase(name, manifest.run_files(name)))?;
        manifest.clear()
    }

    /// Removes a file and its temporary, if a run wrote them.
    pub fn remove(&self, name: &str) -> Result<()> {
        let Some(manifest) = &self.manifest else { return Ok(()) };
        self.erase(name, lock(manifest).run_files(name))
    }

    /// Removes this run's temporary files, and with `finished_too` its finished ones. The manifest
    /// stays locked so that no new file is begun, so call this only when the process is about to
    /// exit.
    pub fn abandon(&self, finished_too: bool) -> Result<()> {
        let Some(manifest) = &self.manifest else { return Ok(()) };
        let manifest = ManuallyDrop::new(lock(manifest));
        manifest.added().try_for_each(|name| {
            let path = self.path.join(name);
            self.erase(
                name,
                [AtomicFile::temporary_path(&path)].into_iter().chain(finished_too.then_some(path)),
            )
        })
    }

    /// Removes those of `files` that exist, and any parent folders of `name` that become empty.
    fn erase(&self, name: &str, files: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        for path in files {
            match fs::remove_file(&path) {
                Err(cause) if !matches!(cause.kind(), NotFound | NotADirectory) => {
                    return Err(Error::unwritable(&path, cause));
                }
                _ => {}
            }
        }
        parents(&self.path.join(name), name).for_each(|parent| drop(fs::remove_dir(parent)));
        Ok(())
    }

    /// Records a file in the manifest, makes its folder, and returns its path. It is an error if a
    /// file that no run wrote is in the way.
    pub fn claim(&self, name: &str) -> Result<PathBuf> {
        let path = self.path.join(name);
        self.manifest.iter().try_for_each(|manifest| lock(manifest).claim(name))?;
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        made.map_err(|cause| Error::unwritable(&path, cause))?;
        Ok(path)
    }

    /// Starts a file that gets its name only when it is complete.
    pub fn create(&self, name: &str) -> Result<AtomicFile> {
        AtomicFile::create(&self.claim(name)?)
    }

    /// Writes a file atomically, so that a failure leaves the old one.
    pub fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        let mut file = self.create(name)?;
        file.write_all(content).map_err(|cause| file.fault(cause))?;
        file.commit()
    }
}
