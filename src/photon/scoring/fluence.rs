//! The fluence rate and the absorbed power on a grid, by the track-length estimator.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use ndarray::{Array4, ShapeBuilder};
use rayon::prelude::*;

use super::accumulators::Accumulators;
use super::bands::Bands;
use super::bins::Bins;
use super::estimate::Estimate;
use super::layers::{HostLayers, Layers};
use super::narrow_sums::NarrowSums;
use crate::device::{Buffer, Device, Program, Range, Source};
use crate::error::{Result, invalid, require};
use crate::field::{Field, Grid};
use crate::photon::geometry::Scene;
use crate::photon::record::{GROUP, WEIGHT_ONE};
use crate::photon::vector::float4;
use crate::schedule::{Launch, Schedule, Task};

/// The fixed-point value of a path as long as a cell's shortest side.
const PATH_ONE: f64 = (1 << 22) as f64;

/// About this much of a grid stays in a large GPU's cache.
const CACHED_BYTES: u64 = 32 << 20;

/// `FluenceGrid` in `cl/photon/scoring/fluence.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FluenceGrid {
    low: [f32; 4],
    per_metre: [f32; 4],
    size: [u32; 4],
    groups: u32,
    path_one: f32,
    count: u32,
    narrow_limit: u32,
    bands: u32,
    unused: [u32; 3],
}

/// Builds a [`Fluence`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct FluenceBuilder {
    grid: Grid,
    gates: Option<Bins>,
    absorbed: bool,
    at_surfaces: bool,
    groups: usize,
}

impl FluenceBuilder {
    /// Scores each of these time gates separately.
    pub fn gates(self, gates: Bins) -> Self {
        Self { gates: Some(gates), ..self }
    }

    /// Whether to score the absorbed power too, as it does by default.
    pub fn absorbed(self, absorbed: bool) -> Self {
        Self { absorbed, ..self }
    }

    /// Whether what surfaces absorb is scored too, apart from the rest.
    pub(crate) fn at_surfaces(self, at_surfaces: bool) -> Self {
        Self { at_surfaces, ..self }
    }

    /// Sets the number of independent groups that the photons are divided into: 1, 2, 4, 8 (the
    /// default), 16, 32 or 64. The scatter between groups gives the errors. Each group takes 8
    /// bytes for each cell, gate and quantity.
    pub fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// Allocates an empty fluence.
    pub fn build(&self, device: &Device) -> Result<Fluence> {
        self.build_in_bands(device, None)
    }

    /// Like [`build`](Self::build), for one that tells any `bands` apart. That multiplies its memory
    /// by one more than their number.
    pub fn build_in_bands(&self, device: &Device, bands: Option<&Bands>) -> Result<Fluence> {
        let Self { grid, gates, absorbed, at_surfaces, groups } = *self;
        require!(
            groups.is_power_of_two() && groups <= 64,
            "there are 1, 2, 4, 8, 16, 32 or 64 groups"
        );
        let cells = grid.cell_count().saturating_mul(gates.map_or(1, |gates| gates.count));
        let layers = Layers::new(groups, bands, cells)?;
        let sums = || layers.allocate(device, "fluence");
        let paths = sums()?;
        let doubled = || Buffer::zeroed(device, "fluence", 2 * paths.len());
        let losses = if at_surfaces { Some(doubled()) } else { absorbed.then(sums) }.transpose()?;
        Ok(Fluence { grid, gates, bands: bands.cloned(), layers, paths, losses })
    }
}

/// Sums of the photons' track lengths in the cells of a grid, in integers that do not saturate.
/// Pass it to [`Tracking::fluence`](crate::photon::Tracking::fluence). Clones are handles to the
/// same sums.
#[derive(Clone, Debug)]
pub struct Fluence {
    grid: Grid,
    pub(in crate::photon) gates: Option<Bins>,
    pub(in crate::photon) bands: Option<Bands>,
    layers: Layers,
    paths: Buffer<u64>,
    /// Any sums at surfaces follow those in the bulk.
    pub(in crate::photon) losses: Option<Buffer<u64>>,
}

/// A scored quantity, indexed `[x, y, z, gate]`. A gate holds the part of the steady value that
/// comes from photons whose time lies in that gate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scored {
    /// The mean over each cell.
    pub value: Array4<f64>,
    /// Its standard error, unless there is only one group.
    pub error: Option<Array4<f64>>,
    /// The integral over all cells and gates. Its uncertainty is infinite with one group.
    pub total: Estimate,
    /// The part in each band, if there are [`Bands`].
    pub by_band: Vec<Scored>,
}

