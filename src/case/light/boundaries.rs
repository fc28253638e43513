//! The keys of a `[surface.*]` that has one of Geant4's types.

use super::spectra::{Spectrum, read_spectrum};
use super::wavelengths::{SPECTRAL_COLUMNS, Wavelengths};
use crate::case::context::Context;
use crate::case::definition::{File, List, Quantity, Value, either, table, words};
use crate::error::Result;
use crate::io::table::TableSpec;
use crate::photon::{self, Paint};
use crate::setup::require_at;
use crate::units::{Dimension, Unit};

words! {
    /// The `type` of a surface.
    SurfaceKind {
        /// Geant4's `dielectric_dielectric`, polished or ground.
        Dielectric = "dielectric",
        /// Geant4's `dielectric_metal`.
        Metal = "metal",
        /// Paint that lies right on the face.
        FrontPaint = "front_paint",
        /// Paint or a wrapping behind a gap.
        BackPaint = "back_paint",
        /// A coating in which light interferes.
        ThinFilm = "thin_film",
        /// A filter with a table by wavelength and angle.
        Dichroic = "dichroic",
    }
}

words!(impl Paint { Specular = "specular", Diffuse = "diffuse" });

table! {
    /// A ground finish in the UNIFIED model. What its three shares leave over is reflected by
    /// Lambert's law.
    Unified as "unified" {
        /// The standard deviation of the angle between a facet and the face.
        optional sigma_alpha: Quantity = 0.0,
        /// The share of the specular spike, which the face reflects as a flat mirror.
        optional spike: Spectrum,
        /// The share of the specular lobe, which the facets reflect.
        optional lobe: Spectrum,
        /// The share that goes back the way it came.
        optional backscatter: Spectrum,
    }
}

table! {
    /// A ground finish in the GLISUR model.
    Glisur as "glisur" {
        /// From 0 for the roughest to 1 for a polished face.
        required polish: Quantity,
    }
}

table! {
    /// A dichroic filter's transmittance at one angle of incidence.
    FilterAngle as "filter_angle" {
        /// The angle from the normal.
        required angle: Quantity,
        /// The probability that a photon passes.
        required transmittance: Spectrum,
    }
}

table! {
    /// A dichroic filter's table in a file.
    FilterFile as "filter_file" {
        /// A table with the columns `wavelength`, `angle` and `transmittance`.
        required file: File,
        /// The titles of its columns in order, in place of its header.
        optional columns: [String],
    }
}

either! {
    /// A [`FilterFile`], or a [`List`] of [`FilterAngle`]s.
    Filter, FilterForm { File(FilterFile), Listed(List<FilterAngle>) }, list of FilterAngle
}

pub(super) fn read_number(value: Value<'_, Spectrum>) -> Result<photon::Spectrum> {
    read_spectrum(value, Dimension::NUMBER)
}

pub(super) fn read_unified(
    context: &Context<'_>,
    value: Value<'_, Unified>,
) -> Result<photon::Unified> {
    let table = value.table()?;
    let [spike, lobe, backscatter] = [table.spike(), table.lobe(), table.backscatter()]
        .map(|key| key.read(read_number).map(|own| own.unwrap_or(0.0.into())));
    let sigma_alpha = table.sigma_alpha().value(|own| own.quantity(Dimension::ANGLE))?;
    if sigma_alpha > std::f64::consts::FRAC_PI_2 {
        let warning = "`sigma_alpha` is more than a right angle; a bare number is in radians";
        context.warn(value.location, warning);
    }
    let finish = photon::Unified::new(sigma_alpha);
    Ok(finish.spike(spike?).lobe(lobe?).backscatter(backscatter?))
}

/// Pairs of an angle and the transmittance there.
pub(super) fn read_filter(
    context: &Context<'_>,
    value: Value<'_, Filter>,
) -> Result<Vec<(f64, photon::Spectrum)>> {
    let table = match value.form() {
        FilterForm::File(table) => table.table()?,
        FilterForm::Listed(rows) => {
            return rows.each(|row| {
                let row = row.table()?;
                Ok((row.angle()?.quantity(Dimension::ANGLE)?, read_number(row.transmittance()?)?))
            });
        }
    };
    let (file, known) =
        (table.file()?, [&SPECTRAL_COLUMNS[..], &["angle", "transmittance"]].concat());
    let numbers =
        context.titled_table(table.location, file, table.columns(), TableSpec::columns(&known))?;
    require_at!(
        file,
        !numbers.has("angle") || numbers.unit("angle").is_some(),
        "put the unit of `angle` in the header, as in `angle (deg)`"
    );
    let read = || {
        let angles = numbers.quantity("angle", Dimension::ANGLE, None)?;
        let values = numbers.measured("transmittance", Unit::si(Dimension::NUMBER))?;
        let mut rows = Vec::from_iter(
            angles.into_iter().zip(Wavelengths::of(&numbers)?.0.into_iter().zip(values)),
        );
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let spectrum = |rows: &[(f64, (f64, f64))]| {
            let table = photon::Spectrum::table(rows.iter().map(|row| row.1));
            let place = format_args!("at {} deg", crate::text::figure(rows[0].0.to_degrees()));
            Ok((rows[0].0, table.map_err(|error| error.within(place))?))
        };
        rows.chunk_by(|a, b| a.0 == b.0).map(spectrum).collect()
    };
    file.location.wrap(read())
}
