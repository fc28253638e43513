//! `[light]`: the scene and its sources.

mod analysis;
mod arrivals;
mod cameras;
mod daq;
mod grid;
mod no_effect;
mod optics;
mod run;
mod setup;
mod sources;

use super::Context;
use super::arrays::UserField;
use super::body::Body as Geometry;
use super::document::{Node, Place};
use super::flow::Flow;
use super::values::{Table, demand};
use crate::error::Result;
use crate::field::Field;
use crate::photon::{
    Body, Emission, Material, Part, Scene, SceneBuilder, Surface, Timing, Tracking,
};
use crate::units::Dimension;
use cameras::Camera;
pub(super) use daq::Electronics;
use grid::Scoring;
pub(super) use run::Prepared;
use sources::{Lamp, Map, Tracks};

/// Facets around a round shape. Its radius is then short by 0.03 % at most.
pub(super) const SEGMENTS: u64 = 128;

#[derive(Debug)]
pub(super) struct Light {
    pub place: Place,
    pub scene: SceneBuilder,
    /// Each body's name, and the channel of each of its placements.
    bodies: Vec<(String, Vec<i64>)>,
    sources: Vec<Lamp>,
    pub emission: Emission,
    pub electronics: Option<Electronics>,
    map: Option<Map>,
    tracks: Option<Tracks>,
    pub seed: u64,
    max_steps: u32,
    pub tracking: Tracking,
    pub arrays: Vec<UserField>,
    /// Those that its materials name.
    pub flow_fields: Vec<String>,
    /// Of all sources together, in watts.
    power: Option<f64>,
    /// The flow's steps between two traces.
    pub every: Option<u64>,
    scoring: Option<Scoring>,
    cameras: Vec<Camera>,
    batch: Option<usize>,
    write_hits: bool,
    write_channels: bool,
    write_pictures: bool,
}

