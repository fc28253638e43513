//! `[flow.scalar.*]`, and the scalars' boundary conditions.

use std::cell::{Cell, OnceCell};

use glam::DVec3;

use crate::Formula;
use crate::case::body::{Condition, ConditionForm};
use crate::case::context::Context;
use crate::case::definition::{Key, Named, Quantity, Table, Value, Vector, table};
use crate::case::varying::{TimeTable, Varying};
use crate::error::{Result, suggestion};
use crate::lattice;
use crate::output::file_name;
use crate::setup::flow::{FlowGrid, ScalarCondition, ScalarConditions, ScalarSetup};
use crate::setup::{Location, require_at};
use crate::units::Dimension;

table! {
    /// A temperature or a concentration, which the flow advects and which diffuses.
    Scalar as "scalar" {
        /// Its diffusivity. For heat, that is the conductivity over density and specific heat.
        required diffusivity: Quantity,
        /// For a temperature, the fluid's density times its specific heat. With it, heat is given and
        /// reported in watts.
        optional capacity: Quantity,
        /// Its value at the start, or a formula of position.
        required initial: Quantity,
        /// The source term, as a formula of what is added per second, or with a `capacity` of the heat
        /// per volume and second.
        optional source: Varying,
        /// How it drives the flow, in the Boussinesq approximation.
        optional buoyancy: Buoyancy,
        /// The turbulent Schmidt or Prandtl number, which by default is 0.7.
        optional turbulent_schmidt: Quantity = lattice::Scalar::TURBULENT_SCHMIDT,
    }
}

table! {
    /// Buoyancy in the Boussinesq approximation.
    Buoyancy as "buoyancy" {
        /// The expansion coefficient, per unit of the scalar.
        required expansion: Quantity,
        /// The value at which the fluid neither rises nor sinks.
        required reference: Quantity,
        /// The acceleration of gravity.
        required gravity: Vector,
    }
}

/// If other values are in °C, a number without a unit below this was probably not meant as kelvins.
const COLDEST_BARE: f64 = 150.0;

/// A value's dimension is that of its scalar to this power, 1 or −1, times this factor.
type Relation = (i32, Dimension);

const SAME: Relation = (1, Dimension::NUMBER);

/// The unit of one scalar, as inferred from the values read so far.
#[derive(Default)]
struct InferredUnit {
    dimension: Cell<Option<Dimension>>,
    capacity: Option<f64>,
    has_celsius: Cell<bool>,
    /// The first bare number that looks like a temperature in °C.
    suspect: OnceCell<Location>,
}

/// Infers each scalar's unit from its values, and checks that they agree.
pub(super) struct ScalarUnits<'a>(Vec<(&'a str, InferredUnit)>, &'a Context<'a>);

impl<'a> ScalarUnits<'a> {
    pub fn new(context: &'a Context<'a>, scalars: Key<'a, Named<Scalar>>) -> Result<Self> {
        let has_capacity = Cell::new(false);
        let inferred = scalars.each(|name, value| {
            let table = value.unchecked();
            if table.capacity().is_given() && has_capacity.replace(true) {
                table.capacity().forbid(
                    "only one scalar can be the temperature, and another has a `capacity`",
                )?;
            }
            let capacity = table.capacity().read(|own| own.positive(Dimension::HEAT_CAPACITY))?;
            let dimension = capacity
                .map(|_| Dimension::TEMPERATURE)
                .or(table.initial().ok().and_then(Value::dimension));
            Ok((
                name,
                InferredUnit { dimension: dimension.into(), capacity, ..InferredUnit::default() },
            ))
        });
        inferred.map(|own| Self(own, context))
    }

    fn of(&self, name: &str, location: &Location) -> Result<&InferredUnit> {
        let found = self.0.iter().find(|entry| entry.0 == name).map(|entry| &entry.1);
        found.ok_or_else(|| {
            location
                .error(format_args!("there is no such scalar; {}", suggestion(name, &self.names())))
        })
    }

    /// The fluid's heat capacity, if that scalar has one.
    pub fn capacity(&self, name: &str, location: &Location) -> Result<Option<f64>> {
        self.of(name, location).map(|own| own.capacity)
    }

    pub fn read_initial(
        &self,
        name: &str,
        value: Value<'_, Quantity>,
        grid: &FlowGrid,
    ) -> Result<Formula> {
        self.read(name, value.cast(), SAME, &grid.variables(&[]))
    }

    /// A flux or a source, whose dimension is the scalar's times `factor`. With a capacity it is given as heat.
    fn read_rate(
        &self,
        name: &str,
        value: Value<'_, Varying>,
        factor: Dimension,
        variables: &[&str],
    ) -> Result<Formula> {
        match self.capacity(name, value.location)? {
            Some(capacity) => Ok(value
                .formula(self.1, Dimension::PRESSURE.times(factor, 1), variables)?
                .scaled(1.0 / capacity, 0.0)),
            None => self.read(name, value, (1, factor), variables),
        }
    }

