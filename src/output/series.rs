//! A CSV file that grows by whole rows, so that it can be watched during a run.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::{Folder, csv_header, csv_row, growing_file, read_csv_rows};
use crate::error::{Error, Result, invalid, require};
use crate::io::atomic_file::sync_to_disk;
use crate::statistics::Statistics;

/// A curve is thinned to this many stretches of its first column.
const BUCKETS: usize = 2048;

/// What a checkpoint holds of a series.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum SavedSeries {
    /// The length and the CRC-32 of the file at that time.
    Start { bytes: u64, sum: u32 },
    /// The full text, as stored by checkpoint format 1 and by a simulation without files.
    Text(String),
}

impl SavedSeries {
    /// Whether the series can be continued. A file that exists but has been changed is an error.
    pub fn is_found(&self, path: &Path) -> Result<bool> {
        let length = path.metadata().map(|metadata| metadata.len());
        let (bytes, sum) = match (self, length) {
            (_, Err(_)) => return Ok(matches!(self, Self::Text(_))),
            (&Self::Start { bytes, sum }, _) => (bytes, sum),
            // The text replaces the file, so the file may be just a prefix of the text.
            (Self::Text(text), Ok(length)) => {
                let shared = &text.as_bytes()[..text.len().min(length as usize)];
                (shared.len() as u64, crc32fast::hash(shared))
            }
        };
        let read = || -> io::Result<u32> {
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

    /// The series' text up to the checkpoint, unless that is in a file which is gone.
    pub fn into_text(self, path: &Path) -> Result<Option<String>> {
        match self {
            Self::Text(text) => Ok(Some(text)),
            Self::Start { bytes, .. } if self.is_found(path)? => {
                let text = File::open(path).and_then(|file| io::read_to_string(file.take(bytes)));
                text.map(Some).map_err(|cause| Error::unreadable(path, cause))
            }
            Self::Start { .. } => Ok(None),
        }
    }
}

pub(crate) struct SeriesFile {
    /// Only the rank that owns the folder has one.
    file: Option<File>,
    path: PathBuf,
    bytes: u64,
    sum: Hasher,
}

impl SeriesFile {
    /// A series that is resumed loses the rows that came after its checkpoint.
    pub fn create(
        folder: &Folder,
        name: &str,
        columns: &[String],
        earlier: Option<&SavedSeries>,
    ) -> Result<Self> {
        let header = csv_header(columns);
        let (bytes, sum, text) = match earlier {
            Some(&SavedSeries::Start { bytes, sum }) => (bytes, sum, ""),
            Some(SavedSeries::Text(text)) => {
                require!(text.starts_with(&header), "the checkpoint has other columns for {name}");
                (0, 0, text.as_str())
            }
            None => (0, 0, header.as_str()),
        };
        let path = folder.claim(name)?;
        let open = || {
            let file = growing_file::options().create(true).open(&path)?;
            file.set_len(bytes).map(|()| file)
        };
        let file = folder.is_owner().then(open).transpose();
        let file = file.map_err(|cause| Error::unwritable(&path, cause))?;
        let sum = Hasher::new_with_initial(sum);
        let mut series = Self { file, path, bytes, sum };
        series.add(text).map(|()| series)
    }

    /// Flushes the rows to the disk, and returns the state needed to resume.
    pub fn save(&self) -> Result<SavedSeries> {
        let synced = self.file.iter().try_for_each(sync_to_disk);
        synced.map_err(|cause| Error::unwritable(&self.path, cause))?;
        Ok(SavedSeries::Start { bytes: self.bytes, sum: self.sum.clone().finalize() })
    }

    /// Reads the numbers of each row back, on the rank that has the file.
    pub fn for_each_row(&self, visit: impl FnMut(&[f64])) -> Result<()> {
        let Some(mut file) = self.file.as_ref() else { return Ok(()) };
        file.rewind().map_err(|cause| Error::unreadable(&self.path, cause))?;
        read_csv_rows(file, visit).map_err(|cause| {
            invalid!("{} was changed during the run: {cause}", self.path.display())
        })
    }

    pub fn append(&mut self, rows: &[Vec<f64>]) -> Result<()> {
        self.add(&String::from_iter(rows.iter().map(|row| csv_row(row))))
    }

    /// Returns curves of some columns against the first, within a range of the first. Min-max
    /// decimation keeps the extremes of each of about two thousand buckets, which draws the same
    /// line as all points would.
    pub fn curves(&self, columns: &[usize], [from, to]: [f64; 2]) -> Result<Vec<Vec<[f64; 2]>>> {
        let mut extremes = vec![vec![None::<[[f64; 2]; 2]>; BUCKETS + 1]; columns.len()];
        self.for_each_row(|row| {
            let bucket = (((row[0] - from) / (to - from) * BUCKETS as f64) as usize).min(BUCKETS);
            for (own, &column) in extremes.iter_mut().zip(columns).filter(|_| row[0] >= from) {
                let point = [row[0], row[column]];
                let [low, high] = own[bucket].get_or_insert([point; 2]);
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

    /// The same for the mean of each column since the start of the range.
    pub fn running_means(
        &self,
        columns: &[usize],
        [from, to]: [f64; 2],
    ) -> Result<Vec<Vec<[f64; 2]>>> {
        let mut means = vec![(Statistics::default(), vec![None; BUCKETS + 1]); columns.len()];
        self.for_each_row(|row| {
            let bucket = (((row[0] - from) / (to - from) * BUCKETS as f64) as usize).min(BUCKETS);
            for ((values, curve), &column) in
                means.iter_mut().zip(columns).filter(|_| row[0] >= from)
            {
                values.add(row[column]);
                curve[bucket] = Some([row[0], values.mean()]);
            }
        })?;
        Ok(means.into_iter().map(|own| own.1.into_iter().flatten().collect()).collect())
    }

    fn add(&mut self, lines: &str) -> Result<()> {
        if let Some(file) = &self.file
            && let Err(cause) = growing_file::append(file, lines)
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
