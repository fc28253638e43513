//! `[light.source.*]`, with the distributions that it takes, `[light.map]` and `[light.tracks]`.

use std::path::Path;

use ndarray::Array1;

use crate::case::Context;
use crate::case::body::Body;
use crate::case::document::{Node, Place, Value};
use crate::case::values::{Table, demand};
use crate::error::{Result, require};
use crate::io::input::Warn;
use crate::io::sheet::{Expected, Sheet};
use crate::mesh::{Bounds, Shape};
use crate::photon::{Distribution, Emission, Gun, Particle, PhotonArrays, Source, Step};
use crate::text;
use crate::units::{Dimension, Unit};

const TYPES: [(&str, &[&str]); 8] = [
    ("point", &["position", "wavelength", "photons", "power", "time"]),
    (
        "beam",
        &[
            "position",
            "wavelength",
            "photons",
            "power",
            "time",
            "direction",
            "radius",
            "width",
            "polarization",
        ],
    ),
    (
        "cone",
        &[
            "position",
            "wavelength",
            "photons",
            "power",
            "time",
            "direction",
            "radius",
            "width",
            "half_angle",
        ],
    ),
    ("volume", &["shape", "body", "wavelength", "photons", "power", "time"]),
    ("surface", &["shape", "body", "wavelength", "photons", "power", "time"]),
    ("list", &["file", "ignore"]),
    ("steps", &["file", "ignore", "wavelength"]),
    ("gun", &["particle", "energy", "position", "direction", "time", "wavelength"]),
];
const PARTICLES: [(&str, Particle); 3] =
    [("e-", Particle::Electron), ("mu-", Particle::Muon), ("mu+", Particle::Muon)];
/// Where photomultipliers see Cherenkov light.
const BAND: [f64; 2] = [300e-9, 600e-9];

#[derive(Debug)]
pub(super) struct Lamp {
    pub place: Place,
    pub emission: Emission,
    /// Where it is, or where its first photon or step is.
    pub position: [f64; 3],
    power: Option<f64>,
}

impl Lamp {
    /// Millimetres that are read as metres put all steps outside the scene, but for a few near the origin.
    pub fn doubt_about_steps(&self, Bounds { min, max }: Bounds) -> Option<String> {
        let is_outside = |step: &&Step| {
            (0..3).any(|k| {
                step.from[k].max(step.to[k]) < min[k] || step.from[k].min(step.to[k]) > max[k]
            })
        };
        let (all, outside) =
            (self.emission.steps().count(), self.emission.steps().filter(is_outside).count());
        (10 * outside > 9 * all).then(|| {
            format!(
                "{}: {outside} of its {all} steps lie outside the scene, which spans {} to {} m; a column is in metres unless its name has a unit, as `x_mm` has",
                self.place, text::point(&min), text::point(&max)
            )
        })
    }
}

/// Of all lamps together. Every photon carries the same share of it, which makes the least noise.
pub(super) fn total_power(lamps: &[Lamp]) -> Result<Option<f64>> {
    let Some((first, watts)) = lamps.iter().find_map(|lamp| Some((lamp, lamp.power?))) else {
        return Ok(None);
    };
    let share = |lamp: &Lamp| {
        let unfit = || {
            lamp.place.fault("if one source has a `power`, each is a lamp with one, and with a fixed number of `photons`")
        };
        let (power, photons) = lamp.power.zip(lamp.emission.photons()).ok_or_else(unfit)?;
        let fair = first.emission.photons().unwrap_or(photons) as f64 * power / watts;
        demand!(
            lamp,
            (photons as f64 - fair).abs() <= (1e-4 * fair).max(0.5),
            "`photons` are in proportion to `power`, so this source needs {fair:.0}"
        );
        Ok(power)
    };
    lamps.iter().map(share).sum::<Result<f64>>().map(Some)
}

fn point(node: &Node) -> Result<[f64; 3]> {
    node.vector(Dimension::LENGTH, 3..=3)
}

fn direction(node: &Node) -> Result<[f64; 3]> {
    node.vector(Dimension::NUMBER, 3..=3)
}

/// The column of the values is `value`, or is named for what they are.
fn densities(path: &Path, dimension: Dimension, warn: Warn<'_>) -> Result<Vec<(f64, f64)>> {
    let own = match dimension {
        Dimension::LENGTH => "wavelength",
        Dimension::TIME => "time",
        _ => "charge",
    };
    let sheet = Sheet::read(path, Expected::columns(&["value", own, "density"]), warn)?;
    require!(
        !(sheet.has(own) && sheet.has("value")),
        "{} has both `value` and `{own}`",
        path.display()
    );
    let values = sheet.quantity(if sheet.has(own) { own } else { "value" }, dimension, None)?;
    // Only the shape counts, so the density may have any unit.
    let unit = sheet.unit("density").unwrap_or(Unit::si(Dimension::NUMBER));
    Ok(values.into_iter().zip(sheet.measured("density", unit)?).collect())
}

