//! Sets a flow's initial state, from formulas or from an earlier run's fields.

use glam::DVec3;

use super::tasks::Tasks;
use crate::Formula;
use crate::error::Result;
use crate::io::vtk::SavedFields;
use crate::lattice::Lattice;
use crate::output::escaped;
use crate::setup::flow::{FlowSetup, InitialState};
use crate::simulation::log::Log;

pub(super) fn initialize(flow: &FlowSetup, lattice: &mut Lattice, tasks: &Tasks) -> Result<()> {
    let saved = flow.initial.as_ref().and_then(|own| own.fields.as_deref());
    flow.initial
        .iter()
        .try_for_each(|own| own.location.wrap(initialize_fluid(flow, own, lattice)))?;
    for scalar in &flow.scalars {
        let name = escaped(&scalar.name);
        let saved = saved.filter(|own| own.has(&name, 1));
        let start = |at, formula: &Formula, in_solids| {
            let at = flow.grid.scales.point_to_si(at);
            let earlier = saved.and_then(|own| own.at(&name, at.into(), in_solids));
            earlier.map_or_else(|| formula.evaluate(at, 0.0), |[own]| own)
        };
        if saved.is_some() || scalar.initial.constant().is_none() {
            let value = |at| start(at, &scalar.initial, false);
            scalar.location.wrap(lattice.initialize_scalar(&scalar.name, value))?;
        }
        for (body, &task) in flow.bodies.iter().zip(&tasks.bodies) {
            let Some(conductor) = body.conductor.as_ref().filter(|own| own.scalar == scalar.name)
            else {
                continue;
            };
            let value = |at| start(at, conductor.initial.as_ref().unwrap_or(&scalar.initial), true);
            body.location.wrap(lattice.initialize_solid(task, &scalar.name, value))?;
        }
    }
    Ok(())
}

/// Says which fields the earlier run lacks.
pub(super) fn review_saved_fields(flow: &FlowSetup, log: &mut Log<'_>) {
    let Some((initial, saved)) =
        flow.initial.as_ref().and_then(|own| Some((own, own.fields.as_ref()?)))
    else {
        return;
    };
    for name in flow.scalars.iter().map(|own| own.name.as_str()).chain(["pressure"]) {
        if !saved.has(&escaped(name), 1) {
            log.warn(format_args!("{}: the earlier run's fields have no `{name}`, so that starts as it would without them", initial.location));
        }
    }
}

fn initialize_fluid(flow: &FlowSetup, initial: &InitialState, lattice: &mut Lattice) -> Result<()> {
    let noise =
        initial.noise.as_ref().map(|(size, own)| own.field(&flow.periods()).map(|own| (size, own)));
    let (noise, scales, saved) = (noise.transpose()?, &flow.grid.scales, initial.fields.as_deref());
    let with_pressure = saved.filter(|own| own.has("pressure", 1));
    let zero = with_pressure
        .and_then(|own| outlet_pressure(flow, own))
        .unwrap_or(scales.reference_pressure());
    lattice.initialize(|at| {
        let place = DVec3::from(scales.point_to_si(at));
        let velocity = saved
            .and_then(|own| own.at("velocity", place, false))
            .map(|own| DVec3::from(own) / scales.speed());
        let pressure = with_pressure
            .and_then(|own| own.at("pressure", place, false))
            .map(|[own]| (own - zero) / scales.pressure());
        let noise =
            noise.iter().map(|(size, own)| size.evaluate(at, 0.0) * DVec3::from(own.velocity(at)));
        let velocity = noise
            .fold(velocity.unwrap_or_else(|| initial.velocity_at(at).into()), |sum, own| sum + own);
        (
            1.0 + 3.0 * pressure.unwrap_or_else(|| initial.pressure.evaluate(at, 0.0)),
            velocity.into(),
        )
    })
}

/// The earlier run's mean pressure at the openings that hold one. It may have been far from the one
/// with which they now start, and only differences from it move the fluid.
fn outlet_pressure(flow: &FlowSetup, saved: &SavedFields) -> Option<f64> {
    let inside = flow.outlets().map(|own| {
        DVec3::from(own.center(&flow.grid))
            + flow.grid.scales.cell() * DVec3::from(own.site.normal())
    });
    let pressures =
        Vec::from_iter(inside.filter_map(|at| saved.at::<1>("pressure", at, false)).flatten());
    let floats = !flow.has_pressure_face() && !pressures.is_empty();
    floats.then(|| pressures.iter().sum::<f64>() / pressures.len() as f64)
}
