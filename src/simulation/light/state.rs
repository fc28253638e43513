//! Light on its devices.

use std::sync::Arc;

use super::analysis::Analysis;
use super::cameras::{Photograph, photograph};
use super::interruption::require_uninterrupted;
use super::results::{LightResults, SolidLabel};
use crate::error::Result;
use crate::photon::{Batches, Exposure, Fluence, Scene, Track, Transport};
use crate::schedule::Watch;
use crate::setup::light::LightSetup;
use crate::simulation::sink::Sink;

pub(in crate::simulation) struct LightState {
    pub setup: Arc<LightSetup>,
    pub(super) scene: Scene,
    pub solids: Vec<SolidLabel>,
    pub(super) transport: Transport,
    pub(super) fluence: Option<Fluence>,
    pub(super) exposures: Vec<Exposure>,
    /// The first trace is allocated with the set-up, so that a lack of memory shows before any work.
    pub(super) allocated: Option<Allocated>,
    pub results: Option<LightResults>,
    /// The flow's step at the last trace.
    pub traced_at: u64,
}

/// The resources that one trace consumes.
pub(super) struct Allocated {
    /// `None` for a light map, which allocates its own batches.
    pub batches: Option<Batches>,
    pub analysis: Option<Analysis>,
}

impl LightState {
    /// Whether the last trace went through a flow that has advanced since, to this step.
    pub fn is_outdated(&self, step: u64) -> bool {
        self.results.is_some() && !self.setup.flow_fields.is_empty() && self.traced_at != step
    }

    pub(super) fn allocate(&self) -> Result<Allocated> {
        let Self { setup, scene, solids, transport, .. } = self;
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