impl Context<'_> {
    /// A value, a list of pairs of a value and a density, or a table of one of four forms.
    pub(super) fn distribution(&self, node: &Node, dimension: Dimension) -> Result<Distribution> {
        let pairs = |items: &[Node]| -> Result<Vec<(f64, f64)>> {
            let pair = |item: &Node| {
                item.components(2..=2).and_then(|p| {
                    Ok((p[0].quantity(dimension)?, p[1].quantity(Dimension::NUMBER)?))
                })
            };
            items.iter().map(pair).collect()
        };
        let distribution = match &node.value {
            Value::List(items) => Distribution::table(pairs(items)?),
            Value::Table(_) => {
                let any = node.table(&["from", "to", "mean", "sigma", "decay", "after", "file"])?;
                let value = |table: Table<'_>, key| table.need(key)?.quantity(dimension);
                if let Some(file) = any.get("file") {
                    node.table(&["file"])?;
                    Distribution::table(
                        self.read(file, |path, warn| densities(path, dimension, warn))?,
                    )
                } else if let Some(decay) = any.get("decay") {
                    let after = node
                        .table(&["decay", "after"])?
                        .or("after", 0.0, |node| node.quantity(dimension))?;
                    let parts = decay
                        .list()
                        .map_or_else(|_| Ok(vec![(decay.quantity(dimension)?, 1.0)]), pairs)?;
                    Distribution::decay(parts).shifted(after)
                } else if any.get("sigma").or(any.get("mean")).is_some() {
                    let table = node.table(&["mean", "sigma"])?;
                    Distribution::gaussian(
                        table.or("mean", 0.0, |node| node.quantity(dimension))?,
                        value(table, "sigma")?,
                    )
                } else {
                    let table = node.table(&["from", "to"])?;
                    Distribution::uniform(value(table, "from")?, value(table, "to")?)
                }
            }
            _ => node.quantity(dimension)?.into(),
        };
        node.place.blame(distribution.validate()).map(|()| distribution)
    }

    pub(super) fn lamp(&mut self, node: &Node, bodies: &[Body<'_>]) -> Result<Lamp> {
        let (kind, table) = node.typed(&[], &TYPES)?;
        let ignored =
            table.optional("ignore", Node::list)?.unwrap_or_default().iter().map(Node::text);
        let (ignored, dark) = (ignored.collect::<Result<Vec<_>>>()?, Emission::default());
        let band = || {
            table.or("wavelength", BAND, |node| {
                let range = node.table(&["from", "to"])?;
                Ok([
                    range.need("from")?.positive(Dimension::LENGTH)?,
                    range.need("to")?.positive(Dimension::LENGTH)?,
                ])
            })
        };
        let (emission, position) = match kind {
            "list" => {
                let file = table.need("file")?;
                let photons =
                    self.read(file, |path, warn| PhotonArrays::read_with(path, &ignored, warn))?;
                (
                    file.place.blame(dark.and_list(&photons))?,
                    [0, 1, 2].map(|k| photons.position[[0, k]]),
                )
            }
            "steps" => {
                let steps = self.read(table.need("file")?, |path, warn| {
                    Step::read_with(path, &ignored, warn)
                })?;
                (dark.and_steps(&steps, band()?)?, steps[0].from)
            }
            "gun" => {
                let (particle, position) = (
                    *table.need("particle")?.choice("particle", &PARTICLES)?,
                    point(table.need("position")?)?,
                );
                let gun = Gun::new(
                    particle,
                    table.need("energy")?.positive(Dimension::ENERGY)?,
                    position,
                );
                let gun =
                    table.optional("direction", direction)?.into_iter().fold(gun, Gun::direction);
                (
                    dark.and_gun(
                        gun.time(table.or("time", 0.0, |node| node.quantity(Dimension::TIME))?),
                        band()?,
                    ),
                    position,
                )
            }
            _ => {
                let (source, photons) = (self.source(kind, table, bodies)?, table.need("photons")?);
                let center = source.center();
                match photons.entries() {
                    Ok(_) => (
                        dark.and_poisson(
                            source,
                            photons
                                .table(&["poisson"])?
                                .need("poisson")?
                                .positive(Dimension::NUMBER)?,
                        ),
                        center,
                    ),
                    Err(_) => (dark.and(source, photons.count(1..=1 << 62)?), center),
                }
            }
        };
        Ok(Lamp {
            place: node.place.clone(),
            emission,
            position,
            power: table.optional("power", |node| node.positive(Dimension::POWER))?,
        })
    }

    fn source(&mut self, kind: &str, table: Table<'_>, bodies: &[Body<'_>]) -> Result<Source> {
        let wavelength = self.distribution(table.need("wavelength")?, Dimension::LENGTH)?;
        let position = || match self.is_mapped {
            true => table
                .forbid(&["position"], "the map places the lamp; remove this")
                .map(|()| [0.0; 3]),
            false => point(table.need("position")?),
        };
        let axis = || direction(table.need("direction")?);
        let mut source = match kind {
            "point" => Source::point(position()?, wavelength),
            "beam" => Source::beam(position()?, axis()?, wavelength),
            "cone" => Source::cone(
                position()?,
                axis()?,
                table.need("half_angle")?.positive(Dimension::ANGLE)?,
                wavelength,
            ),
            "volume" => Source::volume(&self.region(table, bodies)?, wavelength),
            _ => Source::surface(&self.region(table, bodies)?, wavelength),
        };
        if let Some(node) = table.get("time") {
            source = source.time(self.distribution(node, Dimension::TIME)?);
        }
        if let Some(node) = table.get("radius") {
            table.forbid(&["width"], "give a `radius` or a `width`, not both")?;
            source = source.radius(node.quantity(Dimension::LENGTH)?);
        }
        if let Some(node) = table.get("width") {
            let [first, second, _] = node.vector(Dimension::LENGTH, 2..=2)?;
            source = source.width([first, second]);
        }
        Ok(table
            .optional("polarization", direction)?
            .into_iter()
            .fold(source, Source::polarization))
    }

    /// A `shape` of the source's own, or that of a `body`, with the facets that light sees.
    fn region(&mut self, table: Table<'_>, bodies: &[Body<'_>]) -> Result<Shape> {
        let Some(node) = table.get("body") else { return self.shape(table.need("shape")?) };
        table.forbid(&["shape"], "give a `body` or a `shape`, not both")?;
        let body = *node
            .choice("body", &bodies.iter().map(|body| (body.name, body)).collect::<Vec<_>>())?;
        demand!(
            node,
            body.parts.len() == 1 && body.placements.is_none(),
            "it has parts or placements; give the source a `shape`"
        );
        let (shape, part) = &body.parts[0];
        let segments =
            part.optional("segments", |node| node.count(3..=4096))?.unwrap_or(super::SEGMENTS);
        shape.to_mesh(segments as usize).map(Shape::from)
    }
}

