//! The state of a trace between two batches, from which it can go on with the same results.

use serde::{Deserialize, Serialize};

use super::analysis::AnalysisSums;
use super::arrivals::ArrivalSums;
use super::counts::Totals;
use crate::photon::{EarlierPhotons, Position};

/// The names of the fields are part of the checkpoint's format.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub(super) position: Position,
    /// See [`EarlierPhotons`].
    pub(super) earlier: Option<EarlierPhotons>,
    pub(super) totals: Totals,
    pub(super) arrivals: ArrivalSums,
    pub(super) analysis: Option<AnalysisSums>,
    /// The content of each of `OpenTrace::buffers`, and any light map. Before the first photon there
    /// is none.
    #[serde(skip)]
    pub(super) arrays: Vec<Vec<u8>>,
}

impl Snapshot {
    pub fn photons(&self) -> u64 {
        self.totals.tally.photons()
    }

    pub(super) fn without_arrays(&self) -> Self {
        let Self { position, earlier, totals, arrivals, analysis, .. } = self;
        let (earlier, totals, arrivals, analysis) =
            (earlier.clone(), totals.clone(), arrivals.clone(), analysis.clone());
        Self { position: *position, earlier, totals, arrivals, analysis, arrays: Vec::new() }
    }
}
