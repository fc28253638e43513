//! Finds the solids that hold some points.

use glam::DVec3;

use super::scene::Scene;
use crate::device::{Buffer, Range};
use crate::error::{Result, require};
use crate::photon::record::GROUP;
use crate::photon::vector::float4;
use crate::schedule::Launch;

impl Scene {
    /// The solid in whose volume a photon would be at each point, as an index into
    /// [`solids`](Self::solids). It is `None` in the medium around all bodies.
    pub fn solids_at(&self, points: &[[f64; 3]]) -> Result<Vec<Option<usize>>> {
        require!(points.as_flattened().iter().all(|own| own.is_finite()), "a point must be finite");
        let relative = |&point: &[f64; 3]| float4(DVec3::from(point) - self.frame().origin, 0.0);
        let (device, count) = (self.device(), points.len());
        let points =
            Buffer::from_slice(device, "points", &Vec::from_iter(points.iter().map(relative)))?;
        let volumes = Buffer::<u32>::new(device, "points", count)?;
        let program = self.program("photon/geometry/points.cl")?;
        let launch = Launch::new(&program, "volumes_at", Range::linear(count, GROUP));
        let launch = self.geometry().bind(launch.buffer(&points).value(count as u32));
        launch.buffer(&volumes).builtin()?.run()?;
        let solids = Vec::from_iter(self.solids_of_volumes());
        Ok(volumes.to_vec()?.into_iter().map(|volume| solids[volume as usize]).collect())
    }

    pub(in crate::photon) fn solids_of_volumes(&self) -> impl Iterator<Item = Option<usize>> {
        self.geometry().solid_of_volume.iter().map(|&solid| solid.try_into().ok())
    }
}
