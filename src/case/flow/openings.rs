//! `[flow.opening.*]`: inlets and outlets on the open ends of meshes, and on discs.

use glam::DVec3;

use super::scalars::ScalarUnits;
use crate::case::body::Condition;
use crate::case::context::Context;
use crate::case::definition::{Key, Named, Quantity, Table, Value, Vector, table, words};
use crate::case::varying::{Varying, VaryingVector};
use crate::error::Result;
use crate::lattice::{self, VelocityProfile, Wetted};
use crate::mesh::OpenEnd;
use crate::output::file_name;
use crate::setup::flow::{BodySetup, Circuit, Drive, FlowGrid, OpeningSetup, describe_end};
use crate::setup::require_at;
use crate::text::figure;
use crate::units::Dimension;

table! {
    /// An inlet or an outlet in the wall of a body or of the domain, at any angle.
    Opening as "opening" {
        /// The boundary condition, which decides the other keys that it takes.
        required kind as "type": OpeningKind,
        /// A point. The opening is that open end of a mesh which is nearest to it.
        optional near: Vector,
        /// In its place, a disc on a wall.
        optional disc: Disc,
        /// For `velocity`: the velocity, as formulas of position and time.
        optional velocity: VaryingVector,
        /// For `flow_rate`: the volume that enters in a second, which in 2D is that of a metre of depth.
        optional flow_rate: Varying,
        /// For `flow_rate`: how it is spread over the opening. The default is `developed`.
        optional profile: VelocityProfile = VelocityProfile::Developed,
        /// The pressure, which for a `windkessel` is the distal one and by default zero.
        optional pressure: Varying,
        /// For `windkessel`: its only resistance, or the proximal one.
        optional resistance: Quantity,
        /// For `windkessel`: the compliance.
        optional compliance: Quantity,
        /// For `windkessel`: the resistance through which the compliance drains.
        optional distal_resistance: Quantity,
        /// For `windkessel`: the pressure of the compliance at the start.
        optional initial_pressure: Quantity,
        /// The time over which its velocity, flow rate or pressure is ramped up.
        optional ramp: Quantity,
        /// Whether an outlet's pressure falls where fluid enters, which keeps a backflow stable.
        optional stabilize_backflow: bool = false,
        /// The value of each scalar.
        optional scalars: {Condition},
        /// The time between the rows of its series.
        optional every: Quantity,
    }
}

table! {
    /// A round part of a wall, which in 2D is a line.
    Disc as "disc" {
        /// Its centre, on the wall.
        required center: Vector,
        /// Its normal, which points into the fluid.
        required normal: Vector,
        /// Its radius.
        required radius: Quantity,
    }
}

words! {
    /// The `type` of an [`Opening`].
    OpeningKind {
        /// A given `velocity`.
        Velocity = "velocity",
        /// A given `pressure`.
        Pressure = "pressure",
        /// A given `flow_rate`, with a `profile`.
        FlowRate = "flow_rate",
        /// A lumped model of the vessels beyond an outlet, with one to three elements.
        Windkessel = "windkessel",
    }
}

words!(impl VelocityProfile { Developed = "developed", Flat = "flat" });

/// By default an opening is sampled this often while the flow crosses the domain, but not in fewer
/// steps than these.
const SAMPLES_PER_FLOW_THROUGH: u64 = 50;

/// `crossing` is the steps in which the flow crosses a cell.
pub(super) fn read_openings(
    context: &Context<'_>,
    key: Key<'_, Named<Opening>>,
    (grid, crossing): (&FlowGrid, u64),
    units: &ScalarUnits<'_>,
    bodies: &[BodySetup],
) -> Result<Vec<OpeningSetup>> {
    let tables = key.each(|name, value| Ok((name, value.table()?)))?;
    let mut ends = Vec::new();
    for (index, body) in
        bodies.iter().enumerate().filter(|_| tables.iter().any(|own| own.1.near().is_given()))
    {
        ends.extend(body.location.wrap(body.open_ends())?.into_iter().map(|end| (index, end)));
    }
    let usual = (crossing * grid.longest() as u64 / SAMPLES_PER_FLOW_THROUGH)
        .max(SAMPLES_PER_FLOW_THROUGH)
        | 1;
    let mut all: Vec<OpeningSetup> = Vec::new();
    for (name, table) in tables {
        let kind = table.kind()?.word("type")?;
        let drive = read_drive(context, table, kind, grid)?;
        let (site, end) = read_site(context, table, grid, (bodies, &ends))?;
        if let Some(other) = all.iter().find(|own| own.end.is_some() && own.end == end) {
            table.near().forbid(&format!(
                "`{}` already has the open end that is nearest to this",
                other.name
            ))?;
        }
        let is_outlet = matches!(drive, Drive::Pressure(..));
        all.push(OpeningSetup {
            name: name.to_owned(),
            location: table.location.clone(),
            file_stem: table.location.wrap(file_name(name))?,
            site,
            end,
            drive,
            ramp: table.ramp().read(|time| time.positive(Dimension::TIME))?,
            stabilizes_backflow: is_outlet && table.stabilize_backflow().value(Value::boolean)?,
            scalars: units.read_conditions(table.scalars(), grid, false)?,
            every: table.every().interval_or(grid, usual)?,
        });
    }
    Ok(all)
}

