//! Ray casting: straight rays through a scene, without optics.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use ndarray::{Array1, Array2, ArrayView2};
use rayon::prelude::*;

use super::scene::Scene;
use super::sorting::RaySorter;
use crate::device::{Buffer, Device, Program, Range, Source};
use crate::error::{Result, require};
use crate::mesh::Transform;
use crate::photon::arrays::{require_rows, row, unit_row};
use crate::photon::record::GROUP;
use crate::photon::vector::{float4, float4_pair};
use crate::schedule::{Launch, Schedule, Task};

static KERNELS: LazyLock<Source> =
    LazyLock::new(|| Source::new().include("photon/geometry/rays.cl"));

/// `RayRecord` in `cl/photon/geometry/rays.cl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(in crate::photon) struct RayRecord {
    position: [f32; 4],
    residual: [f32; 4],
    direction: [f32; 4],
}

/// `RayResult` in `cl/photon/geometry/ray_casting.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RayResult {
    distance: f32,
    triangle: i32,
    solid: i32,
    unused: u32,
}

/// The nearest hit of each ray.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHits {
    /// The distance in metres, which is infinite for a miss.
    pub distance: Array1<f64>,
    /// The index into [`Scene::solids`], or −1.
    pub solid: Array1<i32>,
    /// The triangle, counted through the parts of that solid's body, or −1 for a miss or an exact
    /// shape.
    pub triangle: Array1<i32>,
}

/// An array of rays on a device, with memory for their hits.
#[derive(Debug)]
pub struct Rays {
    pub(super) device: Device,
    pub(in crate::photon) rays: Buffer<RayRecord>,
    results: Buffer<RayResult>,
}

impl Rays {
    /// Rays from two arrays of the shape `(n, 3)`. Directions may have any length but zero.
    pub fn from_arrays(
        device: &Device,
        origins: ArrayView2<'_, f64>,
        directions: ArrayView2<'_, f64>,
    ) -> Result<Self> {
        let count = origins.nrows();
        require_rows("origins", origins.shape(), &[count, 3])?;
        require_rows("directions", directions.shape(), &[count, 3])?;
        let rays = Self::allocate(device, count)?;
        rays.rays.fill_from(|first, records| {
            let filled = records.par_iter_mut().enumerate().map(|(n, record)| {
                let [position, residual] = float4_pair(row("origin", &origins, first + n)?);
                let direction = float4(unit_row("direction", &directions, first + n)?, 0.0);
                *record = RayRecord { position, residual, direction };
                Ok(())
            });
            filled.find_first(Result::is_err).unwrap_or(Ok(()))
        })?;
        Ok(rays)
    }

    pub(in crate::photon) fn allocate(device: &Device, count: usize) -> Result<Self> {
        require!(count <= 1 << 31, "at most 2^31 rays can be cast at once");
        let results = Buffer::pooled(device, "rays", count)?;
        Task::fill(
            &results,
            RayResult { distance: f32::INFINITY, triangle: -1, solid: -1, unused: 0 },
        )
        .run()?;
        Ok(Self { device: device.clone(), rays: Buffer::pooled(device, "rays", count)?, results })
    }

    /// Waits for the queued work and returns the origins and the unit directions.
    pub fn to_arrays(&self) -> Result<[Array2<f64>; 2]> {
        let rays = self.rays.to_vec()?;
        let part = |of: fn(&RayRecord, usize) -> f64| {
            Array2::from_shape_fn((rays.len(), 3), |(n, k)| of(&rays[n], k))
        };
        Ok([
            part(|ray, k| f64::from(ray.position[k]) + f64::from(ray.residual[k])),
            part(|ray, k| ray.direction[k].into()),
        ])
    }

    /// Returns the work of translating the rays.
    pub fn translate(&self, by: [f64; 3]) -> Result<Schedule> {
        require!(DVec3::from(by).as_vec3().is_finite(), "a shift must be finite");
        self.change(self.launch(&KERNELS, "translate_rays")?, &float4_pair(by.into()))
    }

    /// Returns the work of rotating the rays by an angle in radians about an axis through the
    /// origin.
    pub fn rotate(&self, axis: [f64; 3], angle: f64) -> Result<Schedule> {
        self.rotate_about([0.0; 3], axis, angle)
    }