    pub fn names(&self) -> Vec<&'a str> {
        self.0.iter().map(|entry| entry.0).collect()
    }

    fn read(
        &self,
        name: &str,
        value: Value<'_, Varying>,
        (power, factor): Relation,
        variables: &[&str],
    ) -> Result<Formula> {
        let unit = self.of(name, value.location)?;
        let shown = value
            .first()
            .and_then(Value::dimension)
            .map(|own| Dimension::NUMBER.times(own.times(factor, -1), power));
        unit.dimension.set(unit.dimension.get().or(shown));
        let dimension = factor.times(unit.dimension.get().unwrap_or(Dimension::NUMBER), power);
        let formula = match variables.contains(&"t") {
            true => value.formula(self.1, dimension, variables)?,
            false => value.cast::<Quantity>().formula(dimension, variables)?,
        };
        if (power, factor) == SAME {
            let is_celsius = value
                .first()
                .and_then(|own| own.text().ok())
                .is_some_and(|text| text.ends_with(['C', '℃']));
            unit.has_celsius.update(|has| has || shown.is_some() && is_celsius);
            if shown.is_none() && formula.constant().is_some_and(|value| value < COLDEST_BARE) {
                unit.suspect.get_or_init(|| value.location.clone());
            }
        }
        match unit.suspect.get().filter(|_| unit.has_celsius.get()) {
            Some(location) => Err(location
                .error("a bare number is in kelvins, and other values are in °C; write its unit")),
            None => Ok(formula),
        }
    }

    /// The `scalars` of a face or a body.
    pub fn read_conditions(
        &self,
        key: Key<'_, Named<Condition>>,
        grid: &FlowGrid,
        takes_flux: bool,
    ) -> Result<ScalarConditions> {
        let variables = grid.variables(&["t"]);
        let conditions = key.each(|name, value| {
            let condition = match value.form() {
                ConditionForm::Dirichlet(value) => {
                    ScalarCondition::Dirichlet(self.read(name, value, SAME, &variables)?)
                }
                ConditionForm::Neumann(table) if table.cast::<TimeTable>().is_in_time() => {
                    ScalarCondition::Dirichlet(self.read(name, table.cast(), SAME, &variables)?)
                }
                ConditionForm::Neumann(table) => {
                    let flux = table.table()?.flux()?;
                    require_at!(
                        flux,
                        takes_flux,
                        "at an open face the flow determines the flux; give a value"
                    );
                    ScalarCondition::Neumann(self.read_rate(
                        name,
                        flux,
                        Dimension::SPEED,
                        &variables,
                    )?)
                }
            };
            Ok((name.to_owned(), condition))
        });
        conditions.map(ScalarConditions)
    }

    /// `fields` are the variables that the source term may use.
    pub fn read_scalar(
        &self,
        name: &str,
        value: Value<'_, Scalar>,
        grid: &FlowGrid,
        fields: &[&str],
        has_subgrid: bool,
    ) -> Result<ScalarSetup> {
        let table = value.table()?;
        value.location.wrap(file_name(name))?;
        let diffusivity = table.diffusivity()?.positive(Dimension::DIFFUSIVITY)?;
        let initial = self.read_initial(name, table.initial()?, grid)?;
        let reference = Some(initial.evaluate(grid.middle(), 0.0)).filter(|own| own.is_finite());
        let source = table
            .source()
            .read(|own| self.read_rate(name, own, Dimension::RATE, &grid.variables(fields)))?;
        let buoyancy = table.buoyancy().read(|own| self.read_buoyancy(name, own.table()?, grid))?;
        if !has_subgrid {
            table.turbulent_schmidt().forbid("this acts only with `flow.subgrid`")?;
        }
        let turbulent_schmidt = has_subgrid
            .then(|| table.turbulent_schmidt().value(|own| own.positive(Dimension::NUMBER)));
        let unit = self.of(name, value.location)?;
        Ok(ScalarSetup {
            name: name.to_owned(),
            location: value.location.clone(),
            diffusivity,
            capacity: unit.capacity,
            initial,
            source: source.unwrap_or(0.0.into()),
            reference: reference.unwrap_or(0.0),
            is_temperature: unit.dimension.get() == Some(Dimension::TEMPERATURE),
            buoyancy,
            turbulent_schmidt: turbulent_schmidt.transpose()?,
        })
    }

    fn read_buoyancy(
        &self,
        name: &str,
        table: Table<'_, Buoyancy>,
        grid: &FlowGrid,
    ) -> Result<(DVec3, f64)> {
        let constant = |value: Value<'_, Quantity>, relation| {
            self.read(name, value.cast(), relation, &[]).map(|own| own.evaluate([0.0; 3], 0.0))
        };
        let neutral = constant(table.reference()?, SAME)?;
        let expansion = constant(table.expansion()?, (-1, Dimension::NUMBER))?;
        let gravity = DVec3::from(table.gravity()?.vector_on(grid, Dimension::ACCELERATION)?);
        Ok((-expansion * gravity, neutral))
    }
}
