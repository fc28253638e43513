//! A VTK collection (`.pvd`), which gives each file of a series its time.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Folder, escaped};
use crate::error::{Error, Result};

const START: &str =
    "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\"><Collection>\n";
const END: &str = "</Collection></VTKFile>\n";

/// The file is valid after each entry, and appending takes constant time.
pub(crate) struct Collection {
    file: File,
    path: PathBuf,
}

impl Collection {
    /// Starts with these pairs of a time and a file name.
    pub fn create(
        folder: &Folder,
        name: &str,
        files: impl IntoIterator<Item = (f64, String)>,
    ) -> Result<Self> {
        let entries: String = files.into_iter().map(entry).collect();
        folder.write(name, [START, &entries, END].concat().as_bytes())?;
        let path = folder.claim(name)?;
        let file = File::options().write(true).open(&path);
        Ok(Self { file: file.map_err(|cause| Error::unwritable(&path, cause))?, path })
    }

    pub fn append(&mut self, file: (f64, String)) -> Result<()> {
        (self.file.seek(SeekFrom::End(-(END.len() as i64))))
            .and_then(|_| self.file.write_all((entry(file) + END).as_bytes()))
            .map_err(|cause| Error::unwritable(&self.path, cause))
    }
}

fn entry((time, file): (f64, String)) -> String {
    format!("<DataSet timestep=\"{time:?}\" file=\"{}\"/>\n", escaped(&file))
}

/// Files at evenly spaced steps, as a checkpoint lists them. Format 1 has only the first two fields,
/// as a list.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct WrittenSteps {
    first: u64,
    in_pieces: bool,
    #[serde(default)]
    interval: u64,
    #[serde(default)]
    further: u64,
}

impl WrittenSteps {
    pub fn add(all: &mut Vec<Self>, step: u64, in_pieces: bool) {
        match all.last_mut().filter(|own| own.in_pieces == in_pieces && own.first < step) {
            Some(own) if own.further == 0 => (own.interval, own.further) = (step - own.first, 1),
            Some(own) if step == own.step(own.further + 1) => own.further += 1,
            _ => all.push(Self { first: step, in_pieces, interval: 0, further: 0 }),
        }
    }

    /// Each step, and whether its file is in pieces.
    pub fn steps(&self) -> impl Iterator<Item = (u64, bool)> {
        (0..=self.further).map(|n| (self.step(n), self.in_pieces))
    }

    fn step(&self, n: u64) -> u64 {
        self.first + n * self.interval
    }

    /// Whether a run that has reached this step can have written all these files.
    pub fn suits(&self, step: u64) -> bool {
        let length = self.interval.max(1).checked_mul(self.further);
        length.and_then(|length| length.checked_add(self.first)).is_some_and(|last| last <= step)
    }
}
