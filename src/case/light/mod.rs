//! `[light]`: the scene and its sources.

mod analysis;
mod arrivals;
mod daq;
mod optics;
mod run;
mod sources;

use super::Context;
use super::body::Body as Geometry;
use super::document::{Node, Place};
use super::values::{Table, demand};
use crate::error::Result;
use crate::photon::{
    Body, Emission, Material, Part, Scene, SceneBuilder, Surface, Timing, Transport,
};
pub(super) use daq::Electronics;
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
    pub max_steps: u32,
    batch: Option<usize>,
    write_hits: bool,
    write_channels: bool,
    write_pictures: bool,
}

impl Light {
    pub fn read(
        context: &mut Context<'_>,
        case: Table<'_>,
        node: &Node,
        bodies: &[Geometry<'_>],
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
        ])?;
        let materials =
            case.each("material", |name, node| Ok((name, context.material(name, node)?)))?;
        let surfaces =
            case.each("surface", |name, node| Ok((name, context.surface(name, node)?)))?;
        let timing = match table.one_of("timing", "group", &["group", "phase"])? {
            "group" => Timing::Group,
            _ => Timing::Phase,
        };
        let mut scene =
            Scene::builder(table.need("medium")?.choice("material", &materials)?).timing(timing);
        for body in bodies {
            scene = scene.body(optical_body(body, &materials, &surfaces)?);
        }
        let channels = |body: &Geometry<'_>| {
            body.placements.as_ref().map_or(vec![0], |all| all.iter().map(|p| p.1).collect())
        };
        let sources = table.each("source", |_, node| context.lamp(node, bodies))?;
        let electronics = context.electronics(table)?;
        demand!(
            table,
            !sources.is_empty() || electronics.is_some(),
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
                &["events", "daq", "tracks"],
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
        Ok(Self {
            place: node.place.clone(),
            scene,
            bodies: bodies.iter().map(|body| (body.name.to_owned(), channels(body))).collect(),
            sources,
            emission,
            write_channels: electronics.is_some() && switch("channels")?,
            write_hits: map.is_none() && switch("hits")?,
            electronics,
            map,
            tracks: table.optional("tracks", Tracks::read)?,
            seed: table.or("seed", 0, |node| node.count(0..=u64::MAX))?,
            max_steps: table.or("max_steps", Transport::MAX_STEPS.into(), up_to_u32)? as u32,
            batch: table
                .optional("batch", |node| node.count(1..=1 << 31))?
                .map(|batch| batch as usize),
            write_pictures: switch("pictures")?,
        })
    }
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
