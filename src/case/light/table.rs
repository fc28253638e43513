//! `[light]`: the transport's settings, and the order in which the other tables are read.

use std::collections::HashMap;

use super::borders::{Border, read_border};
use super::cameras::{Camera, read_camera};
use super::daq::{Daq, Histogram, Likelihood, read_daq, read_histogram, read_likelihood};
use super::emission::{read_source, total_power};
use super::long_runs::{LightCheckpoint, LightStop, read_checkpoint, read_stop};
use super::no_effect::{review_detector, review_optics};
use super::readouts::{
    Bands, FarField, Irradiance, Sensitivity, read_bands, read_far_field, read_irradiance,
    read_sensitivity,
};
use super::scene::{Optics, OpticsTables};
use super::scoring::{Grid, Map, Tracks, default_grid, read_grid, read_map, read_tracks};
use super::sources::Source;
use crate::case::body::BodyGeometry;
use crate::case::context::Context;
use crate::case::definition::{
    Count, Key, Named, Quantity, Table, Value, Vector, either, table, words,
};
use crate::error::Result;
use crate::gdml::Gdml;
use crate::photon::{Emission, Scene, SceneBuilder, Timing, Tracking};
use crate::setup::flow::FlowSetup;
use crate::setup::light::{DaqSetup, LightSetup, MapPoints, SourceSetup};
use crate::setup::require_at;
use crate::units::Dimension;

table! {
    /// The photon transport, its sources and what is scored.
    Light as "light" {
        /// The name of the material around all bodies. Without it, light ends at a GDML world's edge.
        optional medium: String,
        /// Lamps, photon lists, charged particles' steps and particle guns.
        optional source: {Source},
        /// How often all sources emit. The default is once, or each event of a file. With
        /// `stop` it is the most.
        optional events: Count,
        /// The seed of the random numbers.
        optional seed: Count = 0,
        /// Whether the group velocity, as by default, or the phase velocity gives a photon's time.
        optional timing: Timing = Timing::Group,
        /// The most steps of each photon, which by default are 1000.
        optional max_steps: Count = Tracking::MAX_STEPS as u64,
        /// The time at which each photon is ended.
        optional max_time: Quantity,
        /// Implicit capture: absorption lowers a photon's weight in place of ending it.
        optional weights: WeightsChoice,
        /// The photons on a device at once. This never changes the result.
        optional batch: Count,
        /// A box of another material.
        optional domain: Domain,
        /// The simulated flow time between two traces.
        optional every: Quantity,
        /// A grid on which the fluence is scored.
        optional grid: Grid,
        /// Planes and bodies on which the irradiance is scored.
        optional irradiance: {Irradiance},
        /// The radiant intensity of the light that escapes.
        optional far_field: FarField,
        /// Maps of how much the absorption in each cell matters to a detector.
        optional sensitivity: {Sensitivity},
        /// Bands of wavelengths, for each of which the results are given too.
        optional bands: Bands,
        /// The error of a result at which the run ends.
        optional stop: LightStop,
        /// Checkpoints, from which the run can be resumed or extended.
        optional checkpoint: LightCheckpoint,
        /// Schlieren pictures and shadowgraphs.
        optional camera: {Camera},
        /// The data acquisition, which digitises detected photons into hits of channels.
        optional daq: Daq,
        /// A histogram of hits by channel, time and charge.
        optional histogram: Histogram,
        /// The likelihood of one observed event.
        optional likelihood: Likelihood,
        /// A light map, which moves the source over a grid of points.
        optional map: Map,
        /// The paths of some photons, for ParaView.
        optional tracks: Tracks,
        /// The results that are kept.
        optional output: LightOutput,
    }
}

table! {
    /// Implicit capture with its own threshold for Russian roulette.
    Weights as "weights" {
        /// The weight below which a photon plays Russian roulette.
        required roulette: Quantity,
    }
}

either! {
    /// `true`, `false` or a [`Weights`] table.
    WeightsChoice, WeightsForm { Switch(bool), Threshold(Weights) }
}

table! {
    /// An axis-aligned box of another material than the medium.
    Domain as "domain" {
        /// The lowest corner.
        required from: Vector,
        /// The highest corner.
        required to: Vector,
        /// The name of the material that fills it.
        required material: String,
    }
}

