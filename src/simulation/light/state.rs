//! Light on its devices.

use std::collections::HashSet;
use std::sync::Arc;

use super::analysis::Analysis;
use super::arrivals::BackgroundSums;
use super::cameras::{Photograph, photograph};
use super::counts::Counts;
use super::interruption::require_uninterrupted;
use super::results::{LightResults, SolidLabel};
use crate::error::Result;
use crate::photon::{Batches, Exposure, Fluence, Scene, Track, Transport};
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
    pub(super) fluence: Option<Fluence>,
    pub(super) exposures: Vec<Exposure>,
    /// The first trace is allocated with the set-up, so that a lack of memory shows before any work.
    pub(super) allocated: Option<Allocated>,
    pub(super) open_trace: Option<OpenTrace>,
    pub results: Option<LightResults>,
    /// The last final photographs.
    pub photographs: Vec<Photograph>,
    /// The flow's step at the last trace.
    pub traced_at: u64,
    /// The materials whose index has been found to jump.
    pub(super) jumping: HashSet<String>,
}

/// The resources that one trace consumes.
pub(super) struct Allocated {
    /// `None` for a light map, which allocates its own batches.
    pub batches: Option<Batches>,
    pub analysis: Option<Analysis>,
}

/// A trace that has begun.
pub(super) struct OpenTrace {
    pub transport: Transport,
    /// The power of all its photons, in watts.
    pub power: Option<f64>,
    /// `None` for a light map, and after the last batch.
    pub batches: Option<Batches>,
    pub analysis: Option<Analysis>,
    pub counts: Counts,
    pub sums: BackgroundSums,
    /// The first event that is not complete.
    pub next_event: u32,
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
        let batches = setup.map.is_none().then(|| transport.clone().batches());
        Ok(Allocated { batches: setup.location.wrap(batches.transpose())?, analysis })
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
