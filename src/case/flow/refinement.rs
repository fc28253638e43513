//! `[flow.refine.*]`: the zones that have finer cells.

use super::forces::Force;
use super::recording::Average;
use crate::case::context::Context;
use crate::case::definition::{Key, Named, Quantity, Table, Value, table};
use crate::case::shape::{Shape, read_shape};
use crate::error::Result;
use crate::lattice::{Face, Region};
use crate::setup::flow::{BodySetup, FlowGrid, FlowSetup, MISFIT, RefinementSetup, Zone};
use crate::setup::require_at;
use crate::text::{figure, significant};
use crate::units::Dimension;

table! {
    /// A zone with finer cells: a `shape`, or what lies within a `distance` of a `body`.
    Refine as "refine" {
        /// The side of its cells, which is `flow.cell` over a power of two.
        required cell: Quantity,
        /// The closed shape whose inside is refined.
        optional shape: Shape,
        /// The name of the body near whose surface the grid is refined.
        optional body: String,
        /// How far from that surface it is refined.
        optional distance: Quantity,
        /// When its cells are switched on. Until then the flow settles on the coarser levels.
        optional after: Quantity,
    }
}

pub(super) fn read_refinement(
    context: &Context<'_>,
    value: Value<'_, Refine>,
    grid: &FlowGrid,
    bodies: &[BodySetup],
) -> Result<RefinementSetup> {
    let table = value.table()?;
    Ok(RefinementSetup {
        location: value.location.clone(),
        level: read_level(table.cell()?, grid)?,
        zone: read_zone(context, table, grid, bodies)?,
        after: table.after().read(|time| time.step(grid))?.unwrap_or(0),
    })
}

fn read_level(value: Value<'_, Quantity>, grid: &FlowGrid) -> Result<usize> {
    let (coarsest, most) = (grid.scales.cell(), Region::MOST_LEVELS - 1);
    let halvings = (coarsest / value.positive(Dimension::LENGTH)?).log2();
    let level = halvings.round().clamp(1.0, most as f64);
    let nearest = significant(coarsest / level.exp2(), 9);
    require_at!(
        value,
        (halvings - level).abs() <= MISFIT,
        "this must be `flow.cell`, which is {} m, halved from 1 to {most} times; the nearest is {nearest} m",
        figure(coarsest)
    );
    Ok(level as usize)
}

fn read_zone(
    context: &Context<'_>,
    table: Table<'_, Refine>,
    grid: &FlowGrid,
    bodies: &[BodySetup],
) -> Result<Zone> {
    if let Some(value) = table.shape().get() {
        let reason = "a zone is a `shape` or lies near a `body`, not both; make two zones";
        table.body().forbid(reason).and(table.distance().forbid(reason))?;
        let shape = read_shape(context, value)?;
        require_at!(value, shape.is_closed(), "it is open, so it has no inside to refine");
        return value.location.wrap(grid.scales.shape_to_lattice(&shape)).map(Zone::Inside);
    }
    let Some(name) = table.body().get() else {
        return Err(table.location.error("give a `shape`, or a `body` and a `distance`"));
    };
    let known = Vec::from_iter(bodies.iter().map(|body| body.name.as_str()).zip(0..));
    let text = name.text()?;
    let is_face =
        Face::ALL.iter().any(|face| face.name() == text) && known.iter().all(|own| own.0 != text);
    require_at!(name, !is_face, "a face is refined by a `shape`, such as a box along it");
    let body = *name.choice("body", &known)?;
    require_at!(
        name,
        bodies[body].rigid_motion().is_none(),
        "a zone does not follow a `motion`; give a `shape` that holds all that the body sweeps"
    );
    Ok(Zone::Near(body, table.distance().need()?.positive(Dimension::LENGTH)? / grid.scales.cell()))
}

/// Checks that what is measured waits for the levels that start late.
pub(super) fn review_refinement(
    context: &Context<'_>,
    (zones, average, forces): (Key<'_, Named<Refine>>, Key<'_, Average>, Key<'_, Named<Force>>),
    flow: &FlowSetup,
) -> Result<()> {
    let (grid, start) = (&flow.grid, flow.last_level_start());
    let (time, zones) = (|step| figure(grid.time(step)), zones.each(|_, own| own.table())?);
    for (zone, table) in flow.refinements.iter().zip(zones) {
        let (after, own) = (table.after().get(), flow.start_of_level(zone.level));
        if own < zone.after {
            let reason = format!("another zone needs cells as fine from t = {} s on", time(own));
            context.warn_of_no_effect(after, reason);
        } else if let Some((after, last)) =
            after.zip(flow.stop.last_step().filter(|&last| last <= own))
        {
            let text = format!("the run stops at {} s, so these cells never run", time(last));
            context.warn(after.location, text);
        }
    }
    if let Some((table, own)) = average.table()?.zip(flow.recording.averaging) {
        require_at!(
            table.after()?,
            own.after >= start,
            "averages need all levels, and the finest starts at t = {} s",
            time(start)
        );
    }
    let end = grid.time(flow.stop.last_step().unwrap_or(u64::MAX));
    for (table, own) in forces.each(|_, own| own.table())?.iter().zip(&flow.recording.forces) {
        if own.statistics_start(end) < grid.time(start) && grid.time(start) < end {
            context.warn(table.location, format_args!("its means include times before the finest level starts at t = {} s; take them from a later `after`", time(start)));
        }
    }
    Ok(())
}
