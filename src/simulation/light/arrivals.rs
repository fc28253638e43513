//! Where and when the detected photons arrive.

use std::sync::Arc;

use glam::DVec3;
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::output::Background;
use crate::photon::{Arrivals, ArrivalsFields, Hit, HitSums, SKY, Scene};
use crate::setup::light::LightSetup;

/// Fewer hits than this are summed before another thread would have started.
const MIN_FOR_THREADS: usize = 1 << 15;

/// Sums over the detected photons. The names of the fields are part of the checkpoint's format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ArrivalSums {
    body_of: Vec<usize>,
    /// The count and the sum of the positions.
    by_body: Vec<(u64, [f64; 3])>,
    /// The exact sums of the positions that a device has summed, by body too.
    summed: Vec<[i128; 3]>,
    #[serde(with = "ArrivalsFields")]
    pub arrivals: Arrivals,
    /// A viewpoint, and the count and the sum of the times in each degree of azimuth and elevation.
    sky: Option<([f64; 3], Vec<[f64; 2]>)>,
}

impl ArrivalSums {
    pub fn new(light: &LightSetup, scene: &Scene, viewpoint: Option<[f64; 3]>) -> Self {
        Self {
            body_of: scene.solids().iter().map(|solid| light.bodies[solid.body].0).collect(),
            by_body: vec![Default::default(); light.body_names.len()],
            summed: vec![[0; 3]; light.body_names.len()],
            arrivals: Arrivals::default(),
            sky: viewpoint.map(|point| (point, vec![[0.0; 2]; SKY[0] * SKY[1]])),
        }
    }

    /// The order of summation is fixed. The sums need several threads to keep up with a GPU.
    pub fn add(&mut self, hits: &[Hit]) {
        let Self { body_of, by_body, arrivals, sky, .. } = self;
        let mut add_to_bodies = || {
            for hit in hits {
                let (count, sum) = &mut by_body[body_of[hit.solid as usize]];
                *count += 1;
                *sum = (DVec3::from(*sum) + DVec3::from(hit.position)).into();
                arrivals.add(hit.time);
            }
        };
        let Some((viewpoint, sky)) = sky else { return add_to_bodies() };
        let sighting = |hit: &Hit| {
            let seen = (DVec3::from(hit.position) - DVec3::from(*viewpoint)).as_vec3();
            let azimuth = degrees(seen.x, seen.y) + 180.0;
            let elevation = degrees(seen.truncate().length(), seen.z) + 90.0;
            (hit.time, [(azimuth as u16).min(359), (elevation as u16).min(179)])
        };
        let add_to_sky = || {
            let all: Vec<_> =
                hits.par_iter().with_min_len(Hit::MIN_PER_THREAD).map(sighting).collect();
            for (time, angles) in all {
                let bin = &mut sky[usize::from(angles[0]) * SKY[1] + usize::from(angles[1])];
                *bin = [bin[0] + 1.0, bin[1] + f64::from(time)];
            }
        };
        rayon::join(add_to_sky, add_to_bodies);
    }

    /// Adds what a device has made of hits that are not kept.
    pub fn add_sums(&mut self, sums: &HitSums) {
        for (position, &body) in sums.positions.iter().zip(&self.body_of) {
            (0..3).for_each(|k| self.summed[body][k] += i128::from(position[k]));
        }
        self.arrivals.add_bins(&sums.bins, &sums.extremes);
        for (cell, [count, sum]) in self.sky.iter_mut().flat_map(|own| &mut own.1).zip(&sums.sky) {
            *cell = [cell[0] + count, cell[1] + sum];
        }
    }

    /// The mean position of the hits on a body, which has detected so many.
    pub fn centroid(&self, body: usize, detected: u64, scene: &Scene) -> Option<DVec3> {
        match self.by_body[body] {
            (0, _) => (detected > 0 && self.arrivals.mean().is_some())
                .then(|| scene.mean_position(self.summed[body], detected)),
            (count, sum) => Some(DVec3::from(sum) / count as f64),
        }
    }

    /// The mean arrival time in each degree, which is NaN where there is none.
    pub fn arrival_map(&self) -> Array2<f64> {
        let mean = |[count, sum]: [f64; 2]| sum / count;
        let map = self
            .sky
            .as_ref()
            .map(|own| Array2::from_shape_fn(SKY, |(x, y)| mean(own.1[x * SKY[1] + y])));
        map.unwrap_or_default()
    }

    pub fn has_shape_of(&self, other: &Self) -> bool {
        let shape = |own: &Self| {
            (own.by_body.len(), own.summed.len(), own.sky.as_ref().map(|own| own.1.len()))
        };
        self.body_of == other.body_of && shape(self) == shape(other)
    }
}

/// Sums that move to a thread of their own with the first large batch, so that the device need not
/// wait for them.
pub(super) enum BackgroundSums {
    Here(Box<ArrivalSums>),
    Moved(Background<ArrivalSums>),
}

impl BackgroundSums {
    pub fn add(&mut self, hits: Arc<Vec<Hit>>, summed: HitSums) -> Result<()> {
        let is_small = hits.len() + summed.bins.len() < MIN_FOR_THREADS;
        let add = move |sums: &mut ArrivalSums| {
            sums.add(&hits);
            sums.add_sums(&summed);
            Ok(())
        };
        if let (Self::Here(sums), false) = (&mut *self, is_small) {
            *self = Self::Moved(Background::spawn(std::mem::take(sums), 1));
        }
        match self {
            Self::Here(sums) => add(sums),
            Self::Moved(thread) => thread.submit(add),
        }
    }

    /// Waits for all that has been added, and returns a copy.
    pub fn settle(&mut self) -> Result<ArrivalSums> {
        let sums = std::mem::replace(self, Self::Here(Box::default())).finish()?;
        *self = Self::Here(sums.clone().into());
        Ok(sums)
    }

    pub fn finish(self) -> Result<ArrivalSums> {
        match self {
            Self::Here(sums) => Ok(*sums),
            Self::Moved(mut thread) => thread.finish(),
        }
    }
}

/// The angle of a point to a thousandth of a degree, many times faster than by `atan2`. The series
/// is from Abramowitz and Stegun.
fn degrees(x: f32, y: f32) -> f32 {
    // The tangent of the angle from the quadrant's diagonal.
    let tangent = (y.abs() - x.abs()) / (y.abs() + x.abs()).max(f32::MIN_POSITIVE);
    let terms = [0.0208351, -0.085133, 0.180141, -0.3302995, 0.999866];
    let series = terms.into_iter().fold(0.0, |sum, term| sum * (tangent * tangent) + term);
    let from_upright = 45.0 - (tangent * series).to_degrees();
    (90.0 - from_upright.copysign(x)).copysign(y)
}

#[cfg(test)]
mod tests {
    #[test]
    fn angles_are_right_all_round() {
        for angle in (0..720).map(|n| n as f32 / 2.0 - 179.75) {
            let (y, x) = angle.to_radians().sin_cos();
            assert!((super::degrees(3.0 * x, 3.0 * y) - angle).abs() < 1e-3, "{angle}");
        }
    }
}
