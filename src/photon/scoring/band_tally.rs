//! The weight that is emitted, absorbed and detected in each band of wavelengths.

use bytemuck::Zeroable;
use ndarray::{Array1, Array2};

use super::bands::Bands;
use super::layers::{Layers, SCORE_ONE};
use crate::device::{Buffer, Program, Range};
use crate::error::Result;
use crate::photon::geometry::Scene;
use crate::photon::history::{self, ENDING_BITS};
use crate::photon::photons::Photons;
use crate::photon::record::{GROUP, NONE, WEIGHT_ONE};
use crate::schedule::{Launch, Task};

/// The column of what is emitted. The endings come before it, and the materials' tables after.
const EMITTED: usize = ENDING_BITS;

/// Sums of the photons' weights by band. Pass it to
/// [`Tracking::band_tally`](crate::photon::Tracking::band_tally). Clones are handles to the same
/// sums.
#[derive(Clone, Debug)]
pub struct BandTally {
    scene: Scene,
    pub(in crate::photon) bands: Bands,
    layers: Layers,
    pub(in crate::photon) sums: Buffer<u64>,
    /// The bodies that can detect, and the column of each solid's.
    bodies: Vec<usize>,
    body_columns: Buffer<i32>,
}

/// Total weights, in arrays whose last index is the band. A photon counts in the band of the
/// wavelength that it has at that moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BandWeights {
    /// What the sources of a [`Transport`](crate::photon::Transport) have emitted.
    pub emitted: Array1<f64>,
    /// What surfaces have detected.
    pub detected: Array1<f64>,
    /// What surfaces have absorbed.
    pub surface_absorbed: Array1<f64>,
    /// What has left the scene.
    pub escaped: Array1<f64>,
    /// What each of [`Scene::material_names`] has absorbed.
    pub by_material: Array2<f64>,
    /// What each body that has channels has detected, with the index of that body.
    pub by_body: Vec<(usize, Array1<f64>)>,
}

impl BandTally {
    /// An empty tally for a scene.
    pub fn new(scene: &Scene, bands: &Bands) -> Result<Self> {
        let mut bodies = Vec::from_iter(scene.channels().iter().map(|&n| scene.solids()[n].body));
        bodies.dedup();
        let first = first_body_column(scene);
        let column = |body| bodies.binary_search(&body).map_or(NONE, |n| (first + n) as i32);
        let columns = Vec::from_iter(scene.solids().iter().map(|solid| column(solid.body)));
        let layers = Layers::with_usual_groups(Some(bands), first + bodies.len())?;
        Ok(Self {
            sums: layers.allocate(scene.device(), "tallies")?,
            body_columns: Buffer::from_slice(scene.device(), "tallies", &columns)?,
            scene: scene.clone(),
            bands: bands.clone(),
            layers,
            bodies,
        })
    }

    /// Waits for the queued work and copies it to the host.
    pub fn weights(&self) -> Result<BandWeights> {
        let (sums, bands) = (self.layers.read(&self.sums)?, self.bands.count());
        let at = |column: usize, band| {
            sums.estimate(Some(band), column..column + 1, 1.0 / SCORE_ONE).value
        };
        let column = |column| Array1::from_shape_fn(bands, |band| at(column, band));
        let ending = |bit: u32| column(bit.ilog2() as usize);
        let tables = Vec::from_iter(self.scene.material_tables());
        let bodies = self.bodies.iter().zip(first_body_column(&self.scene)..);
        Ok(BandWeights {
            emitted: column(EMITTED),
            detected: ending(history::DETECTED),
            surface_absorbed: ending(history::SURFACE_ABSORBED),
            escaped: ending(history::ESCAPED),
            by_material: Array2::from_shape_fn((tables.len(), bands), |(material, band)| {
                let column = EMITTED + 1 + tables[material];
                at(column, band) + at(column + 1, band) * SCORE_ONE / WEIGHT_ONE
            }),
            by_body: bodies.map(|(&body, own)| (body, column(own))).collect(),
        })
    }

    /// Binds `BAND_TALLY_PARAMETERS`. If there is no tally, `any` stands in.
    pub(in crate::photon) fn bind(own: Option<&Self>, launch: Launch, any: &Buffer<u64>) -> Launch {
        match own {
            Some(own) => launch.buffer(&own.sums).buffer(&own.body_columns).value(own.layers),
            None => launch.buffer(any).buffer(any).value(Layers::zeroed()),
        }
    }

    /// The task of counting new photons, by a program of the transport.
    pub(in crate::photon) fn count_emitted(
        &self,
        photons: &Photons,
        program: &Program,
        edges: &Buffer<f32>,
    ) -> Result<Task> {
        let launch = Launch::new(program, "emit_in_bands", Range::linear(photons.len(), GROUP));
        let launch = launch.buffer(&photons.records).value(photons.len() as u32).buffer(edges);
        Self::bind(Some(self), launch, &self.sums).builtin()
    }
}

fn first_body_column(scene: &Scene) -> usize {
    EMITTED + 1 + scene.material_tables().max().map_or(0, |last| last + 2)
}
