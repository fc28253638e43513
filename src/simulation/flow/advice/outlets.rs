//! Whether a creeping flow is developed where it meets a face that holds its pressure.
//!
//! Such a face extrapolates the velocity with a zero gradient. Where a body nearby bends the flow,
//! the face's pressure deviates instead, by more at shorter relaxation times.

use crate::Formula;
use crate::error::Result;
use crate::lattice::Lattice;
use crate::setup::flow::{FaceSetup, FlowGrid, FlowSetup};
use crate::simulation::flow::fields::flat;
use crate::simulation::log::Log;
use crate::text::significant;

/// A face's pressure may deviate from the prescribed one by this share of the drop across the
/// domain, which for two faces comes to half a percent.
const MOST_MISSED: f64 = 0.0025;
/// A non-reflecting outlet has settled after this many steps for each cell along the domain.
const SETTLING: u64 = 40;

/// `speed` is the highest that the flow has reached, in m/s.
pub(in crate::simulation::flow) fn review_outlets(
    flow: &FlowSetup,
    lattice: &mut Lattice,
    speed: f64,
    log: &mut Log<'_>,
) -> Result<()> {
    let grid = &flow.grid;
    let creeps = speed * grid.scales.cell() < flow.viscosity;
    let settled = flow.last_change().0.saturating_add(SETTLING * grid.longest() as u64);
    if !creeps || lattice.steps() < settled || flow.bodies.is_empty() {
        return Ok(());
    }
    let mut pressures = Vec::new();
    for face in flow.faces.iter().filter(|own| own.kind.is_open() && grid.size[own.face.axis()] > 1)
    {
        pressures.extend(pressure_on(face, grid, lattice)?.map(|pressure| (face, pressure)));
    }
    let found = || pressures.iter().map(|entry| entry.1);
    let drop = found().fold(f64::MIN, f64::max) - found().fold(f64::MAX, f64::min);
    for (face, pressure) in &pressures {
        let given = face.pressure.as_ref().and_then(Formula::constant);
        let missed = given.map_or(0.0, |given| (pressure - given).abs());
        if drop > 0.0 && missed > MOST_MISSED * drop {
            log.warn(format_args!(
                "{}: the flow is not developed there, so the face misses its pressure by {} % of the drop, which changes with `flow.mach`; leave more room between it and the bodies, or use periodic faces and an `acceleration`",
                face.location,
                significant(100.0 * missed / drop, 2)
            ));
        }
    }
    Ok(())
}

/// The flux-weighted mean of the pressure on a face, if anything flows through it.
fn pressure_on(face: &FaceSetup, grid: &FlowGrid, lattice: &mut Lattice) -> Result<Option<f64>> {
    let axis = face.face.axis();
    let layer = |depth: usize| {
        let index = if face.face.is_upper() { grid.size[axis] - 1 - depth } else { depth };
        grid.layer((axis, index << grid.finest), 0).region()
    };
    let outer = flat(lattice.moments_in(&layer(0)?)?);
    let (inner, is_solid) =
        (flat(lattice.moments_in(&layer(1)?)?), flat(lattice.solid_in(&layer(1)?)?));
    let (width, mut flux, mut sum) = (grid.dimensions() + 1, 0.0, 0.0);
    for ((outer, inner), is_solid) in outer.chunks(width).zip(inner.chunks(width)).zip(is_solid) {
        let density = if is_solid { outer[0] } else { 1.5 * outer[0] - 0.5 * inner[0] };
        flux += outer[1 + axis].abs();
        sum += outer[1 + axis].abs() * grid.scales.pressure_of(density);
    }
    Ok((flux > 0.0).then(|| sum / flux))
}
