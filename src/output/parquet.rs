//! Detected photons and hit channels as Parquet tables.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{
    ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type,
};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;

use super::Draft;
use crate::error::{Error, Result};
use crate::photon::{ChannelHit, Hit};

/// Fixed, so that the file does not depend on the size of the batches.
const ROWS_PER_GROUP: usize = 1 << 20;

type Group<'a> = SerializedRowGroupWriter<'a, Draft>;
type Written = Result<(), ParquetError>;

pub(crate) trait Row: Copy {
    const SCHEMA: &str;

    fn write(rows: &[Self], labels: &[(ByteArray, i64)], group: &mut Group<'_>) -> Written;
}

impl Row for Hit {
    const SCHEMA: &str = "message hits {
        required int64 event; required int64 photon;
        required binary body (UTF8); required int64 channel;
        required float time; required double x; required double y; required double z;
        required float dx; required float dy; required float dz;
        required float wavelength; required int32 history;
    }";

    fn write(hits: &[Self], solids: &[(ByteArray, i64)], group: &mut Group<'_>) -> Written {
        column::<Int64Type, _>(group, hits, |hit| hit.event.into())?;
        column::<Int64Type, _>(group, hits, |hit| hit.number as i64)?;
        column::<ByteArrayType, _>(group, hits, |hit| solids[hit.solid as usize].0.clone())?;
        column::<Int64Type, _>(group, hits, |hit| solids[hit.solid as usize].1)?;
        column::<FloatType, _>(group, hits, |hit| hit.time)?;
        (0..3).try_for_each(|k| column::<DoubleType, _>(group, hits, |hit| hit.position[k]))?;
        (0..3).try_for_each(|k| column::<FloatType, _>(group, hits, |hit| hit.direction[k]))?;
        column::<FloatType, _>(group, hits, |hit| hit.wavelength)?;
        column::<Int32Type, _>(group, hits, |hit| hit.history as i32)
    }
}

impl Row for ChannelHit {
    const SCHEMA: &str = "message channels {
        required int64 event; required int32 take;
        required binary body (UTF8); required int64 channel; required int32 index;
        required float time; required float charge; required int32 history;
    }";

    fn write(hits: &[Self], channels: &[(ByteArray, i64)], group: &mut Group<'_>) -> Written {
        column::<Int64Type, _>(group, hits, |hit| hit.event.into())?;
        column::<Int32Type, _>(group, hits, |hit| hit.take as i32)?;
        column::<ByteArrayType, _>(group, hits, |hit| channels[hit.channel].0.clone())?;
        column::<Int64Type, _>(group, hits, |hit| channels[hit.channel].1)?;
        column::<Int32Type, _>(group, hits, |hit| hit.channel as i32)?;
        column::<FloatType, _>(group, hits, |hit| hit.time)?;
        column::<FloatType, _>(group, hits, |hit| hit.charge)?;
        column::<Int32Type, _>(group, hits, |hit| hit.history as i32)
    }
}

pub(crate) struct TableFile<R> {
    writer: SerializedFileWriter<Draft>,
    path: PathBuf,
    /// The body and the channel of each solid or channel that the rows refer to.
    labels: Vec<(ByteArray, i64)>,
    waiting: Vec<R>,
}

impl<R: Row> TableFile<R> {
    pub fn create<'a>(draft: Draft, labels: impl Iterator<Item = (&'a str, i64)>) -> Result<Self> {
        let path = draft.path().to_owned();
        // Only the columns that repeat their values are worth packing.
        let properties = ["event", "body", "channel", "history"].into_iter().fold(
            WriterProperties::builder().set_dictionary_enabled(false),
            |properties, column| {
                properties
                    .set_column_dictionary_enabled(column.into(), true)
                    .set_column_compression(column.into(), Compression::SNAPPY)
            },
        );
        let writer = parse_message_type(R::SCHEMA)
            .and_then(|schema| {
                SerializedFileWriter::new(draft, Arc::new(schema), Arc::new(properties.build()))
            })
            .map_err(|cause| fault(&path, cause))?;
        let labels = labels.map(|(body, channel)| (body.into(), channel)).collect();
        Ok(Self { writer, path, labels, waiting: Vec::new() })
    }

    pub fn append(&mut self, mut hits: &[R]) -> Result<()> {
        while !hits.is_empty() {
            let (now, later) = hits.split_at(hits.len().min(ROWS_PER_GROUP - self.waiting.len()));
            self.waiting.extend_from_slice(now);
            hits = later;
            if self.waiting.len() == ROWS_PER_GROUP {
                self.write_group().map_err(|cause| fault(&self.path, cause))?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        let written = if self.waiting.is_empty() { Ok(()) } else { self.write_group() };
        written
            .and_then(|()| self.writer.into_inner())
            .map_err(|cause| fault(&self.path, cause))?
            .commit()
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.writer.next_row_group()?;
        R::write(&self.waiting, &self.labels, &mut group)?;
        group.close()?;
        self.waiting.clear();
        Ok(())
    }
}

fn column<T: DataType, R>(
    group: &mut Group<'_>,
    hits: &[R],
    value: impl Fn(&R) -> T::T,
) -> Result<(), ParquetError> {
    let mut column =
        group.next_column()?.ok_or(ParquetError::General("a column too many".to_owned()))?;
    column.typed::<T>().write_batch(&hits.iter().map(value).collect::<Vec<_>>(), None, None)?;
    column.close()
}

fn fault(path: &Path, cause: ParquetError) -> Error {
    let cause = match cause {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    };
    Error::unwritable(path, cause)
}
