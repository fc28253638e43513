//! The fluence rate and the absorbed power on a grid, by the track-length estimator.

use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use ndarray::{Array4, ShapeBuilder};

use super::bins::Bins;
use super::estimate::Estimate;
use super::narrow_sums::NarrowSums;
use crate::cluster::Ranks;
use crate::device::{Buffer, Device, Program, Range, Source, lock};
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
}

/// Builds a [`Fluence`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct FluenceBuilder {
    grid: Grid,
    gates: Option<Bins>,
    absorbed: bool,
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

    /// Sets the number of independent groups that the photons are divided into: 1, 2, 4, 8 (the
    /// default), 16, 32 or 64. The scatter between groups gives the errors. Each group takes 8
    /// bytes for each cell, gate and quantity.
    pub fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// Allocates an empty fluence.
    pub fn build(&self, device: &Device) -> Result<Fluence> {
        let Self { grid, gates, absorbed, groups } = *self;
        require!(
            groups.is_power_of_two() && groups <= 64,
            "there are 1, 2, 4, 8, 16, 32 or 64 groups"
        );
        let count = grid.cell_count() * gates.map_or(1, |gates| gates.count) * groups;
        require!(count < 1 << 31, "the cells times the gates and the groups must be under 2^31");
        let sums = || Buffer::zeroed(device, "fluence", count);
        let (paths, losses) = (sums()?, absorbed.then(sums).transpose()?);
        Ok(Fluence { grid, gates, groups, paths, losses })
    }
}

/// Sums of the photons' track lengths in the cells of a grid, in integers that do not saturate.
/// Pass it to [`Tracking::fluence`](crate::photon::Tracking::fluence). Clones are handles to the
/// same sums.
#[derive(Clone, Debug)]
pub struct Fluence {
    grid: Grid,
    pub(in crate::photon) gates: Option<Bins>,
    groups: usize,
    paths: Buffer<u64>,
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
}

impl Fluence {
    /// Starts to describe a fluence on this grid.
    pub fn builder(grid: Grid) -> FluenceBuilder {
        FluenceBuilder { grid, gates: None, absorbed: true, groups: 8 }
    }

    /// The grid that it is scored on.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// Returns the work of setting all sums to zero.
    pub fn reset(&self) -> Schedule {
        let fills = self.quantities().map(|sums| Task::fill(sums, 0));
        fills.fold(Schedule::new(), Schedule::then)
    }

    /// Waits for the queued work and returns the fluence rate in W/m². `watts_per_photon` is the
    /// sources' power divided by the number of photons traced.
    pub fn rate(&self, watts_per_photon: f64) -> Result<Scored> {
        self.read(&self.paths, watts_per_photon / self.path_one())
    }

    /// Like [`Fluence::rate`], for the absorbed power in W/m³.
    pub fn absorbed(&self, watts_per_photon: f64) -> Result<Scored> {
        self.read(self.losses()?, watts_per_photon / WEIGHT_ONE)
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

    /// An empty fluence with the same settings, for a worker.
    pub(in crate::photon) fn empty_copy(&self, device: &Device) -> Result<Self> {
        let Self { grid, gates, groups, .. } = *self;
        FluenceBuilder { grid, gates, groups, absorbed: self.losses.is_some() }.build(device)
    }

    pub(in crate::photon) fn bytes(&self) -> u64 {
        (self.sum_count() * size_of::<u64>()) as u64
    }

    /// The stride at which photons are best traced. Those of one group then run together, and only
    /// its sums need the cache. A small grid gains more from spreading the additions over groups.
    pub(in crate::photon) fn photon_stride(&self) -> u32 {
        if self.bytes() > CACHED_BYTES { self.groups as u32 } else { 1 }
    }

    /// Whether one group's sums exceed the cache, but not by so much that halving them is futile.
    /// Only the sampling in a turbid scene can add to narrow sums.
    pub(in crate::photon) fn gains_from_narrow_sums(&self, scene: &Scene) -> bool {
        let group = self.bytes() / self.groups as u64;
        scene.is_turbid() && (CACHED_BYTES..8 * CACHED_BYTES).contains(&group)
    }

    /// The sums of the paths, and then those of the losses.
    pub(in crate::photon) fn quantities(&self) -> impl Iterator<Item = &Buffer<u64>> {
        [&self.paths].into_iter().chain(&self.losses)
    }

    fn sum_count(&self) -> usize {
        (1 + self.losses.iter().len()) * self.paths.len()
    }

    /// Adds its sums to those on the host, or fails and adds nothing.
    pub(in crate::photon) fn add_to_host(&self, all: &Mutex<Vec<u64>>) -> Result<()> {
        let own = self.quantities().map(Buffer::to_vec).collect::<Result<Vec<_>>>()?;
        let mut all = lock(all);
        all.resize(self.sum_count(), 0);
        all.iter_mut()
            .zip(own.iter().flatten())
            .for_each(|(sum, part)| *sum = sum.wrapping_add(*part));
        Ok(())
    }

    /// Sums the host sums over all ranks, and adds the result to the sums on the device.
    pub(in crate::photon) fn merge_from_host(
        &self,
        all: &mut Vec<u64>,
        ranks: &Ranks,
    ) -> Result<()> {
        all.resize(self.sum_count(), 0);
        ranks.sum(all)?;
        self.quantities().zip(all.chunks(self.paths.len())).try_for_each(|(own, more)| {
            let sums =
                own.to_vec()?.into_iter().zip(more).map(|(sum, part)| sum.wrapping_add(*part));
            own.write(0, &sums.collect::<Vec<_>>())
        })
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
            groups: own.groups as u32,
            path_one: own.path_one() as f32,
            count: own.paths.len() as u32,
            narrow_limit: narrow.limit(),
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
        let (sums, [nx, ny, nz], groups) = (sums.to_vec()?, self.grid.cells(), self.groups as f64);
        require!(
            sums.iter().all(|sum| sum >> 63 == 0),
            "a cell's sum is nearly full; use more groups or fewer photons"
        );
        let each = sums.len() / self.groups;
        let estimate = |parts: &mut dyn Iterator<Item = f64>| {
            let first = parts.next().unwrap_or(0.0);
            let [sum, squares] = parts.fold([0.0; 2], |[sum, squares], part| {
                [sum + part - first, squares + (part - first).powi(2)]
            });
            [
                sum + groups * first,
                ((groups * squares - sum * sum).max(0.0) / (groups - 1.0)).sqrt(),
            ]
            .map(|v| v * unit)
        };
        let cells: Vec<[f64; 2]> = (0..each)
            .map(|n| estimate(&mut sums[n..].iter().step_by(each).map(|&sum| sum as f64)))
            .collect();
        let [value, uncertainty] =
            estimate(&mut sums.chunks(each).map(|group| group.iter().map(|&sum| sum as f64).sum()));
        let array = |part: usize| {
            let values = cells.iter().map(|cell| cell[part] / self.cell_volume()).collect();
            Array4::from_shape_vec((nx, ny, nz, each / (nx * ny * nz)).f(), values)
                .map_err(|fault| invalid!("{fault}"))
        };
        let total = Estimate {
            value,
            uncertainty: if self.groups > 1 { uncertainty } else { f64::INFINITY },
        };
        Ok(Scored {
            value: array(0)?,
            error: (self.groups > 1).then(|| array(1)).transpose()?,
            total,
        })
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
            .value((sums.len() / cells) as u32)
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
                low, per_metre, size, groups, path_one, count, narrow_limit
            })],
        );
    }
}
