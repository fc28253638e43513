//! A VTK collection (`.pvd`), which gives each file of a series its time.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::PathBuf;

use super::{Folder, escaped};
use crate::error::{Error, Result};

const START: &str =
    "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\"><Collection>\n";
const END: &str = "</Collection></VTKFile>\n";

/// It is a whole file after each entry, and an entry takes the same time however many there are.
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
