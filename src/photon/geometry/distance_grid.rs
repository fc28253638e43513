//! A coarse grid of distances to the nearest face, by which a short flight needs no ray.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::device_geometry::Geometry;
use crate::device::{Buffer, Device, Program, Range};
use crate::error::Result;
use crate::photon::vector::float4;
use crate::schedule::Launch;

/// The most cells. A GPU's fit its cache, and their indices are exact in an `f32`.
const GPU_CELLS: f64 = (1 << 21) as f64;
const CPU_CELLS: f64 = (1 << 15) as f64;

/// `DistanceGrid` in `cl/photon/geometry/distance_grid.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct GridRecord {
    low: [f32; 4],
    size: [f32; 4],
}

pub(super) struct DistanceGrid {
    distances: Buffer<[i8; 8]>,
    record: GridRecord,
    pub is_used: bool,
}

impl DistanceGrid {
    /// It is empty unless the scene `is_turbid` and has a volume that needs it.
    pub fn new(device: &Device, geometry: &Geometry, is_turbid: bool) -> Result<Self> {
        let (frame, is_used) =
            (&geometry.frame, is_turbid && geometry.features.needs_distance_grid);
        let Some(bounds) =
            frame.bounds.filter(|_| is_used).map(|own| own.relative_to(frame.origin))
        else {
            let distances = Buffer::new(device, "scene", 0)?;
            return Ok(Self { distances, record: GridRecord::zeroed(), is_used: false });
        };
        let most = if device.info().is_cpu() { CPU_CELLS } else { GPU_CELLS };
        let sides = DVec3::from(bounds.size());
        // A layer of cells lies around the bodies.
        let counts = |cell: f64| (sides / cell).ceil() + 2.0;
        let mut cell = (sides.max_element() / most).max(frame.max_gap());
        while counts(cell).element_product() > most {
            cell *= 1.02;
        }
        let record = GridRecord {
            low: float4(DVec3::from(bounds.min) - cell, cell.recip()),
            size: float4(counts(cell), frame.max_gap() / cell),
        };
        let size = counts(cell).to_array().map(|count| count as usize);
        let distances = Buffer::new(device, "scene", size.iter().product())?;
        let source = geometry.source().include("photon/geometry/measure_distances.cl");
        let launch = Launch::new(
            &Program::build(device, &source)?,
            "measure_distances",
            Range::grid(size, [4; 3]),
        );
        geometry.bind(launch.buffer(&distances).value(record)).builtin()?.run()?;
        Ok(Self { distances, record, is_used })
    }

    /// Binds `DISTANCE_PARAMETERS`.
    pub fn bind(&self, launch: Launch) -> Launch {
        launch.buffer(&self.distances).value(self.record)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::photon::Scene;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_the_grid_as_the_host_does() {
        assert_shared(
            Scene::empty().source().include("photon/geometry/distance_grid.cl"),
            &[layout!(GridRecord as "DistanceGrid" { low, size })],
        );
    }
}
