//! Whether the cells at a wall suit its boundary layer, with a wall model or without one.

use crate::lattice::Wetted;
use crate::setup::Location;
use crate::setup::flow::{BodySetup, FlowSetup, Wall};
use crate::simulation::log::Log;
use crate::text::significant;

/// If the wall cells have a y+ above this, no cell lies well inside the viscous sublayer.
const COARSEST_RESOLVED: f64 = 4.0;
/// Below this y+, a wall model takes its sample in the buffer layer, and is only partly on.
const FINEST_MODELLED: f64 = 12.0;
/// Above this y+, its sample lies beyond the logarithmic layer of all but the thickest boundary
/// layers.
const COARSEST_MODELLED: f64 = 1000.0;
/// A duct needs this many cells between its walls, on average, to carry the eddies that a wall
/// model relies on. A pipe has half as many as it has across.
const NARROWEST_MODELLED: f64 = 15.0;
/// Below this Reynolds number, the boundary layer of a smooth plate, sphere or cylinder in a quiet
/// stream is laminar.
const TRANSITION: f64 = 3e5;

/// `areas` has the wall's area on each level, and `gap` is the mean distance between no-slip walls in
/// the coarsest cells.
pub(in crate::simulation::flow) fn review_wall(
    flow: &FlowSetup,
    location: &Location,
    y_plus: Option<f64>,
    (areas, gap): (&[f64], f64),
    log: &mut Log<'_>,
) {
    // It is judged as it is printed, so that no advice names the cells that the case already has.
    let rounded = y_plus.and_then(|own| significant(own, 2).parse::<f64>().ok());
    let Some(y_plus) = rounded.filter(|&y_plus| y_plus > COARSEST_RESOLVED) else { return };
    let level = (0..areas.len()).rev().max_by(|&a, &b| areas[a].total_cmp(&areas[b])).unwrap_or(0);
    let (side, gap) = (flow.grid.scales.on_level(level).cell(), gap * f64::from(1 << level));
    let cell = |factor: f64| significant(side * factor, 2);
    let (found, resolving) = (significant(y_plus, 2), cell(COARSEST_RESOLVED / y_plus));
    let fault = if flow.wall_model.is_none() {
        format!(
            " or more, too coarse for an accurate force; the boundary layer needs cells of {resolving} m or less, or if it is turbulent `flow.turbulence = \"wall-modelled\"`"
        )
    } else if y_plus < FINEST_MODELLED {
        format!(
            ", too coarse to resolve the boundary layer and too fine for the wall model, whose range is {FINEST_MODELLED} to {COARSEST_MODELLED}; the friction is uncertain unless the cells are {resolving} m or less"
        )
    } else if y_plus > COARSEST_MODELLED {
        format!(
            ", beyond the wall model's range of {FINEST_MODELLED} to {COARSEST_MODELLED}, so friction and separation are uncertain; use cells of {} m or less",
            cell(COARSEST_MODELLED / y_plus)
        )
    } else if gap.round() < NARROWEST_MODELLED {
        format!(
            ", and the duct has too few cells across it for the eddies that the wall model relies on; use cells of {} m or less",
            cell(gap / NARROWEST_MODELLED)
        )
    } else {
        return;
    };
    log.warn(format_args!("{location}: a cell at its wall has y+ = {found}{fault}"));
}

/// A modelled boundary layer adjusts to other cells within a few of them, which is not physical.
pub(in crate::simulation::flow) fn review_crossing(
    flow: &FlowSetup,
    (wall, location): (Wall, &Location),
    areas: &[f64],
    log: &mut Log<'_>,
) {
    let is_recorded = flow.recording.force_on(wall).is_some()
        || flow.recording.output.surfaces.iter().any(|own| own.wall == wall);
    if flow.wall_model.is_some()
        && is_recorded
        && areas.iter().filter(|&&own| own > 0.0).count() > 1
    {
        log.warn(format_args!(
            "{location}: it lies on several levels, and its modelled boundary layer is disturbed where it crosses an interface, which distorts its pressure there and its force; put all of it on one level"
        ));
    }
}

/// A wall model takes a boundary layer as turbulent from its start.
pub(in crate::simulation::flow) fn review_transition(
    flow: &FlowSetup,
    body: &BodySetup,
    y_plus: Option<f64>,
    log: &mut Log<'_>,
) {
    let length = body.size[..flow.grid.dimensions()].iter().copied().fold(0.0, f64::max);
    let reynolds = flow.stream_speed() * length / flow.viscosity;
    let is_modelled = flow.wall_model.is_some() && y_plus > Some(FINEST_MODELLED);
    if is_modelled && body.wetted != Wetted::Inside && reynolds < TRANSITION {
        log.warn(format_args!(
            "{}: at its Reynolds number of {} its boundary layer is probably laminar, but the wall model takes it as turbulent; the flow then stays on a rounded surface too long, and the drag may be far too low",
            body.location,
            significant(reynolds, 2)
        ));
    }
}
