//! `conducts` of a `[body.*]`.

use super::scalars::ScalarUnits;
use crate::case::body::{BodyGeometry, Conductor};
use crate::case::context::Context;
use crate::case::definition::Value;
use crate::error::Result;
use crate::lattice::Wetted;
use crate::setup::flow::{BodySetup, ConductorSetup, FlowGrid};
use crate::setup::require_at;
use crate::units::Dimension;

/// What decides how all solids conduct.
pub(super) struct Conduction<'a> {
    pub grid: &'a FlowGrid,
    pub units: &'a ScalarUnits<'a>,
    pub has_lamps: bool,
    pub is_accelerated: bool,
}

impl Conduction<'_> {
    pub fn read(
        &self,
        context: &Context<'_>,
        geometry: &BodyGeometry<'_>,
        body: &BodySetup,
    ) -> Result<Option<ConductorSetup>> {
        // Only one scalar has a capacity, so there is at most one.
        let all = geometry
            .table
            .conducts()
            .each(|name, value| self.read_conductor(context, (name, value), body))?;
        Ok(all.into_iter().next())
    }

    fn read_conductor(
        &self,
        context: &Context<'_>,
        (name, value): (&str, Value<'_, Conductor>),
        body: &BodySetup,
    ) -> Result<ConductorSetup> {
        require_at!(
            value,
            !matches!(name, "conductivity" | "capacity" | "power"),
            "name the scalar that it conducts, as in `conducts.temperature = {{ {name} = ... }}`"
        );
        let (table, grid) = (value.table()?, self.grid);
        let Some(fluid) = self.units.capacity(name, value.location)? else {
            return Err(value.location.error(format_args!("give `flow.scalar.{name}.capacity` too, which is the fluid's density times its specific heat")));
        };
        require_at!(
            value,
            body.wetted != Wetted::Both,
            "a sheet has no thickness to conduct in; make it a solid plate"
        );
        require_at!(
            value,
            body.is_at_rest(),
            "a solid carries no heat along, so one with a `spin` or a `velocity` cannot conduct"
        );
        require_at!(
            value,
            body.scalars.0.iter().all(|own| own.0 != name),
            "the body has a condition for `{name}` in its `scalars` too; remove that, or heat it by a `power`"
        );
        let per_depth = Dimension::POWER.times(Dimension::LENGTH, grid.dimensions() as i32 - 3);
        let is_lit = self.has_lamps && body.is_optical;
        if !is_lit {
            table.absorbs_light().forbid("no light meets it; that needs a `light.source`, and the body's `inside` or `surface`")?;
        }
        Ok(ConductorSetup {
            scalar: name.to_owned(),
            conductivity: table.conductivity()?.positive(Dimension::CONDUCTIVITY)?,
            capacities: [table.capacity()?.positive(Dimension::HEAT_CAPACITY)?, fluid],
            power: table
                .power()
                .read(|own| own.formula(context, per_depth, &["t"]))?
                .unwrap_or(0.0.into()),
            initial: table.initial().read(|own| self.units.read_initial(name, own, grid))?,
            absorbs_light: table.absorbs_light().or(is_lit, Value::boolean)?,
            is_accelerated: self.is_accelerated,
        })
    }
}
