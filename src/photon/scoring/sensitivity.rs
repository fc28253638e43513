//! The sensitivity of a detector's signal to the absorption in each cell of a grid. It is also
//! called the Jacobian, or the photon measurement density function.

use std::sync::LazyLock;

use ndarray::{Array3, ShapeBuilder};

use super::estimate::Estimate;
use super::fluence::Fluence;
use crate::device::{Buffer, Program, Range, Source};
use crate::error::{Result, invalid, require};
use crate::field::Grid;
use crate::photon::geometry::Scene;
use crate::photon::history;
use crate::photon::photons::Photons;
use crate::photon::record::GROUP;
use crate::photon::source::Events;
use crate::schedule::{Launch, Task};

const GROUPS: usize = 8;

static KERNELS: LazyLock<Source> = LazyLock::new(|| {
    history::prelude().switch("BANDS", false).include("photon/scoring/sensitivity.cl")
});

/// Sums of the path lengths of the photons that a detector has seen, in the cells of a grid. Pass it
/// to [`Transport::sensitivity`](crate::photon::Transport::sensitivity). Clones are handles to the
/// same sums.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sensitivity {
    pub(in crate::photon) paths: Fluence,
    /// The photons of each group that were replayed, and then all that went another way.
    pub(in crate::photon) counts: Buffer<u64>,
    /// A flag for each solid.
    detector: Buffer<u8>,
    solids: Vec<usize>,
    source: Option<u32>,
    gate: [f64; 2],
    program: Program,
}

/// A sensitivity on its grid.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SensitivityMap {
    /// The detected photons' mean path length in each cell, in metres. A small rise of a cell's
    /// absorption coefficient, times this, is the share by which the signal falls.
    pub value: Array3<f64>,
    /// Its standard error.
    pub error: Array3<f64>,
    /// The sum over all cells.
    pub mean_path: Estimate,
    /// The number of those photons. If there are none, all values are zero.
    pub photons: u64,
}

impl Sensitivity {
    /// The most that one run may have.
    pub const MOST: usize = 256;

    /// An empty map for a detector, which is some indices into [`Scene::solids`].
    pub fn new(scene: &Scene, grid: Grid, solids: &[usize]) -> Result<Self> {
        let (device, mut flags) = (scene.device(), vec![0; scene.solids().len()]);
        for &solid in solids {
            *flags.get_mut(solid).ok_or(invalid!("the scene has no solid {solid}"))? = 1;
        }
        require!(
            scene.channels().iter().any(|&solid| flags[solid] == 1),
            "it detects no light; give it a surface that has `detect`"
        );
        Ok(Self {
            paths: Fluence::builder(grid).absorbed(false).groups(GROUPS).build(device)?,
            counts: Buffer::zeroed(device, "tallies", GROUPS + 1)?,
            detector: Buffer::from_slice(device, "tallies", &flags)?,
            solids: solids.to_vec(),
            source: None,
            gate: [f64::NEG_INFINITY, f64::INFINITY],
            program: Program::build(device, &KERNELS)?,
        })
    }

    /// Takes only the photons of one source, counted in the order of the emission's.
    pub fn source(self, index: u32) -> Self {
        Self { source: Some(index), ..self }
    }

    /// Takes only the photons that are detected from one time up to another.
    pub fn gate(self, from: f64, to: f64) -> Self {
        Self { gate: [from, to], ..self }
    }

    /// Waits for the queued work and copies it to the host.
    pub fn map(&self) -> Result<SensitivityMap> {
        let (counts, (sums, metres)) = (self.counts.to_vec()?, self.paths.path_sums()?);
        let (photons, [nx, ny, nz]) =
            (counts[..GROUPS].iter().sum::<u64>(), self.paths.grid().cells());
        require!(
            counts[GROUPS] == 0,
            "{} of {photons} photons went another way when they were replayed, so the sensitivity would be wrong",
            counts[GROUPS]
        );
        // The ratio estimator: a group's error is what it has beyond its count times the mean.
        let mean = |cells: std::ops::Range<usize>| {
            let (all, photons) =
                (sums.estimate(None, cells.clone(), 1.0).value, photons.max(1) as f64);
            let excess = |group| {
                sums.of_group(group, None, cells.clone()) - all * counts[group] as f64 / photons
            };
            Estimate { value: all, ..Estimate::of_sum((0..GROUPS).map(excess)) }
                .times(metres / photons)
        };
        let cells = Array3::from_shape_fn((nx, ny, nz).f(), |(x, y, z)| {
            let cell = (z * ny + y) * nx + x;
            mean(cell..cell + 1)
        });
        Ok(SensitivityMap {
            value: cells.mapv(|own| own.value),
            error: cells.mapv(|own| own.uncertainty),
            mean_path: mean(0..nx * ny * nz),
            photons,
        })
    }

    pub(in crate::photon) fn empty_copy(&self, scene: &Scene) -> Result<Self> {
        let (source, gate) = (self.source, self.gate);
        Ok(Self { source, gate, ..Self::new(scene, self.paths.grid(), &self.solids)? })
    }

    /// Whether any of these counts by solid is of its detector.
    pub(in crate::photon) fn has_hits(&self, detected: &[u32]) -> bool {
        self.solids.iter().any(|&solid| detected.get(solid).is_some_and(|&count| count > 0))
    }

    /// The task of noting where and when each photon has been detected.
    pub(in crate::photon) fn note(&self, photons: &Photons, record: &ReplayRecord) -> Result<Task> {
        self.launch("note_arrivals", photons, record).builtin()
    }

    /// The task of ending all but its own among the same photons, which were emitted again.
    pub(in crate::photon) fn choose(
        &self,
        photons: &Photons,
        (events, first): (&Events, u64),
        record: &ReplayRecord,
    ) -> Result<Task> {
        let launch = photons.over_slots(&self.program, "choose_photons", events, first).value(0u64);
        let launch = launch.buffer(&record.arrivals).buffer(&self.detector);
        let launch =
            launch.value(self.source.unwrap_or(u32::MAX)).value(self.gate.map(|own| own as f32));
        launch.value(GROUPS as u32).buffer(&self.counts).buffer(&record.chosen).builtin()
    }

    /// The task of checking that they have arrived as before.
    pub(in crate::photon) fn compare(
        &self,
        photons: &Photons,
        record: &ReplayRecord,
    ) -> Result<Task> {
        let launch = self.launch("compare_arrivals", photons, record).buffer(&record.chosen);
        launch.value(GROUPS as u32).buffer(&self.counts).builtin()
    }

    fn launch(&self, kernel: &str, photons: &Photons, record: &ReplayRecord) -> Launch {
        let launch = Launch::new(&self.program, kernel, Range::linear(photons.len(), GROUP));
        launch.buffer(&photons.records).value(photons.len() as u32).buffer(&record.arrivals)
    }
}

/// What a replay keeps of each photon of a batch.
#[derive(Debug)]
pub(in crate::photon) struct ReplayRecord {
    arrivals: Buffer<[i32; 2]>,
    chosen: Buffer<u8>,
}

impl ReplayRecord {
    pub const BYTES_PER_PHOTON: usize = 9;

    pub fn new(photons: &Photons) -> Result<Self> {
        Ok(Self {
            arrivals: Buffer::pooled(&photons.device, "photons", photons.len())?,
            chosen: Buffer::pooled(&photons.device, "photons", photons.len())?,
        })
    }
}
