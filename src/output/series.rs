//! A CSV file that grows by whole rows, so that it can be watched during a run.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::{Folder, csv_field};
use crate::error::{Error, Result, invalid, require};

/// What a checkpoint holds of a series.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Saved {
    /// The length and the CRC-32 of the file at that time.
    Start { bytes: u64, sum: u32 },
    /// All its text, in format 1.
    Text(String),
}

impl Saved {
    /// Whether the series can go on. It is an error if its file is there, and has been changed.
    pub fn is_found(&self, path: &Path) -> Result<bool> {
        let length = path.metadata().map(|about| about.len());
        let (bytes, sum) = match (self, length) {
            (_, Err(_)) => return Ok(matches!(self, Self::Text(_))),
            (&Self::Start { bytes, sum }, _) => (bytes, sum),
            // The text replaces the file, which may therefore be only a part of it.
            (Self::Text(text), Ok(length)) => {
                let shared = &text.as_bytes()[..text.len().min(length as usize)];
                (shared.len() as u64, crc32fast::hash(shared))
            }
        };
        let read = || -> std::io::Result<u32> {
            let (mut file, mut found) =
                (BufReader::new(File::open(path)?.take(bytes)), Hasher::new());
            while let part @ [_, ..] = file.fill_buf()? {
                let length = part.len();
                found.update(part);
                file.consume(length);
            }
            Ok(found.finalize())
        };
        require!(
            read().map_err(|cause| Error::unreadable(path, cause))? == sum,
            "{} has been changed since the checkpoint; put the old file back, or move this one away to start its series anew",
            path.display()
        );
        Ok(true)
    }
}

pub(crate) struct Series {
    /// Only the rank that keeps the folder has one.
    file: Option<File>,
    path: PathBuf,
    name: String,
    bytes: u64,
    sum: Hasher,
}

impl Series {
    /// A series that is resumed loses the rows that came after its checkpoint.
    pub fn create(
        folder: &Folder,
        name: &str,
        columns: &[String],
        earlier: Option<&Saved>,
    ) -> Result<Self> {
        let header =
            columns.iter().map(|name| csv_field(name)).collect::<Vec<_>>().join(",") + "\n";
        let (bytes, sum, text) = match earlier {
            Some(&Saved::Start { bytes, sum }) => (bytes, sum, ""),
            Some(Saved::Text(text)) => {
                require!(text.starts_with(&header), "the checkpoint has other columns for {name}");
                (0, 0, text.as_str())
            }
            None => (0, 0, header.as_str()),
        };
        let path = folder.claim(name)?;
        let open = || {
            let file = File::options().read(true).append(true).create(true).open(&path)?;
            file.set_len(bytes).map(|()| file)
        };
        let file = folder.is_ours().then(open).transpose();
        let file = file.map_err(|cause| Error::unwritable(&path, cause))?;
        let sum = Hasher::new_with_initial(sum);
        let mut series = Self { file, path, name: name.to_owned(), bytes, sum };
        series.add(text).map(|()| series)
    }

    /// Puts the rows so far on the disk, and returns the series' name and what it takes to go on.
    pub fn save(&self) -> Result<(String, Saved)> {
        let synced = self.file.iter().try_for_each(File::sync_data);
        synced.map_err(|cause| Error::unwritable(&self.path, cause))?;
        let saved = Saved::Start { bytes: self.bytes, sum: self.sum.clone().finalize() };
        Ok((self.name.clone(), saved))
    }

    /// Reads the numbers of each row back, on the rank that has the file.
    pub fn for_each_row(&self, mut visit: impl FnMut(&[f64])) -> Result<()> {
        let Some(mut file) = self.file.as_ref() else { return Ok(()) };
        file.rewind().map_err(|cause| Error::unreadable(&self.path, cause))?;
        for row in csv::Reader::from_reader(file).into_deserialize::<Vec<f64>>() {
            let path = self.path.display();
            visit(&row.map_err(|cause| invalid!("{path} was changed during the run: {cause}"))?);
        }
        Ok(())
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

    /// Some columns against the first, over a range of that. Each of some thousand stretches keeps
    /// its lowest and its highest point, which draws the same line as all would.
    pub fn curves(&self, columns: &[usize], [from, to]: [f64; 2]) -> Result<Vec<Vec<[f64; 2]>>> {
        const STRETCHES: usize = 2048;
        let mut extremes = vec![vec![None::<[[f64; 2]; 2]>; STRETCHES + 1]; columns.len()];
        self.for_each_row(|row| {
            let stretch =
                (((row[0] - from) / (to - from) * STRETCHES as f64) as usize).min(STRETCHES);
            for (own, &column) in extremes.iter_mut().zip(columns).filter(|_| row[0] >= from) {
                let point = [row[0], row[column]];
                let [low, high] = own[stretch].get_or_insert([point; 2]);
                *low = if point[1] < low[1] { point } else { *low };
                *high = if point[1] > high[1] { point } else { *high };
            }
        })?;
        let in_order = |[a, b]: [[f64; 2]; 2]| if a[0] < b[0] { [a, b] } else { [b, a] };
        Ok(extremes
            .into_iter()
            .map(|own| own.into_iter().flatten().flat_map(in_order).collect())
            .collect())
    }

    fn add(&mut self, lines: &str) -> Result<()> {
        if let Some(file) = &mut self.file
            && let Err(cause) = file.write_all(lines.as_bytes())
        {
            // A full disk must not leave half a row.
            let _ = file.set_len(self.bytes);
            return Err(Error::unwritable(&self.path, cause));
        }
        self.bytes += lines.len() as u64;
        self.sum.update(lines.as_bytes());
        Ok(())
    }
}
