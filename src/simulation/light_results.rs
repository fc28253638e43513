//! Traces a simulation's light, and returns the results as values.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::light::{
    CaseNotes, LightResults, LightState, Photograph, ResumedTrace, Snapshot, SolidLabel,
    TraceOptions, require_uninterrupted,
};
use super::log::{Log, Topic};
use super::sink::Sink;
use super::state::{Simulation, lacks};
use crate::error::{Result, invalid, require};
use crate::output::{HitFile, HitRow};
use crate::photon::{ChannelHit, Emission, Hit, HitPaths, Scene};

impl<S: Sink> Simulation<S> {
    /// Traces all events of the light, through the flow as it is now. The hits go to the sink.
    ///
    /// Each trace replaces the last, and has the same random numbers.
    pub fn trace(&mut self) -> Result<&LightResults> {
        self.open_trace(TraceOptions::default())?;
        self.finish_trace()
    }

    /// Like [`trace`](Self::trace), with other random numbers.
    pub fn trace_with_seed(&mut self, seed: u64) -> Result<&LightResults> {
        self.open_trace(TraceOptions { seed: Some(seed), ..TraceOptions::default() })?;
        self.finish_trace()
    }

    /// Like [`trace`](Self::trace), with these photons in place of the case's sources. The same seed
    /// gives the same random numbers, so independent calls need different ones.
    pub fn propagate(&mut self, photons: Emission, seed: u64) -> Result<&LightResults> {
        self.open_trace(TraceOptions {
            photons: Some(photons),
            seed: Some(seed),
            ..TraceOptions::default()
        })?;
        self.finish_trace()
    }

    /// Begins a trace that [`next_events`](Self::next_events) continues, with other photons or
    /// another seed if they are given. It ends any trace that is open.
    pub fn begin_trace(&mut self, photons: Option<Emission>, seed: Option<u64>) -> Result<()> {
        self.open_trace(TraceOptions { photons, seed, is_by_event: true, takes_snapshots: false })
    }

    /// Traces some more events, and returns their numbers unless none was left. The sink has then
    /// got all their hits and none of a later event, so it can pass them on in bounded memory.
    pub fn next_events(&mut self) -> Result<Option<Range<u32>>> {
        self.with_light(LightState::next_events)
    }

    /// Traces the rest of an open trace, and returns its results.
    pub fn finish_trace(&mut self) -> Result<&LightResults> {
        self.with_light(LightState::finish_trace)?;
        self.light_results()
    }

    /// Begins the case's trace with snapshots, so that it can be saved whenever it is interrupted.
    pub(crate) fn begin_saved_trace(&mut self, resumed: Option<ResumedTrace>) -> Result<()> {
        self.light.iter_mut().zip(resumed).for_each(|(light, trace)| light.resume(trace));
        self.open_trace(TraceOptions { takes_snapshots: true, ..TraceOptions::default() })
    }

    /// Traces until the next snapshot has been taken. Returns false if the trace has ended first.
    pub(crate) fn next_snapshot(&mut self) -> Result<bool> {
        self.with_light(LightState::next_snapshot)
    }

    pub(crate) fn snapshot(&self) -> Result<Arc<Snapshot>> {
        self.light()?.snapshot.clone().ok_or_else(|| {
            invalid!("there is no trace to save; give the case [light.checkpoint], and trace its own sources with its own seed")
        })
    }

    pub(crate) fn case_notes(&self) -> Result<CaseNotes> {
        CaseNotes::new(&self.case, &self.light()?.setup)
    }

    fn open_trace(&mut self, options: TraceOptions) -> Result<()> {
        self.show_flow_to_light()?;
        let step = self.steps();
        self.with_light(|light, log| {
            light.begin_trace(options, log).map(|()| light.traced_at = step)
        })?;
        self.warnings.forget(Topic::Light);
        Ok(())
    }

