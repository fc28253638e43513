//! `[flow]`: the grid and the fluid, and the order in which the other tables are read.

use super::bodies::read_body;
use super::conduction::Conduction;
use super::faces::{Faces, read_faces};
use super::forces::{Force, read_force};
use super::initial::{Initial, read_initial};
use super::kernels::{Kernel, read_kernel};
use super::models::{
    DescriptorName, SubgridChoice, Walls, peek, read_descriptor, read_sparse, read_storage,
    read_subgrid,
};
use super::no_effect::{Times, review_fade, review_ramps, review_steady, review_times};
use super::openings::{Opening, read_openings};
use super::recording::{Average, FlowOutput, Interval, Probe, read_output, read_probes};
use super::refinement::{Refine, read_refinement, review_refinement};
use super::scalars::{Scalar, ScalarUnits};
use super::stop::{Stop, read_stop};
use super::surfaces::read_surfaces;
use super::tracers::{Tracers, read_tracers};
use super::turbulence::{Turbulence, read_fade};
use super::viscosity::{Fluid, ViscosityChoice, read_viscosity};
use crate::case::body::BodyGeometry;
use crate::case::context::Context;
use crate::case::definition::{Quantity, Table, Value, Vector, table};
use crate::case::varying::VaryingVector;
use crate::coupling::{ABSORBED_POWER, FLUENCE_RATE};
use crate::error::Result;
use crate::lattice::{CollisionModel, Precision, Scales, Storage, SubgridModel, WallModel};
use crate::setup::flow::{
    Averaging, BodySetup, Drive, FieldCatalog, FlowGrid, FlowSetup, OpeningSetup, Recording,
    ScalarSetup, Wall, flow_width, mean_pressure,
};
use crate::setup::require_at;
use crate::units::Dimension;

table! {
    /// A flow on a Cartesian grid.
    Flow as "flow" {
        /// The domain's two or three lengths, each a whole number of cells.
        required size: Vector,
        /// The side of a cell, which on a refined grid is the coarsest.
        required cell: Quantity,
        /// The domain's lowest corner.
        optional origin: Vector,
        /// The thickness that a 2D flow has for light.
        optional depth: Quantity,
        /// The kinematic viscosity, which may be a formula of `shear_rate` and the scalars, or a model.
        required viscosity: ViscosityChoice,
        /// The fluid's density.
        optional density: Quantity = 1.0,
        /// The highest speed expected, which sets the time step.
        required speed: Quantity,
        /// The Mach number of that speed on the lattice.
        optional mach: Quantity = 0.1,
        /// A collision, a subgrid model, a wall model and a start that work together.
        optional turbulence: Turbulence = Turbulence::None,
        /// The collision operator. The default is `trt`, or `regularized` for moments and turbulence.
        optional collision: CollisionModel,
        /// The subgrid-scale model, for large-eddy simulation (LES).
        optional subgrid: SubgridChoice,
        /// The wall model of all no-slip walls, for turbulent boundary layers.
        optional wall_model: (Option<WallModel>),
        /// A body force per mass, as formulas.
        optional acceleration: VaryingVector,
        /// Where a body's wall lies between two cells. The default is `curved`.
        optional walls: Walls = Walls::Curved,
        /// A velocity set, or the path of a descriptor file.
        optional descriptor: DescriptorName,
        /// The precision in which the state is stored, which by default is `f32`.
        optional precision: Precision = Precision::F32,
        /// The storage scheme, which by default is the fastest one.
        optional storage: (Option<Storage>),
        /// Whether only the tiles that have fluid are stored. By default they are where that pays.
        optional sparse: bool,
        /// Zones with finer cells.
        optional refine: {Refine},
        /// The name of the material that light sees in the flow's domain.
        optional material: String,
        /// The initial condition, which by default is rest.
        optional initial: Initial,
        /// The boundary conditions on the faces of the domain.
        optional faces: Faces,
        /// Inlets and outlets in the walls.
        optional opening: {Opening},
        /// When the run ends.
        required stop: Stop,
        /// Temperatures and concentrations.
        optional scalar: {Scalar},
        /// Whether the solids that conduct hurry to their steady state. They do by default if the run
        /// stops when it is `steady`.
        optional accelerate_solids: bool,
        /// Points, lines and slices that are recorded.
        optional probe: {Probe},
        /// Time series of the force on a body, by the body's name.
        optional force: {Force},
        /// Means and RMS values over time.
        optional average: Average,
        /// A time series of the kinetic energy, the enstrophy and the means over the domain.
        optional series: Interval,
        /// Saves the state for --resume.
        optional checkpoint: Interval,
        /// The fields and the pictures that are written.
        optional output: FlowOutput,
        /// Lagrangian tracers, which integrate a dose.
        optional tracers: Tracers,
        /// OpenCL code of your own, which runs after each step.
        optional kernel: {Kernel},
    }
}

