//! The folder of one run. It lists the files that are ours, so that no other is ever removed.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::device::lock;
use crate::draft::Draft;
use crate::error::{Error, Result, invalid, require};

const MANIFEST: &str = ".schlieren-files";
/// The names that a run may write at the top of its folder.
const RESULTS: [&str; 20] = [
    "report.html",
    "cameras",
    "fluence.npz",
    "fluence.vti",
    "tracers.csv",
    "channels.parquet",
    "solids.csv",
    "histogram.npz",
    "likelihood.csv",
    "light_map.npz",
    "tracks.vtp",
    "summary.json",
    "checkpoint.bin",
    "series.csv",
    "hits.parquet",
    "fields.pvd",
    "fields",
    "forces",
    "probes",
    "pictures",
];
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

type Manifest = (File, BTreeSet<String>);

/// Clones share the folder, which is locked against other runs while any is alive. Of several ranks
/// the first keeps it, and the others only add pieces to it.
#[derive(Clone)]
pub(crate) struct Folder {
    path: PathBuf,
    manifest: Option<Arc<Mutex<Manifest>>>,
}

impl Folder {
    /// An error if a run would overwrite something there.
    pub fn require_unused(path: &Path) -> Result<()> {
        match RESULTS.iter().find(|name| path.join(name).symlink_metadata().is_ok()) {
            None => Ok(()),
            Some(name) => Err(invalid!(
                "{} already holds `{name}`; choose another folder, or pass --overwrite or --resume",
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
        Ok(Self { path: path.to_owned(), manifest: Some(Arc::new(Mutex::new((file, names)))) })
    }

    /// The folder that another rank keeps.
    pub fn visit(path: &Path) -> Self {
        Self { path: path.to_owned(), manifest: None }
    }

    /// Whether this rank writes what is not written in pieces.
    pub fn is_ours(&self) -> bool {
        self.manifest.is_some()
    }

    /// The files that are listed as ours, in order.
    pub fn names(&self) -> Vec<String> {
        let listed = self.manifest.iter().flat_map(|manifest| lock(manifest).1.clone());
        listed.collect()
    }

    /// One of them, if it has been finished.
    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.path.join(name)).ok()
    }

    /// Removes the files of earlier runs.
    pub fn clear(&self) -> Result<()> {
        let Some(manifest) = &self.manifest else { return Ok(()) };
        let (file, names) = &mut *lock(manifest);
        std::mem::take(names).into_iter().try_for_each(|name| self.remove(&name))?;
        file.set_len(0).map_err(|cause| Error::unwritable(&self.path, cause))
    }

    /// Removes one of our files if it is there, and the folders that this leaves empty.
    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        for path in [&Draft::unfinished(&path), &path] {
            match fs::remove_file(path) {
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                    return Err(Error::unwritable(path, cause));
                }
                _ => {}
            }
        }
        let parents = path.ancestors().skip(1).take(Path::new(name).components().count() - 1);
        parents.for_each(|parent| drop(fs::remove_dir(parent)));
        Ok(())
    }

    /// Lists a file as ours, makes its folder, and returns its path.
    pub fn claim(&self, name: &str) -> Result<PathBuf> {
        let path = self.path.join(name);
        let listed = self.manifest.iter().try_for_each(|manifest| {
            let (file, names) = &mut *lock(manifest);
            if names.insert(name.to_owned()) {
                file.write_all(format!("{name}\n").as_bytes())
            } else {
                Ok(())
            }
        });
        let made = listed.and_then(|()| path.parent().map_or(Ok(()), fs::create_dir_all));
        made.map_err(|cause| Error::unwritable(&path, cause))?;
        Ok(path)
    }

    /// Starts a file that gets its name only when it is whole.
    pub fn draft(&self, name: &str) -> Result<Draft> {
        Draft::create(&self.claim(name)?)
    }

    /// Writes a whole file, or leaves the old one.
    pub fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        let mut draft = self.draft(name)?;
        draft.write_all(content).map_err(|cause| draft.fault(cause))?;
        draft.commit()
    }
}
