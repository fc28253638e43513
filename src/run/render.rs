//! A rendering of a case's bodies, or an event display.

use std::ops::Range;
use std::path::Path;

use glam::DVec3;

use crate::case::Case;
use crate::device::Device;
use crate::error::{Result, require};
use crate::io::input;
use crate::output::{Axis, RenderedImage, create_at};
use crate::photon::{
    Body, Camera, ChannelHit, Daq, Material, Part, Photons, Readout, Renderer, Scene,
};
use crate::setup::Setup;
use crate::setup::light::LightSetup;
use crate::setup::view::{DrawnBody, EventDisplay, View};
use crate::simulation::build_scene;

/// The camera's default direction from the middle of the scene.
const OBLIQUE: DVec3 = DVec3::new(0.55, -0.7, 0.455);
const PHOTONS_AT_ONCE: u64 = 1 << 20;

impl Case {
    /// Draws the bodies as its `[render]` table says, into a PNG file. It replaces one that is there,
    /// unless the case reads it.
    pub fn render(&self, device: &Device, path: impl AsRef<Path>) -> Result<()> {
        let (setup, path) = (self.setup(), path.as_ref());
        require!(input::extension(path) == "png", "{} must end in .png", path.display());
        require!(
            !path.canonicalize().is_ok_and(|own| setup.inputs.contains(&own)),
            "{} is an input of the case, and would be lost; choose another name",
            path.display()
        );
        draw(setup, device, setup.view.event_display)?.write(create_at(path)?)
    }
}

pub(super) fn draw(
    setup: &Setup,
    device: &Device,
    display: Option<EventDisplay>,
) -> Result<RenderedImage> {
    let (view, at) = (&setup.view, &setup.view.location);
    let _budget = setup.device.memory.map(|bytes| device.limit_memory_scoped(bytes));
    let scene = match (&setup.light, display) {
        (Some(light), Some(_)) => build_scene(light, device, None)?,
        (Some(light), None) => light.location.wrap(light.scene.hollow().build(device))?,
        (None, _) => at.wrap(bare_scene(view, device))?,
    };
    let (mut renderer, mut title, mut bar) = (Renderer::new(&scene), setup.title.clone(), None);
    for (solid, color) in scene.solids().iter().zip(renderer.colors_mut()) {
        let body = &view.bodies[solid.body];
        body.color.iter().for_each(|own| color[..3].copy_from_slice(own));
        color[3] = body.opacity.unwrap_or(color[3].min(body.most_opacity));
    }
    if let Some([point, normal]) = view.cut {
        at.wrap(renderer.cut(point, normal))?;
    }
    if let Some((display, light)) = display.zip(setup.light.as_ref()) {
        let hits = at.wrap(hits_of(light, &scene, display.event))?;
        title += &format!("; event {}, {} channels hit", display.event, hits.len());
        bar = color_hits(&mut renderer, &hits, display.shows_time)?;
    }
    let image = at.wrap(renderer.render(&camera(view, &scene)?))?;
    Ok(RenderedImage { title, image, bar })
}

/// Returns the colour bar, unless all hits are alike.
fn color_hits(
    renderer: &mut Renderer,
    hits: &[ChannelHit],
    shows_time: bool,
) -> Result<Option<(Axis, Range<f64>)>> {
    let value = |hit: &ChannelHit| if shows_time { hit.time } else { hit.charge };
    let mut values: Vec<f32> = hits.iter().map(value).collect();
    values.sort_by(f32::total_cmp);
    // A few late or dark pulses would otherwise take up the whole scale.
    let ends =
        [values.len() / 50, values.len() * 95 / 100].map(|n| values.get(n).copied().unwrap_or(0.0));
    renderer.color_hits(hits, value, ends)?;
    let quantity =
        if shows_time { Axis::new("time", "s") } else { Axis::new("charge", "photoelectrons") };
    Ok((ends[0] < ends[1]).then(|| (quantity, ends[0].into()..ends[1].into())))
}

/// The bodies alone, for a case without light.
fn bare_scene(view: &View, device: &Device) -> Result<Scene> {
    let mut scene = Scene::builder(&Material::new("nothing", 1.0));
    for DrawnBody { name, parts, placements, .. } in &view.bodies {
        let body = parts.iter().map(Part::exact).fold(Body::new(name), Body::part);
        scene = scene.body(placements.iter().cloned().fold(body, Body::placements));
    }
    scene.build(device)
}

fn camera(view: &View, scene: &Scene) -> Result<Camera> {
    let bounds = view
        .focus
        .or(scene.bounds())
        .ok_or_else(|| view.location.error("there is no body to draw"))?;
    let (target, [width, height]) = (view.look_at.unwrap_or(bounds.center()), view.size);
    let narrowest =
        ((view.field_of_view / 2.0).tan() * (width as f64 / height as f64).min(1.0)).atan();
    let distance = 0.5 * DVec3::from(bounds.size()).length() / narrowest.sin();
    let position = view.camera.unwrap_or((DVec3::from(target) + distance * OBLIQUE).into());
    let camera = view.up.into_iter().fold(Camera::new(position, target), Camera::up);
    Ok(camera.field_of_view(view.field_of_view).size(width, height))
}

/// The first take of one event, as a run of the case has it.
fn hits_of(light: &LightSetup, scene: &Scene, event: u32) -> Result<Vec<ChannelHit>> {
    let events = light.emission.prepare(scene, event..event + 1, light.seed)?;
    let daq = light.daq.as_ref().map_or(Daq::default(), |own| own.daq.clone().takes(1));
    let readout = Readout::new(&daq, scene, events.range(), light.seed)?;
    let capacity = events.photons().min(PHOTONS_AT_ONCE) as usize;
    let all = Photons::new(scene.device(), capacity)?.seed(light.seed);
    for first in (0..events.photons()).step_by(PHOTONS_AT_ONCE as usize) {
        let photons = all.first((events.photons() - first) as usize);
        let trace =
            photons.emit(&events, first)?.then(photons.propagate(scene, light.tracking.clone())?);
        trace.then(readout.acquire(&photons)?).run(1)?;
    }
    readout.hits()
}
