//! A rectangle on which the irradiance is scored.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use ndarray::Array1;

use crate::error::{Result, require};
use crate::mesh::Bounds;
use crate::photon::geometry::{ROUNDING, Scene};
use crate::photon::vector::{float4, sides_around};

/// `Plane` in `cl/photon/scoring/irradiance_plane.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PlaneRecord {
    center: [f32; 4],
    normal: [f32; 4],
    across: [f32; 4],
    up: [f32; 4],
    cells: [u32; 4],
}

/// A rectangle of equal cells, which receives the light that crosses it against its normal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    center: DVec3,
    /// Along its two sides, and the normal.
    axes: [DVec3; 3],
    width: [f64; 2],
    pub(super) cells: [usize; 2],
}

impl Plane {
    /// Its sides lie along the two axes that are most nearly perpendicular to the normal, in the
    /// order x, y, z.
    pub fn new(
        center: [f64; 3],
        normal: [f64; 3],
        width: [f64; 2],
        cells: [usize; 2],
    ) -> Result<Self> {
        require!(DVec3::from(center).as_vec3().is_finite(), "the centre must be finite");
        require!(
            width.iter().all(|own| (1e-12..1e12).contains(own)),
            "a width is from 1e-12 to 1e12 m"
        );
        require!(cells.iter().all(|own| (1..=1 << 14).contains(own)), "a side has 1 to 2^14 cells");
        Ok(Self { center: center.into(), axes: sides_around(normal, None)?, width, cells })
    }

    /// Turns it about its normal, so that its first side is nearest to this direction. The second
    /// then follows counter-clockwise.
    pub fn across(self, direction: [f64; 3]) -> Result<Self> {
        Ok(Self { axes: sides_around(self.axes[2].into(), Some(direction))?, ..self })
    }

    /// Its centre.
    pub fn center(&self) -> [f64; 3] {
        self.center.into()
    }

    /// The unit vectors along its two sides, and its normal.
    pub fn axes(&self) -> [[f64; 3]; 3] {
        self.axes.map(Into::into)
    }

    /// The lengths of its two sides.
    pub fn width(&self) -> [f64; 2] {
        self.width
    }

    /// The middles of its cells along each side, as distances from its centre.
    pub fn coordinates(&self) -> [Array1<f64>; 2] {
        [0, 1].map(|k| {
            let (width, cells) = (self.width[k], self.cells[k] as f64);
            Array1::from_shape_fn(self.cells[k], |n| width * ((n as f64 + 0.5) / cells - 0.5))
        })
    }

    pub(super) fn areas(&self) -> Vec<f64> {
        let count = self.cells[0] * self.cells[1];
        vec![self.width[0] * self.width[1] / count as f64; count]
    }

    /// Its sums start at `first`.
    pub(super) fn record(&self, scene: &Scene, first: usize) -> Result<PlaneRecord> {
        let (frame, [across, up, normal]) = (scene.frame(), self.axes);
        let center = self.center - frame.origin;
        let reach = center.length() + self.width[0].hypot(self.width[1]);
        let side = [0, 1].map(|k| self.width[k] / self.cells[k] as f64);
        let least = 8.0 * ROUNDING * reach;
        require!(
            side[0].min(side[1]) >= least,
            "this far from the scene's middle, single precision needs cells of {} m; use fewer, or bring it nearer to the bodies, or without any to zero",
            crate::text::figure(least)
        );
        let farthest = center.abs() + across.abs() * self.width[0] + up.abs() * self.width[1];
        let height = ROUNDING * normal.abs().dot(farthest);
        let is_in_wall = scene.domain().is_some_and(|Bounds { min, max }| {
            let k = normal.abs().max_position();
            let is_at = |wall: f64| (wall - self.center[k]).abs() <= 2.0 * height;
            normal[k].abs() > 1.0 - 1e-12 && (is_at(min[k]) || is_at(max[k]))
        });
        let axis = |along: DVec3, k: usize| float4(along / side[k], self.cells[k] as f64 / 2.0);
        Ok(PlaneRecord {
            center: float4(center, height),
            normal: float4(normal, if is_in_wall { frame.wall_margin() } else { 0.0 }),
            across: axis(across, 0),
            up: axis(up, 1),
            cells: [self.cells[0], self.cells[1], first, 0].map(|own| own as u32),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Source;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_a_plane_as_the_host_does() {
        assert_shared(
            Source::new().include("photon/scoring/irradiance_plane.cl"),
            &[layout!(PlaneRecord as "Plane" { center, normal, across, up, cells })],
        );
    }
}
