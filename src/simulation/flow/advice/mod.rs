//! Warnings for flows that the model cannot compute correctly, each with a remedy.
//!
//! Functions named `advise` need only the set-up, and those named `review` look at a lattice.

mod accuracy;
mod compressibility;
mod fade;
mod geometry;
mod openings;
mod outlets;
mod stability;
mod viscosity;
mod walls;

pub(super) use compressibility::{
    require_bearable, require_subsonic_bodies, require_subsonic_openings, review_pressure,
};
pub(super) use fade::review_fade;
pub(super) use geometry::{inspect_geometry, require_finite, review_periodic_cuts, review_size};
pub(super) use outlets::review_outlets;
pub(super) use stability::explain_divergence;
pub(super) use viscosity::review_viscosity;
pub(super) use walls::{review_crossing, review_transition, review_wall};

use crate::lattice::{GridLevel, Storage};
use crate::setup::flow::FlowSetup;
use crate::simulation::log::Log;

/// `wetted` has the points of each face that the fluid touches, and `gap` is the mean distance
/// between no-slip walls in cells.
pub(super) fn advise(
    flow: &FlowSetup,
    (storage, levels): (Storage, &[GridLevel]),
    wetted: &[Vec<[f64; 3]>],
    gap: f64,
    log: &mut Log<'_>,
) {
    compressibility::advise_on_mach(flow, log);
    let coarsest = levels.iter().position(|level| level.fluid_cells > 0).unwrap_or(0);
    stability::advise_on_cell_reynolds(flow, coarsest, log);
    accuracy::advise_on_relaxation(flow, log);
    compressibility::advise_on_faces(flow, wetted, log);
    compressibility::advise_on_bodies(flow, log);
    accuracy::advise_on_scalars(flow, log);
    accuracy::advise_on_rounding(flow, storage, log);
    accuracy::advise_on_wall_position(flow, gap, log);
    compressibility::advise_on_forcing(flow, wetted, gap * flow.grid.scales.cell(), log);
    openings::advise_on_openings(flow, log);
    fade::advise_on_fade(flow, log);
}

/// The advice that depends on the values of the boundaries and of the body force.
pub(super) fn advise_on_change(
    flow: &FlowSetup,
    wetted: &[Vec<[f64; 3]>],
    gap: f64,
    log: &mut Log<'_>,
) {
    compressibility::advise_on_faces(flow, wetted, log);
    compressibility::advise_on_bodies(flow, log);
    compressibility::advise_on_forcing(flow, wetted, gap * flow.grid.scales.cell(), log);
}

/// `speed` is the highest that the flow has reached, in m/s.
pub(super) fn review_speed(flow: &FlowSetup, speed: f64, gap: f64, log: &mut Log<'_>) {
    compressibility::review_mach(flow, speed, log);
    accuracy::review_digits(flow, speed, log);
    accuracy::review_magic_parameter(flow, speed, gap, log);
}
