//! Schedules the faces and the bodies of a case on its lattice.

use super::advice;
use super::tasks::Tasks;
use crate::error::Result;
use crate::lattice::{Boundary, Lattice, Obstacle, TaskId};
use crate::mesh::{Hole, OpenEnd};
use crate::setup::flow::{BodySetup, FaceSetup, FlowSetup, describe_end};
use crate::simulation::log::Log;

/// A mesh with more open ends than this is damaged, or is a tree whose ends a script finds.
const LISTED_ENDS: usize = 100;

/// The points of each face that the fluid touches, in metres.
pub(super) type WettedPoints = Vec<Vec<[f64; 3]>>;

/// The geometry of each body, in lattice units.
pub(super) fn make_obstacles(flow: &FlowSetup, log: &mut Log<'_>) -> Result<Vec<Obstacle>> {
    let obstacle = |(index, body): (usize, &BodySetup)| {
        advice::review_size(flow, index, log);
        let (obstacle, holes, ends) = body.location.wrap(body.obstacle(&flow.grid))?;
        let is_taken = |end: &OpenEnd| flow.openings.iter().any(|own| own.has(end, &flow.grid));
        for end in ends.iter().take(LISTED_ENDS) {
            let opening = flow.openings.iter().find(|own| own.has(end, &flow.grid));
            let role =
                opening.map_or("capped".to_owned(), |own| format!("the opening `{}`", own.name));
            log.fact("open end", format_args!("of `{}`: {}; {role}", body.name, describe_end(end)));
        }
        let capped = ends.iter().filter(|end| !is_taken(end)).count();
        if capped < ends.len() && capped > 0 {
            log.warn(format_args!(
                "{}: {capped} of its {} open ends have no `flow.opening`, and were capped",
                body.location,
                ends.len()
            ));
        } else if capped == ends.len() && !holes.is_empty() {
            log.warn(format_args!(
                "{}: its mesh is open, and was capped for the flow: {} (in metres). If it is a sheet, give it `fluid = \"both\"`; for an inlet or an outlet, add a `flow.opening`",
                body.location,
                Hole::list(&holes)
            ));
        }
        Ok(obstacle.staircase(flow.staircase))
    };
    flow.bodies.iter().enumerate().map(obstacle).collect()
}

/// Those of the obstacles that stay in their place.
pub(super) fn at_rest<'a>(
    flow: &'a FlowSetup,
    obstacles: &[Obstacle],
) -> (Vec<&'a BodySetup>, Vec<Obstacle>) {
    flow.bodies
        .iter()
        .zip(obstacles.iter().cloned())
        .filter(|own| own.0.rigid_motion().is_none())
        .unzip()
}

pub(super) fn schedule_boundaries(
    flow: &FlowSetup,
    lattice: &mut Lattice,
    (bulk, obstacles): (TaskId, Vec<Obstacle>),
    log: &mut Log<'_>,
) -> Result<(Tasks, WettedPoints)> {
    let mut tasks = Tasks { bulk, faces: Vec::new(), bodies: Vec::new(), openings: Vec::new() };
    // Faces come first among the tasks, though their values are known only after the bodies.
    for face in &flow.faces {
        let task =
            (!face.kind.is_periodic()).then(|| lattice.schedule(Boundary::wall(), face.face));
        tasks.faces.push(task.transpose()?);
    }
    for (body, obstacle) in flow.bodies.iter().zip(&obstacles) {
        let site = match body.rigid_motion() {
            Some(motion) => obstacle.clone().moving(motion.in_lattice_units(&flow.grid)),
            None => obstacle.clone().into(),
        };
        let task = lattice.schedule(body_boundary(flow, body), site);
        tasks.bodies.push(body.location.wrap(task)?);
    }
    for opening in &flow.openings {
        let task =
            lattice.schedule(opening.boundary(&flow.grid, &flow.scalars), opening.site.clone());
        tasks.openings.push(opening.location.wrap(task)?);
    }
    let wetted = set_faces(flow, lattice, &tasks)?;
    advice::review_periodic_cuts(flow, lattice, at_rest(flow, &obstacles), log)?;
    Ok((tasks, wetted))
}

/// Gives the faces and the bodies the values of a changed case.
pub(super) fn replace_boundaries(
    flow: &FlowSetup,
    lattice: &mut Lattice,
    tasks: &Tasks,
) -> Result<WettedPoints> {
    for (body, &task) in flow.bodies.iter().zip(&tasks.bodies) {
        body.location.wrap(lattice.replace(task, body_boundary(flow, body)))?;
    }
    for (own, &task) in flow.openings.iter().zip(&tasks.openings) {
        own.location.wrap(lattice.replace(task, own.boundary(&flow.grid, &flow.scalars)))?;
    }
    set_faces(flow, lattice, tasks)
}

fn set_faces(flow: &FlowSetup, lattice: &mut Lattice, tasks: &Tasks) -> Result<WettedPoints> {
    let (grid, mut wetted) = (&flow.grid, Vec::new());
    for (face, task) in flow.faces.iter().zip(&tasks.faces) {
        let points =
            face.formulas().next().map_or(Vec::new(), |_| lattice.wetted_points(face.face));
        let points: Vec<_> = points.into_iter().map(|at| grid.scales.point_to_si(at)).collect();
        face.check(grid, &face.samples(grid, &points, flow.stop.last_step()))?;
        let boundary = face.location.wrap(face.boundary(grid, &flow.scalars, &points))?;
        if let Some((task, boundary)) = task.zip(boundary) {
            let boundary = with_models(flow, face, boundary);
            face.location.wrap(boundary.and_then(|own| lattice.replace(task, own)))?;
        }
        wetted.push(points);
    }
    Ok(wetted)
}

fn body_boundary(flow: &FlowSetup, body: &BodySetup) -> Boundary {
    let mut wall = body.boundary(&flow.grid);
    if body.rigid_motion().is_some() {
        return wall;
    }
    if let Some(initial) =
        flow.initial.as_ref().filter(|own| own.fade > 0.0 && !own.velocity.is_empty())
    {
        wall = wall.fade_in(initial.velocity.iter().cloned(), initial.fade);
    }
    flow.wall_model.into_iter().fold(wall, |wall, model| wall.wall_model(model, body.roughness))
}

/// Gives a face's boundary its wall model, its turbulence, or its measures as an outlet.
fn with_models(flow: &FlowSetup, face: &FaceSetup, mut boundary: Boundary) -> Result<Boundary> {
    if let Some(model) = flow.wall_model.filter(|_| face.kind.is_no_slip()) {
        boundary = boundary.wall_model(model, face.roughness);
    }
    if let Some((intensity, eddies)) = face.turbulence {
        boundary = boundary.turbulence(intensity, eddies.field(&flow.periods())?);
    }
    if face.stabilizes_backflow {
        boundary = boundary.stabilize_backflow();
    }
    let Some(sponge) = &face.sponge else { return Ok(boundary) };
    let velocity = match &sponge.velocity {
        Some(own) => own.iter().map(|u| flow.grid.scales.velocity_to_lattice(u)).collect(),
        None => flow.faces[face.face.opposite() as usize].ramped_velocity(&flow.grid),
    };
    Ok(boundary.sponge(sponge.length, velocity))
}
