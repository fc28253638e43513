//! Warnings for bodies and faces that the flow does not resolve as the case intends.

use super::openings::inspect_opening;
use crate::error::Result;
use crate::lattice::{Face, Lattice, Obstacle, Wetted};
use crate::setup::flow::{BodySetup, FlowSetup, MISFIT, Zone};
use crate::setup::require_at;
use crate::simulation::flow::tasks::Tasks;
use crate::simulation::log::Log;
use crate::text::figure;

/// A pipe or a floor may reach beyond the domain, but hardly by this factor.
const MOST_OVERSIZE: f64 = 20.0;
/// On the facets of a round mesh that spins, the normal velocity is at most this share of the whole.
const MOST_NORMAL_VELOCITY: f64 = 0.15;

/// A wrong unit makes a body a thousand times too large or too small.
pub(in crate::simulation::flow) fn review_size(flow: &FlowSetup, index: usize, log: &mut Log<'_>) {
    let (grid, body) = (&flow.grid, &flow.bodies[index]);
    let [min, max] =
        [body.bounds.min, body.bounds.max].map(|own| grid.scales.point_to_lattice(own));
    let zones = flow.refinements.iter().filter(|own| match &own.zone {
        Zone::Near(near, _) => *near == index,
        Zone::Inside(shape) => (0..grid.dimensions())
            .all(|k| shape.bounds().min[k] <= max[k] && min[k] <= shape.bounds().max[k]),
    });
    let level = zones.map(|own| own.level).max().unwrap_or(0);
    let across = body.size[..grid.dimensions()].iter().copied().fold(0.0, f64::max);
    let (cell, domain) =
        (grid.scales.on_level(level).cell(), grid.scales.cell() * grid.longest() as f64);
    if !body.is_optical && (across < cell || across > MOST_OVERSIZE * domain) {
        log.warn(format_args!(
            "{}: it is {} m across, far too {} for a domain of {} m in cells of {} m; check its unit",
            body.location,
            figure(across),
            if across < cell { "small" } else { "large" },
            figure(domain),
            figure(cell)
        ));
    }
}

pub(in crate::simulation::flow) fn review_periodic_cuts(
    flow: &FlowSetup,
    lattice: &Lattice,
    (bodies, obstacles): (Vec<&BodySetup>, Vec<Obstacle>),
    log: &mut Log<'_>,
) -> Result<()> {
    for axis in (0..flow.grid.dimensions()).filter(|&k| flow.faces[2 * k].kind.is_periodic()) {
        let cuts = bodies.iter().zip(lattice.cut_off(&obstacles, axis)?);
        for (body, face) in cuts.filter_map(|(body, face)| Some((body, face?))) {
            log.warn(format_args!(
                "{}: the periodic face {face} cuts off a part of it that does not come back at {}; give it `periodic = true`, or make the two cuts alike",
                body.location,
                face.opposite()
            ));
        }
    }
    Ok(())
}

/// Names a body or an opening whose formula is not finite.
pub(in crate::simulation::flow) fn require_finite(
    flow: &FlowSetup,
    lattice: &mut Lattice,
    tasks: &Tasks,
) -> Result<()> {
    let bodies = tasks.bodies.iter().zip(flow.bodies.iter().map(|own| &own.location));
    let all = Vec::from_iter(
        bodies.chain(tasks.openings.iter().zip(flow.openings.iter().map(|own| &own.location))),
    );
    let location_of =
        |task| all.iter().find(|own| *own.0 == task).map_or(&flow.location, |own| own.1);
    let Some(fault) = flow.location.wrap(lattice.boundary_fault())? else { return Ok(()) };
    Err(location_of(fault.task).error(match fault.face {
        Some(_) => fault.to_string(),
        None => format!("a formula is not finite beside cell {:?}", fault.cell),
    }))
}

