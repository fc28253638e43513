//! Straight rays through a scene, without optics.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use ndarray::{Array1, ArrayView2};
use rayon::prelude::*;

use super::Scene;
use super::arrays::{require_rows, row, unit_row};
use super::geometry::Geometry;
use super::photons::GROUP;
use super::record::{split, with_fourth};
use crate::device::{Buffer, Device, Program, Range, embedded};
use crate::error::{Result, require};
use crate::schedule::{Launch, Schedule};

/// `RayRecord` in `cl/photon/rays.cl`.
type RayRecord = [[f32; 4]; 3];

/// `RayResult` in `cl/photon/rays.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RayResult {
    distance: f32,
    triangle: i32,
    pub solid: i32,
    part_front: u32,
}

impl RayResult {
    pub fn part(&self) -> usize {
        self.part_front as usize / 2
    }

    pub fn front(&self) -> bool {
        self.part_front % 2 == 1
    }
}

/// What each of some rays met first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHits {
    /// In metres; infinite for a miss.
    pub distance: Array1<f64>,
    /// The index into [`Scene::solids`], or −1.
    pub solid: Array1<i32>,
    /// The triangle, counted through the parts of that solid's body, or −1.
    pub triangle: Array1<i32>,
}

/// Rays on a device, with room for what they meet.
#[derive(Debug)]
pub struct Rays {
    device: Device,
    rays: Buffer<RayRecord>,
    pub(super) results: Buffer<RayResult>,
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
        Self::upload(device, count, |n| {
            Ok((row("origin", &origins, n)?, unit_row("direction", &directions, n)?))
        })
    }

    pub(super) fn upload(
        device: &Device,
        count: usize,
        ray: impl Fn(usize) -> Result<(DVec3, DVec3)> + Sync,
    ) -> Result<Self> {
        require!(count <= 1 << 31, "at most 2^31 rays can be cast at once");
        let mut records = vec![RayRecord::default(); count];
        records.par_iter_mut().enumerate().try_for_each(|(n, record)| {
            let (origin, direction) = ray(n)?;
            let [position, residual] = split(origin.into());
            *record = [position, residual, direction.as_vec3().into()].map(|v| with_fourth(v, 0.0));
            Ok::<_, crate::Error>(())
        })?;
        let results = Buffer::new(device, "rays", count)?;
        let miss = RayResult { distance: f32::INFINITY, triangle: -1, solid: -1, part_front: 0 };
        crate::schedule::Task::fill(&results, miss).run()?;
        Ok(Self {
            device: device.clone(),
            rays: Buffer::from_slice(device, "rays", &records)?,
            results,
        })
    }

    /// The work of finding what each ray meets first.
    pub fn cast(&self, scene: &Scene) -> Result<Schedule> {
        self.device.require_same(scene.device(), "the scene")?;
        self.cast_in(scene.geometry())
    }

    pub(super) fn cast_in(&self, geometry: &Geometry) -> Result<Schedule> {
        let program =
            Program::build(&self.device, &geometry.source().file(embedded!("photon/rays.cl")))?;
        let count = self.rays.len();
        let launch = Launch::new(&program, "cast_rays", Range::linear(count, GROUP));
        Ok(geometry
            .bind(launch.buffer(&self.rays).value(count as u32))
            .buffer(&self.results)
            .builtin()?
            .into())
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