    fn with_light<T>(
        &mut self,
        work: impl FnOnce(&mut LightState, &mut Log<'_>) -> Result<T>,
    ) -> Result<T> {
        let light = self.light.as_mut().ok_or_else(|| lacks("light"))?;
        work(light, &mut self.warnings.log(Topic::Light, &mut self.sink))
    }

    /// The seed of the case's light.
    pub fn seed(&self) -> Result<u64> {
        Ok(self.light()?.setup.seed)
    }

    /// The scene on the first device, to cast rays through it.
    pub fn scene(&self) -> Result<&Scene> {
        Ok(&self.light()?.scene)
    }

    /// The results of the last trace. Of several ranks, only the first has any.
    pub fn light_results(&self) -> Result<&LightResults> {
        let results = self.light()?.results.as_ref();
        results.ok_or_else(|| invalid!("the light has not been traced; call `trace` first"))
    }

    /// The body and the channel of each solid in the scene. A [`Hit`]'s `solid` is an index into
    /// this.
    pub fn solids(&self) -> &[SolidLabel] {
        self.light.as_ref().map_or(&[], |light| &light.solids)
    }

    /// Takes a picture with each `[light.camera.*]`, of the flow as it is now. Of several ranks, only
    /// the first gets them.
    pub fn photographs(&mut self) -> Result<Vec<Photograph>> {
        self.show_flow_to_light()?;
        self.light()?.photographs(&mut |_| Ok(()))
    }

    /// Takes the pictures, and puts their warnings into the summary in place of earlier ones. The
    /// sink can interrupt this.
    pub fn final_photographs(&mut self) -> Result<Vec<Photograph>> {
        self.show_flow_to_light()?;
        let photographs = self.light()?.photographs(&mut |_| require_uninterrupted(&self.sink))?;
        self.warnings.forget(Topic::Cameras);
        let mut log = self.warnings.log(Topic::Cameras, &mut self.sink);
        photographs.iter().flat_map(|own| &own.warning).for_each(|warning| log.warn(warning));
        self.light.iter_mut().for_each(|light| light.photographs = photographs.clone());
        Ok(photographs)
    }

    fn light(&self) -> Result<&LightState> {
        self.light.as_ref().ok_or_else(|| lacks("light"))
    }

    fn show_flow_to_light(&mut self) -> Result<()> {
        if self.flow.is_some() {
            self.with_flow(|flow, _| flow.lattice.gather_fields().run())?;
        }
        let log = &mut self.warnings.log(Topic::IndexJumps, &mut self.sink);
        let light = self.light.as_mut().filter(|light| !light.setup.flow_fields.is_empty());
        light.map_or(Ok(()), |light| light.review_index(log))
    }
}

impl Simulation {
    /// The detected photons of the last trace, ordered by event and number.
    pub fn hits(&self) -> Result<&[Hit]> {
        require!(
            self.light()?.setup.keeps_hits,
            "the case keeps no hits: it has no source, or a light map, or `light.output.hits = false`"
        );
        self.light_results().map(|_| self.sink.kept_hits())
    }

    /// The partial path lengths of those hits, in the materials of `light.output.paths`.
    pub fn hit_paths(&self) -> Result<&HitPaths> {
        require!(self.light()?.setup.paths.is_some(), "the case has no `light.output.paths`");
        self.hits().map(|_| self.sink.kept_paths())
    }

    /// The channels that were hit in each event of the last trace. A hit's `channel` is the `index` of
    /// one of the [`solids`](Self::solids).
    pub fn channel_hits(&self) -> Result<&[ChannelHit]> {
        require!(
            self.light()?.setup.keeps_channels,
            "the case keeps no channels: it has no [light.daq], or `light.output.channels = false`"
        );
        self.light_results().map(|_| self.sink.kept_channel_hits())
    }

    /// Writes the [`hits`](Self::hits) as Parquet, with the columns of a run's `hits.parquet`.
    pub fn write_hits(&self, path: impl AsRef<Path>) -> Result<()> {
        let (labels, hits) = (SolidLabel::of_solids(self.solids()), self.hits()?);
        let Some(materials) = &self.light()?.setup.paths else {
            return write_parquet(HitFile::create(path, &labels)?, hits, None);
        };
        write_parquet(
            HitFile::create_with_paths(path, &labels, materials)?,
            hits,
            Some(self.hit_paths()?),
        )
    }

    /// Writes the [`channel_hits`](Self::channel_hits), like a run's `channels.parquet`.
    pub fn write_channel_hits(&self, path: impl AsRef<Path>) -> Result<()> {
        let hits = self.channel_hits()?;
        write_parquet(HitFile::create(path, &SolidLabel::of_channels(self.solids()))?, hits, None)
    }
}

fn write_parquet<R: HitRow>(
    mut file: HitFile<R>,
    rows: &[R],
    paths: Option<&HitPaths>,
) -> Result<()> {
    // The encoders need rows of their own, so only a part is copied at a time.
    const PART: usize = 1 << 18;
    for (part, first) in rows.chunks(PART).zip((0..).step_by(PART)) {
        let mut own = HitPaths::default();
        paths.iter().try_for_each(|all| own.append(all, first..first + part.len()))?;
        file.append_rows(&Arc::new(part.to_vec()), paths.map(|_| own.into()))?;
    }
    file.finish()
}