impl Fluence {
    /// Starts to describe a fluence on this grid.
    pub fn builder(grid: Grid) -> FluenceBuilder {
        FluenceBuilder { grid, gates: None, absorbed: true, at_surfaces: false, groups: 8 }
    }

    /// The grid that it is scored on.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// Returns the work of setting all sums to zero.
    pub fn reset(&self) -> Schedule {
        Accumulators(self.quantities().cloned().collect()).reset()
    }

    /// Waits for the queued work and returns the fluence rate in W/m². `watts_per_photon` is the
    /// sources' power divided by the number of photons traced. Each photon counts with its energy,
    /// relative to the mean of the sources' photons. Without a
    /// [`Transport`](crate::photon::Transport) the sources are unknown, and each starts with the mean.
    pub fn rate(&self, watts_per_photon: f64) -> Result<Scored> {
        self.read(&self.paths, watts_per_photon / self.path_one())
    }

    /// Like [`Fluence::rate`], for the absorbed power in W/m³. It includes the energy that photons
    /// lose as a material re-emits them.
    pub fn absorbed(&self, watts_per_photon: f64) -> Result<Scored> {
        self.read(self.losses()?, watts_per_photon / WEIGHT_ONE)
    }

    /// The `total` of that alone.
    pub(crate) fn absorbed_in_all(&self, watts_per_photon: f64) -> Result<Estimate> {
        let cells = 0..self.layers.cells as usize;
        Ok(self.layers.read(self.losses()?)?.estimate(None, cells, watts_per_photon / WEIGHT_ONE))
    }

    /// Returns the work of writing the fluence rate, summed over all gates, into a field on the
    /// same grid.
    pub fn rate_into(&self, field: &Field, watts_per_photon: f64) -> Result<Task> {
        self.write_field(&self.paths, field, None, watts_per_photon / self.path_one())
    }

    /// Like [`Fluence::rate_into`], for the absorbed power. In a lattice's field, a solid cell
    /// beside the fluid passes its power to the fluid, since it may be partly wetted.
    pub fn absorbed_into(&self, field: &Field, watts_per_photon: f64) -> Result<Task> {
        self.write_field(self.losses()?, field, field.solid.as_ref(), watts_per_photon / WEIGHT_ONE)
    }

    /// Waits for the queued work. Returns the power density that the bulk has absorbed in each cell,
    /// and then the same for the surfaces. It must have one group.
    pub(crate) fn absorbed_densities(&self, watts_per_photon: f64) -> Result<Vec<f64>> {
        let unit = watts_per_photon / WEIGHT_ONE / self.cell_volume();
        Ok(self.losses()?.to_vec()?.into_iter().map(|sum| sum as i64 as f64 * unit).collect())
    }

    pub(in crate::photon) fn has_surfaces(&self) -> bool {
        self.losses.as_ref().is_some_and(|own| own.len() > self.paths.len())
    }

    /// An empty fluence with the same settings, for a worker.
    pub(in crate::photon) fn empty_copy(&self, device: &Device) -> Result<Self> {
        let (Self { grid, gates, .. }, groups) = (self, self.layers.groups as usize);
        FluenceBuilder {
            grid: *grid,
            gates: *gates,
            groups,
            absorbed: self.losses.is_some(),
            at_surfaces: self.has_surfaces(),
        }
        .build_in_bands(device, self.bands.as_ref())
    }

    /// Waits for the queued work. Returns the sums of the paths, and their unit in metres.
    pub(super) fn path_sums(&self) -> Result<(HostLayers, f64)> {
        Ok((self.layers.read(&self.paths)?, self.path_one().recip()))
    }

    fn bytes(&self) -> u64 {
        (self.quantities().count() * self.paths.len() * size_of::<u64>()) as u64
    }

    /// The stride at which photons are best traced. Those of one group then run together, and only
    /// its sums need the cache. A small grid gains more from spreading the additions over groups.
    pub(in crate::photon) fn photon_stride(&self) -> u32 {
        if self.bytes() > CACHED_BYTES { self.layers.groups } else { 1 }
    }

    /// Whether one group's sums exceed the cache, but not by so much that halving them is futile.
    /// Only the sampling in a turbid scene can add to narrow sums.
    pub(in crate::photon) fn gains_from_narrow_sums(&self, scene: &Scene) -> bool {
        let group = self.bytes() / u64::from(self.layers.groups);
        scene.is_turbid() && (CACHED_BYTES..8 * CACHED_BYTES).contains(&group)
    }

    /// The sums of the paths, and then those of the losses.
    pub(in crate::photon) fn quantities(&self) -> impl Iterator<Item = &Buffer<u64>> {
        [&self.paths].into_iter().chain(&self.losses)
    }