pub(in crate::case) fn read_flow(
    context: &Context<'_>,
    table: Table<'_, Flow>,
    geometry: &[BodyGeometry<'_>],
    (has_light, has_lamps): (bool, bool),
) -> Result<FlowSetup> {
    let viscosity = table.viscosity()?;
    let (mut grid, speed, mach) = read_grid(table)?;
    let units = ScalarUnits::new(context, table.scalar())?;
    let is_turbulent = table.turbulence().word()? != Turbulence::None;
    let wall_model = table.wall_model().word_or(is_turbulent.then_some(WallModel::Spalding))?;
    let faces = read_faces(
        context,
        (table.faces(), table.location),
        (&grid, &units),
        (is_turbulent, wall_model.is_some(), !geometry.is_empty()),
    )?;
    let bodies = geometry
        .iter()
        .map(|body| read_body(context, body, &grid, &units, &faces, wall_model.is_some()));
    let mut bodies = bodies.collect::<Result<Vec<_>>>()?;
    // The steps in which the flow crosses one cell. Averages take a sample that often by default.
    // Its product with a side of the grid must not overflow.
    let crossing = u64::from((grid.scales.speed() / speed).round() as u32 | 1);
    let openings = read_openings(context, table.opening(), (&grid, crossing), &units, &bodies)?;
    let held = mean_pressure(&faces, &openings, &grid);
    let mut initial = read_initial(context, table.initial().table()?, &mut grid, held)?;
    let stop = read_stop(table.stop()?.table()?, &grid)?;
    let is_accelerated = table.accelerate_solids().or(stop.steady.is_some(), Value::boolean)?;
    let conduction = Conduction { grid: &grid, units: &units, has_lamps, is_accelerated };
    for (body, geometry) in bodies.iter_mut().zip(geometry) {
        body.conductor = conduction.read(context, geometry, body)?;
    }
    let usual = is_turbulent.then_some(SubgridModel::Smagorinsky);
    usual.iter().for_each(|model| table.subgrid().note_default(|| model.name().into()));
    let usual = usual.map(|model| (model, model.default_constant()));
    let subgrid = table.subgrid().read(read_subgrid)?.unwrap_or(usual);

    let mut light_inputs = if has_light { vec![FLUENCE_RATE, ABSORBED_POWER] } else { Vec::new() };
    let velocity = &["ux", "uy", "uz"][..grid.dimensions()];
    let fields = [&["t"], velocity, &["p"], &units.names(), &light_inputs].concat();
    let scalars = (table.scalar()).each(|name, value| {
        units.read_scalar(name, value, &grid, &fields, subgrid.is_some() || wall_model.is_some())
    })?;
    let tracers = table.tracers().read(|value| read_tracers(value, &grid, &faces, &fields))?;
    light_inputs.retain(|name| {
        scalars.iter().any(|scalar| scalar.source.uses(name))
            || tracers.iter().any(|tracers| tracers.rate.uses(name))
    });

    let staircase = table.walls().word()? == Walls::Staircase;
    if staircase && wall_model.is_some() && !geometry.is_empty() {
        table.walls().forbid("a wall model needs the normals of the true surface; use `curved`, or `flow.wall_model = \"none\"`")?;
    }
    let refinements =
        table.refine().each(|_, own| read_refinement(context, own, &grid, &bodies))?;
    grid.finest = refinements.iter().map(|own| own.level).max().unwrap_or(0);
    if let Some((initial, own)) =
        initial.as_mut().filter(|own| own.fields.is_none()).zip(table.initial().table()?)
    {
        initial.fade = read_fade(own.fade(), &grid, (initial, &bodies), is_turbulent)?;
    }
    let acceleration = table
        .acceleration()
        .read(|value| value.formulas_on(context, &grid, Dimension::ACCELERATION, &units.names()))?;
    let rate = speed / flow_width(&grid, (&faces, &openings), &bodies);
    let fluid = Fluid { grid: &grid, scalars: &scalars, density: *table.density(), rate };
    let (viscosity, varying_viscosity) = read_viscosity(viscosity, &fluid)?;

    let usual = peek(table.storage()).flatten().unwrap_or_default().default_collision();
    let usual = if is_turbulent { CollisionModel::Regularized } else { usual };
    let expected = peek(table.collision()).unwrap_or(usual);
    let storage = read_storage(table.storage(), expected)?;
    let mut flow = FlowSetup {
        descriptor: read_descriptor(context, table.descriptor(), expected, grid.dimensions())?,
        collision: table.collision().word_or(usual)?,
        precision: table.precision().word()?,
        sparse: table.sparse().read(|value| read_sparse(value, storage))?,
        kernels: table.kernel().each(|name, value| read_kernel(context, name, value))?,
        recording: read_recording(
            table,
            &grid,
            (&scalars, varying_viscosity.is_some()),
            &bodies,
            (speed, crossing),
        )?,
        location: table.location.clone(),
        has_depth: table.depth().is_given(),
        acceleration: acceleration.unwrap_or_default(),
        grid,
        viscosity,
        varying_viscosity,
        speed,
        mach,
        subgrid,
        storage,
        refinements,
        wall_model,
        initial,
        faces,
        openings,
        bodies,
        staircase,
        scalars,
        tracers,
        light_inputs,
        stop,
    };
    if let Some(output) = table.output().table()? {
        flow.recording.output.surfaces = read_surfaces(output.surfaces(), &flow)?;
    }
    review_keys(context, table, &flow).map(|()| flow)
}

/// The grid, the highest speed and its Mach number.
fn read_grid(table: Table<'_, Flow>) -> Result<(FlowGrid, f64, f64)> {
    let cell = table.cell()?.positive(Dimension::LENGTH)?;
    let size = table.size()?.each(|side| side.cells(cell))?;
    let speed = table.speed()?.positive(Dimension::SPEED)?;
    let density = table.density().value(|value| value.positive(Dimension::DENSITY))?;
    let mach = table.mach().value(|value| {
        let mach = value.positive(Dimension::NUMBER)?;
        require_at!(
            value,
            mach < 1.0,
            "the lattice cannot simulate a flow at Mach {mach}; 0.1 is usual"
        );
        Ok(mach)
    })?;
    let scales = table.location.wrap(Scales::new(cell, speed, mach, density))?;
    let mut grid = FlowGrid { size, scales, finest: 0 };
    table.origin().note_default(|| vec![0.0; grid.dimensions()].into());
    let origin = table.origin().read(|point| point.vector_on(&grid, Dimension::LENGTH))?;
    grid.scales = grid.scales.origin(origin.unwrap_or_default());
    if let Some(depth) = table.depth().get() {
        require_at!(depth, grid.dimensions() == 2, "only a 2D flow has a depth");
        grid.scales = grid.scales.depth(depth.positive(Dimension::LENGTH)?);
    }
    Ok((grid, speed, mach))
}

fn read_recording(
    table: Table<'_, Flow>,
    grid: &FlowGrid,
    (scalars, has_viscosity): (&[ScalarSetup], bool),
    bodies: &[BodySetup],
    (speed, crossing): (f64, u64),
) -> Result<Recording> {
    let averaging = table.average().read(|value| {
        let table = value.table()?;
        let after = table.after()?.step(grid)?;
        Ok(Averaging { after, every: table.every().interval_or(grid, crossing)? })
    })?;
    let catalog = FieldCatalog::new(scalars, grid, (averaging.is_some(), has_viscosity))?;
    let (probes, slices) = read_probes(table.probe(), grid, &catalog)?;
    let shortest = grid.size.iter().copied().filter(|&cells| cells > 1).min().unwrap_or(1) as u64;
    Ok(Recording {
        averaging,
        probes,
        slices,
        forces: table.force().each(|name, value| read_force(name, value, grid, bodies, speed))?,
        totals: (table.series())
            .read(|own| own.table()?.every().interval_or(grid, (crossing * shortest / 50) | 1))?,
        checkpoints: table.checkpoint().read(|own| own.table()?.every().interval(grid))?,
        output: read_output(table.output(), grid, &catalog)?,
        catalog,
    })
}

fn review_keys(context: &Context<'_>, table: Table<'_, Flow>, flow: &FlowSetup) -> Result<()> {
    let review = |after, every| review_times(context, flow, Times { after, every });
    if let Some(average) = table.average().table()? {
        review(Some((average.after()?, "averages")), average.every().get())?;
    }
    if let Some(tracers) = table.tracers().table()? {
        review(tracers.after().get().zip(Some("doses")), None)?;
    }
    let output = table.output().table()?;
    review(None, output.and_then(|output| output.every().get()))?;
    for interval in [table.series(), table.checkpoint()] {
        review(None, interval.table()?.and_then(|interval| interval.every().get()))?;
    }
    for force in table.force().each(|_, force| force.table())? {
        review(force.after().get().zip(Some("means")), force.every().get())?;
    }
    table.opening().each(|_, own| review(None, own.table()?.every().get()))?;
    table.probe().each(|_, probe| review(None, probe.table()?.every().get()))?;

    if flow.bodies.is_empty() {
        context.warn_of_no_effect(table.walls().get(), "there is no body");
    }
    if let Some(output) = output.filter(|_| flow.recording.output.pictures.is_empty()) {
        context.warn_of_no_effect(output.slice().get(), "there are no `pictures`");
    }
    if let Some(output) = output.filter(|_| flow.recording.output.fields.is_empty()) {
        context.warn_of_no_effect(output.stride().get(), "there are no `fields`");
    }
    if let Some(initial) = table.initial().table()? {
        review_fade(context, flow, initial.fade().get());
    }
    if flow.bodies.is_empty() && !flow.faces.iter().any(|face| face.kind.is_no_slip()) {
        context.warn_of_no_effect(
            table.wall_model().get().filter(|_| flow.wall_model.is_some()),
            "there is no wall",
        );
    }
    let has_body =
        flow.recording.output.surfaces.iter().any(|own| matches!(own.wall, Wall::Body(_)));
    if let Some(walls) = table.walls().get().filter(|_| flow.staircase && has_body) {
        context.warn(walls.location, "a staircase has more area than the true surface, so the shear stress and the fluxes on `flow.output.surfaces` are too low where it is tilted; use `curved`");
    }
    if flow.recording.forces.is_empty() {
        table
            .stop()?
            .table()?
            .error()
            .forbid("this is the error of a mean force; add a [flow.force.BODY]")?;
    }
    review_ramps(context, flow);
    refuse_combinations(table, flow)?;
    if !flow.refinements.is_empty() {
        table.tracers().forbid("tracers move through one uniform grid, and `flow.refine` makes several; a scalar with a `source` can carry a dose across them")?;
        review_refinement(context, (table.refine(), table.average(), table.force()), flow)?;
    }
    if let Some(steady) = table.stop()?.table()?.steady().get() {
        review_steady(context, flow, steady);
    }
    Ok(())
}

/// Refuses the features that do not work together.
fn refuse_combinations(table: Table<'_, Flow>, flow: &FlowSetup) -> Result<()> {
    if let Some(own) = &flow.varying_viscosity {
        require_at!(
            own,
            flow.wall_model.is_none(),
            "the law of the wall is that of a constant viscosity; set `flow.wall_model = \"none\"`"
        );
    }
    if flow.conducted().is_none() {
        table.accelerate_solids().forbid("no body `conducts`")?;
    }
    if flow.has_motion() {
        table.tracers().forbid("tracers know only the solids at rest, and a body has a `motion`; a scalar with a `source` can carry a dose past it")?;
        if let Some(steady) = table.stop()?.table()?.steady().get() {
            require_at!(
                steady,
                flow.stop.limit.is_some(),
                "a flow around a body with a `motion` may never be steady; give a `time` too"
            );
        }
    }
    if !flow.openings.is_empty() {
        table.tracers().forbid("tracers enter and leave only through faces, and the flow has openings; a scalar with a `source` can carry a dose through those")?;
    }
    let varies = |own: &OpeningSetup| matches!(&own.drive, Drive::Pressure(given, circuit) if circuit.is_some() || given.uses("t"));
    if let Some(scalar) = flow.scalars.iter().find(|own| own.source.uses("p")) {
        require_at!(
            scalar,
            flow.has_pressure_face() || !flow.openings.iter().any(varies),
            "its source cannot use `p`, since the lattice leaves out the pressure that the outlets have in common"
        );
    }
    Ok(())
}
