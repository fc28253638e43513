//! Makes the lattice of a case, and reports its derived parameters.

use std::sync::Arc;

use super::acoustics::Acoustics;
use super::advice;
use super::boundaries::{at_rest, make_obstacles, schedule_boundaries};
use super::heat::review_conductors;
use super::initial::{initialize, review_saved_fields};
use super::kernels::schedule_kernel;
use super::levels::describe_levels;
use super::memory::Deployment;
use super::openings::attach_openings;
use super::pace::Pace;
use super::porous::fill_sealed_pores;
use super::recording::{attach_probes, list_series};
use super::state::FlowState;
use super::steady::SteadyTest;
use super::surface::{SurfaceMonitor, SurfaceSums};
use crate::error::Result;
use crate::lattice::{Checkpoint, GridLevel, Lattice, LatticeBuilder, Obstacle, Site, Storage};
use crate::setup::flow::{FlowSetup, PointProbe};
use crate::simulation::log::Log;
use crate::text::{figure, significant};

/// The state from which a flow resumes.
pub(in crate::simulation) struct Restart {
    pub checkpoint: Checkpoint,
    pub steady_test: Option<SteadyTest>,
    pub acoustics: Acoustics,
    pub surfaces: Vec<SurfaceSums>,
    /// The series whose files are gone.
    pub lost_series: Vec<String>,
}

impl FlowState {
    pub fn build(
        setup: &Arc<FlowSetup>,
        deployment: &Deployment<'_>,
        restart: Option<Restart>,
        log: &mut Log<'_>,
    ) -> Result<Self> {
        let built = Self::allocate(setup, deployment, restart, log);
        built.map_err(|error| deployment.explain_memory(setup, error))
    }

    fn allocate(
        setup: &Arc<FlowSetup>,
        deployment: &Deployment<'_>,
        restart: Option<Restart>,
        log: &mut Log<'_>,
    ) -> Result<Self> {
        let flow = &**setup;
        let storage = restart.as_ref().map(|own| own.checkpoint.storage()).or(flow.storage);
        advice::require_subsonic_openings(flow)?;
        advice::require_subsonic_bodies(
            flow,
            flow.bodies.iter().filter(|own| own.rigid_motion().is_some() || own.has_varying_spin()),
        )?;
        let mut obstacles = make_obstacles(flow, log)?;
        let sealed_cells = fill_sealed_pores(flow, &mut obstacles, log)?;
        review_saved_fields(flow, log);
        let (mut lattice, storage) = build_lattice(flow, deployment, &obstacles, storage)?;
        let bulk = flow.location.wrap(lattice.schedule(flow.bulk_collision(), Site::Bulk))?;
        if !flow.acceleration.is_empty() {
            set_acceleration(flow, &mut lattice)?;
        }
        if let Some(own) = &flow.varying_viscosity {
            own.location.wrap(lattice.set_viscosity(own.in_lattice_units(&flow.grid.scales)))?;
        }
        describe(flow, storage, log);
        let (tasks, wetted) = schedule_boundaries(flow, &mut lattice, (bulk, obstacles), log)?;
        // To start a solid is to prepare the boundaries, whose faults would then have no place.
        if flow.conductors().next().is_some() {
            advice::require_finite(flow, &mut lattice, &tasks)?;
        }
        let tracers =
            flow.tracers.as_ref().map(|own| own.location.wrap(lattice.release(&own.release)));
        let tracers = tracers.transpose()?;
        match &restart {
            Some(restart) => restore(flow, &mut lattice, restart, log)?,
            None => initialize(flow, &mut lattice, &tasks)?,
        }
        advice::require_finite(flow, &mut lattice, &tasks)?;
        let gap = advice::inspect_geometry(flow, &mut lattice, &tasks, log)?;
        review_conductors(flow, &mut lattice, &tasks, log)?;
        let levels = lattice.levels()?;
        describe_levels(flow, &levels, log);
        describe_blocks(&lattice, &levels[0], log);
        for kernel in &flow.kernels {
            schedule_kernel(kernel, &flow.grid, &mut lattice, log)?;
        }
        // All levels have been checked, so that none fails when it starts.
        if restart.is_none() && flow.last_level_start() > 0 {
            lattice.set_active_levels(flow.levels_at(0))?;
            initialize(flow, &mut lattice, &tasks)?;
        }
        let probes = attach_probes(flow, &mut lattice)?;
        let openings = attach_openings(&mut lattice, &tasks.openings)?;
        let is_late = lattice.active_levels() < lattice.level_count();
        let until = if is_late { ", at least until the finer levels start" } else { "" };
        for (probe, PointProbe { location, .. }) in probes.iter().zip(&flow.recording.probes) {
            if let buried @ 1.. = probe.buried() {
                log.warn(format_args!(
                    "{location}: {buried} of its points lie inside a body, where `p` is NaN{until}"
                ));
            }
        }
        let mut surfaces = Vec::new();
        for output in &flow.recording.output.surfaces {
            let mut monitor = SurfaceMonitor::new(output, &mut lattice, tasks.of(output.wall)?)?;
            restart
                .iter()
                .for_each(|own| monitor.resume(flow, output, &own.surfaces, lattice.steps(), log));
            surfaces.push(monitor);
        }
        advice::advise(flow, (storage, &levels), &wetted, gap, log);

        let resumed_from = restart.as_ref().map(|_| lattice.steps());
        let (steady_test, acoustics) =
            restart.map(|own| (own.steady_test, own.acoustics)).unwrap_or_default();
        Ok(Self {
            setup: setup.clone(),
            pace: Pace::new(&mut lattice)?,
            target: None,
            lattice,
            storage,
            tasks,
            gap,
            sealed_cells,
            probes,
            openings,
            surfaces,
            tracers,
            series: list_series(flow),
            recorded: None,
            steady_test: steady_test.filter(|_| flow.stop.steady.is_some()),
            acoustics,
            staggering: Default::default(),
            light: Default::default(),
            light_is_due: false,
            resumed_from,
            summary: None,
        })
    }
}

