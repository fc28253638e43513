//! Integer sums in layers: one for each group of photons and each band. The scatter between the
//! groups gives the standard errors (the method of batch means).

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use ndarray::{Array1, ArrayD, Axis, IxDyn};

use super::bands::Bands;
use super::estimate::Estimate;
use crate::device::{Buffer, Device};
use crate::error::{Result, invalid, require};

/// `SCORE_ONE` in `cl/photon/scoring/bands.cl`.
pub(super) const SCORE_ONE: f64 = (1 << 23) as f64;

/// `Layers` in `cl/photon/scoring/bands.cl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Layers {
    pub groups: u32,
    pub bands: u32,
    pub cells: u32,
}

impl Layers {
    pub fn new(groups: usize, bands: Option<&Bands>, cells: usize) -> Result<Self> {
        let bands = bands.map_or(0, Bands::count);
        require!(
            cells.saturating_mul(groups * (bands + 1)) < 1 << 31,
            "the cells times the {groups} groups, and times any gates and bands, must be under 2^31"
        );
        Ok(Self { groups: groups as u32, bands: bands as u32, cells: cells as u32 })
    }

    /// With as many groups as give a good error in modest memory.
    pub fn with_usual_groups(bands: Option<&Bands>, cells: usize) -> Result<Self> {
        let is_small = cells.saturating_mul(bands.map_or(1, Bands::count)) <= 1 << 18;
        Self::new(if is_small { 32 } else { 8 }, bands, cells)
    }

    pub fn allocate(&self, device: &Device, label: &str) -> Result<Buffer<u64>> {
        Buffer::zeroed(device, label, (self.groups * (self.bands + 1) * self.cells) as usize)
    }

    /// Waits for the queued work, and copies the sums to the host.
    pub fn read(self, sums: &Buffer<u64>) -> Result<HostLayers> {
        let sums: Vec<i64> = bytemuck::cast_vec(sums.to_vec()?);
        require!(
            sums.iter().all(|sum| sum.unsigned_abs() >> 62 == 0),
            "a cell's sum is nearly full; use more groups or fewer photons"
        );
        Ok(HostLayers { layers: self, sums })
    }
}

/// A scored quantity in each cell of a surface or of a range of directions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScoredMap {
    /// The mean over each cell.
    pub value: ArrayD<f64>,
    /// Its standard error.
    pub error: ArrayD<f64>,
    /// With [`Bands`], the part of `value` in each, along a further axis.
    pub value_by_band: Option<ArrayD<f64>>,
    /// Its standard error.
    pub error_by_band: Option<ArrayD<f64>>,
    /// The integral over all cells, which is a power.
    pub total: Estimate,
}

pub(super) struct HostLayers {
    layers: Layers,
    sums: Vec<i64>,
}

impl HostLayers {
    /// One group's sum over some cells, in a band or at all wavelengths.
    pub fn of_group(&self, group: usize, band: Option<usize>, cells: Range<usize>) -> f64 {
        let (slots, each) = (self.layers.bands as usize + 1, self.layers.cells as usize);
        let layer = |slot| &self.sums[(group * slots + slot) * each..][cells.clone()];
        band.map_or(0..slots, |own| own..own + 1).flat_map(layer).map(|&sum| sum as f64).sum()
    }

    /// The sum over all groups, times `unit`. The uncertainty is infinite with one group.
    pub fn estimate(&self, band: Option<usize>, cells: Range<usize>, unit: f64) -> Estimate {
        let groups = 0..self.layers.groups as usize;
        Estimate::of_sum(groups.map(|group| self.of_group(group, band, cells.clone()))).times(unit)
    }

    /// Divides each of the cells from `first` on by its size, such as its area. `shown` gives the
    /// cell of each element of an array of this `shape`.
    pub fn map(
        &self,
        (first, sizes): (usize, &[f64]),
        (shape, shown): (&[usize], impl Fn(usize) -> usize),
        watts_per_photon: f64,
    ) -> Result<ScoredMap> {
        let unit = watts_per_photon / SCORE_ONE;
        let arrays = |band| {
            let cells = Vec::from_iter(
                sizes
                    .iter()
                    .zip(first..)
                    .map(|(size, cell)| self.estimate(band, cell..cell + 1, unit / size)),
            );
            let all = Array1::from_shape_fn(shape.iter().product::<usize>(), |n| cells[shown(n)]);
            all.into_shape_with_order(IxDyn(shape)).map_err(|fault| invalid!("{fault}"))
        };
        let (whole, bands) = (arrays(None)?, 0..self.layers.bands as usize);
        let bands = bands.map(|band| arrays(Some(band))).collect::<Result<Vec<_>>>()?;
        let by_band =
            ndarray::stack(Axis(shape.len()), &Vec::from_iter(bands.iter().map(|own| own.view())));
        let by_band = by_band.ok();
        Ok(ScoredMap {
            value: whole.mapv(|own| own.value),
            error: whole.mapv(|own| own.uncertainty),
            value_by_band: by_band.as_ref().map(|all| all.mapv(|own| own.value)),
            error_by_band: by_band.as_ref().map(|all| all.mapv(|own| own.uncertainty)),
            total: self.estimate(None, first..first + sizes.len(), unit),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::photon::{Scene, Tracking};
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_the_layers_as_the_host_does() {
        assert_shared(
            Tracking::default().source(&Scene::empty()),
            &[layout!(Layers as "Layers" { groups, bands, cells })],
        );
    }
}
