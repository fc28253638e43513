//! Columns of measurements, whose noise may take them a little below zero.

use crate::case::context::Context;
use crate::case::definition::{File, Value};
use crate::error::{Result, invalid};
use crate::io::table::NumericTable;
use crate::units::Unit;

/// A negative value counts as 0, with a warning.
pub(super) fn read_measured(
    context: &Context<'_>,
    file: Value<'_, File>,
    numbers: &NumericTable,
    name: &str,
    assumed: Unit,
) -> Result<Vec<f64>> {
    let values = numbers.finite(name, numbers.measured(name, assumed)?)?;
    if let Some(row) = values.iter().position(|&own| own < 0.0) {
        let warning = numbers.at_row(row, invalid!("`{name}` is negative, and counts as 0"));
        context.warn(file.location, warning);
    }
    Ok(values.into_iter().map(|own| own.max(0.0)).collect())
}
