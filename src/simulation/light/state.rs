//! Light on its devices.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value as Json;

use super::analysis::Analysis;
use super::arrivals::BackgroundSums;
use super::cameras::{Photograph, photograph};
use super::counts::{Counts, Mark};
use super::interruption::require_uninterrupted;
use super::results::{LightResults, SolidLabel};
use super::scorers::Scorers;
use super::snapshot::Snapshot;
use super::stop::StopTest;
use crate::error::Result;
use crate::photon::{Batches, Exposure, LightMap, Position, Scene, Track, Transport};
use crate::schedule::Watch;
use crate::setup::light::LightSetup;
use crate::simulation::log::Log;
use crate::simulation::sink::Sink;

pub(in crate::simulation) struct LightState {
    pub setup: Arc<LightSetup>,
    pub scene: Scene,
    /// The scenes of the other workers.
    pub(super) other_scenes: Vec<Scene>,
    pub solids: Vec<SolidLabel>,
    pub(super) transport: Transport,
    pub(super) scorers: Scorers,
    pub(super) exposures: Vec<Exposure>,
    /// The first trace is allocated with the set-up, so that a lack of memory shows before any work.
    pub(super) allocated: Option<Allocated>,
    pub(super) open_trace: Option<OpenTrace>,
    /// What the next trace goes on from.
    pub(super) resumed: Option<Snapshot>,
    /// The latest of the last trace.
    pub snapshot: Option<Arc<Snapshot>>,
    pub results: Option<LightResults>,
    /// The figures of a trace that has ended without results.
    pub unfinished: Option<Json>,
    /// The last final photographs.
    pub photographs: Vec<Photograph>,
    /// The flow's step at the last trace.
    pub traced_at: u64,
    /// The materials whose index has been found to jump.
    pub(super) jumping: HashSet<String>,
}

/// The resources that one trace consumes.
pub(super) struct Allocated {
    pub batches: Batches,
    pub analysis: Option<Analysis>,
    pub map: Option<LightMap>,
}

/// A trace that has begun.
pub(super) struct OpenTrace {
    pub transport: Transport,
    /// The power of all its photons, in watts.
    pub power: Option<f64>,
    /// `None` after the last batch.
    pub batches: Option<Batches>,
    pub analysis: Option<Analysis>,
    pub counts: Counts,
    pub sums: BackgroundSums,
    /// The first event that is not complete.
    pub next_event: u32,
    pub map: Option<LightMap>,
    /// Where the batches last paused, and while they run when they went on from there.
    pub position: Position,
    pub leg: Option<Mark>,
    pub stop: Option<StopTest>,
    pub takes_snapshots: bool,
    /// The time of the last of those.
    pub snapped: Instant,
    /// The photons of the checkpoint that it has come from.
    pub resumed_from: Option<u64>,
}

impl LightState {
    /// Whether the last trace went through a flow that has advanced since, to this step.
    pub fn is_outdated(&self, step: u64) -> bool {
        self.results.is_some() && !self.setup.flow_fields.is_empty() && self.traced_at != step
    }

    /// Warns once of each material whose index jumps, with the flow as light sees it now.
    pub fn review_index(&mut self, log: &mut Log<'_>) -> Result<()> {
        for jump in self.setup.location.wrap(self.scene.index_jumps())? {
            if self.jumping.insert(jump.material.clone()) {
                log.warn(format_args!(
                    "{jump}. Light crosses a formula's jump as a gradient, without Fresnel reflection and on a displaced path. For an interface use a body, or labels with `shape.type = \"voxels\"`; for a gradient use a smaller `cell`"
                ));
            }
        }
        Ok(())
    }

    pub(super) fn allocate(&self, transport: &Transport) -> Result<Allocated> {
        let Self { setup, scene, solids, .. } = self;
        let analysis =
            setup.daq.as_ref().map(|daq| Analysis::new(daq, scene, solids)).transpose()?;
        if setup.map.is_some() && scene.channels().is_empty() {
            let cause = "a light map needs channels; give a body a surface that has `detect`";
            return Err(setup.location.error(cause));
        }
        let mapped = setup.map.as_ref().map(|_| LightMap::new(transport.clone()));
        let (map, mapping) = setup.location.wrap(mapped.transpose())?.unzip();
        let batches = mapping.unwrap_or_else(|| transport.clone()).batches();
        Ok(Allocated { batches: setup.location.wrap(batches)?, analysis, map })
    }

    /// Sums counts by solid into those by the name of the body.
    pub(super) fn by_body<T: Copy + Default + std::ops::AddAssign>(
        &self,
        by_solid: impl IntoIterator<Item = T>,
    ) -> Vec<T> {
        let mut sums = vec![T::default(); self.setup.body_names.len()];
        for (solid, own) in self.scene.solids().iter().zip(by_solid) {
            sums[self.setup.bodies[solid.body].0] += own;
        }
        sums
    }

    pub fn photographs(&self, watch: Watch<'_>) -> Result<Vec<Photograph>> {
        self.setup.location.wrap(self.scene.sync())?;
        let cameras = self.setup.cameras.iter().zip(&self.exposures);
        cameras.map(|(camera, exposure)| photograph(camera, exposure, watch)).collect()
    }
}

pub(super) fn record_tracks(
    setup: &LightSetup,
    transport: &Transport,
    sink: &dyn Sink,
) -> Result<Option<Vec<Track>>> {
    let tracks = setup.tracks.as_ref().map(|choice| {
        let watch = &mut |_| require_uninterrupted(sink);
        choice.location.wrap(transport.tracks_watched(
            choice.event,
            |all| choice.photons.among(all),
            watch,
        ))
    });
    tracks.transpose()
}
