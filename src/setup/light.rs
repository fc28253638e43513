//! The light of a case: its scene, its sources and what is scored.

use std::time::Duration;

use ndarray::{ArcArray, Array1, Ix3};

use super::Location;
use crate::field::Grid;
use crate::gdml::Gdml;
use crate::photon::{
    Bands, Bins, ChannelHit, Daq, Directions, Emission, Receiver, SceneBuilder, SchlierenCamera,
    Tracking, Window,
};

#[derive(Debug)]
pub(crate) struct LightSetup {
    pub location: Location,
    pub scene: SceneBuilder,
    /// The names in the results. Several bodies of a GDML file may share one.
    pub body_names: Vec<String>,
    /// The index of each body's name, and the channel of each of its placements.
    pub bodies: Vec<(usize, Vec<i64>)>,
    /// Its volumes are the first bodies.
    pub gdml: Option<Gdml>,
    pub sources: Vec<SourceSetup>,
    /// All sources together.
    pub emission: Emission,
    /// The power of all sources together, in watts.
    pub power: Option<f64>,
    pub seed: u64,
    pub max_steps: u32,
    pub tracking: Tracking,
    pub batch: Option<usize>,
    pub user_fields: Vec<UserField>,
    /// The fields of the flow that the materials name.
    pub flow_fields: Vec<String>,
    /// The number of flow steps between two traces.
    pub every: Option<u64>,
    pub daq: Option<DaqSetup>,
    pub map: Option<MapPoints>,
    pub tracks: Option<TrackChoice>,
    pub scoring: Option<ScoringGrid>,
    pub irradiance: Vec<ReceiverSetup>,
    pub far_field: Option<Directions>,
    pub sensitivities: Vec<SensitivitySetup>,
    pub bands: Option<Bands>,
    /// The materials in which the hits' path lengths are kept.
    pub paths: Option<Vec<String>>,
    pub stop: Option<StopAtError>,
    /// The time on the clock between two checkpoints.
    pub checkpoints: Option<Duration>,
    pub cameras: Vec<CameraSetup>,
    pub keeps_hits: bool,
    pub keeps_channels: bool,
    pub draws_pictures: bool,
}

#[derive(Debug)]
pub(crate) struct SourceSetup {
    pub name: String,
    pub location: Location,
    pub emission: Emission,
    /// Where it is, or where its first photon or step is.
    pub position: [f64; 3],
    /// Where its photons begin their way, if all do so at one point.
    pub start: Option<[f64; 3]>,
}

/// An array of the user's, which the formulas of materials may name.
#[derive(Debug)]
pub(crate) struct UserField {
    pub name: String,
    pub location: Location,
    pub corners: [[f64; 3]; 2],
    pub values: ArcArray<f64, Ix3>,
}

/// The data acquisition, and the analyses of its hits.
#[derive(Debug)]
pub(crate) struct DaqSetup {
    pub daq: Daq,
    /// The bins of time and of charge.
    pub histogram: Option<[Bins; 2]>,
    pub likelihood: Option<LikelihoodSetup>,
}

#[derive(Debug)]
pub(crate) struct LikelihoodSetup {
    pub location: Location,
    pub window: Window,
    pub observed: Vec<ChannelHit>,
    /// Whether the hits' `channel` is already the scene's index, and not a placement's number.
    pub is_indexed: bool,
}

/// The coordinates of a light map's points along each axis.
#[derive(Debug)]
pub(crate) struct MapPoints(pub [Array1<f64>; 3]);

impl MapPoints {
    /// The shift from a position to each point, with z varying fastest.
    pub fn shifts(&self, from: [f64; 3]) -> Vec<[f64; 3]> {
        let [xs, ys, zs] = &self.0;
        let plane = |x: f64| {
            ys.iter()
                .flat_map(move |y| zs.iter().map(move |z| [x - from[0], y - from[1], z - from[2]]))
        };
        xs.iter().copied().flat_map(plane).collect()
    }
}

/// The photons of one event whose tracks are recorded.
#[derive(Debug)]
pub(crate) struct TrackChoice {
    pub location: Location,
    pub event: u32,
    pub photons: ChosenPhotons,
}

#[derive(Debug)]
pub(crate) enum ChosenPhotons {
    Numbers(Vec<u64>),
    /// This many photons, spread evenly over the event.
    Spread(u64),
}

impl ChosenPhotons {
    /// Their numbers in an event with the given number of photons.
    pub fn among(&self, all: u64) -> Vec<u64> {
        match *self {
            Self::Numbers(ref numbers) => numbers.clone(),
            Self::Spread(count) => {
                (0..count.min(all)).map(|n| n * (all / count.min(all))).collect()
            }
        }
    }
}

/// The grid on which the fluence is scored.
#[derive(Debug)]
pub(crate) struct ScoringGrid {
    pub location: Location,
    pub grid: Grid,
    pub gates: Option<Bins>,
    pub absorbed: bool,
    pub groups: u64,
}

/// Where the irradiance is scored.
#[derive(Debug)]
pub(crate) struct ReceiverSetup {
    pub name: String,
    /// The name of its files in a folder of results, without their endings.
    pub file_stem: String,
    pub location: Location,
    pub receiver: Receiver,
}

impl ReceiverSetup {
    pub fn file_name(&self) -> String {
        match self.receiver {
            Receiver::Plane(_) => format!("{}.npz", self.file_stem),
            Receiver::Body(_) => format!("{}.vtp", self.file_stem),
        }
    }
}

#[derive(Debug)]
pub(crate) struct SensitivitySetup {
    pub name: String,
    pub file_stem: String,
    pub location: Location,
    /// The name of a body, and the channel of one of its placements.
    pub detector: String,
    pub channel: Option<i64>,
    pub source: Option<usize>,
    pub gate: Option<[f64; 2]>,
    pub grid: Grid,
}

/// The relative error of a result at which a trace ends.
#[derive(Debug)]
pub(crate) struct StopAtError {
    pub location: Location,
    pub error: f64,
    /// The result's key in the summary.
    pub name: String,
    pub goal: Goal,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Goal {
    /// The weight with this bit of the history.
    Fate(u32),
    /// The photons that the body with this index among the names has detected.
    Body(usize),
    Material(String),
    Irradiance(usize, OverCells),
    AbsorbedPower,
    FarField,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum OverCells {
    Mean,
    Least,
    Greatest,
}

#[derive(Debug)]
pub(crate) struct CameraSetup {
    pub name: String,
    pub location: Location,
    pub camera: SchlierenCamera,
}

impl LightSetup {
    /// Whether any result is scaled by the sources' power.
    pub fn scores_power(&self) -> bool {
        self.scoring.is_some() || !self.irradiance.is_empty() || self.far_field.is_some()
    }

    /// With a GDML file, the path of each solid. That of a body which the case adds is empty.
    pub fn placement_paths(&self) -> Option<impl Iterator<Item = &str>> {
        let placements = self.gdml.as_ref()?.volumes().iter().flat_map(|own| own.placements());
        Some(placements.map(|own| own.path()).chain(std::iter::repeat("")))
    }
}
