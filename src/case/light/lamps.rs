//! The keys of a lamp that take more than a number: its angular profile, its pattern and its aperture.

use super::measured::read_measured;
use crate::case::context::{ArrayInput, Context, Input};
use crate::case::definition::{File, Pairs, Quantity, Value, Vector, either, table};
use crate::error::Result;
use crate::io::input;
use crate::io::npz::Npy;
use crate::io::table::TableSpec;
use crate::photon::{AngularProfile, Pattern};
use crate::setup::require_at;
use crate::text::figure;
use crate::units::{Dimension, Unit};

table! {
    /// A lamp's intensity by direction, in a file.
    ProfileFile as "profile_file" {
        /// An IES file, or a table with the columns `angle` and `intensity`.
        required file: File,
        /// The titles of that table's columns in order, in place of its header.
        optional columns: [String],
    }
}

either! {
    /// A [`ProfileFile`], or [`Pairs`] of a polar angle and an intensity.
    Profile, ProfileForm { File(ProfileFile), Tabulated(Pairs) }, list of Vector
}

pub(super) fn read_profile(
    context: &Context<'_>,
    value: Value<'_, Profile>,
) -> Result<AngularProfile> {
    let table = match value.form() {
        ProfileForm::File(table) => table.table()?,
        ProfileForm::Tabulated(rows) => {
            let rows = rows.each(|row| row.pair(Dimension::ANGLE, Dimension::NUMBER))?;
            return value.location.wrap(AngularProfile::table(rows));
        }
    };
    let file = table.file()?;
    let is_ies = input::extension(file.label().as_ref()) == "ies";
    if let Some(Input::File(path)) = is_ies.then(|| context.input(file)).transpose()? {
        table.columns().forbid("an IES file has no columns")?;
        let profile =
            context.once(file.location, || file.location.wrap(AngularProfile::read_ies(&path)))?;
        context.fact("profile", format!("{}: {} lm", file.label(), figure(profile.flux())));
        return Ok(profile);
    }
    let expected = TableSpec::columns(&["angle", "intensity"]).in_any_unit(&["intensity"]);
    let numbers = context.titled_table(value.location, file, table.columns(), expected)?;
    require_at!(
        file,
        !numbers.has("angle") || numbers.unit("angle").is_some(),
        "put the unit of `angle` in the header or in `columns`, as in `angle (deg)`"
    );
    let read = || {
        let angles = numbers.finite("angle", numbers.quantity("angle", Dimension::ANGLE, None)?)?;
        let unit = Unit::si(Dimension::NUMBER);
        let intensities = read_measured(context, file, &numbers, "intensity", unit)?;
        AngularProfile::table(angles.into_iter().zip(intensities))
    };
    file.location.wrap(read())
}

pub(super) fn read_pattern(context: &Context<'_>, file: Value<'_, File>) -> Result<Pattern> {
    context.once(file.location, || {
        let values = match context.array(file)? {
            ArrayInput::File(path) => {
                file.location.wrap(Npy::read(&path).and_then(|own| own.numbers()))?.into_shared()
            }
            ArrayInput::Inline(array) => array,
        };
        let axes = values.ndim();
        let flat =
            |_| file.location.error(format_args!("a pattern has two axes, and this array {axes}"));
        file.location.wrap(Pattern::new(&values.into_dimensionality().map_err(flat)?))
    })
}

/// That of a fibre or of a detector.
pub(super) fn read_aperture(context: &Context<'_>, value: Value<'_, Quantity>) -> Result<f64> {
    let aperture = value.positive(Dimension::NUMBER)?;
    if aperture > 1.0 {
        context.warn(value.location, "it is over 1, which takes in all directions in air");
    }
    Ok(aperture)
}
