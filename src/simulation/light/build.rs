//! Makes the scene of a case, couples it to the flow, and reports its derived parameters.

use std::sync::Arc;

use super::interruption::require_uninterrupted;
use super::results::SolidLabel;
use super::scorers::Scorers;
use super::state::{LightState, record_tracks};
use super::stop::next_test;
use crate::cluster::Cluster;
use crate::coupling::Coupling;
use crate::device::Device;
use crate::error::Result;
use crate::field::Field;
use crate::gdml::Gdml;
use crate::lattice::{Lattice, Scales};
use crate::mesh::Bounds;
use crate::photon::{Scene, Step, SumsWanted, Transport};
use crate::schedule::Schedule;
use crate::setup::light::{LightSetup, SourceSetup};
use crate::simulation::flow::FlowState;
use crate::simulation::log::Log;
use crate::simulation::sink::Sink;
use crate::text;

/// A flow that is ready to step.
pub(crate) struct CoupledFlow<'a> {
    pub lattice: &'a mut Lattice,
    pub scales: Scales,
    /// Receives the work of tracing the light that acts on it.
    pub light: &'a mut Schedule,
    /// Whether light is to be traced before its first step.
    pub needs_light: bool,
    /// Whether light acts on it at all.
    pub is_lit: bool,
}

impl<'a> CoupledFlow<'a> {
    pub(in crate::simulation) fn of(flow: &'a mut FlowState, needs_light: bool) -> Self {
        let scales = flow.setup.grid.scales;
        Self {
            scales,
            is_lit: flow.setup.uses_light(),
            lattice: &mut flow.lattice,
            light: &mut flow.light,
            needs_light,
        }
    }
}

pub(crate) fn build_scene(
    light: &LightSetup,
    device: &Device,
    mut flow: Option<&mut CoupledFlow<'_>>,
) -> Result<Scene> {
    let mut scene = light.scene.clone();
    for own in &light.user_fields {
        let field = own.location.wrap(Field::from_array(device, own.corners, &own.values))?;
        scene = scene.field(&own.name, &field);
    }
    for name in &light.flow_fields {
        let Some(CoupledFlow { lattice, scales, .. }) = flow.as_mut() else {
            let cause = format!("a material needs the flow's `{name}`, which only a run has");
            return Err(light.location.error(cause));
        };
        scene = scene.field(name, &lattice.field_on(device, name, scales)?);
    }
    light.location.wrap(scene.build(device))
}

impl LightState {
    pub fn build(
        setup: &Arc<LightSetup>,
        cluster: &Cluster,
        mut flow: Option<CoupledFlow<'_>>,
        log: &mut Log<'_>,
    ) -> Result<Self> {
        let mut scenes: Vec<Scene> = Vec::new();
        for device in cluster.devices() {
            let known = scenes.iter().find(|scene| scene.device() == device).cloned();
            scenes.push(known.map_or_else(|| build_scene(setup, device, flow.as_mut()), Ok)?);
        }
        let scene = scenes.remove(0);
        scene.warnings().iter().for_each(|warning| log.warn(warning));
        let mut light = Self::in_scenes(setup, cluster, (scene, scenes), flow, log)?;
        describe(setup, &light.scene, log);
        // A flow may smooth its initial state before light crosses it.
        if setup.flow_fields.is_empty() {
            light.review_index(log)?;
        }
        Ok(light)
    }

    /// The light of a changed case, which does not act on the flow.
    pub fn rebuild(
        &mut self,
        setup: &Arc<LightSetup>,
        cluster: &Cluster,
        flow: Option<CoupledFlow<'_>>,
        keeps_scene: bool,
        log: &mut Log<'_>,
    ) -> Result<Self> {
        // The new batches need this memory.
        self.allocated = None;
        if !keeps_scene {
            return Self::build(setup, cluster, flow, log);
        }
        let scenes = (self.scene.clone(), self.other_scenes.clone());
        let light = Self::in_scenes(setup, cluster, scenes, None, log)?;
        Ok(Self { jumping: self.jumping.clone(), ..light })
    }

    fn in_scenes(
        setup: &Arc<LightSetup>,
        cluster: &Cluster,
        (scene, other_scenes): (Scene, Vec<Scene>),
        flow: Option<CoupledFlow<'_>>,
        log: &mut Log<'_>,
    ) -> Result<Self> {
        setup.sources.iter().try_for_each(|source| review_source(source, &scene, log))?;
        setup.paths.iter().for_each(|_| review_distances(setup, &scene, log));
        setup.gdml.iter().try_for_each(|gdml| review_starts(setup, gdml, &scene, log))?;
        let transport = Transport::new(&scene, setup.emission.clone())
            .workers(other_scenes.clone())
            .ranks(cluster.ranks())
            .seed(setup.seed)
            .tracking(setup.tracking.clone());
        let mut transport = setup.batch.into_iter().fold(transport, Transport::batch);
        if !setup.keeps_hits && setup.map.is_none() {
            transport = transport.hits(false);
            transport.sums =
                Some(SumsWanted { viewpoint: setup.sources.first().map(|own| own.position) });
        }
        let paths = setup.paths.as_ref().map_or(Ok(Vec::new()), |own| scene.path_columns(own));
        setup.location.wrap(paths.map_err(|error| error.within("output.paths")))?;
        // A wrong choice of tracks is refused before the work.
        if !setup.sources.is_empty() {
            record_tracks(setup, &transport, log.sink)?;
        }
        if let Some(flow) = flow.filter(|flow| flow.is_lit) {
            couple(setup, flow, &transport, log.sink)?;
        }
        let timeless = setup.tracking.clone().max_time(f64::INFINITY);
        let cameras = setup.cameras.iter().filter(|_| cluster.ranks().leads());
        let exposures =
            cameras.map(|own| own.location.wrap(own.camera.prepare(&scene, timeless.clone())));
        let exposures = exposures.collect::<Result<_>>()?;
        let solids = label_solids(setup, &scene);
        let scorers = Scorers::new(setup, &scene, &solids)?;
        transport = setup.paths.iter().fold(scorers.attach(transport), Transport::paths);
        transport.first_pause = setup.stop.as_ref().map_or(u32::MAX, |_| next_test(1));
        if let Some(daq) = &setup.daq {
            transport = transport.daq(daq.daq.clone());
        }
        let mut light = Self {
            setup: setup.clone(),
            solids,
            scene,
            other_scenes,
            transport,
            scorers,
            exposures,
            allocated: None,
            open_trace: None,
            resumed: None,
            snapshot: None,
            results: None,
            unfinished: None,
            photographs: Vec::new(),
            traced_at: 0,
            jumping: Default::default(),
        };
        light.allocated = Some(light.allocate(&light.transport)?);
        Ok(light)
    }
}