fn read_drive(
    context: &Context<'_>,
    table: Table<'_, Opening>,
    kind: OpeningKind,
    grid: &FlowGrid,
) -> Result<Drive> {
    let takes = |keys: &[&str]| {
        table.allow_for_type(kind, &[&["near", "disc"], keys, &["scalars", "every"]].concat())
    };
    let pressure = |value: Value<'_, Varying>| {
        value.formula(context, Dimension::PRESSURE, &grid.variables(&["t"]))
    };
    Ok(match kind {
        OpeningKind::Velocity => {
            takes(&["velocity", "ramp"])?;
            Drive::Velocity(table.velocity().need()?.formulas_on(
                context,
                grid,
                Dimension::SPEED,
                &[],
            )?)
        }
        OpeningKind::FlowRate => {
            takes(&["flow_rate", "profile", "ramp"])?;
            let rate = table.flow_rate().need()?.formula(
                context,
                grid.volume().times(Dimension::TIME, -1),
                &["t"],
            )?;
            Drive::FlowRate(rate, table.profile().word()?)
        }
        OpeningKind::Pressure => {
            takes(&["pressure", "ramp", "stabilize_backflow"])?;
            Drive::Pressure(pressure(table.pressure().need()?)?, None)
        }
        OpeningKind::Windkessel => {
            let elements = ["resistance", "compliance", "distal_resistance", "initial_pressure"];
            takes(&[&elements[..], &["pressure", "stabilize_backflow"]].concat())?;
            let distal = table.pressure().read(pressure)?.unwrap_or(0.0.into());
            Drive::Pressure(distal, Some(read_circuit(table, grid)?))
        }
    })
}

fn read_circuit(table: Table<'_, Opening>, grid: &FlowGrid) -> Result<Circuit> {
    let per_volume = Dimension::PRESSURE.times(grid.volume(), -1);
    let resistance =
        |value: Value<'_, Quantity>| value.positive(per_volume.times(Dimension::TIME, 1));
    let first = resistance(table.resistance().need()?)?;
    let compliance =
        table.compliance().read(|own| own.positive(Dimension::NUMBER.times(per_volume, -1)))?;
    let Some(compliance) = compliance else {
        let reason = "this is for a Windkessel that has a `compliance`";
        table.distal_resistance().forbid(reason).and(table.initial_pressure().forbid(reason))?;
        return Ok(Circuit { proximal: first, compliance: 0.0, distal: 0.0, initial: None });
    };
    let (proximal, distal) =
        table.distal_resistance().read(resistance)?.map_or((0.0, first), |own| (first, own));
    let initial = table.initial_pressure().read(|own| own.quantity(Dimension::PRESSURE))?;
    Ok(Circuit { proximal, compliance, distal, initial })
}

/// The opening in lattice units, and the centre of the open end that it is.
fn read_site(
    context: &Context<'_>,
    table: Table<'_, Opening>,
    grid: &FlowGrid,
    (bodies, ends): (&[BodySetup], &[(usize, OpenEnd)]),
) -> Result<(lattice::Opening, Option<[f64; 3]>)> {
    let scales = &grid.scales;
    let Some(near) = table.near().get() else {
        require_at!(
            table,
            table.disc().is_given(),
            "say where it is, with `near` for the open end of a mesh, or with a `disc`"
        );
        let disc = table.disc().need()?.table()?;
        let center = scales.point_to_lattice(disc.center()?.vector_on(grid, Dimension::LENGTH)?);
        let (normal, radius) =
            (disc.normal()?.unit_vector_on(grid)?, disc.radius()?.positive(Dimension::LENGTH)?);
        return Ok((
            disc.location.wrap(lattice::Opening::disc(
                center,
                normal.into(),
                radius / scales.cell(),
            ))?,
            None,
        ));
    };
    table.disc().forbid("give `near` or a `disc`, not both")?;
    let point = DVec3::from(near.vector_on(grid, Dimension::LENGTH)?);
    let mut sorted =
        Vec::from_iter(ends.iter().map(|own| (point.distance(own.1.center.into()), own)));
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let Some(&(distance, (body, end))) = sorted.first() else {
        return Err(near
            .location
            .error("no body has a mesh with an open end; on a closed one, give a `disc`"));
    };
    if sorted.get(1).is_some_and(|next| next.0 < 2.0 * distance) {
        let (distance, end) = (figure(distance), describe_end(end));
        context.warn(near.location, format_args!("this is {distance} m from the nearest open end, and not much further from the next; it takes that with {end}"));
    }
    let site =
        lattice::Opening::open_end(&end.transformed(&scales.to_lattice()?), grid.dimensions());
    let site = near.location.wrap(site)?;
    Ok((
        if bodies[*body].wetted == Wetted::Inside { site } else { site.reversed() },
        Some(end.center),
    ))
}
