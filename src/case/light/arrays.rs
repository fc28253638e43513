//! `[field.*]`: the user's arrays, and the other variables that the formulas of materials may use.

use ndarray::ArrayD;

use crate::Formula;
use crate::case::context::{ArrayInput, Context};
use crate::case::definition::{File, Value, Vector, table};
use crate::error::Result;
use crate::io::input;
use crate::io::limits::DATA_BYTES;
use crate::io::npz::{Npy, NpzReader};
use crate::setup::flow::FlowSetup;
use crate::setup::light::UserField;
use crate::setup::require_at;

table! {
    /// Values on a grid, for the formulas of materials.
    Field as "field" {
        /// An .npy or .npz file, indexed by x, y and z.
        required file: File,
        /// The array's name in an .npz file, which by default is the field's name.
        optional array: String,
        /// The lowest corner of its cells.
        required from: Vector,
        /// The highest corner of its cells.
        required to: Vector,
    }
}

/// The variables of materials' formulas, each with a typical value. The coordinates come first.
pub(super) struct Variables(Vec<(String, f64)>);

impl Variables {
    /// The coordinates, and the fields of the flow if there is one.
    pub fn new(flow: Option<&FlowSetup>) -> Self {
        let middle = flow.map_or([0.0; 3], |flow| flow.grid.middle());
        let mut all: Vec<(&str, f64)> = ["x", "y", "z"].into_iter().zip(middle).collect();
        if let Some(FlowSetup { grid, scalars, .. }) = flow {
            all.extend(["ux", "uy", "uz"][..grid.dimensions()].iter().map(|&name| (name, 0.0)));
            all.push(("p", grid.scales.reference_pressure()));
            all.extend(scalars.iter().map(|scalar| (scalar.name.as_str(), scalar.reference)));
        }
        Self(all.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    pub fn add(&mut self, field: &UserField) {
        self.0.push((field.name.clone(), crate::field::Field::offset_for(&field.values)));
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.iter().map(|variable| variable.0.as_str()).collect()
    }

    /// A formula's value where each variable has its typical one.
    pub fn typical(&self, formula: &Formula) -> Option<f64> {
        let typical = |name: &str| self.0.iter().find(|own| own.0 == name).map_or(0.0, |own| own.1);
        formula.remapped(|name| (0.0, typical(name))).constant()
    }
}

pub(super) fn read_field(
    context: &Context<'_>,
    name: &str,
    value: Value<'_, Field>,
    taken: &Variables,
) -> Result<UserField> {
    let table = value.table()?;
    let is_free = Formula::parse(name).is_err() && !taken.names().contains(&name);
    let is_word = Formula::parse_with(name, &[name]).is_ok_and(|own| own.fields().eq([name]));
    require_at!(
        value,
        is_free && is_word,
        "a field's name must consist of letters, digits and `_`, and must not already have a meaning in formulas"
    );
    let file = table.file()?;
    let is_alone = || table.array().forbid("only an .npz file has several arrays");
    let read = || match context.array(file)? {
        ArrayInput::File(path) if input::extension(&path) == "npz" => {
            let array = table.array().or(name, Value::text)?;
            let values =
                NpzReader::open(&path).and_then(|mut all| all.npy(array, DATA_BYTES)?.numbers());
            file.location.wrap(values).map(ArrayD::into_shared)
        }
        ArrayInput::File(path) => {
            let values = is_alone().map(|()| Npy::read(&path).and_then(|own| own.numbers()))?;
            file.location.wrap(values).map(ArrayD::into_shared)
        }
        ArrayInput::Inline(array) => is_alone().map(|()| array),
    };
    let values = context.once(value.location, read)?;
    let axes = values.ndim();
    let flat =
        |_| file.location.error(format_args!("a field has three axes, and this array {axes}"));
    Ok(UserField {
        name: name.to_owned(),
        location: value.location.clone(),
        corners: [table.from()?.point()?, table.to()?.point()?],
        values: values.into_dimensionality().map_err(flat)?,
    })
}
