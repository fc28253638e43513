//! `[flow]`: the grid, the fluid and when to stop.

mod advice;
mod faces;
mod fields;
mod probes;
mod run;
mod setup;
mod stop;

use super::Context;
use super::body::Body;
use super::document::{Node, Place};
use super::values::{Table, demand};
use crate::Formula;
use crate::error::Result;
use crate::lattice::{Collision, Descriptor, Lattice, LatticeBuilder, Precision, Scales, Storage};
use crate::mesh::{Shape, Transform};
use crate::text::{figure, significant};
use crate::units::Dimension;
use faces::Side;
use fields::Output;
use probes::Line;
use stop::Stop;

pub(super) const KEYS: [&str; 16] = [
    "descriptor",
    "collision",
    "precision",
    "storage",
    "origin",
    "size",
    "cell",
    "viscosity",
    "density",
    "speed",
    "mach",
    "initial",
    "faces",
    "stop",
    "probe",
    "output",
];
/// A side may miss a whole number of cells by this much of one, as when a third is written out.
const MISFIT: f64 = 0.01;

/// The cells, and what they stand for in SI.
#[derive(Clone, Debug)]
struct Grid {
    size: Vec<usize>,
    scales: Scales,
}

impl Grid {
    fn dimensions(&self) -> usize {
        self.size.len()
    }

    /// The coordinates that exist, followed by `more`.
    fn variables<'a>(&self, more: &[&'a str]) -> Vec<&'a str> {
        [&["x", "y", "z"][..self.dimensions()], more].concat()
    }

    fn vector(&self, node: &Node, dimension: Dimension) -> Result<[f64; 3]> {
        node.vector(dimension, self.dimensions()..=self.dimensions())
    }

    /// A formula for each component.
    fn formulas(&self, node: &Node, dimension: Dimension, more: &[&str]) -> Result<Vec<Formula>> {
        let components = node.components(self.dimensions()..=self.dimensions())?;
        components.iter().map(|node| node.formula(dimension, &self.variables(more))).collect()
    }

    /// A time between two things, in steps.
    fn interval(&self, node: &Node) -> Result<u64> {
        Ok(((node.positive(Dimension::TIME)? / self.scales.time_step()).round() as u64).max(1))
    }

    /// A point in lattice units, as text in metres.
    fn describe(&self, point: [f64; 3]) -> String {
        format!("{} m", crate::text::point(&self.scales.point_to_si(point)[..self.dimensions()]))
    }
}

/// A body as the flow sees it.
#[derive(Debug)]
struct Obstacle {
    name: String,
    place: Place,
    parts: Vec<Shape>,
    placements: Vec<Transform>,
}

#[derive(Debug)]
pub(super) struct Flow {
    place: Place,
    grid: Grid,
    descriptor: Descriptor,
    precision: Precision,
    storage: Storage,
    collision: &'static str,
    viscosity: f64,
    speed: f64,
    mach: f64,
    /// The velocity and the pressure in lattice units, unless the fluid starts at rest.
    initial: Option<(Place, Vec<Formula>, Formula)>,
    sides: Vec<Side>,
    obstacles: Vec<Obstacle>,
    stop: Stop,
    probes: Vec<Line>,
    output: Output,
}

