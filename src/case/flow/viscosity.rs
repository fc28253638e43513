//! `flow.viscosity`: a constant, a formula, or a model by name.

use crate::Formula;
use crate::case::definition::{Key, Quantity, Table, Value, either, table, words};
use crate::error::Result;
use crate::lattice::Viscosity as Law;
use crate::setup::flow::{FlowGrid, ScalarSetup, VaryingViscosity};
use crate::setup::require_at;
use crate::text::figure;
use crate::units::Dimension;

table! {
    /// A viscosity that varies. A bare number here is dynamic, as in the literature: in Pa s.
    Viscosity as "viscosity" {
        /// The model, which decides the other keys that it takes.
        required kind as "type": ViscosityKind,
        /// For `formula`: the kinematic viscosity, as a formula of `shear_rate` and the scalars.
        optional formula: Quantity,
        /// For `power-law`: the consistency, which is the viscosity at a shear rate of 1/s.
        optional consistency: Quantity,
        /// For `power-law` and `carreau-yasuda`: the flow index, which is below 1 for a thinning fluid.
        optional index: Quantity,
        /// For `carreau-yasuda`: the viscosity at rest.
        optional zero_shear: Quantity,
        /// For `carreau-yasuda` and `casson`: the viscosity at a high shear rate.
        optional infinite_shear: Quantity,
        /// For `carreau-yasuda`: the relaxation time of the fluid.
        optional time: Quantity,
        /// For `carreau-yasuda`: Yasuda's exponent, which is 2 in Carreau's model.
        optional exponent: Quantity = 2.0,
        /// For `casson`: the yield stress.
        optional yield_stress: Quantity,
        /// The least viscosity, which by default is that of a relaxation time of 0.5001.
        optional min: Quantity,
        /// The greatest viscosity, which by default is that of a relaxation time of 4.5.
        optional max: Quantity,
    }
}

words! {
    /// The `type` of a [`Viscosity`].
    ViscosityKind {
        /// Any `formula`, with bounds of your own.
        Formula = "formula",
        /// `consistency * shear_rate^(index - 1)`.
        PowerLaw = "power-law",
        /// The Carreau-Yasuda model, for blood and polymers.
        CarreauYasuda = "carreau-yasuda",
        /// Casson's model, with a yield stress.
        Casson = "casson",
    }
}

either! {
    /// A kinematic viscosity, which may be a formula, or a [`Viscosity`] table.
    ViscosityChoice, ViscosityForm { Kinematic(Quantity), Model(Viscosity) }
}

/// The shear rate at a wall is about this many times the highest speed over the width of the flow.
const WALL_SHEAR: f64 = 4.0;

/// What the viscosity's keys are read with.
pub(super) struct Fluid<'a> {
    pub grid: &'a FlowGrid,
    pub scalars: &'a [ScalarSetup],
    pub density: Key<'a, Quantity>,
    /// The highest speed over the width of the flow.
    pub rate: f64,
}

/// The kinematic viscosity, which if it varies is its value at the shear rate of a wall.
pub(super) fn read_viscosity(
    value: Value<'_, ViscosityChoice>,
    fluid: &Fluid<'_>,
) -> Result<(f64, Option<VaryingViscosity>)> {
    let (law, bounds) = match value.form() {
        ViscosityForm::Kinematic(own) => match fluid.kinematic(own)? {
            constant if constant.constant().is_some() => {
                return Ok((own.positive(Dimension::DIFFUSIVITY)?, None));
            }
            formula => (Law::new(formula), [None; 2]),
        },
        ViscosityForm::Model(table) => read_model(table.table()?, fluid)?,
    };
    let start = |name: &str| {
        fluid.scalars.iter().find(|own| own.name == name).map_or(0.0, |own| own.reference)
    };
    let (rate, middle) = (WALL_SHEAR * fluid.rate, fluid.grid.middle());
    let usual = law.clone().between(f64::MIN, f64::MAX).at(rate, (middle, 0.0), start);
    require_at!(
        value,
        usual > 0.0,
        "it must be positive, and is {} m²/s at the start for a shear rate of {} 1/s",
        figure(usual),
        figure(rate)
    );
    let of_time = |level: usize, tau: f64| {
        (tau - 0.5) / 3.0 * fluid.grid.scales.on_level(level).diffusivity()
    };
    let [shortest, longest] = Law::RELAXATION_TIMES;
    let min = bounds[0].unwrap_or(of_time(0, shortest).min(usual / 10.0));
    let max = bounds[1].unwrap_or(of_time(fluid.grid.finest, longest).max(min));
    require_at!(value, min <= max, "its `max` is below its least value of {} m²/s", figure(min));
    let (law, is_given) = (law.between(min, max), bounds.map(|own| own.is_some()));
    Ok((
        usual.clamp(min, max),
        Some(VaryingViscosity { location: value.location.clone(), law, is_given }),
    ))
}

