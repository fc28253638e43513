//! `[light]`: the scene and its sources.

mod optics;
mod run;

use super::Context;
use super::body::Body as Geometry;
use super::document::{Node, Place, Value};
use super::values::{Table, demand};
use crate::error::Result;
use crate::photon::{
    Body, Material, Part, Scene, SceneBuilder, Source, Surface, Timing, Transport,
};
use crate::units::Dimension;

/// Facets around a round shape. Its radius is then short by 0.03 % at most.
const SEGMENTS: u64 = 128;
const SOURCES: [(&str, &[&str]); 2] =
    [("point", &[]), ("beam", &["direction", "radius", "width", "polarization"])];

#[derive(Debug)]
pub(super) struct Light {
    place: Place,
    scene: SceneBuilder,
    /// Each body's name, and the channel of each of its placements.
    bodies: Vec<(String, Vec<i64>)>,
    sources: Vec<Lamp>,
    events: u32,
    pub seed: u64,
    max_steps: u32,
    batch: Option<usize>,
    write_hits: bool,
    write_pictures: bool,
}

#[derive(Debug)]
struct Lamp {
    place: Place,
    source: Source,
    position: [f64; 3],
    photons: u64,
}

impl Light {
    pub fn read(
        context: &Context<'_>,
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
        let sources = table.each("source", |_, node| Lamp::read(node))?;
        demand!(table, !sources.is_empty(), "there is no source; add a [light.source.NAME] table");
        let output = table.optional("output", |node| node.table(&["hits", "pictures"]))?;
        let switch = |key| output.map_or(Ok(true), |output| output.or(key, true, Node::boolean));
        let up_to_u32 = |node: &Node| node.count(1..=u32::MAX.into());
        Ok(Self {
            place: node.place.clone(),
            scene,
            bodies: bodies.iter().map(|body| (body.name.to_owned(), channels(body))).collect(),
            sources,
            events: table.or("events", 1, up_to_u32)? as u32,
            seed: table.or("seed", 0, |node| node.count(0..=u64::MAX))?,
            max_steps: table.or("max_steps", Transport::MAX_STEPS.into(), up_to_u32)? as u32,
            batch: table
                .optional("batch", |node| node.count(1..=1 << 31))?
                .map(|batch| batch as usize),
            write_hits: switch("hits")?,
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

impl Lamp {
    fn read(node: &Node) -> Result<Self> {
        let (kind, table) = node.typed(&["position", "wavelength", "photons", "time"], &SOURCES)?;
        let position = table.need("position")?.vector(Dimension::LENGTH, 3..=3)?;
        let wavelength = table.need("wavelength")?;
        let [shortest, longest] = match wavelength.value {
            Value::Table(_) => {
                let range = wavelength.table(&["from", "to"])?;
                [range.need("from")?, range.need("to")?]
            }
            _ => [wavelength; 2],
        }
        .map(|node| node.positive(Dimension::LENGTH));
        let mut source = match kind {
            "point" => Source::point(position, shortest?),
            _ => Source::beam(
                position,
                table.need("direction")?.vector(Dimension::NUMBER, 3..=3)?,
                shortest?,
            ),
        };
        source = source
            .up_to(longest?)
            .time(table.or("time", 0.0, |node| node.quantity(Dimension::TIME))?);
        if let Some(node) = table.get("radius") {
            table.forbid(&["width"], "give a beam a `radius` or a `width`, not both")?;
            source = source.radius(node.quantity(Dimension::LENGTH)?);
        }
        if let Some(node) = table.get("width") {
            let [first, second, _] = node.vector(Dimension::LENGTH, 2..=2)?;
            source = source.width([first, second]);
        }
        if let Some(node) = table.get("polarization") {
            source = source.polarization(node.vector(Dimension::NUMBER, 3..=3)?);
        }
        Ok(Self {
            place: node.place.clone(),
            source,
            position,
            photons: table.need("photons")?.count(1..=1 << 62)?,
        })
    }
}
