//! Detected photons and hit channels as Parquet tables.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::{fmt, io, thread};

use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::hit_rows::{Encoder, HitRow, RowRange, path_column, schema};
use super::resumed_hits::SavedHits;
use super::{Background, create_at};
use crate::error::{Error, Result, require};
use crate::io::atomic_file::AtomicFile;
use crate::photon::{Hit, HitPaths};

/// It is fixed, so that the file does not depend on the batch size.
const ROWS_PER_GROUP: usize = 1 << 18;
/// The most row groups that may be encoding or waiting for the disk at once.
const WAITING_GROUPS: usize = 8;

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
    /// for a [`ChannelHit`](crate::photon::ChannelHit). [`SolidLabel`](crate::simulation::SolidLabel) makes both lists.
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

fn fault(path: &Path, cause: ParquetError) -> Error {
    let cause = match cause {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    };
    Error::unwritable(path, cause)
}
