//! `[flow.force.*]`: the force and the torque on a body through time.

use std::f64::consts::PI;

use glam::DVec3;

use crate::case::definition::{Quantity, Table, Value, Vector, table};
use crate::error::{Result, suggestion};
use crate::output::file_name;
use crate::setup::flow::{BodySetup, FlowGrid, ForceMonitor, ForceReference};
use crate::units::Dimension;

table! {
    /// A time series of the force and the torque on the body of the same name.
    Force as "force" {
        /// The reference speed of the drag and lift coefficients.
        optional speed: Quantity,
        /// The reference area of the coefficients, which in 2D is a length.
        optional area: Quantity,
        /// The reference length of the Strouhal number.
        optional length: Quantity,
        /// The direction of the drag, which by default is x.
        optional drag: Vector,
        /// The direction of the lift, which by default is y.
        optional lift: Vector,
        /// The point about which the torque is taken, which by default is the body's middle.
        optional center: Vector,
        /// When the statistics start, which by default is after half of the run.
        optional after: Quantity,
        /// The time between rows.
        optional every: Quantity,
    }
}

/// By default the force is sampled this often in the time that the flow takes to pass the body.
const SAMPLES_PER_CONVECTIVE_TIME: f64 = 50.0;

pub(super) fn read_force(
    name: &str,
    value: Value<'_, Force>,
    grid: &FlowGrid,
    bodies: &[BodySetup],
    top_speed: f64,
) -> Result<ForceMonitor> {
    let names: Vec<&str> = bodies.iter().map(|body| body.name.as_str()).collect();
    let Some(body) = names.iter().position(|&known| known == name) else {
        let hint = suggestion(name, &names);
        return Err(value.location.error(format_args!("there is no such body; {hint}")));
    };
    let table = value.table()?;
    let reference = read_reference(table, grid)?;
    let sizes = bodies[body].part_sizes();
    let width = sizes.flat_map(|size| size[..grid.dimensions()].to_vec()).fold(0.0, f64::max);
    let convective_time = reference.map_or(width / top_speed, |own| own.length / own.speed);
    // An odd interval averages out a mode that alternates from step to step, which would otherwise
    // bias the mean.
    let every =
        (convective_time / SAMPLES_PER_CONVECTIVE_TIME / grid.scales.time_step()) as u64 | 1;
    let after = table.after().read(|time| time.step(grid))?;
    let file_stem = value.location.wrap(file_name(name))?;
    let center = table.center().read(|point| point.vector_on(grid, Dimension::LENGTH))?;
    Ok(ForceMonitor {
        body,
        file_stem,
        center: center.unwrap_or(bodies[body].center),
        every: table.every().interval_or(grid, every)?,
        convective_time,
        after: after.map(|step| grid.time(step)),
        reference,
        has_power: bodies[body].rigid_motion().is_some(),
    })
}

fn read_reference(table: Table<'_, Force>, grid: &FlowGrid) -> Result<Option<ForceReference>> {
    if !table.speed().is_given() && !table.area().is_given() {
        let reason = "this is for the coefficients, which need `speed` and `area`";
        table.length().forbid(reason)?;
        return table.drag().forbid(reason).and(table.lift().forbid(reason)).map(|()| None);
    }
    let (scales, is_planar) = (&grid.scales, grid.dimensions() == 2);
    let (speed, area) = (table.speed().need()?.positive(Dimension::SPEED)?, table.area().need()?);
    // In 2D the area is that of a metre of depth, which may as well be given as a length.
    let is_length = is_planar && area.dimension() != Some(Dimension::AREA);
    let area = area.positive(if is_length { Dimension::LENGTH } else { Dimension::AREA })?;
    let drag = table.drag().read(|own| own.unit_vector_on(grid))?.unwrap_or(DVec3::X);
    let lift = table.lift().read(|own| own.unit_vector_on(grid))?;
    let lift = lift.or(DVec3::Z.cross(drag).try_normalize()).unwrap_or(DVec3::Y);
    let diameter = if is_planar { area } else { (4.0 * area / PI).sqrt() };
    let length = table.length().or(diameter, |own| own.positive(Dimension::LENGTH))?;
    let force = scales.pressure() * (speed / scales.speed()).powi(2) / 2.0 * area;
    table.location.wrap(ForceReference::checked(speed, length, force, [drag, lift]).map(Some))
}
