//! Detected photons and hit channels as Parquet tables.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::{fmt, io, slice, thread};

use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Repetition, Type as Physical, ZstdLevel};
use parquet::column::writer::{
    ColumnCloseResult, ColumnWriter, get_column_writer, get_typed_column_writer_mut,
};
use parquet::data_type::{
    ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type,
};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesPtr};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::{SchemaDescriptor, Type};

use super::resumed_hits::SavedHits;
use super::{Background, create_at};
use crate::error::{Error, Result, require};
use crate::io::atomic_file::AtomicFile;
use crate::photon::{ChannelHit, Hit, HitPaths};

/// Both sizes are fixed, so that the file does not depend on the batch size. Columns are extracted
/// from chunks of rows that are small enough to stay in the cache.
const ROWS_PER_GROUP: usize = 1 << 18;
const ROWS_PER_CHUNK: usize = 1 << 11;
/// The most row groups that may be encoding or waiting for the disk at once.
const WAITING_GROUPS: usize = 8;

type ParquetResult<T = ()> = Result<T, ParquetError>;
/// Some of the rows of a batch, and the paths of all of its rows if the file has such columns.
type RowRange<R> = (Arc<Vec<R>>, Range<usize>, Option<Arc<HitPaths>>);

/// What a [`HitFile`] holds: a [`Hit`] or a [`ChannelHit`].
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
struct Encoder {
    schema: SchemaDescriptor,
    properties: WriterPropertiesPtr,
    bodies: Vec<String>,
    /// An index into `bodies`, and a channel.
    labels_by_index: Vec<(usize, i64)>,
}

impl Encoder {
    fn encode<R: Row>(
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
        for (range, paths) in group.iter().filter_map(|own| Some((own.1.clone(), own.2.as_ref()?)))
        {
            let (rows, first) = (Vec::from_iter(range), writers.len() - paths.lengths.ncols() - 1);
            let columns = &mut ColumnWriters(writers[first..].iter_mut());
            columns.put::<Int64Type, _>(&rows, |&row| paths.scatterings[row].into())?;
            for lengths in paths.lengths.columns() {
                columns.put::<FloatType, _>(&rows, |&row| lengths[row])?;
            }
        }
        let closed =
            writers.into_iter().map(ColumnWriter::close).collect::<ParquetResult<Vec<_>>>()?;
        let both = chunks.into_iter().zip(closed);
        both.map(|(chunk, closed)| Ok((chunk.into_inner()?.into(), closed))).collect()
    }
}

/// A Parquet file of hits, with the columns of a run's `hits.parquet` or `channels.parquet`.
///
/// Each row group is encoded by a thread of its own, and one more writes them in turn.
/// This is for hits that arrive in parts, as in a [`Sink`](crate::simulation::Sink).
#[must_use = "the file appears only when it is finished"]
pub struct HitFile<R> {
    writer: Background<SerializedFileWriter<AtomicFile>>,
    path: PathBuf,
    encoder: Arc<Encoder>,
    waiting: Vec<RowRange<R>>,
    /// The number of rows that the current group still lacks.
    missing: usize,
    /// The complete groups.
    groups: usize,
    /// The number of materials whose path lengths it has, if it has paths.
    materials: Option<usize>,
}

/// How far a [`HitFile`] was at some time: its complete groups, and the rows after those.
pub(crate) struct HitMark<R> {
    groups: usize,
    rows: Vec<R>,
    paths: HitPaths,
}

impl<R> fmt::Debug for HitFile<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HitFile({})", self.path.display())
    }
}

impl<R: HitRow> HitFile<R> {
    /// `labels` has the body and the channel number of each solid for a [`Hit`], or of each channel
    /// for a [`ChannelHit`]. [`SolidLabel`](crate::simulation::SolidLabel) makes both lists.
    pub fn create(path: impl AsRef<Path>, labels: &[(&str, i64)]) -> Result<Self> {
        Self::in_file(create_at(path.as_ref())?, labels, None, &SavedHits::default())
    }

