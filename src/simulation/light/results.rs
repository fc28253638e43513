//! What a trace gives, beside its hits.

use std::collections::BTreeMap;

use ndarray::{Array2, Array4};
use serde_json::Value as Json;

use crate::Columns;
use crate::photon::{
    Arrivals, HistogramArrays, IrradianceMap, Scored, ScoredMap, SensitivityMap, Tally, Track,
};

/// One placed copy of a body.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SolidLabel {
    /// The name of its body.
    pub body: String,
    /// The channel number of its placement.
    pub channel: i64,
    /// Its index among the scene's channels, if it can detect.
    pub index: Option<usize>,
}

impl SolidLabel {
    /// The labels for a [`HitFile`](crate::output::HitFile) of detected photons.
    pub fn of_solids(solids: &[Self]) -> Vec<(&str, i64)> {
        solids.iter().map(Self::label).collect()
    }

    /// The labels for one of hit channels, which are the solids that can detect.
    pub fn of_channels(solids: &[Self]) -> Vec<(&str, i64)> {
        solids.iter().filter(|solid| solid.index.is_some()).map(Self::label).collect()
    }

    fn label(&self) -> (&str, i64) {
        (&self.body, self.channel)
    }
}

/// The results of one trace, in SI. Those that the case does not ask for are `None` or empty.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct LightResults {
    /// The photons' fates and histories.
    pub tally: Tally,
    /// The photons that each [solid](crate::simulation::Simulation::solids) has detected.
    pub detected: Vec<u64>,
    /// The arrival times of the detected photons.
    pub arrivals: Arrivals,
    /// Their mean arrival time as seen from the first source, in each degree of azimuth from −180° and
    /// of elevation from −90°. It is NaN where none has arrived, and empty if no source was traced.
    pub arrival_map: Array2<f64>,
    /// The fluence rate on `[light.grid]` in W/m². Sources without a `power` have 1 W together.
    pub fluence_rate: Option<Scored>,
    /// The absorbed power on that grid in W/m³.
    pub absorbed_power: Option<Scored>,
    /// Each `[light.irradiance.*]` by its name.
    pub irradiance: BTreeMap<String, IrradianceMap>,
    /// The radiant intensity of `[light.far_field]` in W/sr, by the polar angle and the azimuth.
    pub far_field: Option<ScoredMap>,
    /// Each `[light.sensitivity.*]` by its name.
    pub sensitivities: BTreeMap<String, SensitivityMap>,
    /// A row for each of `light.bands`, with the columns of a run's `bands.csv`.
    pub bands: Option<Columns>,
    /// The counts of `[light.histogram]`.
    pub histogram: Option<HistogramArrays>,
    /// For `[light.likelihood]`, a row for each channel: `index`, the simulated `hits`, whether it
    /// was `observed`, and for an observed channel the `pdf` and its `uncertainty`.
    pub likelihood: Option<Columns>,
    /// The detection probabilities of `[light.map]`, indexed `[x, y, z, channel]`.
    pub light_map: Option<Array4<f64>>,
    /// The paths of `[light.tracks]`.
    pub tracks: Option<Vec<Track>>,
    /// The trace's seed, its number of events, and the power of its sources if they have one.
    pub(in crate::simulation) seed: u64,
    pub(super) events: u32,
    pub(super) power: Option<f64>,
    /// The `light` part of the summary.
    pub(in crate::simulation) summary: Json,
}
