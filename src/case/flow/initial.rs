//! `[flow.initial]`: the state from which a flow starts.

use std::sync::Arc;

use glam::DVec3;

use super::turbulence::{Noise, read_noise};
use crate::case::context::{Context, Input, wrong_data};
use crate::case::definition::{File, Quantity, Table, Value, Vector, table};
use crate::error::Result;
use crate::io::vtk::SavedFields;
use crate::setup::flow::{FlowGrid, InitialState};
use crate::setup::require_at;
use crate::text::point;
use crate::units::Dimension;

table! {
    /// The initial condition.
    Initial as "initial" {
        /// The velocity, as formulas of position.
        optional velocity: Vector,
        /// The pressure, as a formula of position.
        optional pressure: Quantity,
        /// The folder of an earlier run on any grid, or one of its files of fields. They take the place
        /// of the velocity, the pressure and the scalars' initial values wherever they reach.
        optional fields: File,
        /// Random eddies that are added to the velocity.
        optional noise: Noise,
        /// The time over which the bodies fade into the initial stream, which avoids sound.
        optional fade: Quantity,
    }
}

/// Also gives the grid its reference pressure, which is the one that is `held`, or else the initial one.
pub(super) fn read_initial(
    context: &Context<'_>,
    table: Option<Table<'_, Initial>>,
    grid: &mut FlowGrid,
    held: Option<f64>,
) -> Result<Option<InitialState>> {
    let pressure = table.and_then(|table| table.pressure().get());
    let pressure = pressure.map(|own| own.formula(Dimension::PRESSURE, &grid.variables(&[])));
    let pressure = pressure.transpose()?;
    let fields = table
        .and_then(|own| own.fields().get())
        .map(|own| read_fields(context, own, grid))
        .transpose()?;
    let in_middle = pressure.as_ref().map(|pressure| pressure.evaluate(grid.middle(), 0.0));
    let saved = fields.as_ref().filter(|own| own.has("pressure", 1)).and_then(|own| {
        grid.diagonal(101).into_iter().find_map(|at| own.at::<1>("pressure", at.into(), false))
    });
    let reference = held.or(in_middle).or(saved.map(|own| own[0])).filter(|own| own.is_finite());
    grid.scales =
        grid.scales.reference(context.inputs.reference_pressure.or(reference).unwrap_or(0.0));
    let Some(table) = table else { return Ok(None) };
    if fields.is_some() {
        table.fade().forbid("the earlier run's flow already passes round the bodies")?;
    }
    let velocity = table.velocity().read(|own| own.formulas_on(grid, Dimension::SPEED, &[]))?;
    Ok(Some(InitialState {
        location: table.location.clone(),
        velocity: velocity.iter().flatten().map(|u| grid.scales.velocity_to_lattice(u)).collect(),
        pressure: pressure.map_or(0.0.into(), |p| grid.scales.pressure_to_lattice(&p)),
        fields,
        noise: table.noise().read(|own| read_noise(own, grid))?,
        fade: 0.0,
    }))
}

fn read_fields(
    context: &Context<'_>,
    value: Value<'_, File>,
    grid: &FlowGrid,
) -> Result<Arc<SavedFields>> {
    let path = match context.input(value)? {
        Input::File(path) => path,
        Input::Memory(other) => {
            return Err(wrong_data(value.location, other, "the files of a run"));
        }
    };
    let fields = context
        .once(value.location, || value.location.wrap(SavedFields::read(&path)).map(Arc::new))?;
    // The rest of that run's folder is no input.
    context.notes.borrow_mut().files.retain(|own| *own != path);
    context.notes.borrow_mut().files.extend(fields.files.iter().cloned());
    let (dimensions, name) = (grid.dimensions(), fields.files[0].display());
    require_at!(
        value,
        fields.has("velocity", 3),
        "{name} has no `velocity`; that run must list it in `flow.output.fields`"
    );
    require_at!(
        value,
        dimensions == 3 || fields.is_planar(),
        "{name} is of a 3D flow, and this one is 2D"
    );
    let corners =
        [[0.0; 3], grid.far_corner()].map(|own| DVec3::from(grid.scales.point_to_si(own)));
    let ([min, max], axes) = (fields.bounds(), if fields.is_planar() { 2 } else { 3 });
    let overlaps = (0..axes).all(|k| min[k] < corners[1][k] && corners[0][k] < max[k]);
    let [from, to] = [min, max].map(|own| point(&own.to_array()[..axes]));
    require_at!(
        value,
        overlaps,
        "{name} reaches from {from} to {to} m, which is outside this domain"
    );
    context.fact("initial fields", format!("{name}, from {from} to {to} m"));
    Ok(fields)
}