impl Light {
    /// `beside` is the case's flow, with the name of its material.
    pub fn read(
        context: &mut Context<'_>,
        case: Table<'_>,
        node: &Node,
        bodies: &[Geometry<'_>],
        beside: Option<(&Flow, Option<&Node>)>,
    ) -> Result<Self> {
        let table = node.table(&[
            "medium",
            "timing",
            "max_steps",
            "seed",
            "events",
            "batch",
            "source",
            "output",
            "daq",
            "histogram",
            "likelihood",
            "map",
            "tracks",
            "max_time",
            "weights",
            "every",
            "grid",
            "camera",
            "domain",
        ])?;
        let flow = beside.map(|beside| beside.0);
        flow.iter().for_each(|flow| context.fields = flow.typical_values());
        let of_flow: Vec<String> =
            context.fields[3..].iter().map(|field| field.0.clone()).collect();
        let arrays = case.each("field", |name, node| context.user_field(name, node))?;
        context
            .fields
            .extend(arrays.iter().map(|own| (own.name.clone(), Field::offset_for(&own.values))));
        let materials =
            case.each("material", |name, node| Ok((name, context.material(name, node)?)))?;
        let surfaces =
            case.each("surface", |name, node| Ok((name, context.surface(name, node)?)))?;
        let is_used = |field: &str| materials.iter().any(|(_, material)| material.uses(field));
        for own in &arrays {
            demand!(own, is_used(&own.name), "no material's formula names this field");
        }
        let timing = match table.one_of("timing", "group", &["group", "phase"])? {
            "group" => Timing::Group,
            _ => Timing::Phase,
        };
        let mut scene =
            Scene::builder(table.need("medium")?.choice("material", &materials)?).timing(timing);
        for body in bodies {
            scene = scene.body(optical_body(body, &materials, &surfaces)?);
        }
        if let Some((flow, Some(node))) = beside {
            table.forbid(
                &["domain"],
                "the flow's `material` fills the one domain that a scene has",
            )?;
            scene = scene.domain(flow.cells()?.corners(), node.choice("material", &materials)?);
        } else if let Some(domain) =
            table.optional("domain", |node| node.table(&["from", "to", "material"]))?
        {
            let corner = |key| domain.need(key)?.vector(Dimension::LENGTH, 3..=3);
            scene = scene.domain(
                [corner("from")?, corner("to")?],
                domain.need("material")?.choice("material", &materials)?,
            );
        }
        let channels = |body: &Geometry<'_>| {
            body.placements.as_ref().map_or(vec![0], |all| all.iter().map(|p| p.1).collect())
        };
        context.is_mapped = table.get("map").is_some();
        let sources = table.each("source", |_, node| context.lamp(node, bodies))?;
        let electronics = context.electronics(table)?;
        let (cameras, power) =
            (table.each("camera", Camera::read)?, sources::total_power(&sources)?);
        let lit = flow.filter(|flow| flow.is_lit());
        let flow_fields: Vec<String> = of_flow.into_iter().filter(|field| is_used(field)).collect();
        flow.filter(|_| !flow_fields.is_empty()).map(Flow::cells).transpose()?;
        demand!(
            table,
            lit.is_none() || power.is_some(),
            "the flow uses the light, so each source needs a `power`"
        );
        let usual = lit
            .map(|flow| flow.cells().map(|cells| Scoring::on(cells, &node.place)))
            .transpose()?;
        let scoring = table.optional("grid", |node| Scoring::read(node, flow))?.or(usual);
        let every = table.optional("every", |node| match flow {
Some(flow) if lit.is_some() || !cameras.is_empty() => flow.interval(node),
_ => Err(node.place.fault("this is for cameras that watch a flow, and for a flow that uses `fluence_rate` or `absorbed_power`")),
})?;
        demand!(table, scoring.is_none() || !sources.is_empty(), "a grid needs a source");
        demand!(
            table,
            !sources.is_empty() || electronics.is_some() || !cameras.is_empty(),
            "there is no source; add a [light.source.NAME] table"
        );
        let output =
            table.optional("output", |node| node.table(&["hits", "channels", "pictures"]))?;
        let switch = |key| output.map_or(Ok(true), |output| output.or(key, true, Node::boolean));
        let up_to_u32 = |node: &Node| node.count(1..=u32::MAX.into());
        let mut emission = sources
            .iter()
            .fold(Emission::default(), |all, lamp| all.and_all(lamp.emission.clone()));
        let map = table.optional("map", Map::read)?;
        if let Some(map) = &map {
            table.forbid(
                &["events", "daq", "tracks", "grid"],
                "a light map has an event for each point, and ideal channels",
            )?;
            output
                .map_or(Ok(()), |output| output.forbid(&["hits"], "a light map keeps no hits"))?;
            demand!(
                table,
                sources.len() == 1 && emission.photons().is_some(),
                "a light map moves one source, with a fixed number of `photons`"
            );
            emission = emission.shifted_by_event(&map.shifts(sources[0].position));
        } else {
            let events = table.or("events", emission.event_range().end.into(), up_to_u32)?;
            emission = emission.events(events as u32);
        }
        if electronics.is_none() {
            output.map_or(Ok(()), |output| {
                output.forbid(&["channels"], "channels need a [light.daq] table")
            })?;
        }
        let max_steps = table.or("max_steps", Tracking::MAX_STEPS.into(), up_to_u32)? as u32;
        let light = Self {
            tracking: tracking(table, max_steps)?,
            arrays,
            flow_fields,
            power,
            every,
            scoring,
            cameras,
            write_hits: map.is_none() && !sources.is_empty() && switch("hits")?,
            place: node.place.clone(),
            scene,
            bodies: bodies.iter().map(|body| (body.name.to_owned(), channels(body))).collect(),
            sources,
            emission,
            write_channels: electronics.is_some() && switch("channels")?,
            electronics,
            map,
            tracks: table.optional("tracks", Tracks::read)?,
            seed: table.or("seed", 0, |node| node.count(0..=u64::MAX))?,
            max_steps,
            batch: table
                .optional("batch", |node| node.count(1..=1 << 31))?
                .map(|batch| batch as usize),
            write_pictures: switch("pictures")?,
        };
        light.review_keys(context, case, &materials, &surfaces);
        Ok(light)
    }
}

fn tracking(table: Table<'_>, max_steps: u32) -> Result<Tracking> {
    let max_time = table.optional("max_time", |node| node.quantity(Dimension::TIME))?;
    let roulette = table.optional("weights", |node| match node.entries() {
        Ok(_) => node.table(&["roulette"])?.need("roulette")?.positive(Dimension::NUMBER).map(Some),
        Err(_) => Ok(node.boolean()?.then_some(Tracking::ROULETTE)),
    })?;
    let timed = max_time.into_iter().fold(Tracking::from(max_steps), Tracking::max_time);
    Ok(roulette.flatten().into_iter().fold(timed, Tracking::weights))
}

fn optical_body(
    geometry: &Geometry<'_>,
    materials: &[(&str, Material)],
    surfaces: &[(&str, Surface)],
) -> Result<Body> {
    let mut body = Body::new(geometry.name);
    for (shape, table) in &geometry.parts {
        let segments = if shape.is_round() {
            table.or("segments", SEGMENTS, |node| node.count(3..=4096))?
        } else {
            table
                .forbid(&["segments"], "only spheres and cylinders are cut into segments")
                .map(|()| SEGMENTS)?
        };
        let mut part = Part::new(table.place.blame(shape.to_mesh(segments as usize))?);
        if let Some(node) = table.get("inside") {
            part = part.inside(node.choice("material", materials)?);
        }
        if let Some(node) = table.get("outside") {
            part = part.outside(node.choice("material", materials)?);
        }
        if let Some(node) = table.get("surface") {
            part = part.surface(node.choice("surface", surfaces)?);
        }
        table.place.blame(part.validate())?;
        body = body.part(part);
    }
    Ok(match &geometry.placements {
        Some(placements) => body.placements(placements.iter().map(|placement| placement.0)),
        None => body,
    })
}
