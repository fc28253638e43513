//! A material's table: its own properties, and the coefficients that tissue optics publishes.

use super::spectra::spectral_table;
use super::wavelengths::Wavelengths;
use crate::case::context::{Context, TableFile, length_unit};
use crate::case::definition::Table;
use crate::error::{Result, invalid, require};
use crate::io::table::NumericTable;
use crate::photon::Spectrum;
use crate::units::{Dimension, Unit};

const LENGTHS: [&str; 2] = ["absorption_length", "rayleigh_length"];
const COEFFICIENTS: [&str; 3] = ["mua", "mus", "musp"];
const NUMBERS: [&str; 4] = ["refractive_index", "n", "k", "g"];

/// What a file gives of a material.
#[derive(Default)]
pub(super) struct MaterialColumns {
    /// The refractive index, the absorption length and the Rayleigh length.
    pub properties: [Option<Spectrum>; 3],
    pub scattering: Option<Scatterings>,
    pub anisotropy: Option<Spectrum>,
}

/// The scattering coefficient at each wavelength of a file.
pub(super) struct Scatterings {
    points: Vec<(f64, f64)>,
    /// Whether it is the reduced one, which is that times 1 − g.
    pub is_reduced: bool,
}

impl Scatterings {
    pub fn lengths(self, anisotropy: impl Fn(f64) -> f64) -> Result<Spectrum> {
        let factor = |at| if self.is_reduced { 1.0 - anisotropy(at) } else { 1.0 };
        Spectrum::of_coefficients(self.points.iter().map(|&(at, value)| (at, value / factor(at))))
    }
}

pub(super) fn read_material_columns(
    context: &Context<'_>,
    table: Table<'_, TableFile>,
) -> Result<MaterialColumns> {
    let (file, numbers) = (
        table.file()?,
        spectral_table(context, table, &[&NUMBERS[..], &LENGTHS, &COEFFICIENTS].concat())?,
    );
    let length = length_unit(table, &numbers, &[&LENGTHS[..], &COEFFICIENTS].concat())?;
    let per_length = Dimension::NUMBER.times(Dimension::LENGTH, -1);
    let read = || {
        for rivals in
            [&["refractive_index", "n"][..], &["absorption_length", "mua", "k"], &["mus", "musp"]]
        {
            let given = Vec::from_iter(rivals.iter().copied().filter(|name| numbers.has(name)));
            require!(
                given.len() < 2,
                "`{}` give one property; keep one, and title the others \"-\" in `columns`",
                given.join("` and `")
            );
        }
        let wavelengths = Wavelengths::of(&numbers)?;
        let points = |name: &str, unit| {
            numbers.has(name).then(|| wavelengths.with(&numbers, name, unit)).transpose()
        };
        let number = |name| points(name, Unit::si(Dimension::NUMBER));
        let coefficient =
            |name| {
                let own = points(name, Unit::si(per_length))?;
                let scale = if numbers.unit(name).is_some() { 1.0 } else { length.to_si(1.0) };
                own.iter().try_for_each(|own| {
                    review(&numbers, name, own, |warning| context.warn(file.location, warning))
                })?;
                Ok::<_, crate::Error>(own.map(|own| {
                    Vec::from_iter(own.into_iter().map(|(at, value)| (at, value / scale)))
                }))
            };
        let (index, absorption) =
            (number("n")?.or(number("refractive_index")?), points(LENGTHS[0], length)?);
        let absorption = (absorption
            .map(Spectrum::table)
            .or(coefficient("mua")?.map(Spectrum::of_coefficients)))
        .or(number("k")?.map(Spectrum::of_k));
        let rayleigh = points(LENGTHS[1], length)?.map(Spectrum::table);
        let scattering = coefficient("mus")?.or(coefficient("musp")?);
        Ok(MaterialColumns {
            properties: [
                index.map(Spectrum::table).transpose()?,
                absorption.transpose()?,
                rayleigh.transpose()?,
            ],
            scattering: scattering
                .map(|points| Scatterings { points, is_reduced: numbers.has("musp") }),
            anisotropy: number("g")?.map(Spectrum::table).transpose()?,
        })
    };
    file.location.wrap(read())
}

/// A measured coefficient may be a little below zero.
fn review(
    numbers: &NumericTable,
    name: &str,
    points: &[(f64, f64)],
    warn: impl Fn(String),
) -> Result<()> {
    if let Some(row) = points.iter().position(|own| own.1.is_infinite()) {
        return Err(numbers.at_row(row, invalid!("`{name}` is infinite")));
    }
    let negative = points.iter().position(|own| own.1 < 0.0);
    negative.into_iter().for_each(|row| {
        warn(numbers.at_row(row, invalid!("`{name}` is negative, and counts as 0")).to_string())
    });
    Ok(())
}
