//! The irradiance on planes and on bodies' surfaces. Scoring it stops no photon.

use bytemuck::Zeroable;

use super::bands::Bands;
use super::estimate::Estimate;
use super::irradiance_plane::{Plane, PlaneRecord};
use super::irradiance_surface::{BodySurface, Facet, FacetBox, FacetGrid, FacetTables};
use super::layers::{HostLayers, Layers, SCORE_ONE, ScoredMap};
use crate::device::Buffer;
use crate::error::{Result, require};
use crate::photon::geometry::Scene;
use crate::schedule::Launch;

/// Where the irradiance is scored.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Receiver {
    /// A rectangle.
    Plane(Plane),
    /// The surface of a body.
    Body(BodySurface),
}

impl Receiver {
    /// Checks that the scene's single precision resolves its cells.
    pub(crate) fn validate(&self, scene: &Scene) -> Result<()> {
        match self {
            Self::Plane(plane) => plane.record(scene, 0).map(drop),
            Self::Body(surface) => surface.validate(scene),
        }
    }

    fn areas(&self) -> Vec<f64> {
        match self {
            Self::Plane(plane) => plane.areas(),
            Self::Body(surface) => surface.cells.areas.clone(),
        }
    }

    fn read(
        &self,
        sums: &HostLayers,
        first: usize,
        watts_per_photon: f64,
    ) -> Result<IrradianceMap> {
        let (areas, unit) = (self.areas(), watts_per_photon / SCORE_ONE);
        let (cells, mut compared) = ((first, &areas[..]), Vec::from_iter(0..areas.len()));
        let irradiance = match self {
            Self::Plane(plane) => sums.map(cells, (&plane.cells, |n| n), watts_per_photon)?,
            Self::Body(BodySurface { cells: own, .. }) => {
                if !compared.iter().all(|&cell| own.is_small(cell)) {
                    compared.retain(|&cell| !own.is_small(cell));
                }
                sums.map(cells, (&[own.polygons.len()], |n| own.polygons[n].1), watts_per_photon)?
            }
        };
        let at = |cell: usize, unit| sums.estimate(None, first + cell..first + cell + 1, unit);
        let values = Vec::from_iter(compared.into_iter().map(|cell| at(cell, unit / areas[cell])));
        let extreme = |sign: f64| {
            values.iter().copied().fold(values[0], |best, own| {
                if sign * own.value > sign * best.value { own } else { best }
            })
        };
        let area = areas.iter().sum::<f64>();
        Ok(IrradianceMap {
            mean: irradiance.total.times(area.recip()),
            min: extreme(-1.0),
            max: extreme(1.0),
            missed: at(areas.len(), unit).value,
            irradiance,
            area,
        })
    }
}

/// The irradiance on one [`Receiver`], in W/m².
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct IrradianceMap {
    /// It is indexed along a plane's two sides, or by the polygons of a body.
    pub irradiance: ScoredMap,
    /// The receiver's area.
    pub area: f64,
    /// The mean over that.
    pub mean: Estimate,
    /// The least value of any cell. A body's slivers, which few photons reach, are left out.
    pub min: Estimate,
    /// The greatest value, likewise.
    pub max: Estimate,
    /// The power in watts that has met the body away from its polygons, and is in no cell.
    pub missed: f64,
}

/// Sums of the photons that arrive on some receivers. Pass it to
/// [`Tracking::irradiance`](crate::photon::Tracking::irradiance). Clones are handles to the same
/// sums.
#[derive(Clone, Debug)]
pub struct Irradiance {
    /// Each with its first sum.
    receivers: Vec<(Receiver, usize)>,
    pub(in crate::photon) bands: Option<Bands>,
    layers: Layers,
    pub(in crate::photon) sums: Buffer<u64>,
    planes: Buffer<PlaneRecord>,
    grids: Buffer<FacetGrid>,
    boxes: Buffer<FacetBox>,
    lists: Buffer<u32>,
    facets: Buffer<Facet>,
}

impl Irradiance {
    /// The most receivers. Each flight is tested against each.
    pub const MOST: usize = 256;

    /// Empty sums for a scene, which tell any `bands` apart.
    pub fn new(
        scene: &Scene,
        receivers: impl IntoIterator<Item = Receiver>,
        bands: Option<&Bands>,
    ) -> Result<Self> {
        let (mut planes, mut tables, mut cells) = (Vec::new(), FacetTables::default(), 0);
        let mut placed = Vec::new();
        for receiver in receivers {
            require!(placed.len() < Self::MOST, "there are at most {} receivers", Self::MOST);
            match &receiver {
                Receiver::Plane(plane) => planes.push(plane.record(scene, cells)?),
                Receiver::Body(surface) => surface.add_to(&mut tables, scene, cells)?,
            }
            let next = cells + receiver.areas().len() + 1;
            placed.push((receiver, std::mem::replace(&mut cells, next)));
        }
        let (device, layers) = (scene.device(), Layers::with_usual_groups(bands, cells)?);
        Ok(Self {
            receivers: placed,
            bands: bands.cloned(),
            layers,
            sums: layers.allocate(device, "irradiance")?,
            planes: Buffer::from_slice(device, "irradiance", &planes)?,
            grids: Buffer::from_slice(device, "irradiance", &tables.grids)?,
            boxes: Buffer::from_slice(device, "irradiance", &tables.boxes)?,
            lists: Buffer::from_slice(device, "irradiance", &tables.lists)?,
            facets: Buffer::from_slice(device, "irradiance", &tables.facets)?,
        })
    }

    /// Waits for the queued work, and returns a map for each receiver. `watts_per_photon` is as for
    /// [`Fluence::rate`](crate::photon::Fluence::rate).
    pub fn maps(&self, watts_per_photon: f64) -> Result<Vec<IrradianceMap>> {
        let sums = self.layers.read(&self.sums)?;
        self.receivers
            .iter()
            .map(|(own, first)| own.read(&sums, *first, watts_per_photon))
            .collect()
    }

    pub(in crate::photon) fn empty_copy(&self, scene: &Scene) -> Result<Self> {
        Self::new(scene, self.receivers.iter().map(|own| own.0.clone()), self.bands.as_ref())
    }

    pub(in crate::photon) fn has_planes(&self) -> bool {
        !self.planes.is_empty()
    }

    pub(in crate::photon) fn has_facets(&self) -> bool {
        !self.grids.is_empty()
    }

    /// Binds its part of `READOUT_PARAMETERS`. If there is nothing to score, `any` stands in.
    pub(in crate::photon) fn bind(own: Option<&Self>, launch: Launch, any: &Buffer<u64>) -> Launch {
        let Some(own) = own else {
            let launch = launch.buffer(any).value(Layers::zeroed()).buffer(any).value(0u32);
            return launch.buffer(any).value(0u32).buffer(any).buffer(any).buffer(any);
        };
        let launch = launch.buffer(&own.sums).value(own.layers);
        let launch = launch.buffer(&own.planes).value(own.planes.len() as u32);
        let launch = launch.buffer(&own.grids).value(own.grids.len() as u32);
        launch.buffer(&own.boxes).buffer(&own.lists).buffer(&own.facets)
    }
}
