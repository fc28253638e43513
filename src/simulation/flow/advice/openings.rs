//! Whether an opening lies on a wall, and whether the eddies of an inlet and the sponge of an outlet
//! suit the case around them.

use crate::error::Result;
use crate::lattice::Wetted;
use crate::setup::flow::{FaceSetup, FlowSetup, OpeningSetup, Wall, diameter_of};
use crate::setup::require_at;
use crate::simulation::log::Log;
use crate::text::figure;

/// An opening with fewer cells across does not resolve its profile.
const FEWEST_CELLS: f64 = 4.0;
/// The cells along the rim of a small opening may take this share of its area.
const MOST_MISSING: f64 = 0.25;

/// `wetted` is the area that the fluid touches, in cells.
pub(super) fn inspect_opening(
    flow: &FlowSetup,
    opening: &OpeningSetup,
    wetted: f64,
    log: &mut Log<'_>,
) -> Result<()> {
    let (dimensions, location) = (flow.grid.dimensions(), &opening.location);
    require_at!(
        opening,
        wetted > 0.0,
        "no fluid touches it. It must lie on a wall within the domain, be wider than a cell, and have a normal that points into the fluid"
    );
    let area = opening.site.area(dimensions);
    let across = diameter_of(area, dimensions);
    if flow.grid.finest == 0 && across < FEWEST_CELLS {
        log.warn(format_args!(
            "{location}: it is only {} cells across, too few for its flow; use smaller cells",
            figure(across)
        ));
    } else if wetted < (1.0 - MOST_MISSING) * area {
        let share = (100.0 * wetted / area).round();
        log.warn(format_args!("{location}: only {share} % of it lies on a wall that the fluid touches; check its centre, its normal and its radius"));
    }
    Ok(())
}

pub(super) fn advise_on_openings(flow: &FlowSetup, log: &mut Log<'_>) {
    for face in &flow.faces {
        advise_on_eddies(flow, face, log);
        advise_on_sponge(flow, face, log);
    }
}

/// An inlet keeps its flow rate, so it loses the eddies that are about as large as itself.
fn advise_on_eddies(flow: &FlowSetup, face: &FaceSetup, log: &mut Log<'_>) {
    let Some((_, eddies)) = face.turbulence else { return };
    let sides = flow.grid.size.iter().enumerate().filter(|own| own.0 != face.face.axis());
    let width = sides.map(|own| *own.1).max().unwrap_or(0) as f64;
    if eddies.length > width / 2.0 {
        log.warn(format_args!(
            "{}: its eddies do not fit into it, so the turbulence will be weaker than its `intensity`; give them a `length` of {} m or less",
            face.location,
            figure(width / 2.0 * flow.grid.scales.cell())
        ));
    }
}

fn advise_on_sponge(flow: &FlowSetup, face: &FaceSetup, log: &mut Log<'_>) {
    let Some(sponge) = &face.sponge else { return };
    let (grid, axis) = (&flow.grid, face.face.axis());
    // The distance from the face into the domain, in cells.
    let depth = |point: [f64; 3]| {
        let along = grid.scales.point_to_lattice(point)[axis];
        if face.face.is_upper() { grid.size[axis] as f64 - along } else { along }
    };
    // A duct or a floor has to pass through the sponge, and matters only if its force is recorded.
    let bodies = flow.bodies.iter().enumerate().filter(|(index, body)| {
        let [a, b] = [body.bounds.min, body.bounds.max].map(depth);
        let passes = a.min(b) <= 0.0 || body.wetted == Wetted::Inside;
        let is_recorded = flow.recording.force_on(Wall::Body(*index)).is_some();
        a.min(b) < sponge.length && a.max(b) > 0.0 && (is_recorded || !passes)
    });
    let probes = flow.recording.probes.iter();
    let probes = probes.filter(|own| own.points.iter().any(|&at| depth(at) < sponge.length));
    for location in bodies.map(|own| &own.1.location).chain(probes.map(|own| &own.location)) {
        log.warn(format_args!(
            "{location}: it reaches into the sponge at {}, where the flow is not physical; move it, or shorten the sponge",
            face.face
        ));
    }
}
