//! Optical properties by wavelength, which have the same form for materials and surfaces.

use std::sync::Arc;

use super::distribution::{Distribution, read_distribution};
use super::wavelengths::{SPECTRAL_COLUMNS, Wavelengths, read_wavelength};
use crate::case::context::{Context, TableFile, length_unit};
use crate::case::definition::{File, Key, Pairs, Quantity, Table, Value, Vector, either, table};
use crate::error::Result;
use crate::io::table::{NumericTable, TableSpec};
use crate::photon;
use crate::setup::require_at;
use crate::units::{Dimension, Unit};

either! {
    /// A constant, or [`Pairs`] of a wavelength or a photon energy, and a value.
    Spectrum as "spectrum", SpectrumForm { Constant(Quantity), Tabulated(Pairs) }, list of Vector
}

table! {
    /// Wavelength shifting: light that is absorbed and emitted again.
    Reemission as "reemission" {
        /// The probability that an absorbed photon is emitted again, which is the quantum yield.
        required probability: Spectrum,
        /// The emission spectrum.
        required wavelength: Distribution,
        /// The delay before the emission.
        optional delay: Distribution,
        /// In a material, the shifter's own mean free path. It then re-emits only what it absorbs
        /// itself.
        optional absorption_length: Spectrum,
        /// Whether a photon may gain energy. If not, it takes only a longer wavelength.
        optional anti_stokes: bool = true,
    }
}

/// A key that may also be a column of a file, and the dimension of its values.
pub(super) type Property<'a> = (Key<'a, Spectrum>, Dimension);

pub(super) fn read_spectrum(
    value: Value<'_, Spectrum>,
    dimension: Dimension,
) -> Result<photon::Spectrum> {
    let read = |value: Value<'_, Quantity>| match value.is_infinity() {
        true if dimension == Dimension::LENGTH => Ok(f64::INFINITY),
        _ => value.quantity(dimension),
    };
    match value.form() {
        SpectrumForm::Constant(constant) => read(constant).map(photon::Spectrum::from),
        SpectrumForm::Tabulated(rows) => {
            let rows = rows.each(|row| {
                let [wavelength, value] = row.array()?;
                Ok((read_wavelength(wavelength)?, read(value)?))
            })?;
            value.location.wrap(photon::Spectrum::table(rows))
        }
    }
}

/// A property from its column of a file, or else from its key.
pub(super) fn read_property(
    (key, dimension): Property<'_>,
    column: Option<photon::Spectrum>,
) -> Result<Option<photon::Spectrum>> {
    match column {
        Some(_) => key.forbid("this is a column of the table too; give it once").map(|()| column),
        None => key.read(|value| read_spectrum(value, dimension)),
    }
}

/// Whether a file's name is that of one from refractiveindex.info.
pub(super) fn is_yaml(file: Value<'_, File>) -> bool {
    ["yml", "yaml"].contains(&crate::io::input::extension(file.label().as_ref()).as_str())
}

/// A table by wavelength or photon energy, which has some of these columns.
pub(super) fn spectral_table(
    context: &Context<'_>,
    table: Table<'_, TableFile>,
    names: &[&str],
) -> Result<Arc<NumericTable>> {
    let (file, known) = (table.file()?, [&SPECTRAL_COLUMNS[..], names].concat());
    let numbers =
        context.titled_table(table.location, file, table.columns(), TableSpec::columns(&known))?;
    require_at!(
        file,
        names.iter().any(|name| numbers.has(name)),
        "the file has none of the columns `{}`",
        names.join("`, `")
    );
    Ok(numbers)
}

/// Reads the probabilities for which the file has a column.
pub(super) fn read_columns<const N: usize>(
    context: &Context<'_>,
    table: Table<'_, TableFile>,
    names: [&str; N],
) -> Result<[Option<photon::Spectrum>; N]> {
    let (file, numbers) = (table.file()?, spectral_table(context, table, &names)?);
    length_unit(table, &numbers, &[])?;
    let wavelengths = file.location.wrap(Wavelengths::of(&numbers))?;
    let mut spectra = [const { None }; N];
    for (spectrum, name) in spectra.iter_mut().zip(names).filter(|own| numbers.has(own.1)) {
        let points =
            file.location.wrap(wavelengths.with(&numbers, name, Unit::si(Dimension::NUMBER)))?;
        let table =
            photon::Spectrum::table(points).map_err(|error| error.within(numbers.path().display()));
        *spectrum = Some(file.location.wrap(table)?);
    }
    Ok(spectra)
}

pub(super) fn read_delay(
    context: &Context<'_>,
    key: Key<'_, Distribution>,
) -> Result<photon::Distribution> {
    let delay = key.read(|value| read_distribution(context, value, Dimension::TIME))?;
    Ok(delay.unwrap_or(0.0.into()))
}

pub(super) fn read_reemission(
    context: &Context<'_>,
    value: Value<'_, Reemission>,
) -> Result<photon::Reemission> {
    let table = value.table()?;
    let wavelength = read_distribution(context, table.wavelength()?, Dimension::LENGTH)?;
    let probability = read_spectrum(table.probability()?, Dimension::NUMBER)?;
    let reemission = photon::Reemission::new(probability, wavelength)
        .delay(read_delay(context, table.delay())?)
        .anti_stokes(table.anti_stokes().value(Value::boolean)?);
    let length = table.absorption_length().read(|own| read_spectrum(own, Dimension::LENGTH))?;
    Ok(length.into_iter().fold(reemission, photon::Reemission::absorption_length))
}
