//! Pictures of a scene, and of the channels that an event has hit.

use std::path::Path;

use glam::DVec3;

use super::camera::Camera;
use crate::device::{Buffer, Range};
use crate::error::{Result, invalid, require};
use crate::io::atomic_file::AtomicFile;
use crate::io::png::{self, ColorType};
use crate::photon::detector::ChannelHit;
use crate::photon::geometry::{Rays, Scene};
use crate::photon::record::GROUP;
use crate::photon::vector::float4;
use crate::schedule::Launch;

const BACKGROUND: [f32; 4] = [1.0; 4];
/// In a detector, every solid but the channels has this opacity by default, so that the channels
/// can be seen.
const DETECTOR_OPACITY: f32 = 0.15;
const NOT_HIT: [f32; 4] = [0.75, 0.75, 0.75, 0.25];

/// An image. Its pixels run by rows from the top left, each as red, green, blue and opacity.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picture {
    /// The width and the height.
    pub size: [usize; 2],
    /// The pixels.
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    /// Writes it as a PNG file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let size = self.size.map(|side| side as u32);
        png::write(
            AtomicFile::create(path.as_ref())?,
            size,
            ColorType::Rgba,
            self.pixels.as_flattened(),
        )
    }
}

/// Draws a scene by tracing straight rays through it.
#[derive(Clone, Debug)]
pub struct Renderer {
    scene: Scene,
    colors: Vec<[f32; 4]>,
    cut: [f32; 4],
}

impl Renderer {
    /// A renderer that gives each body its own colour.
    pub fn new(scene: &Scene) -> Self {
        let mut renderer = Self { scene: scene.clone(), colors: Vec::new(), cut: [0.0; 4] };
        renderer.reset_colors();
        renderer
    }

    /// Restores every solid's default colour.
    pub fn reset_colors(&mut self) {
        let opacity = if self.scene.channels().is_empty() { 1.0 } else { DETECTOR_OPACITY };
        let of_body = |body: usize| from_bytes(colorous::TABLEAU10[body % 10], opacity);
        self.colors = self.scene.solids().iter().map(|solid| of_body(solid.body)).collect();
        self.scene.channels().iter().for_each(|&solid| self.colors[solid][3] = 1.0);
    }

    /// The red, green, blue and opacity of each solid, from 0 to 1, to read or to change.
    pub fn colors_mut(&mut self) -> &mut [[f32; 4]] {
        &mut self.colors
    }

    /// An event display: colours the hit channels by a value such as their time or charge, from
    /// violet at the start of a range to yellow at its end, and makes the others pale.
    pub fn color_hits(
        &mut self,
        hits: &[ChannelHit],
        value: impl Fn(&ChannelHit) -> f32,
        [from, to]: [f32; 2],
    ) -> Result<()> {
        let channels = self.scene.channels();
        require!(
            hits.iter().all(|hit| hit.channel < channels.len()),
            "the hits belong to a scene with other channels"
        );
        channels.iter().for_each(|&solid| self.colors[solid] = NOT_HIT);
        for hit in hits {
            let share = if to > from { (value(hit) - from) / (to - from) } else { 0.5 };
            self.colors[channels[hit.channel]] =
                from_bytes(colorous::VIRIDIS.eval_continuous(share.clamp(0.0, 1.0).into()), 1.0);
        }
        Ok(())
    }

    /// Cuts away everything on the side of a plane that its normal points to.
    pub fn cut(&mut self, point: [f64; 3], normal: [f64; 3]) -> Result<()> {
        let normal =
            DVec3::from(normal).try_normalize().ok_or(invalid!("a cut's normal cannot be zero"))?;
        self.cut = float4(normal, normal.dot(DVec3::from(point) - self.scene.frame().origin));
        Ok(())
    }

    /// Renders what a camera sees.
    pub fn render(&self, camera: &Camera) -> Result<Picture> {
        Ok(Picture { size: camera.size, pixels: self.shade(&camera.rays(self.scene.device())?)? })
    }

    /// The colour along each ray. The rays may have been moved on the device.
    pub fn shade(&self, rays: &Rays) -> Result<Vec<[u8; 4]>> {
        let (device, count) = (self.scene.device(), rays.rays.len());
        let program = self.scene.program("photon/imaging/render.cl")?;
        let launch = Launch::new(&program, "shade", Range::linear(count, GROUP));
        let (colors, pixels) = (
            Buffer::from_slice(device, "picture", &self.colors)?,
            Buffer::pooled(device, "picture", count)?,
        );
        let launch =
            self.scene.bind(launch.buffer(&rays.rays).value(count as u32), 0).buffer(&colors);
        launch.value(self.cut).value(BACKGROUND).buffer(&pixels).builtin()?.run()?;
        pixels.to_vec()
    }
}

fn from_bytes(color: colorous::Color, opacity: f32) -> [f32; 4] {
    let [red, green, blue] = color.as_array().map(|byte| f32::from(byte) / 255.0);
    [red, green, blue, opacity]
}
