//! `[flow]`: the grid, the fluid and when to stop.

mod advice;
mod checkpoint;
mod faces;
mod fields;
mod forces;
mod forcing;
mod grid;
mod kernels;
mod light;
mod no_effect;
mod obstacles;
mod outlets;
mod pace;
mod pictures;
mod probes;
mod quantities;
mod recorder;
mod ringing;
mod room;
mod run;
mod scalars;
mod series;
mod setup;
mod sound;
mod statistics;
mod stop;
mod summary;
mod tracers;
mod wall_values;

use super::Context;
use super::body::Body;
use super::document::{Node, Place};
use super::values::{Table, demand};
use crate::Formula;
use crate::coupling::{ABSORBED_POWER, FLUENCE_RATE};
use crate::error::Result;
use crate::lattice::{Collision, Descriptor, Lattice, LatticeBuilder, Precision, Scales, Storage};
use crate::text::{figure, significant};
use crate::units::Dimension;
pub(super) use checkpoint::Resumed;
use faces::Side;
use fields::Output;
use forces::Balance;
use grid::Grid;
pub(super) use light::Host;
use obstacles::Solid;
use probes::{Line, Slice};
use quantities::Catalogue;
pub(super) use run::Prepared;
use scalars::{Species, Units};
use stop::Stop;

pub(super) const KEYS: [&str; 28] = [
    "material",
    "depth",
    "tracers",
    "kernel",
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
    "acceleration",
    "subgrid",
    "walls",
    "scalar",
    "force",
    "average",
    "series",
    "checkpoint",
];
/// A side may miss a whole number of cells by this much of one, as when a third is written out.
const MISFIT: f64 = 0.01;

/// `[flow.average]`, in steps.
#[derive(Clone, Copy, Debug)]
struct Averaging {
    after: u64,
    every: u64,
}

#[derive(Debug)]
pub(super) struct Flow {
    place: Place,
    grid: Grid,
    descriptor: Descriptor,
    precision: Precision,
    /// None for the fastest.
    storage: Option<Storage>,
    collision: &'static str,
    viscosity: f64,
    speed: f64,
    mach: f64,
    /// The velocity and the pressure in lattice units, unless the fluid starts at rest.
    initial: Option<(Place, Vec<Formula>, Formula)>,
    sides: Vec<Side>,
    obstacles: Vec<Solid>,
    staircase: bool,
    smagorinsky: Option<f64>,
    /// In SI; empty if there is none.
    acceleration: Vec<Formula>,
    scalars: Vec<Species>,
    kernels: Vec<kernels::Kernel>,
    dosimetry: Option<tracers::Dosimetry>,
    /// The fields that it needs of light.
    inputs: Vec<&'static str>,
    has_depth: bool,
    stop: Stop,
    probes: Vec<Line>,
    slices: Vec<Slice>,
    balances: Vec<Balance>,
    averaging: Option<Averaging>,
    /// The steps between two rows of `series.csv`.
    series: Option<u64>,
    /// Whether there are checkpoints, and the steps between them.
    checkpoints: Option<Option<u64>>,
    output: Output,
}

