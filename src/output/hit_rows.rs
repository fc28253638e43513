//! The columns of the Parquet tables of hits, and the encoding of one row group.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Repetition, Type as Physical};
use parquet::column::writer::{
    ColumnCloseResult, ColumnWriter, get_column_writer, get_typed_column_writer_mut,
};
use parquet::data_type::{
    ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type,
};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::{SchemaDescriptor, Type};

use crate::photon::{ChannelHit, Hit, HitPaths};

/// Columns are extracted from chunks of rows that are small enough to stay in the cache. The size is
/// fixed, so that the file does not depend on the batch size.
const ROWS_PER_CHUNK: usize = 1 << 11;

type ParquetResult<T = ()> = Result<T, ParquetError>;
/// Some of the rows of a batch, and the paths of all of its rows if the file has such columns.
pub(super) type RowRange<R> = (Arc<Vec<R>>, Range<usize>, Option<Arc<HitPaths>>);

/// What a [`HitFile`](super::HitFile) holds: a [`Hit`] or a [`ChannelHit`].
pub trait HitRow: Row {}

impl HitRow for Hit {}
impl HitRow for ChannelHit {}

/// This cannot be named outside the crate, which seals [`HitRow`].
pub trait Row: Copy + Send + Sync + 'static {
    const SCHEMA: &str;

    /// The index of its label.
    fn label(&self) -> usize;

    /// The form that it has in a checkpoint.
    fn to_words(self) -> [u64; 8];

    fn from_words(words: [u64; 8]) -> Self;

    fn write(
        rows: &[Self],
        labels: &Labels<'_>,
        columns: &mut ColumnWriters<'_, '_>,
    ) -> ParquetResult;
}

impl Row for Hit {
    const SCHEMA: &str = "message hits {
        required int64 event; required int64 photon;
        required binary body (UTF8); required int64 channel;
        required float time; required double x; required double y; required double z;
        required float dx; required float dy; required float dz;
        required float wavelength; required int32 history;
    }";

    fn label(&self) -> usize {
        self.solid as usize
    }

    fn to_words(self) -> [u64; 8] {
        Hit::to_words(self)
    }

    fn from_words(words: [u64; 8]) -> Self {
        Hit::from_words(words)
    }

    fn write(
        hits: &[Self],
        solids: &Labels<'_>,
        columns: &mut ColumnWriters<'_, '_>,
    ) -> ParquetResult {
        columns.put::<Int64Type, _>(hits, |hit| hit.event.into())?;
        columns.put::<Int64Type, _>(hits, |hit| hit.number as i64)?;
        columns.put::<ByteArrayType, _>(hits, |hit| solids.body(hit.label()))?;
        columns.put::<Int64Type, _>(hits, |hit| solids.channel(hit.label()))?;
        columns.put::<FloatType, _>(hits, |hit| hit.time)?;
        (0..3).try_for_each(|k| columns.put::<DoubleType, _>(hits, |hit| hit.position[k]))?;
        (0..3).try_for_each(|k| columns.put::<FloatType, _>(hits, |hit| hit.direction[k]))?;
        columns.put::<FloatType, _>(hits, |hit| hit.wavelength)?;
        columns.put::<Int32Type, _>(hits, |hit| hit.history as i32)
    }
}

impl Row for ChannelHit {
    const SCHEMA: &str = "message channels {
        required int64 event; required int32 take;
        required binary body (UTF8); required int64 channel; required int32 index;
        required float time; required float charge; required int32 history;
    }";

    fn label(&self) -> usize {
        self.channel
    }

    fn to_words(self) -> [u64; 8] {
        let Self { event, take, channel, time, charge, history } = self;
        [event, take, channel as u32, time.to_bits(), charge.to_bits(), history, 0, 0]
            .map(u64::from)
    }

    fn from_words(words: [u64; 8]) -> Self {
        let [event, take, channel, time, charge, history, ..] = words.map(|own| own as u32);
        let [time, charge] = [time, charge].map(f32::from_bits);
        Self { event, take, channel: channel as usize, time, charge, history }
    }

    fn write(
        hits: &[Self],
        channels: &Labels<'_>,
        columns: &mut ColumnWriters<'_, '_>,
    ) -> ParquetResult {
        columns.put::<Int64Type, _>(hits, |hit| hit.event.into())?;
        columns.put::<Int32Type, _>(hits, |hit| hit.take as i32)?;
        columns.put::<ByteArrayType, _>(hits, |hit| channels.body(hit.label()))?;
        columns.put::<Int64Type, _>(hits, |hit| channels.channel(hit.label()))?;
        columns.put::<Int32Type, _>(hits, |hit| hit.channel as i32)?;
        columns.put::<FloatType, _>(hits, |hit| hit.time)?;
        columns.put::<FloatType, _>(hits, |hit| hit.charge)?;
        columns.put::<Int32Type, _>(hits, |hit| hit.history as i32)
    }
}

