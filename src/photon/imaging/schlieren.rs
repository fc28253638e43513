//! A schlieren system: collimated light through the scene, a lens, and a knife edge at its focus.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use ndarray::Array2;

use crate::device::{Buffer, Program, Range, Source};
use crate::error::{Result, invalid, require};
use crate::photon::geometry::Scene;
use crate::photon::history;
use crate::photon::photons::Photons;
use crate::photon::record::{GROUP, WEIGHT_ONE};
use crate::photon::transport::Tracking;
use crate::photon::vector::{float4, float4_pair};
use crate::schedule::{Launch, Schedule, Task};

const RAYS_AT_ONCE: usize = 1 << 20;

static KERNELS: LazyLock<Source> =
    LazyLock::new(|| history::prelude().include("photon/imaging/schlieren.cl"));

/// `OpticalBench` in `cl/photon/imaging/schlieren.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct OpticalBench {
    middle: [f32; 4],
    residual: [f32; 4],
    axis: [f32; 4],
    right: [f32; 4],
    up: [f32; 4],
    knife: [f32; 4],
    width: u32,
    height: u32,
    samples: u32,
    aperture: f32,
}

/// A camera that looks into a uniform collimated beam. With a knife edge it shows the gradient of
/// the refractive index. Out of focus and without one it shows the second derivative, as a
/// shadowgraph.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct SchlierenCamera {
    target: DVec3,
    direction: DVec3,
    widths: [f64; 2],
    wavelength: f64,
    up: Option<DVec3>,
    size: [usize; 2],
    samples: usize,
    focal_length: f64,
    diameter: f64,
    defocus: f64,
    /// The side on which light passes, the fraction that is cut off, and the width of the source's
    /// image.
    knife: Option<(DVec3, f64, f64)>,
}

impl SchlierenCamera {
    /// Light travels along `direction`, and the picture shows a field of the width and height
    /// `widths` around `target`. By default it has 800 pixels along its longer side, and a lens
    /// with a focal length of 1 m that collects all light.
    pub fn new(target: [f64; 3], direction: [f64; 3], widths: [f64; 2], wavelength: f64) -> Self {
        let size = widths
            .map(|width| ((800.0 * width / widths[0].max(widths[1])).round() as usize).max(1));
        let (target, direction) = (target.into(), direction.into());
        Self {
            target,
            direction,
            widths,
            wavelength,
            up: None,
            size,
            samples: 2,
            focal_length: 1.0,
            diameter: f64::INFINITY,
            defocus: 0.0,
            knife: None,
        }
    }

    /// Sets the direction that is up in the picture. The default is z, or y for light along z.
    pub fn up(self, up: [f64; 3]) -> Self {
        Self { up: Some(up.into()), ..self }
    }

    /// Sets the width and the height in pixels.
    pub fn size(self, width: usize, height: usize) -> Self {
        Self { size: [width, height], ..self }
    }

    /// Sets the number of rays along each side of a pixel. The default is 2.
    pub fn samples(self, samples: usize) -> Self {
        Self { samples, ..self }
    }

    /// Sets the lens, which stands two focal lengths beyond the plane in focus.
    pub fn lens(self, focal_length: f64, diameter: f64) -> Self {
        Self { focal_length, diameter, ..self }
    }

    /// Moves the plane in focus this far beyond the target, to where a shadowgraph's screen would
    /// stand.
    pub fn defocus(self, defocus: f64) -> Self {
        Self { defocus, ..self }
    }

    /// Puts a knife edge at the focus. Light that is deflected toward `bright` passes it better.
    /// The edge hides the fraction `cutoff` of the source's image, which has the width `source` in
    /// that direction.
    pub fn knife(self, bright: [f64; 3], cutoff: f64, source: f64) -> Self {
        Self { knife: Some((bright.into(), cutoff, source)), ..self }
    }

    /// Allocates its rays and its picture. The rays always use implicit capture.
    pub fn prepare(&self, scene: &Scene, tracking: impl Into<Tracking>) -> Result<Exposure> {
        let (bench, device, [width, height]) = (self.bench(scene)?, scene.device(), self.size);
        let (tracking, rays) = (tracking.into(), (width + 2) * (height + 2) * self.samples.pow(2));
        // Without weights, absorbed rays would leave black specks.
        let tracking = if tracking.roulette.is_some() {
            tracking
        } else {
            tracking.weights(Tracking::ROULETTE)
        };
        let (batch, pixels) = (
            Photons::allocate(device, rays.min(RAYS_AT_ONCE))?,
            Buffer::zeroed(device, "picture", width * height)?,
        );
        let program = Program::build(device, &KERNELS)?;
        let lost = Buffer::zeroed(device, "picture", 1)?;
        let mut schedule = scene.refresh().then(Task::fill(&pixels, 0)).then(Task::fill(&lost, 0));
        for first in (0..rays).step_by(RAYS_AT_ONCE) {
            let photons = batch.first(rays - first);
            let launch = |kernel| {
                Launch::new(&program, kernel, Range::linear(photons.len(), GROUP))
                    .buffer(&photons.records)
                    .value(photons.len() as u32)
            };
            schedule = (schedule
                .then(launch("illuminate").value(first as u64).value(bench).builtin()?))
            .then(photons.propagate(scene, tracking.clone())?)
            .then(launch("expose").value(bench).buffer(&pixels).buffer(&lost).builtin()?);
        }
        Ok(Exposure { scene: scene.clone(), schedule, pixels, lost, camera: *self })
    }

