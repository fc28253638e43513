//! A CSV file that grows by whole rows, so that it can be watched during a run.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use super::{Folder, csv_field};
use crate::error::{Error, Result, require};

pub(crate) struct Series {
    /// Only the rank that keeps the folder has one.
    file: Option<File>,
    path: PathBuf,
    name: String,
    /// Kept for plots and checkpoints, which then do not depend on what becomes of the file.
    text: String,
}

impl Series {
    /// A series that is resumed starts with its `earlier` text.
    pub fn create(
        folder: &Folder,
        name: &str,
        columns: &[String],
        earlier: Option<&String>,
    ) -> Result<Self> {
        let path = folder.claim(name)?;
        let file = folder
            .is_ours()
            .then(|| File::create(&path))
            .transpose()
            .map_err(|cause| Error::unwritable(&path, cause))?;
        let mut series = Self { file, path, name: name.to_owned(), text: String::new() };
        let header =
            columns.iter().map(|name| csv_field(name)).collect::<Vec<_>>().join(",") + "\n";
        require!(
            earlier.is_none_or(|text| text.starts_with(&header)),
            "the checkpoint has other columns for {name}"
        );
        series.add(earlier.unwrap_or(&header))?;
        Ok(series)
    }

    /// Its name in the folder, and all that it holds.
    pub fn text(&self) -> (&str, &str) {
        (&self.name, &self.text)
    }

    /// The numbers of each row.
    pub fn rows(&self) -> Vec<Vec<f64>> {
        let rows = csv::Reader::from_reader(self.text.as_bytes()).into_deserialize();
        rows.filter_map(Result::ok).collect()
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
        if let Some(file) = &mut self.file
            && let Err(cause) = file.write_all(lines.as_bytes())
        {
            // A full disk must not leave half a row.
            let _ = file.set_len(self.text.len() as u64);
            return Err(Error::unwritable(&self.path, cause));
        }
        self.text += lines;
        Ok(())
    }
}