    /// Binds `SCORE_PARAMETERS`. If there is nothing to score, `any` stands in.
    pub(in crate::photon) fn bind(
        own: Option<&Self>,
        launch: Launch,
        scene: &Scene,
        any: &Buffer<u64>,
        narrow: &NarrowSums,
    ) -> Launch {
        let Some(own) = own else {
            return launch
                .buffer(any)
                .buffer(any)
                .buffer(&narrow.sums)
                .value(FluenceGrid::zeroed());
        };
        let ([nx, ny, nz], gates) = (own.grid.cells(), own.gates);
        let low = DVec3::from(own.grid.corners()[0]) - scene.frame().origin;
        let per_second = gates.map_or(0.0, |gates| gates.count as f64 / (gates.to - gates.from));
        let launch = launch.buffer(&own.paths).buffer(own.losses.as_ref().unwrap_or(any));
        launch.buffer(&narrow.sums).value(FluenceGrid {
            low: float4(low, gates.map_or(0.0, |gates| gates.from)),
            per_metre: float4(DVec3::from(own.grid.spacing()).recip(), per_second),
            size: [nx, ny, nz, gates.map_or(1, |gates| gates.count)].map(|n| n as u32),
            groups: own.layers.groups,
            path_one: own.path_one() as f32,
            count: own.paths.len() as u32,
            narrow_limit: narrow.limit(),
            bands: own.layers.bands,
            unused: [0; 3],
        })
    }

    fn losses(&self) -> Result<&Buffer<u64>> {
        self.losses.as_ref().ok_or(invalid!("the absorbed power was not scored"))
    }

    fn path_one(&self) -> f64 {
        PATH_ONE / DVec3::from(self.grid.spacing()).min_element()
    }

    fn cell_volume(&self) -> f64 {
        self.grid.spacing().iter().product()
    }

    fn read(&self, sums: &Buffer<u64>, unit: f64) -> Result<Scored> {
        let (sums, [nx, ny, nz]) = (self.layers.read(sums)?, self.grid.cells());
        let (cells, per_volume) = (self.layers.cells as usize, unit / self.cell_volume());
        let scored = |band, by_band| {
            let estimates = (0..cells).into_par_iter().with_min_len(1 << 14);
            let estimates = estimates.map(|n| sums.estimate(band, n..n + 1, per_volume));
            let (value, error) = estimates.map(|own| (own.value, own.uncertainty)).unzip();
            let array = |values| {
                Array4::from_shape_vec((nx, ny, nz, cells / (nx * ny * nz)).f(), values)
                    .map_err(|fault| invalid!("{fault}"))
            };
            Ok(Scored {
                value: array(value)?,
                error: (self.layers.groups > 1).then(|| array(error)).transpose()?,
                total: sums.estimate(band, 0..cells, unit),
                by_band,
            })
        };
        let bands = (0..self.layers.bands as usize).map(|band| scored(Some(band), Vec::new()));
        scored(None, bands.collect::<Result<_>>()?)
    }

    fn write_field(
        &self,
        sums: &Buffer<u64>,
        field: &Field,
        solid: Option<&(Buffer<u8>, u8)>,
        unit: f64,
    ) -> Result<Task> {
        require!(
            field.grid == self.grid,
            "the field lies on {:?}, and the fluence on {:?}",
            field.grid,
            self.grid
        );
        let source =
            Source::new().switch("WIDE", field.wide).include("photon/scoring/fluence_field.cl");
        let (program, cells) = (Program::build(sums.device(), &source)?, self.grid.cell_count());
        let launch = Launch::new(&program, "write_field", Range::linear(cells, GROUP)).buffer(sums);
        let [nx, ny, nz] = self.grid.cells();
        let launch = launch
            .value((self.paths.len() / cells) as u32)
            .value([nx, ny, nz, field.pitch].map(|n| n as i32));
        let launch = match solid {
            Some((flags, flag)) => launch.buffer(flags).value(i32::from(*flag)),
            None => launch.buffer(sums).value(-1),
        };
        let [factor, offset] =
            [unit / self.cell_volume(), -field.offset].map(|v| (v / field.scale) as f32);
        launch.value(factor).value(offset).current(&field.values).builtin()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::photon::Tracking;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_the_grid_as_the_host_does() {
        assert_shared(
            Tracking::default().source(&Scene::empty()),
            &[layout!(FluenceGrid as "FluenceGrid" {
                low, per_metre, size, groups, path_one, count, narrow_limit, bands; unused
            })],
        );
    }
}
