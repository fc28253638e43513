//! What a checkpoint keeps of a Parquet file of hits, so that the file can go on from there.
//!
//! The complete row groups stay in the file, whether that was finished or not. The checkpoint has
//! their footer, a checksum of their end, and the rows that follow them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataOptions,
    ParquetMetaDataReader, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::statistics::Statistics;
use parquet::file::writer::SerializedFileWriter;

use crate::error::{Error, Result, invalid, require};
use crate::io::atomic_file::AtomicFile;

const CHECKED_BYTES: u64 = 1 << 16;
const PARTS: [&str; 5] = ["footer", "checksum", "rows", "lengths", "scatterings"];

#[derive(Default)]
pub(crate) struct SavedHits {
    groups: Vec<RowGroupMetaData>,
    footer: Vec<u8>,
    checksum: Vec<u8>,
    /// The further rows as `Row::to_words` gives them, and the two arrays of their paths.
    pub(super) rest: [Vec<u8>; 3],
}

impl SavedHits {
    /// Keeps the first groups that a writer has written, and makes sure that they are on the disk.
    pub(super) fn of_groups(
        writer: &mut SerializedFileWriter<AtomicFile>,
        count: usize,
    ) -> Result<Self, ParquetError> {
        let (groups, mut footer) = (writer.flushed_row_groups()[..count].to_vec(), Vec::new());
        if groups.is_empty() {
            return Ok(Self::default());
        }
        let rows = groups.iter().map(RowGroupMetaData::num_rows).sum();
        let file =
            FileMetaData::new(1, rows, None, None, writer.schema_descr().clone().into(), None);
        ParquetMetaDataWriter::new(&mut footer, &ParquetMetaData::new(file, groups.clone()))
            .finish()?;
        writer.flush()?;
        writer.inner_mut().keep_on_disk()?;
        let checksum = checksum(&AtomicFile::latest_path(writer.inner().path()), end_of(&groups))?;
        Ok(Self { groups, footer, checksum, rest: Default::default() })
    }

    /// Its parts as a checkpoint's arrays, under names that start with that of its file.
    pub fn into_arrays(self, name: &str) -> impl Iterator<Item = (String, Vec<u8>)> {
        let parts = [self.footer, self.checksum].into_iter().chain(self.rest);
        PARTS.map(|part| format!("{name}_{part}")).into_iter().zip(parts)
    }

    /// Takes its parts out of those arrays, and checks that the file in the folder still has the rest.
    pub fn open(arrays: &mut BTreeMap<String, Vec<u8>>, folder: &Path, name: &str) -> Result<Self> {
        let (path, parts) =
            (folder.join(name), PARTS.map(|part| arrays.remove(&format!("{name}_{part}"))));
        let [Some(footer), Some(expected), Some(rows), Some(lengths), Some(scatterings)] = parts
        else {
            return Err(invalid!(
                "the checkpoint was saved without {name}, so only a `Simulation` can resume it"
            ));
        };
        let mut groups = Vec::new();
        if !footer.is_empty() {
            let whole = ParquetMetaDataOptions::new().with_encoding_stats_as_mask(false);
            let parsed = ParquetMetaDataReader::new()
                .with_metadata_options(Some(whole))
                .parse_and_finish(&bytes::Bytes::from(footer.clone()));
            groups = parsed.map_err(|cause| Error::unreadable(&path, cause))?.row_groups().to_vec();
            require!(
                checksum(&AtomicFile::latest_path(&path), end_of(&groups))
                    .is_ok_and(|own| own == expected),
                "{} is gone, or is not the file that the checkpoint goes on with; put that back, or start anew",
                path.display()
            );
        }
        Ok(Self { groups, footer, checksum: expected, rest: [rows, lengths, scatterings] })
    }

    /// Whether any of its rows are in the file.
    pub fn is_in_file(&self) -> bool {
        !self.groups.is_empty()
    }

    /// The file, cut back to those rows.
    pub(super) fn reopen(&self, path: &Path) -> Result<AtomicFile> {
        match self.is_in_file() {
            true => AtomicFile::continued(path, end_of(&self.groups)),
            false => AtomicFile::create(path),
        }
    }

    /// Tells a new writer on that file of the groups in it, and returns their number.
    pub(super) fn announce(
        &self,
        writer: &mut SerializedFileWriter<AtomicFile>,
    ) -> Result<usize, ParquetError> {
        for old in &self.groups {
            let file = File::open(AtomicFile::latest_path(writer.inner().path()))?;
            let mut group = writer.next_row_group()?;
            for column in old.columns() {
                let closed = ColumnCloseResult {
                    bytes_written: column.compressed_size() as u64,
                    rows_written: old.num_rows() as u64,
                    metadata: as_written(column)?,
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                };
                group.append_column(&file, closed)?;
            }
            group.close()?;
        }
        Ok(self.groups.len())
    }
}

/// A writer also gives statistics in an older form, which a reader forgets.
fn as_written(column: &ColumnChunkMetaData) -> Result<ColumnChunkMetaData, ParquetError> {
    let Some(Statistics::Int64(own)) = column.statistics() else { return Ok(column.clone()) };
    let statistics = own.clone().with_backwards_compatible_min_max(true);
    column.clone().into_builder().set_statistics(statistics.into()).build()
}

fn end_of(groups: &[RowGroupMetaData]) -> u64 {
    let ranges = groups.iter().flat_map(RowGroupMetaData::columns).map(|own| own.byte_range());
    ranges.map(|(start, length)| start + length).max().unwrap_or(0)
}

fn checksum(path: &Path, end: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, vec![0; end.min(CHECKED_BYTES) as usize]);
    file.seek(SeekFrom::Start(end - bytes.len() as u64))?;
    file.read_exact(&mut bytes).map(|()| crc32fast::hash(&bytes).to_le_bytes().to_vec())
}
