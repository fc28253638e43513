//! The far-field pattern: the radiant intensity of the light that escapes.

use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use ndarray::Array1;

use super::bands::Bands;
use super::layers::{Layers, ScoredMap};
use crate::device::{Buffer, Device};
use crate::error::{Result, require};
use crate::photon::vector::{axes_around, float4};
use crate::schedule::Launch;

/// `FarFieldGrid` in `cl/photon/scoring/far_field.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FarFieldGrid {
    axis: [f32; 4],
    across: [f32; 4],
    up: [f32; 4],
    cells: [u32; 4],
}

/// Cells of equal steps in the polar angle from an axis, and in the azimuth around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Directions {
    /// Where the azimuth is 0 and 90°, and the axis.
    axes: [DVec3; 3],
    half_angle: f64,
    cells: [usize; 2],
}

impl Directions {
    /// `cells` divide the polar angle up to `half_angle`, and the whole turn of the azimuth. That
    /// counts counter-clockwise about the axis, from x, or from y if the axis is nearest to x.
    pub fn new(axis: [f64; 3], half_angle: f64, cells: [usize; 2]) -> Result<Self> {
        require!(
            (1e-6..=PI + 1e-9).contains(&half_angle),
            "the half angle is from 1 µrad to 180 deg"
        );
        require!(
            cells.iter().all(|own| (1..=1 << 14).contains(own)),
            "an angle has 1 to 2^14 cells"
        );
        Ok(Self { axes: axes_around(axis, None)?, half_angle: half_angle.min(PI), cells })
    }

    /// The edges of the cells along the polar angle and the azimuth, in radians.
    pub fn edges(&self) -> [Array1<f64>; 2] {
        [0, 1].map(|k| Array1::linspace(0.0, [self.half_angle, 2.0 * PI][k], self.cells[k] + 1))
    }

    fn solid_angle(&self, cell: usize) -> f64 {
        let step = self.half_angle / self.cells[0] as f64;
        let middle = ((cell / self.cells[1]) as f64 + 0.5) * step;
        4.0 * PI * middle.sin() * (step / 2.0).sin() / self.cells[1] as f64
    }
}

/// Sums of the photons that escape, by their direction. Pass it to
/// [`Tracking::far_field`](crate::photon::Tracking::far_field). Clones are handles to the same sums.
#[derive(Clone, Debug)]
pub struct FarField {
    directions: Directions,
    pub(in crate::photon) bands: Option<Bands>,
    layers: Layers,
    pub(in crate::photon) sums: Buffer<u64>,
}

impl FarField {
    /// An empty pattern, which tells any `bands` apart.
    pub fn new(device: &Device, directions: Directions, bands: Option<&Bands>) -> Result<Self> {
        let layers = Layers::with_usual_groups(bands, directions.cells.iter().product())?;
        let sums = layers.allocate(device, "far field")?;
        Ok(Self { directions, bands: bands.cloned(), layers, sums })
    }

    /// Waits for the queued work, and returns the radiant intensity in W/sr, indexed by the polar
    /// angle and the azimuth. `watts_per_photon` is as for
    /// [`Fluence::rate`](crate::photon::Fluence::rate).
    pub fn intensity(&self, watts_per_photon: f64) -> Result<ScoredMap> {
        let cells = 0..self.layers.cells as usize;
        let sizes = Vec::from_iter(cells.map(|cell| self.directions.solid_angle(cell)));
        let sums = self.layers.read(&self.sums)?;
        sums.map((0, &sizes), (&self.directions.cells, |cell| cell), watts_per_photon)
    }

    pub(in crate::photon) fn empty_copy(&self, device: &Device) -> Result<Self> {
        Self::new(device, self.directions, self.bands.as_ref())
    }

    /// Binds its part of `READOUT_PARAMETERS`. If there is no pattern, `any` stands in.
    pub(in crate::photon) fn bind(own: Option<&Self>, launch: Launch, any: &Buffer<u64>) -> Launch {
        let Some(own) = own else {
            return launch.buffer(any).value(Layers::zeroed()).value(FarFieldGrid::zeroed());
        };
        let Directions { axes: [across, up, axis], half_angle, cells } = own.directions;
        launch.buffer(&own.sums).value(own.layers).value(FarFieldGrid {
            axis: float4(axis, cells[0] as f64 * PI / half_angle),
            across: float4(across, 0.0),
            up: float4(up, 0.0),
            cells: [cells[0] as u32, cells[1] as u32, 0, 0],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Source;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_the_directions_as_the_host_does() {
        assert_shared(
            Source::new().include("photon/scoring/far_field.cl"),
            &[layout!(FarFieldGrid as "FarFieldGrid" { axis, across, up, cells })],
        );
    }
}
