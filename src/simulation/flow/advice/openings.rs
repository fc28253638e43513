//! Whether the eddies of an inlet and the sponge of an outlet suit the case around them.

use crate::lattice::Wetted;
use crate::setup::flow::{FaceSetup, FlowSetup, Wall};
use crate::simulation::log::Log;
use crate::text::figure;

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