fn couple(
    setup: &LightSetup,
    flow: CoupledFlow<'_>,
    transport: &Transport,
    sink: &dyn Sink,
) -> Result<()> {
    let (CoupledFlow { lattice, scales, light, needs_light, .. }, power) =
        (flow, setup.power.unwrap_or(0.0));
    let coupling =
        setup.location.wrap(Coupling::new(lattice, &scales, transport.clone(), power))?;
    if needs_light {
        coupling.trace().run_watched(1, |_| require_uninterrupted(sink))?;
    }
    *light = coupling.trace();
    setup.every.iter().for_each(|&steps| coupling.every(steps, lattice));
    Ok(())
}

fn label_solids(setup: &LightSetup, scene: &Scene) -> Vec<SolidLabel> {
    let labels = scene.solids().iter().enumerate().map(|(n, solid)| {
        let (body, channels) = &setup.bodies[solid.body];
        let index = scene.channels().binary_search(&n).ok();
        SolidLabel {
            body: setup.body_names[*body].clone(),
            channel: channels[solid.placement],
            index,
        }
    });
    labels.collect()
}

fn review_source(source: &SourceSetup, scene: &Scene, log: &mut Log<'_>) -> Result<()> {
    let SourceSetup { location, emission, .. } = source;
    location.wrap(emission.validate(scene))?;
    let events = emission.event_range().len();
    if let Some(lit) = emission.listed_events().filter(|&lit| 2 * lit < events) {
        log.warn(format_args!("{location}: events count from 0, so the file makes {events}, of which only {lit} have light"));
    }
    // Millimetres that are read as metres put all steps outside the scene, but for a few at the origin.
    let Some(Bounds { min, max }) = scene.extent() else { return Ok(()) };
    let is_outside = |step: &&Step| {
        (0..3)
            .any(|k| step.from[k].max(step.to[k]) < min[k] || step.from[k].min(step.to[k]) > max[k])
    };
    let (all, outside) = (emission.steps().count(), emission.steps().filter(is_outside).count());
    if 10 * outside > 9 * all {
        log.warn(format_args!(
            "{location}: {outside} of its {all} steps lie outside the scene, which spans {} to {} m; a column is in metres unless its name has a unit, as `x_mm` has",
            text::point(&min),
            text::point(&max)
        ));
    }
    Ok(())
}

fn review_distances(setup: &LightSetup, scene: &Scene, log: &mut Log<'_>) {
    for own in setup.sources.iter().filter(|own| !scene.holds_path_from(own.position)) {
        log.warn(format_args!(
            "{}: it is too far from so small a scene for the path in the `medium`, which overflows; move it nearer",
            own.location
        ));
    }
}

/// Warns of the lamps whose light goes nowhere in a GDML detector.
fn review_starts(setup: &LightSetup, gdml: &Gdml, scene: &Scene, log: &mut Log<'_>) -> Result<()> {
    for (location, start) in
        setup.sources.iter().filter_map(|own| Some((&own.location, own.start?)))
    {
        let body = scene.solids_at(&[start])?[0].map(|own| scene.solids()[own].body);
        match body.map(|own| gdml.volumes().get(own)) {
            None if scene.is_finite() => log.warn(format_args!(
                "{location}: it lies outside the world, so its photons escape at once; a position without a unit is in metres"
            )),
            Some(Some(volume)) if gdml.material(volume.material())?.is_opaque() => log.warn(format_args!(
                "{location}: it lies in `{}`, whose material has no RINDEX, so its photons end at the first face",
                volume.name()
            )),
            _ => {}
        }
    }
    Ok(())
}

fn describe(setup: &LightSetup, scene: &Scene, log: &mut Log<'_>) {
    let (solids, channels) = (scene.solids().len(), scene.channels().len());
    let triangles = scene.stored_triangles();
    log.fact(
        "scene",
        format_args!("{solids} solids, {channels} channels, {triangles} stored triangles"),
    );
    let known = setup.emission.photons().filter(|_| setup.stop.is_none());
    let photons = known.map_or("as they come".to_owned(), |own| own.to_string());
    let (events, seed, steps) =
        (setup.emission.event_range().end.to_string(), setup.seed, setup.max_steps);
    let events = setup.stop.as_ref().map_or(events, |own| {
        format!("until `{}` is good to {} %", own.name, text::figure(100.0 * own.error))
    });
    log.fact(
        "photons",
        format_args!("{photons}; events {events}, seed {seed}, at most {steps} steps each"),
    );
}