    /// Like [`Rays::rotate`], about an axis through a point.
    pub fn rotate_about(&self, point: [f64; 3], axis: [f64; 3], angle: f64) -> Result<Schedule> {
        require!(DVec3::from(point).as_vec3().is_finite(), "a pivot must be finite");
        let turn = Transform::rotation(axis, angle)?.0.matrix3;
        let rows = [0, 1, 2].map(|k| float4(turn.row(k), 0.0));
        self.change(
            self.launch(&KERNELS, "rotate_rays")?,
            &[&float4_pair(point.into())[..], &rows].concat(),
        )
    }

    /// A launch of a kernel from this source, with the rays bound.
    pub(in crate::photon) fn launch(&self, source: &Source, kernel: &str) -> Result<Launch> {
        let program = Program::build(&self.device, source)?;
        Ok(Launch::new(&program, kernel, Range::linear(self.rays.len(), GROUP)).buffer(&self.rays))
    }

    /// Completes a launch whose remaining arguments are the number of rays and these vectors.
    pub(in crate::photon) fn change(
        &self,
        launch: Launch,
        vectors: &[[f32; 4]],
    ) -> Result<Schedule> {
        let vectors = Buffer::from_slice(&self.device, "rays", vectors)?;
        Ok(launch.value(self.rays.len() as u32).buffer(&vectors).builtin()?.into())
    }

    /// Returns the work of finding each ray's nearest hit.
    pub fn cast(&self, scene: &Scene) -> Result<Schedule> {
        self.device.require_same(scene.device(), "the scene")?;
        // It needs no optics, so scenes with different materials share the program.
        let file = "photon/geometry/ray_casting.cl";
        let program =
            scene.cached_program((file, Vec::new()), || scene.geometry().source().include(file))?;
        let launch = Launch::new(&program, "cast_rays", Range::linear(self.rays.len(), GROUP));
        let launch = scene.geometry().bind(launch.buffer(&self.rays).value(self.rays.len() as u32));
        let (sorter, count) = (RaySorter::new(scene, self.rays.len())?, self.rays.len());
        let order =
            Buffer::<u32>::pooled(&self.device, "sorting", sorter.as_ref().map_or(0, |_| count))?;
        let sort = sorter.iter().try_fold(Schedule::new(), |_, sorter| {
            let ranks = Buffer::<[u32; 2]>::pooled(&self.device, "sorting", count)?;
            let place = sorter.order(
                "order_rays",
                |launch| launch.buffer(&ranks),
                |launch| launch.buffer(&order),
            )?;
            sorter
                .rank("rank_rays", &self.rays, |launch| launch.buffer(&ranks))
                .map(|rank| rank.then(place))
        })?;
        let launch = launch.buffer(&self.results).buffer(&order).value(u32::from(sorter.is_some()));
        Ok(sort.then(launch.builtin()?))
    }

    /// Waits for the last cast and returns its results. Before any, all rays miss.
    pub fn hits(&self) -> Result<RayHits> {
        let results = self.results.to_vec()?;
        Ok(RayHits {
            distance: results.iter().map(|result| f64::from(result.distance)).collect(),
            solid: results.iter().map(|result| result.solid).collect(),
            triangle: results.iter().map(|result| result.triangle).collect(),
        })
    }
}

impl Scene {
    /// The distance to the nearest face along each ray, or infinity. Both arrays have the shape
    /// `(n, 3)`. [`Rays`] keeps rays on the device and also tells what they hit.
    pub fn distance_to_mesh(
        &self,
        origins: ArrayView2<'_, f64>,
        directions: ArrayView2<'_, f64>,
    ) -> Result<Array1<f64>> {
        let rays = Rays::from_arrays(self.device(), origins, directions)?;
        rays.cast(self)?.run(1)?;
        Ok(rays.hits()?.distance)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_rays_as_the_host_does() {
        assert_shared(
            Scene::empty().source().include("photon/geometry/ray_casting.cl"),
            &[
                layout!(RayRecord as "RayRecord" { position, residual, direction }),
                layout!(RayResult as "RayResult" { distance, triangle, solid, unused }),
            ],
        );
    }
}
