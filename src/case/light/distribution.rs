//! Probability distributions of wavelengths, times and charges.

use crate::case::context::Context;
use crate::case::definition::{File, Pairs, Quantity, Table, Value, Vector, either, table};
use crate::error::{Result, require};
use crate::io::table::{NumericTable, TableSpec};
use crate::photon;
use crate::units::{Dimension, Unit};

either! {
    /// A fixed value, [`Pairs`] of a value and a probability density, or a [`Density`].
    Distribution as "distribution", DistributionForm {
        Fixed(Quantity), Tabulated(Pairs), Density(Density)
    }, list of Vector
}

table! {
    /// A uniform, a Gaussian or an exponential distribution, or one from a file.
    Density as "density" {
        /// The start of a uniform distribution.
        optional from: Quantity,
        /// The end of a uniform distribution.
        optional to: Quantity,
        /// The mean of a Gaussian.
        optional mean: Quantity = 0.0,
        /// The standard deviation of a Gaussian.
        optional sigma: Quantity,
        /// The time constant of an exponential decay, or several with their shares.
        optional decay: DecayTimes,
        /// The rise time of that decay.
        optional rise: Quantity = 0.0,
        /// When the decay starts.
        optional after: Quantity = 0.0,
        /// A table with the columns `value` and `density`.
        optional file: File,
    }
}

either! {
    /// One time constant, or [`Pairs`] of a time constant and its share.
    DecayTimes, DecayForm { Single(Quantity), Mixture(Pairs) }, list of Vector
}

pub(super) fn read_distribution(
    context: &Context<'_>,
    value: Value<'_, Distribution>,
    dimension: Dimension,
) -> Result<photon::Distribution> {
    let distribution = match value.form() {
        DistributionForm::Fixed(value) => value.quantity(dimension)?.into(),
        DistributionForm::Tabulated(rows) => {
            photon::Distribution::table(rows.each(|row| row.pair(dimension, Dimension::NUMBER))?)
        }
        DistributionForm::Density(table) => read_density(context, table.table()?, dimension)?,
    };
    value.location.wrap(distribution.validate()).map(|()| distribution)
}

/// The two ends of a uniform distribution.
pub(super) fn uniform_ends<'a>(table: Table<'a, Density>) -> Result<[Value<'a, Quantity>; 2]> {
    table.allow_only("a uniform distribution", &["from", "to"])?;
    Ok([table.from().need()?, table.to().need()?])
}

fn read_density(
    context: &Context<'_>,
    table: Table<'_, Density>,
    dimension: Dimension,
) -> Result<photon::Distribution> {
    let quantity = |value: Value<'_, Quantity>| value.quantity(dimension);
    if let Some(file) = table.file().get() {
        table.allow_only("a distribution from a file", &["file"])?;
        // The column of values is called `value`, or after its quantity, such as `wavelength`.
        let own = match dimension {
            Dimension::LENGTH => "wavelength",
            Dimension::TIME => "time",
            _ => "charge",
        };
        let numbers =
            context.numeric_table(file, TableSpec::columns(&["value", own, "density"]))?;
        file.location.wrap(densities(&numbers, own, dimension)).map(photon::Distribution::table)
    } else if let Some(decay) = table.decay().get() {
        table.allow_only("a decay", &["decay", "rise", "after"])?;
        let after = table.after().value(quantity)?;
        let parts = match decay.form() {
            DecayForm::Single(time) => vec![(quantity(time)?, 1.0)],
            DecayForm::Mixture(rows) => rows.each(|row| row.pair(dimension, Dimension::NUMBER))?,
        };
        Ok(photon::Distribution::decay(parts).rise(table.rise().value(quantity)?).shifted(after))
    } else if table.sigma().is_given() || table.mean().is_given() {
        table.allow_only("a Gaussian", &["mean", "sigma"])?;
        let mean = table.mean().value(quantity)?;
        Ok(photon::Distribution::gaussian(mean, quantity(table.sigma().need()?)?))
    } else {
        let [from, to] = uniform_ends(table)?;
        Ok(photon::Distribution::uniform(quantity(from)?, quantity(to)?))
    }
}

fn densities(numbers: &NumericTable, own: &str, dimension: Dimension) -> Result<Vec<(f64, f64)>> {
    require!(
        !(numbers.has(own) && numbers.has("value")),
        "{} has both `value` and `{own}`",
        numbers.path().display()
    );
    let values = numbers.quantity(if numbers.has(own) { own } else { "value" }, dimension, None)?;
    // Only the shape counts, so the density may have any unit.
    let unit = numbers.unit("density").unwrap_or(Unit::si(Dimension::NUMBER));
    Ok(values.into_iter().zip(numbers.measured("density", unit)?).collect())
}