/// Without a `storage`, the lattice takes the fastest.
fn build_lattice(
    flow: &FlowSetup,
    deployment: &Deployment<'_>,
    obstacles: &[Obstacle],
    storage: Option<Storage>,
) -> Result<(Lattice, Storage)> {
    let (grid, cluster, at) = (&flow.grid, deployment.cluster, &flow.location);
    let (builder, collision) = (deployment.builder(flow, &grid.size), flow.bulk_collision());
    let zones = flow.refinements.iter().map(|zone| zone.on_lattice(obstacles));
    let builder =
        zones.fold(builder.obstacles(&at_rest(flow, obstacles).1), LatticeBuilder::refine);
    // Noise would keep a flow from being found steady, and a user's kernel may set any population.
    let is_allowed = |own: Storage| {
        own.supports(collision.model())
            && !(flow.stop.steady.is_some() && own.rounds_stochastically(flow.precision))
            && (flow.kernels.is_empty() || own.is_usual_for(collision.model()))
    };
    let storage =
        at.wrap(storage.map_or_else(|| builder.fastest_storage_among(is_allowed, cluster), Ok))?;
    let mut lattice = cluster.ranks().agree(at.wrap(builder.storage(storage).build(cluster)))?;
    if flow.recording.averaging.is_some() {
        at.wrap(lattice.reset_averages())?;
    }
    Ok((lattice, storage))
}

pub(super) fn set_acceleration(flow: &FlowSetup, lattice: &mut Lattice) -> Result<()> {
    let scales = &flow.grid.scales;
    let component = |k| match flow.acceleration.get(k) {
        Some(own) => scales.formula_to_lattice(own, scales.acceleration()),
        None => 0.0.into(),
    };
    flow.location.wrap(lattice.set_acceleration((0..flow.grid.dimensions()).map(component)))
}

fn restore(
    flow: &FlowSetup,
    lattice: &mut Lattice,
    restart: &Restart,
    log: &mut Log<'_>,
) -> Result<()> {
    flow.location.wrap(lattice.restore(&restart.checkpoint))?;
    let (steps, time) = (lattice.steps(), figure(flow.grid.time(lattice.steps())));
    log.fact(
        "resumed",
        format_args!("at step {steps}, t = {time} s, with the checkpoint's storage"),
    );
    for name in &restart.lost_series {
        log.warn(format_args!(
            "{name} is not beside the checkpoint, so its rows and their statistics start anew at t = {time} s"
        ));
    }
    Ok(())
}

fn describe(flow: &FlowSetup, storage: Storage, log: &mut Log<'_>) {
    let FlowSetup { grid, descriptor, collision, precision, .. } = flow;
    let subgrid = flow
        .subgrid
        .map_or(String::new(), |(model, constant)| format!(" with LES by {model} at {constant}"));
    let size = Vec::from_iter(grid.size.iter().map(usize::to_string)).join(" x ");
    let (cell, name) = (figure(grid.scales.cell()), descriptor.name());
    log.fact(
        "grid",
        format_args!(
            "{size} cells of {cell} m; {name}, {collision}{subgrid}, {precision}, {storage}"
        ),
    );
    if let Some(model) = flow.wall_model {
        log.fact("wall model", model);
    }
    if flow.fade() > 0.0 && !flow.bodies.is_empty() {
        let time = figure(flow.fade() * grid.scales.time_step());
        log.fact("start", format_args!("the bodies fade in over {time} s"));
    }
    let last = flow.stop.last_step();
    let open_end =
        if flow.stop.steady.is_some() { "until steady" } else { "until the error is met" };
    let steps = last.map_or(open_end.to_owned(), |last| format!("up to {last} steps"));
    log.fact("time step", format_args!("{} s, {steps}", figure(grid.scales.time_step())));
    log.fact("relaxation time", significant(flow.relaxation_time(), 6));
    let ((reynolds, length), speed) = (flow.reynolds(), figure(flow.speed));
    log.fact(
        "Reynolds number",
        format_args!("{} at {speed} m/s over {} m", figure(reynolds), figure(length)),
    );
    log.fact("Mach number", format_args!("{} on the lattice", figure(flow.mach)));
}

fn describe_blocks(lattice: &Lattice, coarsest: &GridLevel, log: &mut Log<'_>) {
    if let blocks @ 2.. = lattice.block_count() {
        let axes = ["x", "y", "z"].into_iter().zip(&coarsest.blocks).filter(|own| *own.1 > 1);
        let axes = Vec::from_iter(axes.map(|own| own.0)).join(" and ");
        log.fact("blocks", format_args!("{blocks}, cut across {axes}"));
    }
}
