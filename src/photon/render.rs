//! Pictures of a scene, and of the channels that an event has hit.

use std::io;
use std::path::Path;

use glam::DVec3;

use super::photons::GROUP;
use super::record::float4;
use super::{Camera, ChannelHit, Rays, Scene};
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::{Error, Result, invalid, require};
use crate::io::draft::Draft;
use crate::schedule::Launch;

const BACKGROUND: [f32; 4] = [1.0; 4];
/// In a detector, all but the channels is this opaque by default, so that they can be seen.
const VEIL: f32 = 0.15;
const NOT_HIT: [f32; 4] = [0.75, 0.75, 0.75, 0.25];

/// Pixels by rows from the top left, each red, green, blue and opacity.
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
        let mut draft = Draft::create(path.as_ref())?;
        let mut encoder = png::Encoder::new(&mut draft, self.size[0] as u32, self.size[1] as u32);
        encoder.set_color(png::ColorType::Rgba);
        let written = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(self.pixels.as_flattened())?;
            writer.finish()
        });
        written.map_err(|cause| Error::unwritable(path.as_ref(), io::Error::other(cause)))?;
        draft.commit()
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
    /// Each body has a colour of its own.
    pub fn new(scene: &Scene) -> Self {
        let mut renderer = Self { scene: scene.clone(), colors: Vec::new(), cut: [0.0; 4] };
        renderer.reset_colors();
        renderer
    }

    /// Gives every solid the colour that it had at first.
    pub fn reset_colors(&mut self) {
        let opacity = if self.scene.channels().is_empty() { 1.0 } else { VEIL };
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
            "the hits are of a scene with other channels"
        );
        channels.iter().for_each(|&solid| self.colors[solid] = NOT_HIT);
        for hit in hits {
            let share = if to > from { (value(hit) - from) / (to - from) } else { 0.5 };
            self.colors[channels[hit.channel]] =
                from_bytes(colorous::VIRIDIS.eval_continuous(share.clamp(0.0, 1.0).into()), 1.0);
        }
        Ok(())
    }

    /// Leaves out what lies on the side of a plane that its normal points to.
    pub fn cut(&mut self, point: [f64; 3], normal: [f64; 3]) -> Result<()> {
        let normal =
            DVec3::from(normal).try_normalize().ok_or(invalid!("a cut's normal cannot be zero"))?;
        self.cut = float4(
            normal,
            normal.dot(DVec3::from(point) - self.scene.geometry().origin.as_dvec3()),
        );
        Ok(())
    }

    /// What a camera sees.
    pub fn render(&self, camera: &Camera) -> Result<Picture> {
        Ok(Picture { size: camera.size, pixels: self.shade(&camera.rays(self.scene.device())?)? })
    }

    /// The colour along each of some rays, which may have been moved on the device.
    pub fn shade(&self, rays: &Rays) -> Result<Vec<[u8; 4]>> {
        let (device, count) = (self.scene.device(), rays.rays.len());
        let source = self
            .scene
            .source()
            .file(embedded!("photon/bundle.cl"))
            .file(embedded!("photon/render.cl"));
        let launch =
            Launch::new(&Program::build(device, &source)?, "shade", Range::linear(count, GROUP));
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