impl Flow {
    pub fn read(context: &Context<'_>, table: Table<'_>, bodies: &[Body<'_>]) -> Result<Self> {
        let cell = table.need("cell")?.positive(Dimension::LENGTH)?;
        let size =
            table.need("size")?.components(2..=3)?.iter().map(|side| cells_along(side, cell));
        let size = size.collect::<Result<Vec<usize>>>()?;
        let viscosity = table.need("viscosity")?.positive(Dimension::DIFFUSIVITY)?;
        let speed = table.need("speed")?.positive(Dimension::SPEED)?;
        let density = table.or("density", 1.0, |node| node.positive(Dimension::DENSITY))?;
        let mach = table.or("mach", 0.1, |node| {
            let mach = node.positive(Dimension::NUMBER)?;
            demand!(
                node,
                mach < 1.0,
                "the lattice cannot carry a flow at Mach {mach}; 0.1 is usual"
            );
            Ok(mach)
        })?;
        let mut grid =
            Grid { size, scales: table.place.blame(Scales::new(cell, speed, mach, density))? };
        let origin = table.or("origin", vec![0.0; grid.dimensions()], |node| {
            Ok(grid.vector(node, Dimension::LENGTH)?.into())
        })?;
        grid.scales =
            grid.scales.with_origin([0, 1, 2].map(|k| origin.get(k).copied().unwrap_or(0.0)));

        let sides = Side::read_all(table.need("faces")?, &grid)?;
        let initial = table.optional("initial", |node| node.table(&["velocity", "pressure"]))?;
        let start = initial.and_then(|initial| initial.get("pressure"));
        let start = start
            .map(|node| node.formula(Dimension::PRESSURE, &grid.variables(&[])))
            .transpose()?;
        let middle = grid.scales.point_to_si(
            [0, 1, 2].map(|k| grid.size.get(k).map_or(0.0, |&cells| cells as f64 / 2.0)),
        );
        let reference = faces::mean_pressure(&sides, &grid)
            .or(start.as_ref().map(|start| start.evaluate(middle, 0.0)));
        grid.scales =
            grid.scales.with_reference_pressure(reference.filter(|p| p.is_finite()).unwrap_or(0.0));
        let initial = initial.map(|initial| {
            let velocity =
                initial.optional("velocity", |node| grid.formulas(node, Dimension::SPEED, &[]))?;
            let velocity =
                velocity.iter().flatten().map(|u| grid.scales.velocity_to_lattice(u)).collect();
            let pressure = start.map_or(0.0.into(), |p| grid.scales.pressure_to_lattice(&p));
            Ok::<_, crate::Error>((initial.place.clone(), velocity, pressure))
        });

        let stop = Stop::read(table.need("stop")?, &grid)?;
        sides.iter().try_for_each(|side| side.check(&grid, stop.last_step()))?;
        let obstacle = |body: &Body<'_>| Obstacle {
            name: body.name.to_owned(),
            place: body.place(),
            parts: body.parts.iter().map(|part| part.0.clone()).collect(),
            placements: body
                .placements
                .as_ref()
                .map_or(vec![Transform::IDENTITY], |all| all.iter().map(|p| p.0).collect()),
        };
        Ok(Self {
            place: table.place.clone(),
            descriptor: descriptor(context, table, grid.dimensions())?,
            precision: table.one_of("precision", Precision::default(), Precision::ALL)?,
            storage: table.one_of("storage", Storage::default(), Storage::ALL)?,
            collision: table.one_of("collision", "trt", &["bgk", "trt"])?,
            viscosity,
            speed,
            mach,
            initial: initial.transpose()?,
            sides,
            obstacles: bodies.iter().map(obstacle).collect(),
            stop,
            probes: table.each("probe", |name, node| Line::read(name, node, &grid))?,
            output: Output::read(table, &grid)?,
            grid,
        })
    }

    fn builder(&self) -> LatticeBuilder {
        Lattice::builder(&self.grid.size)
            .descriptor(self.descriptor.clone())
            .precision(self.precision)
            .storage(self.storage)
    }

    fn relaxation_time(&self) -> f64 {
        self.grid.scales.relaxation_time(self.viscosity)
    }

    fn bulk(&self) -> Collision {
        match self.collision {
            "bgk" => Collision::bgk(self.relaxation_time()),
            _ => Collision::trt(self.relaxation_time()),
        }
    }
}

fn cells_along(side: &Node, cell: f64) -> Result<usize> {
    let length = side.positive(Dimension::LENGTH)?;
    let (exact, whole) = (length / cell, (length / cell).round().max(1.0));
    demand!(
        side,
        (exact - whole).abs() <= MISFIT,
        "{} m is {} cells of {} m, not a whole number; make it {} m, or change `cell`",
        significant(length, 7),
        significant(exact, 7),
        figure(cell),
        significant(whole * cell, 9)
    );
    Ok(whole as usize)
}

fn descriptor(context: &Context<'_>, table: Table<'_>, dimensions: usize) -> Result<Descriptor> {
    let name =
        table.or("descriptor", if dimensions == 2 { "D2Q9" } else { "D3Q19" }, Node::text)?;
    let Some(node) = table.get("descriptor") else { return Descriptor::builtin(name) };
    let is_path = name.contains(['.', '/', '\\']);
    let descriptor = node.place.blame(if is_path {
        Descriptor::read(context.folder.join(name))
    } else {
        Descriptor::builtin(name)
    })?;
    demand!(
        node,
        descriptor.dimensions() == dimensions,
        "{name} has {} dimensions, but `size` has {dimensions}",
        descriptor.dimensions()
    );
    Ok(descriptor)
}
