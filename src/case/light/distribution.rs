//! Probability distributions of wavelengths, times and charges.

use super::measured::read_measured;
use super::wavelengths::{Wavelengths, read_wavelength};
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
        /// A table with the columns `value` and `density`. A spectrum may have `energy` and `power`.
        optional file: File,
        /// The titles of its columns in order, in place of its header.
        optional columns: [String],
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
        DistributionForm::Fixed(value) if dimension == Dimension::LENGTH => {
            read_wavelength(value)?.into()
        }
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
        table.allow_only("a distribution from a file", &["file", "columns"])?;
        // The column of values is called `value`, or after its quantity, such as `wavelength`.
        let known: &[&str] = match dimension {
            Dimension::LENGTH => &["wavelength", "density", "value", "energy", "power"],
            Dimension::TIME => &["time", "density", "value"],
            _ => &["charge", "density", "value"],
        };
        let numbers = context.titled_table(
            table.location,
            file,
            table.columns(),
            TableSpec::columns(known).in_any_unit(&["density", "power"]),
        )?;
        if dimension == Dimension::LENGTH && numbers.title("density").contains('W') {
            let warning = "its `density` is in watts, so it is converted to one of photons; title it `power` to confirm that";
            context.warn(file.location, warning);
        }
        file.location
            .wrap(densities(context, file, &numbers, known[0], dimension))
            .map(photon::Distribution::table)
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

fn densities(
    context: &Context<'_>,
    file: Value<'_, File>,
    numbers: &NumericTable,
    own: &str,
    dimension: Dimension,
) -> Result<Vec<(f64, f64)>> {
    for [one, other] in [[own, "value"], ["energy", "value"], ["density", "power"]] {
        require!(
            !(numbers.has(one) && numbers.has(other)),
            "{} has both `{other}` and `{one}`",
            numbers.path().display()
        );
    }
    let values = match numbers.has("energy") {
        true => Wavelengths::of(numbers)?.0,
        false => {
            let name = if numbers.has(own) { own } else { "value" };
            numbers.finite(name, numbers.quantity(name, dimension, None)?)?
        }
    };
    // Only the shape counts, so the density may have any unit.
    let name = if numbers.has("power") { "power" } else { "density" };
    let (title, unit) = (numbers.title(name), Unit::si(Dimension::NUMBER));
    let mut points =
        Vec::from_iter(values.into_iter().zip(read_measured(context, file, numbers, name, unit)?));
    if points.is_sorted_by(|a, b| a.0 > b.0) {
        points.reverse();
    }
    let is_power = dimension == Dimension::LENGTH && (name == "power" || title.contains('W'));
    let is_per = |units: &[&str]| {
        title.split(|own: char| !own.is_alphabetic()).any(|own| units.contains(&own))
    };
    let is_per_energy =
        is_per(&["eV"]) || (numbers.has("energy") && !is_per(&["nm", "um", "µm", "μm"]));
    // Photons per wavelength are the power times λ, and what is given per energy over λ².
    let exponent =
        i32::from(is_power) - 2 * i32::from(is_per_energy && dimension == Dimension::LENGTH);
    Ok(if exponent == 0 { points } else { weighted(&points, exponent) })
}

/// A linear density times a power of the wavelength. That is no longer linear, so rows are added.
fn weighted(points: &[(f64, f64)], exponent: i32) -> Vec<(f64, f64)> {
    let between = points.array_windows().flat_map(|&[(from, first), (to, last)]| {
        let count = (200.0 * (to / from).ln()).clamp(1.0, 1000.0) as usize;
        (0..count)
            .map(move |n| n as f64 / count as f64)
            .map(move |share| (from + share * (to - from), first + share * (last - first)))
    });
    between
        .chain(points.last().copied())
        .map(|(at, density)| (at, density * (at / 500e-9).powi(exponent)))
        .collect()
}
