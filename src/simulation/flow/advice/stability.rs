//! When a flow may diverge, and what to do when it has.

use crate::error::Error;
use crate::setup::flow::{FaceSetup, FlowSetup, OpeningSetup};
use crate::simulation::log::Log;
use crate::text::{figure, significant};

/// Above this cell Reynolds number, shear layers are thinner than cells.
const HIGHEST_CELL_REYNOLDS: f64 = 20.0;
/// Below this cell Reynolds number, no collision diverges while the flow stays under its `speed`.
const LOWEST_DIVERGING: f64 = 5.0;
/// Up to this cell Reynolds number, the regularised collision is stable in a lid-driven cavity
/// without a subgrid model.
const HIGHEST_REGULARIZED: f64 = 50.0;

fn cell_reynolds(flow: &FlowSetup, level: usize) -> f64 {
    flow.speed * flow.grid.scales.on_level(level).cell() / flow.viscosity
}

/// `level` is the coarsest that has fluid.
pub(super) fn advise_on_cell_reynolds(flow: &FlowSetup, level: usize, log: &mut Log<'_>) {
    let (reynolds, is_damped) = (cell_reynolds(flow, level), flow.collision.damps_higher_moments());
    if reynolds > HIGHEST_CELL_REYNOLDS && flow.subgrid.is_none() {
        log.warn(format_args!(
            "the relaxation time is {} and the cell Reynolds number {}, so {}; {}",
            significant(flow.grid.scales.on_level(level).relaxation_time(flow.viscosity), 7),
            figure(reynolds),
            if is_damped { "its finest parts are not resolved" } else { "the flow may diverge" },
            cheapest_remedy(flow, level)
        ));
    }
    if !is_damped && flow.subgrid.is_some() && reynolds > 10.0 * HIGHEST_CELL_REYNOLDS {
        log.warn(format_args!(
            "at this Reynolds number `{}` leaves noise from cell to cell; set `flow.collision = \"regularized\"`",
            flow.collision
        ));
    }
}

/// Adds the position and time in SI and a remedy to a divergence error, and leaves other errors as
/// they are.
pub(in crate::simulation::flow) fn explain_divergence(flow: &FlowSetup, error: Error) -> Error {
    let Error::Diverged { step, cell, scalar, .. } = error else { return error };
    let point = flow.grid.describe([0, 1, 2].map(|k| cell.get(k).map_or(0.0, |&c| c as f64 + 0.5)));
    let is_near = |face: &&FaceSetup| {
        let (axis, is_upper) = (face.face.axis(), face.face.is_upper());
        let depth = if is_upper { flow.grid.size[axis] - cell[axis] } else { cell[axis] };
        face.kind.is_outlet() && !face.stabilizes_backflow && 5 * depth < flow.grid.size[axis]
    };
    let is_at_outlet = |own: &&OpeningSetup| {
        let distance = cell
            .iter()
            .zip(own.site.center())
            .map(|(&a, b)| (a as f64 - b).powi(2))
            .sum::<f64>()
            .sqrt();
        let width = own.site.area(cell.len()).powf(1.0 / (cell.len() - 1) as f64);
        !own.stabilizes_backflow && distance < width
    };
    let remedy = if scalar.is_some() {
        "Check its formulas: a source must be finite, and slow beside the time step".to_owned()
    } else if let Some(face) = flow.faces.iter().find(is_near).filter(|_| flow.subgrid.is_some()) {
        format!(
            "A vortex may have drawn a jet in through {0}: set `flow.faces.{0}.stabilize_backflow = true`, or give that face a `sponge`",
            face.face
        )
    } else if let Some(opening) = flow.outlets().find(is_at_outlet) {
        format!(
            "Fluid may have entered through an outlet: set `{}.stabilize_backflow = true`, or lengthen its pipe. Otherwise {}",
            opening.location.key,
            cheapest_remedy(flow, 0)
        )
    } else if cell_reynolds(flow, 0) > LOWEST_DIVERGING {
        format!(
            "The viscosity is too low for these cells: {}. If the flow there is faster than `flow.speed`, raise that instead",
            cheapest_remedy(flow, 0)
        )
    } else {
        "The flow there got too fast for the lattice: raise `flow.speed`, lower `flow.mach`, or use smaller cells".to_owned()
    };
    let advice = format!(", at {point} and t = {} s. {remedy}", figure(flow.grid.time(step)));
    Error::Diverged { step, cell, scalar, advice }
}

/// The remedies are ordered by cost: another collision is free, a subgrid model costs some
/// accuracy, and smaller cells cost the most.
fn cheapest_remedy(flow: &FlowSetup, level: usize) -> String {
    const REGULARIZED: &str = "`flow.collision = \"regularized\"`";
    const SUBGRID: &str = "`flow.subgrid = \"smagorinsky\"`";
    let reynolds = cell_reynolds(flow, level);
    let remedy = match (flow.collision.damps_higher_moments(), flow.subgrid) {
        (false, None) if reynolds > HIGHEST_REGULARIZED => format!("{REGULARIZED} with {SUBGRID}"),
        (false, _) => format!("{REGULARIZED}, which costs no more"),
        (true, None) => format!("{SUBGRID} for a turbulent flow"),
        (true, Some((model, constant))) => {
            let higher = (1.5 * constant).max(model.default_constant());
            format!("a subgrid `constant` of {}", figure(higher))
        }
    };
    if flow.wall_model.is_some() && flow.subgrid.is_some() {
        return format!("set {remedy}");
    }
    let resolved =
        (HIGHEST_CELL_REYNOLDS / reynolds).min(1.0) / 2.0 * flow.grid.scales.on_level(level).cell();
    format!("set {remedy}, or else use cells of {} m or less", significant(resolved, 2))
}
