//! Errors of discretisation and of rounding that are large enough to matter.

use crate::lattice::{Collision, Precision, Storage};
use crate::setup::flow::FlowSetup;
use crate::simulation::log::Log;
use crate::text::{figure, significant};

/// Above this, populations travel several cells between collisions, and the fluid is rarefied.
const LONGEST_RELAXATION: f64 = 2.0;
/// Above this cell Péclet number a scalar is still stable, but no longer smooth.
const HIGHEST_CELL_PECLET: f64 = 50.0;
/// The velocity increment per step from a body force must be this many times the rounding error for
/// the flow to be right to 1 %.
const LEAST_INCREMENT: f64 = 100.0;
/// Numerical slip may change the flow through the walls' mean gap by this share. In the throats
/// between grains it is two or three times as much.
const MOST_SLIP: f64 = 0.0025;
/// Below this share of `speed`, pressures and the sums over outflows and curved walls lose digits.
const SLOWEST: f64 = 1e-11;

pub(super) fn advise_on_relaxation(flow: &FlowSetup, log: &mut Log<'_>) {
    let tau = flow.grid.finest_scales().relaxation_time(flow.viscosity);
    if tau > LONGEST_RELAXATION {
        let is_right_when_steady = flow.bulk_collision().two_relaxation_times().is_some();
        log.warn(format_args!(
            "the relaxation time is {}{}, too long to {}; lower `flow.mach` to {}",
            figure(tau),
            if flow.grid.finest > 0 { " on the finest level" } else { "" },
            if is_right_when_steady { "follow changes accurately" } else { "be accurate" },
            significant(flow.mach * 0.5 / (tau - 0.5), 2)
        ));
    }
}

pub(super) fn advise_on_scalars(flow: &FlowSetup, log: &mut Log<'_>) {
    for scalar in &flow.scalars {
        let location = &scalar.location;
        let peclet = flow.speed * flow.grid.scales.cell() / scalar.diffusivity;
        if peclet > HIGHEST_CELL_PECLET && flow.subgrid.is_none() {
            log.warn(format_args!(
                "{location}: the cell Péclet number is {}, so sharp fronts will ripple and overshoot; use smaller cells or a higher diffusivity",
                figure(peclet)
            ));
        }
        let tau = scalar
            .in_lattice_units(&flow.grid.on_level(flow.grid.finest))
            .relaxation_time(flow.grid.dimensions());
        if tau > 2.0 * LONGEST_RELAXATION {
            log.warn(format_args!(
                "{location}: its relaxation time is {}, too long to follow changes accurately; lower `flow.mach`",
                figure(tau)
            ));
        }
    }
}

/// The largest acceleration in SI, at some points along the domain's diagonal.
fn top_acceleration(flow: &FlowSetup) -> f64 {
    let (grid, last) = (&flow.grid, flow.grid.time(flow.stop.last_step().unwrap_or(0)));
    let samples = (0..).zip(grid.diagonal(16)).flat_map(|(n, at)| {
        let share = (f64::from(n) + 0.5) / 16.0;
        flow.acceleration.iter().map(move |a| a.evaluate(at, share * last).abs())
    });
    let on_faces = || flow.faces.iter().flat_map(|face| face.scalar_values(grid));
    let buoyancies = flow.scalars.iter().map(|scalar| scalar.top_buoyancy(on_faces(), grid));
    samples.chain(buoyancies).fold(0.0, f64::max)
}

pub(super) fn advise_on_rounding(flow: &FlowSetup, storage: Storage, log: &mut Log<'_>) {
    let (precision, increment) =
        (flow.precision, top_acceleration(flow) * flow.grid.finest_scales().time_step());
    // Stochastic rounding loses only what the arithmetic does.
    let is_stochastic = storage.rounds_stochastically(precision);
    let (bits, least_change) = match precision {
        Precision::F16 => (if is_stochastic { 24 } else { 11 }, 1e-3),
        Precision::F32 => (24, 1e-7),
        Precision::F64 => (53, 1e-15),
    };
    let rounding = 2f64.powi(-bits);
    if increment > 0.0 && increment < LEAST_INCREMENT * rounding * flow.speed {
        log.warn(format_args!(
            "the precision is too low for the body force: a step adds {:.1e} of the speed, and {precision} rounds by {rounding:.0e}; raise `flow.precision`",
            increment / flow.speed
        ));
    }
    if is_stochastic && flow.stop.steady.is_some() {
        log.warn(format_args!("{storage} in {precision} are noisy with stochastic rounding, which may keep the change above `flow.stop.steady` for ever; give a `time` too"));
    } else if flow.stop.steady.is_some_and(|steady| steady < least_change) {
        log.warn(format_args!("rounding in {precision} may keep the change above `flow.stop.steady`; use {least_change:e} or more"));
    }
}

/// Warns if bounce-back walls move with the relaxation time by enough to change the flow between
/// them. They are `gap` cells apart on average.
pub(super) fn advise_on_wall_position(flow: &FlowSetup, gap: f64, log: &mut Log<'_>) {
    let collision = flow.bulk_collision();
    if collision.two_relaxation_times().is_some() {
        return;
    }
    let (even, odd) = (flow.relaxation_time() - 0.5, collision.odd_relaxation_time() - 0.5);
    // A channel seems wider by 16/3 of this product in the square of its width (Ginzburg and
    // d'Humières, Phys. Rev. E 68, 066614), and Bouzidi's rule adds a quarter to the odd factor.
    let curved = if flow.bodies.is_empty() || flow.staircase { 0.0 } else { 0.25 };
    let share = 8.0 * even * (odd + curved) / (gap * gap);
    if share > MOST_SLIP {
        log.warn(format_args!(
            "with `{}`{} the walls move with the relaxation time (numerical slip), which changes a permeability or a flow rate here by about {} % or more; use `flow.collision = \"trt\"` with no subgrid model, or lower `flow.mach`",
            flow.collision,
            if flow.subgrid.is_some() { " and a subgrid model" } else { "" },
            significant(100.0 * share, 2)
        ));
    }
}

/// Warns if the collision abandoned its magic parameter to be stable at a `speed` far above the one
/// that the flow reached.
pub(super) fn review_magic_parameter(flow: &FlowSetup, speed: f64, gap: f64, log: &mut Log<'_>) {
    let magic = |collision: Collision| {
        collision.two_relaxation_times().map(|[even, odd]| (even - 0.5) * (odd - 0.5))
    };
    let reached = speed / flow.grid.scales.speed();
    let enough = flow.collision.collision_for_stream(flow.relaxation_time(), reached);
    let Some((taken, enough)) = magic(flow.bulk_collision()).zip(magic(enough)) else { return };
    let share = 8.0 * (enough - taken) / (gap * gap);
    if share > MOST_SLIP && speed > 0.0 && speed < flow.speed / 2.0 {
        log.warn(format_args!(
            "`{}` lowered its magic parameter to be stable at {} m/s, which moves the walls (numerical slip) and changes a permeability or a flow rate here by about {} %; the flow reached {} m/s, so lower `flow.speed` toward that",
            flow.collision,
            figure(flow.speed),
            significant(100.0 * share, 2),
            figure(speed)
        ));
    }
}

pub(super) fn review_digits(flow: &FlowSetup, speed: f64, log: &mut Log<'_>) {
    if speed > 0.0 && speed < SLOWEST * flow.speed && !flow.acceleration.is_empty() {
        log.warn(format_args!("the flow reached only {speed:.1e} m/s, so far below `flow.speed` that rounding errors dominate; drive it harder, and scale the results"));
    }
}