/// Says how many cells each boundary has, and warns of those that the flow will not touch. Returns
/// the mean gap between no-slip walls in cells: twice the fluid's volume over their area.
pub(in crate::simulation::flow) fn inspect_geometry(
    flow: &FlowSetup,
    lattice: &mut Lattice,
    tasks: &Tasks,
    log: &mut Log<'_>,
) -> Result<f64> {
    let (face_tasks, body_tasks) = (&tasks.faces, &tasks.bodies);
    let (loads, mut solid_cells) = (flow.location.wrap(lattice.loads())?, 0);
    for (body, &task) in flow.bodies.iter().zip(body_tasks) {
        let (location, cells) = (&body.location, lattice.cells_of(task)?);
        if body.rigid_motion().is_some() {
            let model = if flow.wall_model.is_some() { ", so it has no wall model" } else { "" };
            log.fact(&format!("body {}", body.name), format_args!("it moves{model}"));
            if loads.on(task)?.area == 0.0 {
                log.warn(format_args!(
                    "{location}: no fluid touches it at the start; check its position and unit"
                ));
            }
            continue;
        }
        log.fact(&format!("body {}", body.name), format_args!("{cells} cells"));
        solid_cells += cells;
        require_at!(
            flow,
            solid_cells < lattice.cell_count(),
            "the bodies fill the whole domain; check their units"
        );
        let mut normal_share: f64 = 0.0;
        for time in [0.5, 1e3, 1e6] {
            normal_share = normal_share.max(lattice.wall_crossing(task, time)?);
        }
        if normal_share > MOST_NORMAL_VELOCITY {
            log.warn(format_args!("{location}: its surface moves through itself, which a body that stays in place cannot do; no fluid enters there. For blowing, use a `velocity` face"));
        }
        if loads.on(task)?.area == 0.0 && !body.is_optical && body.conductor.is_none() {
            log.warn(format_args!("{location}: no part of it lies between two cells of fluid, so the flow does not see it; check its position and unit, or use smaller cells"));
        }
    }
    for face in &flow.faces {
        let (location, cells) = (&face.location, lattice.cells_on(face.face)?);
        if !face.is_given {
            require_at!(
                face,
                cells == 0 || is_enclosed(flow, face.face),
                "`faces.{}` is missing, and the fluid reaches that face; give it a condition, or hold the fluid in a body with `fluid = \"inside\"` that the domain contains",
                face.face
            );
            continue;
        }
        log.fact(face.face.name(), format_args!("{}, {cells} cells", face.kind));
        let opposite = face.face.opposite();
        if face.sponge.as_ref().is_some_and(|own| own.velocity.is_none())
            && lattice.cells_on(opposite)? != cells
        {
            log.warn(format_args!(
                "{location}: its sponge relaxes to the velocity of {opposite}, which has another open area; give the sponge its own `velocity`"
            ));
        }
        if cells == 0 && face.kind.is_open() {
            log.warn(format_args!(
                "{location}: bodies cover all of this face, so nothing passes through it"
            ));
        }
    }
    for (opening, &task) in flow.openings.iter().zip(&tasks.openings) {
        inspect_opening(flow, opening, loads.on(task)?.area, log)?;
    }
    let faces = flow.faces.iter().zip(face_tasks).filter(|own| own.0.kind.is_no_slip());
    let walls = faces.filter_map(|own| *own.1).chain(body_tasks.iter().copied());
    let area = walls.map(|task| Ok(loads.on(task)?.area)).sum::<Result<f64>>()?;
    Ok(2.0 * (lattice.cell_count() - solid_cells) as f64 / area.abs())
}

/// Whether a body that holds the fluid ends before a face, or on it.
fn is_enclosed(flow: &FlowSetup, face: Face) -> bool {
    flow.bodies.iter().filter(|own| own.wetted == Wetted::Inside).any(|body| {
        let [min, max] = [body.bounds.min, body.bounds.max]
            .map(|own| flow.grid.scales.point_to_lattice(own)[face.axis()]);
        if face.is_upper() {
            max < flow.grid.size[face.axis()] as f64 + MISFIT
        } else {
            min > -MISFIT
        }
    })
}