impl Flow {
    pub fn read(
        context: &mut Context<'_>,
        table: Table<'_>,
        bodies: &[Body<'_>],
        has_light: bool,
    ) -> Result<Self> {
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
        grid.scales = grid.scales.origin([0, 1, 2].map(|k| origin.get(k).copied().unwrap_or(0.0)));

        if let Some(node) = table.get("depth") {
            demand!(node, grid.dimensions() == 2, "only a flow in a plane has a depth");
            grid.scales = grid.scales.depth(node.positive(Dimension::LENGTH)?);
        }

        let units = Units::new(table)?;
        let of_light = if has_light { vec![FLUENCE_RATE, ABSORBED_POWER] } else { Vec::new() };
        let fields =
            [&["t"], &["ux", "uy", "uz"][..grid.dimensions()], &["p"], &units.names(), &of_light]
                .concat();
        let sides = Side::read_all(table.need("faces")?, &grid, &units)?;
        let initial = table.optional("initial", |node| node.table(&["velocity", "pressure"]))?;
        let start = initial.and_then(|initial| initial.get("pressure"));
        let start = start
            .map(|node| node.formula(Dimension::PRESSURE, &grid.variables(&[])))
            .transpose()?;

        let reference = faces::mean_pressure(&sides, &grid)
            .or(start.as_ref().map(|start| start.evaluate(grid.middle(), 0.0)));
        grid.scales = grid.scales.reference(reference.filter(|p| p.is_finite()).unwrap_or(0.0));
        let initial = initial.map(|initial| {
            let velocity =
                initial.optional("velocity", |node| grid.formulas(node, Dimension::SPEED, &[]))?;
            let velocity =
                velocity.iter().flatten().map(|u| grid.scales.velocity_to_lattice(u)).collect();
            let pressure = start.map_or(0.0.into(), |p| grid.scales.pressure_to_lattice(&p));
            Ok::<_, crate::Error>((initial.place.clone(), velocity, pressure))
        });

        let stop = Stop::read(table.need("stop")?, &grid)?;
        let smagorinsky = table.optional("subgrid", subgrid)?.flatten();
        let scalars = table.each("scalar", |name, node| {
            Species::read(name, node, &grid, &units, &fields, smagorinsky.is_some())
        })?;
        let dosimetry = table
            .optional("tracers", |node| tracers::Dosimetry::read(node, &grid, &sides, &fields))?;
        let rates = || {
            scalars
                .iter()
                .map(|species| &species.source)
                .chain(dosimetry.iter().map(|own| &own.rate))
        };
        let inputs =
            of_light.into_iter().filter(|name| rates().any(|rate| rate.uses(name))).collect();
        let staircase = table.one_of("walls", "curved", &["curved", "staircase"])? == "staircase";
        let obstacles = bodies.iter().map(|body| Solid::read(body, &grid, &units, &sides));
        let obstacles = obstacles.collect::<Result<Vec<_>>>()?;
        let acceleration = table.optional("acceleration", |node| {
            grid.formulas(node, Dimension::ACCELERATION, &[&["t"], &units.names()[..]].concat())
        })?;
        // By default about once for each cell that the flow passes.
        let crossing = (grid.scales.speed() / speed).round() as u64 | 1;
        let averaging = table.optional("average", |node| {
            let table = node.table(&["after", "every"])?;
            Ok(Averaging {
                after: grid.moment(table.need("after")?)?,
                every: grid.every(table, crossing)?,
            })
        })?;
        let catalogue = Catalogue::new(&scalars, averaging.is_some())?;
        let (probes, slices) = probes::read_all(table, &grid, &catalogue)?;
        let shortest =
            grid.size.iter().copied().filter(|&cells| cells > 1).min().unwrap_or(1) as u64;
        let descriptor = descriptor(context, table, grid.dimensions())?;
        let has_moments = table.optional("storage", Node::text)? == Some("moments");
        let collision = table.one_of(
            "collision",
            if has_moments { "regularized" } else { "trt" },
            &["bgk", "trt", "regularized", "cumulant"],
        )?;
        let flow = Self {
            place: table.place.clone(),
            descriptor,
            precision: table.one_of("precision", Precision::default(), Precision::ALL)?,
            storage: storage(table, collision)?,
            collision,
            viscosity,
            speed,
            mach,
            initial: initial.transpose()?,
            sides,
            balances: table
                .each("force", |name, node| Balance::read(name, node, &grid, &obstacles, speed))?,
            obstacles,
            staircase,
            smagorinsky,
            acceleration: acceleration.unwrap_or_default(),
            scalars,
            kernels: table
                .each("kernel", |name, node| kernels::Kernel::read(context, name, node, &grid))?,
            dosimetry,
            inputs,
            has_depth: table.get("depth").is_some(),
            averaging,
            series: table.optional("series", |node| {
                grid.every(node.table(&["every"])?, (crossing * shortest / 50) | 1)
            })?,
            checkpoints: table.optional("checkpoint", |node| {
                node.table(&["every"])?.optional("every", |node| grid.interval(node))
            })?,
            stop,
            probes,
            slices,
            output: Output::read(table, &grid, &catalogue)?,
            grid,
        };
        flow.review_keys(context, table).map(|()| flow)
    }

    /// Light that uses its fields has to see it.
    fn builder(&self, size: &[usize], is_seen: bool) -> LatticeBuilder {
        let builder = Lattice::builder(size)
            .descriptor(self.descriptor.clone())
            .publish(is_seen || self.dosimetry.is_some());
        let scalars = self.scalars.iter().map(|species| species.scalar.clone());
        let builder = self.inputs.iter().fold(builder, |builder, name| builder.input(name));
        scalars.fold(builder.precision(self.precision), LatticeBuilder::scalar)
    }

    fn relaxation_time(&self) -> f64 {
        self.grid.scales.relaxation_time(self.viscosity)
    }

    /// The steps in which the flow passes the domain's longest side.
    fn passage(&self) -> f64 {
        self.grid.longest() as f64 * self.grid.scales.speed() / self.speed
    }

    fn bulk(&self) -> Collision {
        let (tau, speed) = (self.relaxation_time(), self.speed / self.grid.scales.speed());
        let model = match self.collision {
            "bgk" => Collision::bgk(tau),
            "regularized" => Collision::regularized(tau),
            "cumulant" => Collision::cumulant(tau),
            _ if self.sides.iter().any(Side::passes_fluid) => Collision::trt_for_stream(tau, speed),
            _ => Collision::trt(tau),
        };
        self.smagorinsky.into_iter().fold(model, Collision::smagorinsky)
    }
}

fn storage(table: Table<'_>, collision: &str) -> Result<Option<Storage>> {
    let name =
        table.one_of("storage", "fastest", &["fastest", "in-place", "ping-pong", "moments"])?;
    if let Some(node) = table.get("storage").filter(|_| name == "moments") {
        demand!(
            node,
            collision == "regularized",
            "moments need the `regularized` collision, not `{collision}`"
        );
    }
    Ok(Storage::ALL.iter().copied().find(|storage| storage.to_string() == name))
}

/// `"smagorinsky"`, or a table with its constant.
fn subgrid(node: &Node) -> Result<Option<f64>> {
    if node.text().is_ok() {
        let options = [("smagorinsky", Some(Collision::LILLY)), ("none", None)];
        return node.choice("subgrid model", &options).copied();
    }
    let (_, table) = node.typed(&[], &[("smagorinsky", &["constant"])])?;
    table.or("constant", Collision::LILLY, |node| node.positive(Dimension::NUMBER)).map(Some)
}

fn cells_along(side: &Node, cell: f64) -> Result<usize> {
    let length = side.positive(Dimension::LENGTH)?;
    demand!(
        side,
        length > 0.5 * cell,
        "this is less than one cell of {} m; a bare `cell` is in metres",
        figure(cell)
    );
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
    let default = match table.optional("collision", Node::text)? {
        _ if dimensions == 2 => "D2Q9",
        Some("cumulant") => "D3Q27",
        _ => "D3Q19",
    };
    let name = table.or("descriptor", default, Node::text)?;
    let Some(node) = table.get("descriptor") else { return Descriptor::builtin(name) };
    let is_path = name.contains(['.', '/', '\\']);
    let descriptor = node.place.blame(if is_path {
        Descriptor::read(context.file(node)?)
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
