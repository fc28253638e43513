//! Optical properties by wavelength, which have the same form for materials and surfaces.

use super::distribution::{Distribution, read_distribution};
use crate::case::context::{Context, TableFile, length_unit};
use crate::case::definition::{File, Key, Pairs, Quantity, Table, Value, Vector, either, table};
use crate::error::{Result, invalid};
use crate::io::table::{NumericTable, TableSpec};
use crate::photon;
use crate::setup::require_at;
use crate::text::figure;
use crate::units::{Dimension, Unit};

either! {
    /// A constant, or [`Pairs`] of a wavelength and a value.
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
                Ok((wavelength.quantity(Dimension::LENGTH)?, read(value)?))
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

/// Reads the properties for which the file has a column.
pub(super) fn read_columns<const N: usize>(
    context: &Context<'_>,
    table: Table<'_, TableFile>,
    properties: [Property<'_>; N],
) -> Result<[Option<photon::Spectrum>; N]> {
    let (file, names) = (table.file()?, properties.map(|own| own.0.name));
    let numbers =
        context.numeric_table(file, TableSpec::columns(&[&["wavelength"], &names[..]].concat()))?;
    require_at!(
        file,
        names.iter().any(|name| numbers.has(name)),
        "the file has none of the columns `{}`",
        names.join("`, `")
    );
    let lengths = properties.iter().filter(|own| own.1 == Dimension::LENGTH).map(|own| own.0.name);
    let length = length_unit(table, &numbers, &lengths.collect::<Vec<_>>())?;
    let mut spectra = [const { None }; N];
    for (spectrum, (Key { name, .. }, dimension)) in spectra.iter_mut().zip(properties) {
        let unit = if dimension == Dimension::LENGTH { length } else { Unit::si(dimension) };
        let column = numbers.has(name).then(|| column(&numbers, name, unit));
        *spectrum = file.location.wrap(column.transpose())?;
    }
    Ok(spectra)
}

pub(super) fn read_wavelengths(numbers: &NumericTable) -> Result<Vec<f64>> {
    let wavelengths = numbers.measured("wavelength", Unit::parse("nm")?)?;
    // Without a unit, a value below 1 nm is more likely to be in µm or m than to mean X-rays.
    let shortest = if numbers.unit("wavelength").is_some() { 1e-12 } else { 1e-9 };
    if let Some(row) = wavelengths.iter().position(|length| !(shortest..=0.01).contains(length)) {
        let nanometres = figure(wavelengths[row] * 1e9);
        return Err(numbers.at_row(row, invalid!("{nanometres} nm is not a wavelength of light; put its unit in the header, as in `wavelength (um)`")));
    }
    Ok(wavelengths)
}

fn column(numbers: &NumericTable, name: &str, unit: Unit) -> Result<photon::Spectrum> {
    let wavelengths = read_wavelengths(numbers)?;
    let table = photon::Spectrum::table(wavelengths.into_iter().zip(numbers.measured(name, unit)?));
    table.map_err(|error| error.within(numbers.path().display()))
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
