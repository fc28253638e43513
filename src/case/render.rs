//! `[render]`: a picture of the bodies, or of one event in a detector.

use std::fs;
use std::path::Path;

use glam::DVec3;

use super::Case;
use super::body::Body as Geometry;
use super::document::{Node, Place};
use super::light::{Light, SEGMENTS};
use super::values::{Table, demand};
use crate::device::Device;
use crate::error::{Error, Result, require, suggestion};
use crate::io::draft::Draft;
use crate::io::input;
use crate::mesh::{Shape, Transform};
use crate::output::{Axis, Photo};
use crate::photon::{
    Body, Camera, ChannelHit, Daq, Material, Part, Photons, Readout, Renderer, Scene,
};
use crate::units::Dimension;

const KEYS: [&str; 9] =
    ["camera", "look_at", "up", "field_of_view", "size", "cut", "body", "color_by", "event"];
/// The camera's default way from the middle of the scene.
const OBLIQUE: DVec3 = DVec3::new(0.55, -0.7, 0.455);
const FIELD_OF_VIEW: f64 = 35.0 * std::f64::consts::PI / 180.0;
const PHOTONS_AT_ONCE: u64 = 1 << 20;

#[derive(Debug)]
struct Drawn {
    name: String,
    parts: Vec<Shape>,
    placements: Option<Vec<Transform>>,
    color: Option<[f32; 3]>,
    opacity: Option<f32>,
}

#[derive(Debug)]
pub(super) struct View {
    place: Place,
    bodies: Vec<Drawn>,
    camera: Option<[f64; 3]>,
    look_at: Option<[f64; 3]>,
    up: Option<[f64; 3]>,
    field_of_view: f64,
    size: [usize; 2],
    /// A point and a normal.
    cut: Option<[[f64; 3]; 2]>,
    /// Whether it is the time, and not the charge, that colours the channels; and the event.
    display: Option<(bool, u32)>,
}

impl View {
    pub fn read(case: Table<'_>, bodies: &[Geometry<'_>]) -> Result<Self> {
        let drawn = |body: &Geometry<'_>| Drawn {
            name: body.name.to_owned(),
            parts: body.parts.iter().map(|part| part.0.clone()).collect(),
            placements: body.placements.as_ref().map(|all| all.iter().map(|p| p.0).collect()),
            color: None,
            opacity: None,
        };
        let mut view = Self {
            place: case.place.clone(),
            bodies: bodies.iter().map(drawn).collect(),
            camera: None,
            look_at: None,
            up: None,
            field_of_view: FIELD_OF_VIEW,
            size: [1200, 900],
            cut: None,
            display: None,
        };
        let Some(table) = case.optional("render", |node| node.table(&KEYS))? else {
            return Ok(view);
        };
        let point = |node: &Node| node.vector(Dimension::LENGTH, 3..=3);
        let direction = |node: &Node| node.vector(Dimension::NUMBER, 3..=3);
        (view.place, view.up) = (table.place.clone(), table.optional("up", direction)?);
        (view.camera, view.look_at) =
            (table.optional("camera", point)?, table.optional("look_at", point)?);
        view.field_of_view =
            table.or("field_of_view", FIELD_OF_VIEW, |node| node.positive(Dimension::ANGLE))?;
        for (side, node) in view
            .size
            .iter_mut()
            .zip(table.optional("size", |node| node.components(2..=2))?.unwrap_or_default())
        {
            *side = node.count(1..=8192)? as usize;
        }
        view.cut = table.optional("cut", |node| {
            let table = node.table(&["point", "normal"])?;
            Ok([point(table.need("point")?)?, direction(table.need("normal")?)?])
        })?;
        table.each("body", |name, node| view.style(name, node))?;
        if let Some(node) = table.get("color_by") {
            demand!(node, case.get("light").is_some(), "an event needs a [light] table");
            let event = table.or("event", 0, |node| node.count(0..=u64::from(u32::MAX) - 1))?;
            view.display =
                Some((node.one_of("quantity", &["time", "charge"])? == "time", event as u32));
        } else {
            table.forbid(&["event"], "an event shows only with `color_by`")?;
        }
        Ok(view)
    }

    fn style(&mut self, name: &str, node: &Node) -> Result<()> {
        let names: Vec<String> = self.bodies.iter().map(|body| body.name.clone()).collect();
        let unknown = || {
            node.place.fault(format_args!("there is no such body; {}", suggestion(name, &names)))
        };
        let body = self.bodies.iter_mut().find(|body| body.name == name).ok_or_else(unknown)?;
        let table = node.table(&["color", "opacity"])?;
        body.color = table.optional("color", |node| {
            let digits = node.text()?.strip_prefix('#').filter(|digits| digits.len() == 6);
            let bits = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
            let bits =
                bits.ok_or_else(|| node.place.fault("a colour is written like \"#3a7bd5\""))?;
            Ok([16, 8, 0].map(|shift| (bits >> shift & 255) as f32 / 255.0))
        })?;
        body.opacity = table.optional("opacity", |node| {
            let opacity = node.quantity(Dimension::NUMBER)?;
            demand!(node, (0.0..=1.0).contains(&opacity), "an opacity is from 0 to 1");
            Ok(opacity as f32)
        })?;
        Ok(())
    }

    /// The bodies alone, for a case without light.
    fn bare_scene(&self, device: &Device) -> Result<Scene> {
        let mut scene = Scene::builder(&Material::new("nothing", 1.0));
        for Drawn { name, parts, placements, .. } in &self.bodies {
            let add = |body: Body, shape: &Shape| {
                shape.to_mesh(SEGMENTS as usize).map(|mesh| body.part(Part::new(mesh)))
            };
            let body = parts.iter().try_fold(Body::new(name), add)?;
            scene = scene.body(placements.iter().cloned().fold(body, Body::placements));
        }
        scene.build(device)
    }

    fn camera(&self, scene: &Scene) -> Result<Camera> {
        let bounds = scene.bounds().ok_or_else(|| self.place.fault("there is no body to draw"))?;
        let (target, [width, height]) = (self.look_at.unwrap_or(bounds.center()), self.size);
        let narrowest =
            ((self.field_of_view / 2.0).tan() * (width as f64 / height as f64).min(1.0)).atan();
        let distance = 0.5 * DVec3::from(bounds.size()).length() / narrowest.sin();
        let camera = Camera::new(
            self.camera.unwrap_or((DVec3::from(target) + distance * OBLIQUE).into()),
            target,
        );
        Ok(self
            .up
            .into_iter()
            .fold(camera, Camera::up)
            .field_of_view(self.field_of_view)
            .size(width, height))
    }
}

