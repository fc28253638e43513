//! What a propagation scores beside the fluence, as `cl/photon/transport/readouts.cl` takes it.

use crate::device::{Buffer, Device};
use crate::error::Result;
use crate::photon::geometry::Scene;
use crate::photon::scoring::{BandTally, Bands, FarField, Irradiance, PathLengths};
use crate::schedule::Launch;

#[derive(Clone, Debug, Default)]
pub(super) struct Readouts {
    pub irradiance: Option<Irradiance>,
    pub far_field: Option<FarField>,
    pub band_tally: Option<BandTally>,
    /// A worker sets the rest, for its own photons.
    pub paths: Option<PathLengths>,
    /// Whether their sources have given them their energy scales.
    pub is_scaled_by_source: bool,
    pub replay: Replay,
}

/// Whether photons are traced a second time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Replay {
    #[default]
    Never,
    Later,
    Running,
}

impl Readouts {
    pub fn empty_copy(&self, scene: &Scene) -> Result<Self> {
        let Self { irradiance, far_field, band_tally, .. } = self;
        Ok(Self {
            irradiance: irradiance.as_ref().map(|own| own.empty_copy(scene)).transpose()?,
            far_field: far_field.as_ref().map(|own| own.empty_copy(scene.device())).transpose()?,
            band_tally: band_tally
                .as_ref()
                .map(|own| BandTally::new(scene, &own.bands))
                .transpose()?,
            ..self.clone()
        })
    }

    pub fn sums(&self) -> impl Iterator<Item = &Buffer<u64>> {
        (self.irradiance.iter().map(|own| &own.sums))
            .chain(self.far_field.iter().map(|own| &own.sums))
            .chain(self.band_tally.iter().map(|own| &own.sums))
    }

    pub fn bands(&self) -> impl Iterator<Item = &Bands> {
        (self.irradiance.iter().flat_map(|own| &own.bands))
            .chain(self.far_field.iter().flat_map(|own| &own.bands))
            .chain(self.band_tally.iter().map(|own| &own.bands))
    }

    /// Binds `READOUT_PARAMETERS`, in which `any` stands in for what is not scored.
    pub fn bind(
        &self,
        launch: Launch,
        scene: &Scene,
        (energy_scales, bands): (Option<&Buffer<f32>>, Option<&Bands>),
        any: &Buffer<u64>,
    ) -> Result<Launch> {
        let or_any = |launch: Launch, own: Option<&Buffer<f32>>| match own {
            Some(own) => launch.buffer(own),
            None => launch.buffer(any),
        };
        let edges = bands.map(|own| upload_edges(scene.device(), own)).transpose()?;
        let launch = or_any(or_any(launch, energy_scales), edges.as_ref());
        let launch = launch.value(bands.map_or(0, Bands::count) as u32);
        let launch = BandTally::bind(self.band_tally.as_ref(), launch, any);
        let launch = PathLengths::bind(self.paths.as_ref(), launch, scene, any);
        let launch = Irradiance::bind(self.irradiance.as_ref(), launch, any);
        Ok(FarField::bind(self.far_field.as_ref(), launch, any))
    }
}

pub(super) fn upload_edges(device: &Device, bands: &Bands) -> Result<Buffer<f32>> {
    Buffer::pooled_copy(
        device,
        "tallies",
        &Vec::from_iter(bands.edges().iter().map(|&own| own as f32)),
    )
}