/// The writers of the columns that have not yet received the current rows, in schema order.
#[allow(missing_debug_implementations)]
pub struct ColumnWriters<'a, 'b>(slice::IterMut<'a, ColumnWriter<'b>>);

impl ColumnWriters<'_, '_> {
    fn put<T: DataType, R>(&mut self, rows: &[R], value: impl Fn(&R) -> T::T) -> ParquetResult {
        let column = self.0.next().ok_or_else(|| {
            ParquetError::General("a row has more columns than the schema".to_owned())
        })?;
        let values: Vec<_> = rows.iter().map(value).collect();
        get_typed_column_writer_mut::<T>(column).write_batch(&values, None, None).map(drop)
    }
}

/// The body and the channel of each solid or channel that rows refer to.
#[derive(Debug)]
pub struct Labels<'a> {
    /// Each thread has its own copy, since every row updates the reference count of a name.
    bodies: Vec<ByteArray>,
    labels_by_index: &'a [(usize, i64)],
}

impl Labels<'_> {
    fn body(&self, index: usize) -> ByteArray {
        self.bodies[self.labels_by_index[index].0].clone()
    }

    fn channel(&self, index: usize) -> i64 {
        self.labels_by_index[index].1
    }
}

/// The data needed to encode a group of rows.
pub(super) struct Encoder {
    pub schema: SchemaDescriptor,
    pub properties: WriterPropertiesPtr,
    pub bodies: Vec<String>,
    /// An index into `bodies`, and a channel.
    pub labels_by_index: Vec<(usize, i64)>,
}

impl Encoder {
    pub fn encode<R: Row>(
        &self,
        group: &[RowRange<R>],
    ) -> ParquetResult<Vec<(Bytes, ColumnCloseResult)>> {
        let bodies = self.bodies.iter().map(|name| name.as_str().into()).collect();
        let (labels, kinds) =
            (Labels { bodies, labels_by_index: &self.labels_by_index }, self.schema.columns());
        let mut chunks: Vec<_> = kinds.iter().map(|_| TrackedWrite::new(Vec::new())).collect();
        let writers = kinds.iter().zip(&mut chunks).map(|(kind, chunk)| {
            let pages = Box::new(SerializedPageWriter::new(chunk));
            get_column_writer(kind.clone(), self.properties.clone(), pages)
        });
        let (mut writers, mut chunk_rows): (Vec<_>, _) = (writers.collect(), Vec::new());
        let mut rows = group.iter().flat_map(|(rows, range, _)| &rows[range.clone()]).peekable();
        while rows.peek().is_some() {
            chunk_rows.clear();
            chunk_rows.extend(rows.by_ref().take(ROWS_PER_CHUNK));
            if let Some(index) =
                chunk_rows.iter().map(R::label).find(|&n| n >= self.labels_by_index.len())
            {
                return Err(ParquetError::General(format!(
                    "a hit refers to label {index}, which is missing"
                )));
            }
            R::write(&chunk_rows, &labels, &mut ColumnWriters(writers.iter_mut()))?;
        }
        let paths = group.iter().filter_map(|own| Some((own.1.clone(), own.2.as_deref()?)));
        let paths =
            Vec::from_iter(paths.flat_map(|(rows, paths)| rows.map(move |row| (row, paths))));
        for rows in paths.chunks(ROWS_PER_CHUNK) {
            let materials = rows[0].1.lengths.ncols();
            let first = writers.len() - materials - 1;
            let columns = &mut ColumnWriters(writers[first..].iter_mut());
            columns.put::<Int64Type, _>(rows, |(row, own)| own.scatterings[*row].into())?;
            for n in 0..materials {
                columns.put::<FloatType, _>(rows, |(row, own)| own.lengths[[*row, n]])?;
            }
        }
        let closed =
            writers.into_iter().map(ColumnWriter::close).collect::<ParquetResult<Vec<_>>>()?;
        let both = chunks.into_iter().zip(closed);
        both.map(|(chunk, closed)| Ok((chunk.into_inner()?.into(), closed))).collect()
    }
}

/// The name of the column with the path lengths in a material.
pub(crate) fn path_column(material: &str) -> String {
    format!("path_{material}")
}

pub(super) fn schema<R: Row>(lengths: Option<&[String]>) -> ParquetResult<Type> {
    let usual = parse_message_type(R::SCHEMA)?;
    let column = |name, kind| {
        Type::primitive_type_builder(name, kind)
            .with_repetition(Repetition::REQUIRED)
            .build()
            .map(Arc::new)
    };
    let further = lengths.into_iter().flat_map(|all| {
        [column("scatterings", Physical::INT64)]
            .into_iter()
            .chain(all.iter().map(|own| column(own, Physical::FLOAT)))
    });
    let fields = usual.get_fields().iter().cloned().map(Ok).chain(further);
    Type::group_type_builder(usual.name())
        .with_fields(fields.collect::<ParquetResult<_>>()?)
        .build()
}