    fn bench(&self, scene: &Scene) -> Result<OpticalBench> {
        let Self { size: [width, height], widths, focal_length, samples, .. } = *self;
        require!(
            self.size.iter().all(|side| (1..=8192).contains(side)),
            "a picture has from 1 to 8192 pixels a side"
        );
        require!((1..=64).contains(&samples), "a pixel has from 1 to 64 samples a side");
        let is_length = |length: f64| (length as f32).is_normal() && length > 0.0;
        require!(
            [widths[0], widths[1], focal_length].into_iter().all(is_length)
                && self.diameter > 0.0
                && (self.target + self.defocus).is_finite(),
            "a camera's widths and its lens's focal length and diameter are positive, and its position is finite"
        );
        scene.tables().coverage.require([self.wavelength; 2])?;
        let axis = self
            .direction
            .try_normalize()
            .ok_or(invalid!("the direction of the light cannot be zero"))?;
        let up = self.up.unwrap_or(if axis.z.abs() > 0.999 { DVec3::Y } else { DVec3::Z });
        let right = up.cross(axis).try_normalize().ok_or(invalid!("`up` lies along the light"))?;
        let (up, middle) = (axis.cross(right), self.target + self.defocus * axis);
        let mut knife = [0.0, 0.0, 0.0, 1.0];
        if let Some((bright, cutoff, source)) = self.knife {
            require!(
                (0.0..=1.0).contains(&cutoff) && is_length(source),
                "a knife edge needs a cutoff from 0 to 1 and a positive source width"
            );
            let across = DVec3::new(bright.dot(right), bright.dot(up), 0.0).try_normalize();
            knife = float4(
                across.ok_or(invalid!("the knife's direction lies along the light"))?
                    * focal_length
                    / source,
                1.0 - cutoff,
            );
        }
        let corners = scene.frame().everything.iter().flat_map(|bounds| bounds.corners());
        let behind = corners.map(|corner| (middle - corner).dot(axis)).fold(0.0, f64::max)
            + 1e-3 * scene.frame().extent;
        let [mut middle, mut residual] = float4_pair(middle);
        (middle[3], residual[3]) = (behind as f32, self.wavelength as f32);
        let [right, up] =
            [float4(right, widths[0] / width as f64), float4(up, widths[1] / height as f64)];
        Ok(OpticalBench {
            middle,
            residual,
            axis: float4(axis, 2.0 * focal_length),
            right,
            up,
            knife,
            width: width as u32,
            height: height as u32,
            samples: samples as u32,
            aperture: (self.diameter / 2.0) as f32,
        })
    }
}

/// A [`SchlierenCamera`] that is ready on a scene.
#[derive(Clone, Debug)]
pub struct Exposure {
    scene: Scene,
    schedule: Schedule,
    pixels: Buffer<u64>,
    lost: Buffer<u64>,
    camera: SchlierenCamera,
}

impl Exposure {
    /// Returns the work of taking a picture of the scene, with its fields as they are when that
    /// runs.
    pub fn schedule(&self) -> Schedule {
        self.schedule.clone()
    }

    /// The brightness of an undisturbed beam, which is the fraction that the knife edge passes.
    pub fn background(&self) -> f64 {
        self.camera.knife.map_or(1.0, |knife| 1.0 - knife.1)
    }

    /// Waits for the last picture, and returns how many of its rays are missing from it because
    /// they ran out of steps or were aborted.
    pub fn lost_rays(&self) -> Result<u64> {
        Ok(self.lost.to_vec()?[0])
    }

    /// Waits for the last picture and returns it, indexed `[row, column]` from the top left. The
    /// beam without a knife edge has the brightness 1.
    pub fn to_array(&self) -> Result<Array2<f64>> {
        let SchlierenCamera { size: [width, height], samples, .. } = self.camera;
        self.scene.sync()?;
        Ok(self
            .pixels
            .to_array((height, width))?
            .mapv(|sum| sum as f64 / WEIGHT_ONE / samples.pow(2) as f64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_the_bench_as_the_host_does() {
        assert_shared(
            KERNELS.clone(),
            &[layout!(OpticalBench as "OpticalBench" {
                middle, residual, axis, right, up, knife, width, height, samples, aperture
            })],
        );
    }
}