/// The coordinates of a grid's points along each axis.
#[derive(Debug)]
pub(super) struct Map(pub [Array1<f64>; 3]);

impl Map {
    pub fn read(node: &Node) -> Result<Self> {
        let table = node.table(&["from", "to", "points"])?;
        let (from, to, points) =
            (point(table.need("from")?)?, point(table.need("to")?)?, table.need("points")?);
        let counts = points
            .components(3..=3)?
            .iter()
            .map(|node| node.count(1..=1 << 16))
            .collect::<Result<Vec<_>>>()?;
        demand!(points, counts.iter().product::<u64>() <= 1 << 24, "a map has at most 2^24 points");
        demand!(
            points,
            (0..3).all(|k| counts[k] > 1 || from[k] == to[k]),
            "an axis with one point has the same `from` and `to`"
        );
        Ok(Self([0, 1, 2].map(|k| Array1::linspace(from[k], to[k], counts[k] as usize))))
    }

    /// From a position to each point, with z varying fastest.
    pub fn shifts(&self, from: [f64; 3]) -> Vec<[f64; 3]> {
        let [xs, ys, zs] = &self.0;
        let plane = |x: f64| {
            ys.iter()
                .flat_map(move |y| zs.iter().map(move |z| [x - from[0], y - from[1], z - from[2]]))
        };
        xs.iter().copied().flat_map(plane).collect()
    }
}

#[derive(Debug)]
pub(super) struct Tracks {
    pub place: Place,
    pub event: u32,
    /// Their numbers, or else how many to spread over the event.
    photons: Result<Vec<u64>, u64>,
}

impl Tracks {
    pub fn read(node: &Node) -> Result<Self> {
        let table = node.table(&["event", "photons"])?;
        let photons = table.need("photons")?;
        let photons = match photons.list() {
            Ok(items) => {
                Ok(items.iter().map(|item| item.count(0..=1 << 62)).collect::<Result<_>>()?)
            }
            Err(_) => Err(photons.count(1..=100_000)?),
        };
        let event = table.or("event", 0, |node| node.count(0..=u32::MAX.into()))? as u32;
        Ok(Self { place: node.place.clone(), event, photons })
    }

    pub fn choose(&self, all: u64) -> Vec<u64> {
        let spread = |count: u64| (0..count.min(all)).map(|n| n * (all / count.min(all))).collect();
        self.photons.clone().unwrap_or_else(spread)
    }
}