fn read_model(table: Table<'_, Viscosity>, fluid: &Fluid<'_>) -> Result<(Law, [Option<f64>; 2])> {
    let kind = table.kind()?.word("type")?;
    let takes = |keys: &[&str]| table.allow_for_type(kind, &[keys, &["min", "max"]].concat());
    let viscosity =
        |key: Key<'_, Quantity>| fluid.dynamic(key.need()?, Dimension::DYNAMIC_VISCOSITY);
    let index = || table.index().need()?.positive(Dimension::NUMBER);
    let law = match kind {
        ViscosityKind::Formula => {
            takes(&["formula"])?;
            Law::new(fluid.kinematic(table.formula().need()?)?)
        }
        ViscosityKind::PowerLaw => {
            takes(&["consistency", "index"])?;
            Law::power_law(viscosity(table.consistency())?, index()?)
        }
        ViscosityKind::CarreauYasuda => {
            takes(&["zero_shear", "infinite_shear", "time", "index", "exponent"])?;
            let limits = [viscosity(table.zero_shear())?, viscosity(table.infinite_shear())?];
            let time = fluid.parameter(table.time().need()?, Dimension::TIME)?;
            let exponent = table.exponent().value(|own| own.positive(Dimension::NUMBER))?;
            Law::carreau_yasuda(limits, time, index()?, exponent)
        }
        ViscosityKind::Casson => {
            takes(&["infinite_shear", "yield_stress"])?;
            let stress = fluid.dynamic(table.yield_stress().need()?, Dimension::PRESSURE)?;
            Law::casson(viscosity(table.infinite_shear())?, stress)
        }
    };
    let bound = |value: Value<'_, Quantity>| {
        let own = match kind {
            ViscosityKind::Formula if value.dimension().is_none() => fluid.kinematic(value)?,
            _ => fluid.dynamic(value, Dimension::DYNAMIC_VISCOSITY)?,
        };
        own.constant()
            .filter(|&own| own > 0.0)
            .ok_or_else(|| value.location.error("a bound is a positive constant"))
    };
    Ok((law, [table.min().read(bound)?, table.max().read(bound)?]))
}

impl Fluid<'_> {
    fn variables<'a>(&'a self, more: &[&'a str]) -> Vec<&'a str> {
        let scalars = self.scalars.iter().map(|own| own.name.as_str());
        self.grid.variables(&["t"]).into_iter().chain(scalars).chain(more.iter().copied()).collect()
    }

    fn kinematic(&self, value: Value<'_, Quantity>) -> Result<Formula> {
        value.formula(Dimension::DIFFUSIVITY, &self.variables(&[Law::SHEAR_RATE]))
    }

    /// A model's parameter, which may depend on the scalars.
    fn parameter(&self, value: Value<'_, Quantity>, dimension: Dimension) -> Result<Formula> {
        let own = value.formula(dimension, &self.variables(&[]))?;
        require_at!(value, own.constant().is_none_or(|own| own >= 0.0), "this cannot be negative");
        Ok(own)
    }

    /// A dynamic viscosity or a stress over the density, unless its unit says that it is kinematic.
    fn dynamic(&self, value: Value<'_, Quantity>, dimension: Dimension) -> Result<Formula> {
        let kinematic = dimension.times(Dimension::DENSITY, -1);
        if value.dimension() == Some(kinematic) {
            return self.parameter(value, kinematic);
        }
        require_at!(
            value,
            self.density.is_given(),
            "this is {dimension}, so the flow needs its `density`"
        );
        Ok(self.parameter(value, dimension)?.scaled(1.0 / self.grid.scales.density(), 0.0))
    }
}
