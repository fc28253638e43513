//! Traces the light of a run into its files of hits, with checkpoints on the way.

use std::path::Path;
use std::time::Instant;

use super::sink::FolderSink;
use crate::case::Case;
use crate::error::{Error, Result};
use crate::output::{Folder, HitFile, HitMark, SavedHits};
use crate::photon::{ChannelHit, Hit};
use crate::setup::light::LightSetup;
use crate::simulation::light_files::{CHANNELS, HITS};
use crate::simulation::{CaseNotes, ResumedTrace, Simulation, SolidLabel};

pub(super) const CHECKPOINT: &str = "light_checkpoint.npz";

/// A checkpoint whose files of hits have been found.
pub(super) struct ResumedLight {
    trace: ResumedTrace,
    hits: Option<SavedHits>,
    channels: Option<SavedHits>,
}

impl ResumedLight {
    pub fn open(case: &Case, light: &LightSetup, folder: &Path) -> Result<Self> {
        let mut trace = ResumedTrace::open(case, light, &folder.join(CHECKPOINT))?;
        let mut saved = |is_kept: bool, name| {
            is_kept.then(|| SavedHits::open(&mut trace.further, folder, name)).transpose()
        };
        let (hits, channels) =
            (saved(light.keeps_hits, HITS)?, saved(light.keeps_channels, CHANNELS)?);
        Ok(Self { trace, hits, channels })
    }

    /// The files that have been found to be the run's own.
    pub fn verified(&self) -> Vec<&'static str> {
        let files = [(&self.hits, HITS), (&self.channels, CHANNELS)].into_iter();
        let files = files.filter(|own| own.0.as_ref().is_some_and(SavedHits::is_in_file));
        files.map(|own| own.1).chain([CHECKPOINT]).collect()
    }
}

/// How far the files of hits were at the last snapshot.
struct Saved(Option<HitMark<Hit>>, Option<HitMark<ChannelHit>>);

struct Writer<'a, 'b> {
    simulation: &'a mut Simulation<FolderSink<'b>>,
    folder: &'a Folder,
    latest: Option<Saved>,
    /// They take a while, and most runs never need them.
    notes: Option<CaseNotes>,
}

/// `before` is called when an interruption already leaves a checkpoint.
pub(super) fn trace(
    simulation: &mut Simulation<FolderSink<'_>>,
    light: &LightSetup,
    resumed: Option<ResumedLight>,
    folder: &Folder,
    before: impl FnOnce(&mut Simulation<FolderSink<'_>>) -> Result<()>,
) -> Result<()> {
    let is_resumed = resumed.is_some();
    let (trace, hits, channels) =
        resumed.map_or((None, None, None), |own| (Some(own.trace), own.hits, own.channels));
    simulation.begin_saved_trace(trace)?;
    if !folder.is_owner() {
        return before(simulation).and_then(|()| simulation.finish_trace().map(drop));
    }
    match is_resumed {
        // An abort would remove the unfinished files, and the earlier hits with them.
        true => simulation.sink().abort.disable(),
        false => folder.remove(CHECKPOINT)?,
    }
    let solids = simulation.solids().to_vec();
    if light.keeps_hits {
        let (labels, paths) = (SolidLabel::of_solids(&solids), light.paths.as_deref());
        simulation.sink_mut().hits = Some(HitFile::going_on(
            &folder.claim(HITS)?,
            &labels,
            paths,
            hits.unwrap_or_default(),
        )?);
    }
    if light.keeps_channels {
        let labels = SolidLabel::of_channels(&solids);
        simulation.sink_mut().channel_hits = Some(HitFile::going_on(
            &folder.claim(CHANNELS)?,
            &labels,
            None,
            channels.unwrap_or_default(),
        )?);
    }
    let mut writer = Writer { simulation, folder, latest: None, notes: None };
    let outcome = match writer.trace(light, is_resumed, before) {
        Err(Error::Interrupted(_)) => writer.interrupt(),
        outcome => outcome.and_then(|()| writer.simulation.sink_mut().finish_hits()),
    };
    // After an error the unfinished files go now, before the report lists what there is.
    (simulation.sink_mut().hits, simulation.sink_mut().channel_hits) = (None, None);
    outcome
}

impl<'b> Writer<'_, 'b> {
    fn trace(
        &mut self,
        light: &LightSetup,
        is_resumed: bool,
        before: impl FnOnce(&mut Simulation<FolderSink<'b>>) -> Result<()>,
    ) -> Result<()> {
        self.note_snapshot()?;
        if light.checkpoints.is_some() && !is_resumed {
            self.write()?;
        }
        before(self.simulation)?;
        let mut written = Instant::now();
        while self.simulation.next_snapshot()? {
            self.note_snapshot()?;
            if light.checkpoints.is_some_and(|every| written.elapsed() >= every) {
                written = self.write().map(|()| Instant::now())?;
            }
        }
        if light.checkpoints.is_some() || is_resumed {
            self.write()?;
        }
        self.simulation.finish_trace().map(drop)
    }

    fn note_snapshot(&mut self) -> Result<()> {
        let sink = self.simulation.sink();
        let hits = sink.hits.as_ref().map(HitFile::mark).transpose()?;
        let channels = sink.channel_hits.as_ref().map(HitFile::mark).transpose()?;
        self.latest = Some(Saved(hits, channels));
        Ok(())
    }

    fn write(&mut self) -> Result<()> {
        let Some(Saved(hits, channels)) = &self.latest else { return Ok(()) };
        let snapshot = self.simulation.snapshot()?;
        let notes = self.notes.take().map_or_else(|| self.simulation.case_notes(), Ok)?;
        let (sink, mut further) = (self.simulation.sink_mut(), Vec::new());
        if let Some((file, mark)) = sink.hits.as_mut().zip(hits.as_ref()) {
            further.extend(file.save(mark)?.into_arrays(HITS));
        }
        if let Some((file, mark)) = sink.channel_hits.as_mut().zip(channels.as_ref()) {
            further.extend(file.save(mark)?.into_arrays(CHANNELS));
        }
        self.notes.insert(notes).save(&self.folder.claim(CHECKPOINT)?, &snapshot, &further)
    }

    /// Saves the last snapshot and all hits so far, and fails with the message that says so.
    fn interrupt(&mut self) -> Result<()> {
        self.simulation.sink().abort.disable();
        let written = self.write();
        self.simulation.sink_mut().finish_hits().and(written)?;
        let photons = self.simulation.snapshot()?.photons();
        let path = self.folder.claim(CHECKPOINT)?;
        Err(Error::Interrupted(format!(
            "; --resume goes on from photon {photons} with {}",
            path.display()
        )))
    }
}