/// The first take of one event, as a run of the case has it.
fn hits_of(light: &Light, scene: &Scene, event: u32) -> Result<Vec<ChannelHit>> {
    let events = light.emission.prepare(scene, event..event + 1, light.seed)?;
    let daq = light.electronics.as_ref().map_or(Daq::default(), |own| own.daq.clone().takes(1));
    let readout = Readout::new(&daq, scene, events.range(), light.seed)?;
    let room = Photons::new(scene.device(), events.photons().min(PHOTONS_AT_ONCE) as usize)?
        .seed(light.seed);
    for first in (0..events.photons()).step_by(PHOTONS_AT_ONCE as usize) {
        let photons = room.first((events.photons() - first) as usize);
        let trace =
            photons.emit(&events, first)?.then(photons.propagate(scene, light.tracking.clone())?);
        trace.then(readout.acquire(&photons)?).run(1)?;
    }
    readout.hits()
}

impl Case {
    /// Draws the bodies as its `[render]` table says, into a PNG file. It replaces one that is there,
    /// unless the case reads it.
    pub fn render(&self, device: &Device, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        require!(input::extension(path) == "png", "{} must end in .png", path.display());
        require!(
            !path.canonicalize().is_ok_and(|own| self.inputs.contains(&own)),
            "{} is an input of the case, and would be lost; choose another name",
            path.display()
        );
        let photo = self.photograph(device, self.view.display)?;
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .map_err(|cause| Error::unwritable(path, cause))?;
        photo.write(Draft::among_others(path)?)
    }

    /// Whether a check draws them.
    pub(super) fn draws_bodies(&self) -> bool {
        !self.view.bodies.is_empty() && !self.is_planar
    }

    pub(super) fn photograph(
        &self,
        device: &Device,
        display: Option<(bool, u32)>,
    ) -> Result<Photo> {
        let view = &self.view;
        let _budget = self.memory.map(|bytes| device.limit_memory_for_now(bytes));
        let scene = match &self.light {
            Some(light) if display.is_none() => {
                light.place.blame(light.scene.hollow().build(device))?
            }
            Some(light) => light.scene(device, None)?,
            None => view.place.blame(view.bare_scene(device))?,
        };
        let (mut renderer, mut title, mut bar) = (Renderer::new(&scene), self.title.clone(), None);
        for (solid, color) in scene.solids().iter().zip(renderer.colors_mut()) {
            let body = &view.bodies[solid.body];
            body.color.iter().for_each(|own| color[..3].copy_from_slice(own));
            color[3] = body.opacity.unwrap_or(color[3]);
        }
        if let Some([point, normal]) = view.cut {
            view.place.blame(renderer.cut(point, normal))?;
        }
        if let Some(((by_time, event), light)) = display.zip(self.light.as_ref()) {
            let (hits, value) =
                (view.place.blame(hits_of(light, &scene, event))?, |hit: &ChannelHit| {
                    if by_time { hit.time } else { hit.charge }
                });
            let mut values: Vec<f32> = hits.iter().map(value).collect();
            values.sort_by(f32::total_cmp);
            // A few late or dark pulses would otherwise take up the whole scale.
            let ends = [values.len() / 50, values.len() * 95 / 100]
                .map(|n| values.get(n).copied().unwrap_or(0.0));
            renderer.color_hits(&hits, value, ends)?;
            title += &format!("; event {event}, {} channels hit", hits.len());
            let quantity = if by_time {
                Axis::new("time", "s")
            } else {
                Axis::new("charge", "photoelectrons")
            };
            bar = (ends[0] < ends[1]).then(|| (quantity, ends[0].into()..ends[1].into()));
        }
        let image = view.place.blame(renderer.render(&view.camera(&scene)?))?;
        Ok(Photo { title, image, bar })
    }
}