table! {
    /// The results of light that are kept.
    LightOutput as "light_output" {
        /// Whether to keep each detected photon, as in hits.parquet.
        optional hits: bool = true,
        /// Whether to keep each hit channel, as in channels.parquet.
        optional channels: bool = true,
        /// The materials in which each hit's path length is kept, beside its number of scatterings.
        optional paths: [String],
        /// Whether to draw the arrival times and what is scored.
        optional pictures: bool = true,
    }
}

words!(impl Timing { Group = "group", Phase = "phase" });

pub(in crate::case) fn read_light(
    context: &Context<'_>,
    value: Value<'_, Light>,
    tables: &OpticsTables<'_>,
    borders: Key<'_, Named<Border>>,
    bodies: &[BodyGeometry<'_>],
    flow: Option<&FlowSetup>,
) -> Result<LightSetup> {
    let table = value.table()?;
    let optics = Optics::read(context, tables, flow)?;
    let scene = read_scene(table, tables, &optics, bodies, flow)?;
    let borders = borders.each(|_, own| read_border(own, &optics, bodies))?;
    let (scene, gdml) =
        (borders.into_iter().fold(scene, SceneBuilder::border), optics.gdml.as_ref());
    let is_mapped = table.map().is_given();
    let sources = table
        .source()
        .each(|name, own| read_source(context, (name, own), bodies, gdml, is_mapped))?;
    let daq = read_readout(context, table)?;
    let (cameras, power) = (table.camera().each(read_camera)?, total_power(&sources)?);

    flow.filter(|_| !optics.flow_fields.is_empty()).map(FlowSetup::cells).transpose()?;
    let lit = flow.filter(|flow| flow.uses_light());
    require_at!(
        table,
        lit.is_none() || power.is_some(),
        "the flow uses the light, so each source needs a `power`"
    );
    if lit.is_some() {
        table
            .stop()
            .forbid("light that acts on a flow has a fixed number of photons in each pass")?;
    }
    let of_flow = lit.map(FlowSetup::cells).transpose()?;
    let scoring = table.grid().read(|grid| read_grid(grid, flow))?;
    let scoring = scoring.or(of_flow.map(|cells| default_grid(cells, table.location)));
    let every = table.every().read(|every| match flow {
        Some(flow) if lit.is_some() || !cameras.is_empty() => every.interval(&flow.grid),
        _ => Err(every.location.error(EVERY_IS_UNUSED)),
    })?;
    let has_photons = !sources.is_empty() || context.inputs.awaits_photons;
    require_at!(table, scoring.is_none() || has_photons, "a grid needs a source");
    match (has_photons, is_mapped) {
        (false, _) => forbid_readouts(table, "this needs a source")?,
        (true, true) => forbid_readouts(table, "a light map gives only its probabilities")?,
        (true, false) => {}
    }
    require_at!(
        table,
        has_photons || daq.is_some() || !cameras.is_empty(),
        "there is no source; add a [light.source.NAME] table"
    );

    let map = table.map().read(read_map)?;
    let emission = read_emission(table, &sources, map.as_ref())?;
    let has_hits = !is_mapped && has_photons;
    let [keeps_hits, keeps_channels, draws_pictures] = read_output(table, has_hits, daq.is_some())?;
    let max_steps = table.max_steps().value(|steps| steps.count(1..=u32::MAX.into()))? as u32;
    let tracking = read_tracking(table, max_steps)?;

    review_optics(context, tables, &optics, &emission)?;
    review_detector(context, tables, &optics, &emission)?;
    if tracking.has_weights()
        && gdml.is_none()
        && !optics.materials.iter().any(|own| own.1.absorbs())
    {
        context.warn_of_no_effect(table.weights().get(), "no material absorbs");
    }
    let (body_names, bodies) = label_bodies(gdml, bodies);
    let source_names = Vec::from_iter(sources.iter().map(|own| own.name.clone()));
    let (names, grid) = ([&body_names[..], &source_names], scoring.as_ref().map(|own| own.grid));
    let own_materials = optics.materials.iter().map(|own| own.0.to_string());
    let materials = Vec::from_iter(
        own_materials
            .chain(gdml.into_iter().flat_map(Gdml::material_names).map(|own| own.to_string())),
    );
    let mut light = LightSetup {
        irradiance: table
            .irradiance()
            .each(|name, own| read_irradiance(name, own, &scene, &body_names))?,
        far_field: table.far_field().read(read_far_field)?,
        sensitivities: table
            .sensitivity()
            .each(|name, own| read_sensitivity(name, own, names, grid))?,
        bands: table.bands().read(read_bands)?,
        paths: read_paths(table, &materials)?,
        stop: None,
        checkpoints: table.checkpoint().read(read_checkpoint)?,
        location: table.location.clone(),
        body_names,
        bodies,
        gdml: optics.gdml,
        tracks: table.tracks().read(read_tracks)?,
        seed: table.seed().value(|seed| seed.count(0..=u64::MAX))?,
        batch: table.batch().read(|batch| batch.count(1..=1 << 31))?.map(|batch| batch as usize),
        user_fields: optics.user_fields,
        flow_fields: optics.flow_fields,
        scene,
        sources,
        emission,
        power,
        max_steps,
        tracking,
        every,
        daq,
        map,
        scoring,
        cameras,
        keeps_hits,
        keeps_channels,
        draws_pictures,
    };
    light.stop = table.stop().read(|own| read_stop(own, &light, &materials))?;
    for source in table.source().each(|_, source| source.table())? {
        let power = source.power().get().filter(|_| !light.scores_power());
        context.warn_of_no_effect(
            power,
            "it scales only a grid, an irradiance or a far field, and there is none",
        );
    }
    Ok(light)
}

fn forbid_readouts(table: Table<'_, Light>, reason: &str) -> Result<()> {
    table.irradiance().forbid(reason).and(table.far_field().forbid(reason))?;
    table.sensitivity().forbid(reason).and(table.bands().forbid(reason))?;
    let paths = table.output().table()?.map_or(Ok(()), |own| own.paths().forbid(reason));
    paths.and(table.stop().forbid(reason))
}

fn read_paths(light: Table<'_, Light>, materials: &[String]) -> Result<Option<Vec<String>>> {
    let Some(output) = light.output().table()? else { return Ok(None) };
    let known = Vec::from_iter(materials.iter().map(|own| (own, own)));
    output
        .paths()
        .read(|all| all.each(|name| name.choice("material", &known).map(|&own| own.clone())))
}

const EVERY_IS_UNUSED: &str = "this is for cameras that watch a flow, and for a flow that uses `fluence_rate` or `absorbed_power`";

/// The names in the results, and for each body of the scene the index of its name and its channels.
fn label_bodies(
    gdml: Option<&Gdml>,
    bodies: &[BodyGeometry<'_>],
) -> (Vec<String>, Vec<(usize, Vec<i64>)>) {
    let volumes = gdml.into_iter().flat_map(Gdml::volumes);
    let volumes = volumes
        .map(|own| (own.name(), own.placements().iter().map(|own| own.channel() as i64).collect()));
    let channels = |body: &BodyGeometry<'_>| {
        body.placements.as_ref().map_or(vec![0], |all| all.iter().map(|own| own.1).collect())
    };
    let (mut names, mut indices) = (Vec::new(), HashMap::new());
    let labels = volumes.chain(bodies.iter().map(|body| (body.name, channels(body)))).map(
        |(name, channels)| {
            let index = *indices.entry(name).or_insert(names.len());
            names.extend((index == names.len()).then(|| name.to_owned()));
            (index, channels)
        },
    );
    let labels = labels.collect();
    (names, labels)
}

fn read_scene(
    table: Table<'_, Light>,
    tables: &OpticsTables<'_>,
    optics: &Optics<'_>,
    bodies: &[BodyGeometry<'_>],
    flow: Option<&FlowSetup>,
) -> Result<SceneBuilder> {
    let scene = match tables.detector.as_ref().zip(optics.gdml.as_ref()) {
        Some((detector, gdml)) => {
            table.domain().forbid(
                "the world of the GDML file fills the space of a domain; add a body instead",
            )?;
            for body in bodies {
                require_at!(
                    body.table,
                    gdml.volumes_named(body.name).is_err(),
                    "the GDML file has a volume of this name; choose another"
                );
            }
            let medium = table.medium().read(|name| optics.material(name))?;
            medium.iter().fold(detector.table.location.wrap(gdml.scene())?, SceneBuilder::medium)
        }
        None => Scene::builder(&optics.material(table.medium().need()?)?),
    };
    let mut scene = scene.timing(table.timing().word()?);
    for body in bodies {
        scene = scene.body(optics.body(body)?);
    }
    if let Some((flow, material)) = flow.zip(tables.flow_material) {
        table
            .domain()
            .forbid("a scene has only one domain, and the flow's `material` already fills it")?;
        scene = scene.domain(flow.cells()?.corners(), &optics.material(material)?);
    } else if let Some(domain) = table.domain().table()? {
        let corners = [domain.from()?.point()?, domain.to()?.point()?];
        scene = scene.domain(corners, &optics.material(domain.material()?)?);
    }
    Ok(scene)
}

fn read_readout(context: &Context<'_>, table: Table<'_, Light>) -> Result<Option<DaqSetup>> {
    let Some(daq) = table.daq().get() else {
        let reason = "this needs a [light.daq] table";
        return table
            .histogram()
            .forbid(reason)
            .and(table.likelihood().forbid(reason))
            .map(|()| None);
    };
    Ok(Some(DaqSetup {
        daq: read_daq(context, daq)?,
        histogram: table.histogram().read(read_histogram)?,
        likelihood: table.likelihood().read(|value| read_likelihood(context, value))?,
    }))
}

/// All sources together, with their events.
fn read_emission(
    table: Table<'_, Light>,
    sources: &[SourceSetup],
    map: Option<&MapPoints>,
) -> Result<Emission> {
    let all =
        sources.iter().fold(Emission::default(), |all, own| all.and_all(own.emission.clone()));
    let Some(map) = map else {
        let listed = u64::from(all.event_range().end);
        // A stop ends the events, before the run has more photons than it can count.
        let each = all.photons().unwrap_or(1 << 30).div_ceil(listed).max(1);
        let most = ((1 << 61) / each).clamp(1, u32::MAX.into());
        let events =
            table.events().or(if table.stop().is_given() { most } else { listed }, |events| {
                events.count(1..=u32::MAX.into())
            })?;
        return Ok(all.events(events as u32));
    };
    let reason = "a light map does not take this key, since it traces one event for each point and has no DAQ";
    table.events().forbid(reason).and(table.daq().forbid(reason))?;
    table.tracks().forbid(reason).and(table.grid().forbid(reason))?;
    require_at!(
        table,
        sources.len() == 1 && all.photons().is_some(),
        "a light map moves one source, with a fixed number of `photons`"
    );
    Ok(all.shifted_by_event(&map.shifts(sources[0].position)))
}

/// Whether to keep the hits, keep the channels and draw pictures.
fn read_output(light: Table<'_, Light>, has_hits: bool, has_daq: bool) -> Result<[bool; 3]> {
    let Some(table) = light.output().table()? else { return Ok([has_hits, has_daq, true]) };
    if light.map().is_given() {
        table.hits().forbid("a light map keeps no hits")?;
    }
    if !has_daq {
        table.channels().forbid("channels need a [light.daq] table")?;
    }
    Ok([
        has_hits && table.hits().value(Value::boolean)?,
        has_daq && table.channels().value(Value::boolean)?,
        table.pictures().value(Value::boolean)?,
    ])
}

fn read_tracking(table: Table<'_, Light>, max_steps: u32) -> Result<Tracking> {
    let max_time = table.max_time().read(|time| time.quantity(Dimension::TIME))?;
    let roulette = table.weights().read(|weights| match weights.form() {
        WeightsForm::Switch(is_on) => Ok(is_on.boolean()?.then_some(Tracking::ROULETTE)),
        WeightsForm::Threshold(own) => {
            own.table()?.roulette()?.positive(Dimension::NUMBER).map(Some)
        }
    })?;
    let timed = max_time.into_iter().fold(Tracking::from(max_steps), Tracking::max_time);
    Ok(roulette.flatten().into_iter().fold(timed, Tracking::weights))
}
