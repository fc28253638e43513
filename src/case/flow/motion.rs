//! `motion` and `spin` of a `[body.*]`.

use glam::DVec3;

use crate::Formula;
use crate::case::body::{BodyGeometry, Motion, SpinForm, SpinOrRate, TurningForm, TurningOrRate};
use crate::case::context::Context;
use crate::case::definition::{Key, Quantity, Value, Vector};
use crate::error::Result;
use crate::setup::flow::{FlowGrid, RigidMotion, Turning};
use crate::setup::require_at;
use crate::units::Dimension;

/// `middle` is that of all the body's copies.
pub(super) fn read_motion(
    context: &Context<'_>,
    value: Value<'_, Motion>,
    body: &BodyGeometry<'_>,
    (grid, middle): (&FlowGrid, [f64; 3]),
) -> Result<RigidMotion> {
    let (table, keys) = (value.table()?, body.table);
    let reason = "a body with a `motion` has the velocity of that; remove one of the two";
    keys.velocity().forbid(reason).and(keys.spin().forbid(reason))?;
    keys.roughness().forbid("a body with a `motion` has no wall model")?;
    keys.conducts().forbid("a solid conducts on cells that stay in their place, so it cannot have a `motion`; give it `scalars`")?;
    require_at!(
        value,
        body.voxel_solids().is_empty(),
        "voxels have no true surface, so they cannot move; use a mesh"
    );
    require_at!(
        value,
        !body.is_optical(),
        "light would see the body at rest; remove its `inside` and its `surface`, so that only the flow has it"
    );
    let displacement = table.displacement().read(|own| {
        let components = own.components(grid.dimensions()..=grid.dimensions())?;
        components.iter().map(|own| own.formula(context, Dimension::LENGTH, &["t"])).collect()
    })?;
    let mut turning = table.spin().read(|own| read_turning(context, own, grid, middle))?;
    require_at!(
        value,
        displacement.is_some() || turning.is_some(),
        "give a `displacement`, a `spin` or both"
    );
    if let Some(ramp) = keys.ramp().get() {
        let Some(Turning { formula, is_angle: false, .. }) =
            turning.as_mut().filter(|_| displacement.is_none())
        else {
            return Err(ramp.location.error("it ramps up only the `rate` of a spin; let a `displacement` or an `angle` start smoothly by itself"));
        };
        *formula = formula.times(&Formula::cosine_ramp(ramp.positive(Dimension::TIME)?));
    }
    Ok(RigidMotion { displacement: displacement.unwrap_or_default(), turning })
}

fn read_turning(
    context: &Context<'_>,
    value: Value<'_, TurningOrRate>,
    grid: &FlowGrid,
    middle: [f64; 3],
) -> Result<Turning> {
    let is_planar = grid.dimensions() == 2;
    let table = match value.form() {
        TurningForm::Rate(rate) => return read_planar_rate(rate, grid, middle),
        TurningForm::Turning(table) => {
            table.table_without(if is_planar { &["axis"] } else { &[] })?
        }
    };
    let formula = match table.angle().get() {
        Some(angle) => {
            table.rate().forbid("give a `rate` or an `angle`, not both")?;
            angle.formula(context, Dimension::ANGLE, &["t"])?
        }
        None => table.rate().need()?.formula(context, Dimension::SPIN, &["t"])?,
    };
    let (axis, center) = read_axis((table.axis(), table.center()), grid, middle)?;
    Ok(Turning { center, axis, formula, is_angle: table.angle().is_given() })
}

/// The rotation of a surface in its place.
pub(super) fn read_spin(
    context: &Context<'_>,
    value: Value<'_, SpinOrRate>,
    grid: &FlowGrid,
    middle: [f64; 3],
) -> Result<Turning> {
    let is_planar = grid.dimensions() == 2;
    let table = match value.form() {
        SpinForm::Rate(rate) => return read_planar_rate(rate, grid, middle),
        SpinForm::Spin(table) => table.table_without(if is_planar { &["axis"] } else { &[] })?,
    };
    let (axis, center) = read_axis((table.axis(), table.center()), grid, middle)?;
    let formula = table.rate()?.formula(context, Dimension::SPIN, &["t"])?;
    Ok(Turning { center, axis, formula, is_angle: false })
}

/// A spin that is given by its rate alone.
fn read_planar_rate(
    rate: Value<'_, Quantity>,
    grid: &FlowGrid,
    center: [f64; 3],
) -> Result<Turning> {
    require_at!(
        rate,
        grid.dimensions() == 2,
        "a spin is written {{ axis = [0, 0, 1], rate = \"2 rad/s\" }}"
    );
    let formula = rate.formula(Dimension::SPIN, &["t"])?;
    Ok(Turning { center, axis: DVec3::Z, formula, is_angle: false })
}

/// The direction of an axis, and a point on it.
fn read_axis(
    (axis, center): (Key<'_, Vector>, Key<'_, Vector>),
    grid: &FlowGrid,
    middle: [f64; 3],
) -> Result<(DVec3, [f64; 3])> {
    let axis = match grid.dimensions() {
        2 => axis.forbid("in 2D the axis is z; remove this").map(|()| DVec3::Z)?,
        _ => axis.need()?.unit_vector_on(grid)?,
    };
    Ok((axis, center.read(|point| point.vector_on(grid, Dimension::LENGTH))?.unwrap_or(middle)))
}
