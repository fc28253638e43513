//! A CSV file that grows by whole rows, so that it can be watched during a run.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use super::Folder;
use crate::error::{Error, Result};

pub(crate) struct Series {
    file: File,
    path: PathBuf,
    length: u64,
}

impl Series {
    pub fn create(folder: &Folder, name: &str, columns: &[String]) -> Result<Self> {
        let path = folder.claim(name)?;
        let file = File::create(&path).map_err(|cause| Error::unwritable(&path, cause))?;
        let mut series = Self { file, path, length: 0 };
        let quoted = |name: &String| match name.contains([',', '"', '\n', '\r']) {
            true => format!("\"{}\"", name.replace('"', "\"\"")),
            false => name.clone(),
        };
        series.add(&(columns.iter().map(quoted).collect::<Vec<_>>().join(",") + "\n"))?;
        Ok(series)
    }

    /// Numbers are written with all the digits that it takes to read them back exactly.
    pub fn append<R: IntoIterator<Item = f64>>(
        &mut self,
        rows: impl IntoIterator<Item = R>,
    ) -> Result<()> {
        let line = |row: R| {
            row.into_iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(",") + "\n"
        };
        self.add(&rows.into_iter().map(line).collect::<String>())
    }

    fn add(&mut self, lines: &str) -> Result<()> {
        if let Err(cause) = self.file.write_all(lines.as_bytes()) {
            // A full disk must not leave half a row.
            let _ = self.file.set_len(self.length);
            return Err(Error::unwritable(&self.path, cause));
        }
        self.length += lines.len() as u64;
        Ok(())
    }
}
