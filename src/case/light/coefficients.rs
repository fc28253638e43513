//! A material's table: its own properties, and the coefficients that tissue optics publishes.

use super::measured::read_measured;
use super::spectra::spectral_table;
use super::wavelengths::Wavelengths;
use crate::case::context::{Context, TableFile, length_unit};
use crate::case::definition::Table;
use crate::error::{Result, require};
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
            let values = || match name == "k" || COEFFICIENTS.contains(&name) {
                true => read_measured(context, file, &numbers, name, unit),
                false => numbers.measured(name, unit),
            };
            let pairs =
                |values: Vec<f64>| Vec::from_iter(wavelengths.0.iter().copied().zip(values));
            numbers.has(name).then(|| values().map(pairs)).transpose()
        };
        let number = |name| points(name, Unit::si(Dimension::NUMBER));
        let coefficient = |name| {
            let scale = if numbers.unit(name).is_some() { 1.0 } else { length.to_si(1.0) };
            let scaled =
                |own: Vec<(f64, f64)>| Vec::from_iter(own.iter().map(|own| (own.0, own.1 / scale)));
            points(name, Unit::si(per_length)).map(|own| own.map(scaled))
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