    /// The file of a run, with what a checkpoint has `saved` of it, which may be nothing.
    pub(crate) fn going_on(
        path: &Path,
        labels: &[(&str, i64)],
        materials: Option<&[String]>,
        saved: SavedHits,
    ) -> Result<Self> {
        let mut file = Self::in_file(saved.reopen(path)?, labels, materials, &saved)?;
        let [rows, lengths, scatterings] = &saved.rest;
        let rows =
            bytemuck::pod_collect_to_vec::<u8, [u64; 8]>(rows).into_iter().map(R::from_words);
        let paths = materials.map(|own| {
            HitPaths::new(
                bytemuck::pod_collect_to_vec(lengths),
                bytemuck::pod_collect_to_vec(scatterings),
                own.len(),
            )
        });
        file.append_rows(&Arc::new(rows.collect()), paths.transpose()?.map(Arc::new)).map(|()| file)
    }

    fn in_file(
        file: AtomicFile,
        labels: &[(&str, i64)],
        materials: Option<&[String]>,
        saved: &SavedHits,
    ) -> Result<Self> {
        let path = file.path().to_owned();
        // Statistics let readers skip row groups only for the sort column, so only `event` has
        // them.
        let plain = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_column_statistics_enabled("event".into(), EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .set_column_encoding("photon".into(), Encoding::DELTA_BINARY_PACKED);
        let repeating = ["event", "body", "channel", "history"].into_iter();
        let properties = repeating.fold(plain, |properties, column| {
            properties.set_column_dictionary_enabled(column.into(), true)
        });
        // A GPU makes hits faster than a disk takes them. Byte-stream splitting of the real
        // numbers lets a third of the file compress away.
        let reals = ["time", "x", "y", "z", "dx", "dy", "dz", "wavelength", "charge"].into_iter();
        let lengths = Vec::from_iter(materials.into_iter().flatten().map(|own| path_column(own)));
        let reals = reals.map(str::to_owned).chain(lengths.iter().cloned());
        let properties = reals.fold(properties, |properties, column| {
            properties.set_column_encoding(vec![column].into(), Encoding::BYTE_STREAM_SPLIT)
        });
        let properties = Arc::new(properties.build());
        let begin = || {
            let schema = schema::<R>(materials.map(|_| &lengths[..]))?;
            let mut writer = SerializedFileWriter::new(file, schema.into(), properties.clone())?;
            saved.announce(&mut writer).map(|groups| (writer, groups))
        };
        let (writer, groups) = begin().map_err(|cause| fault(&path, cause))?;
        let runs = || labels.chunk_by(|a, b| a.0 == b.0);
        let labels_by_index =
            runs().enumerate().flat_map(|(n, run)| run.iter().map(move |own| (n, own.1)));
        let encoder = Arc::new(Encoder {
            schema: writer.schema_descr().clone(),
            properties,
            bodies: runs().map(|run| run[0].0.to_owned()).collect(),
            labels_by_index: labels_by_index.collect(),
        });
        let writer = Background::spawn(writer, WAITING_GROUPS);
        let (waiting, materials) = (Vec::new(), materials.map(<[_]>::len));
        Ok(Self { writer, path, encoder, waiting, missing: ROWS_PER_GROUP, groups, materials })
    }

    /// Adds rows. They are shared with the encoding threads, not copied.
    pub fn append(&mut self, rows: &Arc<Vec<R>>) -> Result<()> {
        self.append_rows(rows, None)
    }

    pub(crate) fn append_rows(
        &mut self,
        rows: &Arc<Vec<R>>,
        paths: Option<Arc<HitPaths>>,
    ) -> Result<()> {
        require!(
            rows.is_empty()
                || paths.as_ref().map(|own| own.lengths.dim())
                    == self.materials.map(|own| (rows.len(), own)),
            "{}: the paths do not match its columns, or the hits",
            self.path.display()
        );
        let mut done = 0;
        while done < rows.len() {
            let count = self.missing.min(rows.len() - done);
            self.waiting.push((rows.clone(), done..done + count, paths.clone()));
            (done, self.missing) = (done + count, self.missing - count);
            if self.missing == 0 {
                self.close_group()?;
            }
        }
        Ok(())
    }

    pub(crate) fn mark(&self) -> Result<HitMark<R>> {
        let mut mark =
            HitMark { groups: self.groups, rows: Vec::new(), paths: HitPaths::default() };
        for (rows, range, paths) in &self.waiting {
            mark.rows.extend(&rows[range.clone()]);
            paths.iter().try_for_each(|own| mark.paths.append(own, range.clone()))?;
        }
        Ok(mark)
    }

    /// What a checkpoint needs to go on from a mark. This waits for the disk.
    pub(crate) fn save(&mut self, mark: &HitMark<R>) -> Result<SavedHits> {
        let ((sender, saved), groups, path) = (sync_channel(1), mark.groups, self.path.clone());
        self.writer.submit(move |writer| {
            let _ =
                sender.send(SavedHits::of_groups(writer, groups).map_err(|own| fault(&path, own))?);
            Ok(())
        })?;
        let mut saved =
            saved.recv().or_else(|_| self.writer.finish().map(|_| SavedHits::default()))?;
        saved.rest = [
            bytemuck::cast_slice(&Vec::from_iter(mark.rows.iter().map(|own| own.to_words())))
                .to_vec(),
            mark.paths.lengths.iter().flat_map(|own| own.to_ne_bytes()).collect(),
            mark.paths.scatterings.iter().flat_map(|own| own.to_ne_bytes()).collect(),
        ];
        Ok(saved)
    }

    /// Waits for the encoding, and gives the file its name.
    pub fn finish(mut self) -> Result<()> {
        if !self.waiting.is_empty() {
            self.close_group()?;
        }
        self.writer.finish()?.into_inner().map_err(|cause| fault(&self.path, cause))?.commit()
    }

    fn close_group(&mut self) -> Result<()> {
        let (rows, encoder) = (std::mem::take(&mut self.waiting), self.encoder.clone());
        let (encoding, path) = (thread::spawn(move || encoder.encode(&rows)), self.path.clone());
        (self.missing, self.groups) = (ROWS_PER_GROUP, self.groups + 1);
        let write = |writer: &mut SerializedFileWriter<AtomicFile>| {
            let stopped =
                |_| ParquetError::General("the thread that encodes it has stopped".to_owned());
            let (columns, mut group) =
                (encoding.join().map_err(stopped)??, writer.next_row_group()?);
            columns
                .into_iter()
                .try_for_each(|(bytes, closed)| group.append_column(&bytes, closed))?;
            group.close().map(drop)
        };
        self.writer.submit(move |writer| write(writer).map_err(|cause| fault(&path, cause)))
    }
}

impl HitFile<Hit> {
    /// Like [`create`](Self::create), with the columns `scatterings` and `path_NAME` for each of
    /// these materials. Its rows then come by [`append_with_paths`](Self::append_with_paths).
    pub fn create_with_paths(
        path: impl AsRef<Path>,
        labels: &[(&str, i64)],
        materials: &[String],
    ) -> Result<Self> {
        Self::in_file(create_at(path.as_ref())?, labels, Some(materials), &SavedHits::default())
    }

    /// Like [`append`](Self::append), with a path for each hit.
    pub fn append_with_paths(&mut self, hits: &Arc<Vec<Hit>>, paths: &Arc<HitPaths>) -> Result<()> {
        self.append_rows(hits, Some(paths.clone()))
    }
}

/// The name of the column with the path lengths in a material.
pub(crate) fn path_column(material: &str) -> String {
    format!("path_{material}")
}

fn schema<R: Row>(lengths: Option<&[String]>) -> ParquetResult<Type> {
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

fn fault(path: &Path, cause: ParquetError) -> Error {
    let cause = match cause {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    };
    Error::unwritable(path, cause)
}
