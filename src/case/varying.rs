//! Values that may be a formula or a table in time.

use super::context::Context;
use super::definition::{File, List, Pairs, Quantity, Table, Value, Vector, either, table};
use crate::Formula;
use crate::error::{Result, invalid};
use crate::io::limits::TIME_TABLE_ROWS;
use crate::io::table::TableSpec;
use crate::setup::flow::FlowGrid;
use crate::setup::require_at;
use crate::text::figure;
use crate::units::{Dimension, Unit};

table! {
    /// A table in time, which is interpolated linearly.
    TimeTable as "time_table" {
        /// Pairs of a time and a value.
        optional rows: Pairs,
        /// In their place, a text, Parquet or .npz file with the columns `time` and `value`.
        optional file: File,
        /// The unit of the file's values, where its header has none.
        optional unit: String,
        /// The titles of the file's columns in order, in place of its header, such as "time (ms)". The
        /// title "-" skips a column.
        optional columns: [String],
        /// Whether it starts again after its last row.
        optional repeat: bool = false,
        /// The time after which it starts again, if that is longer than its rows.
        optional period: Quantity,
    }
}

either! {
    /// A [`Quantity`], [`Pairs`] of a time and a value, or a [`TimeTable`].
    Varying as "varying", VaryingForm { Formula(Quantity), Rows(Pairs), Table(TimeTable) }, list of Vector
}

/// A [`Varying`] for each axis.
pub type VaryingVector = List<Varying>;

/// The last row of a table that repeats may differ from the first by this share of its range.
const SEAM: f64 = 0.05;

impl<'a> Value<'a, Varying> {
    /// A formula in SI that may use these variables, of which one is `t`.
    pub fn formula(
        self,
        context: &Context<'_>,
        dimension: Dimension,
        variables: &[&str],
    ) -> Result<Formula> {
        match self.form() {
            VaryingForm::Formula(value) => value.formula(dimension, variables).map_err(|error| {
                let is_file =
                    |text: &&str| [".csv", ".txt", ".dat"].iter().any(|own| text.ends_with(own));
                let advice = |file| {
                    value
                        .location
                        .error(format_args!("for a table in time, write `{{ file = {file:?} }}`"))
                };
                value.text().ok().filter(is_file).map_or(error, advice)
            }),
            VaryingForm::Rows(rows) => {
                self.location.wrap(Formula::table(&read_rows(rows, dimension)?))
            }
            VaryingForm::Table(table) => read_table(context, table.table()?, dimension),
        }
    }

    /// The value, or that of its first row, which shows the unit in which it is written.
    pub fn first(self) -> Option<Value<'a, Quantity>> {
        let rows = match self.form() {
            VaryingForm::Formula(value) => return Some(value),
            VaryingForm::Rows(rows) => rows,
            VaryingForm::Table(table) => table.unchecked().rows().get()?,
        };
        rows.list().ok()?.first()?.list().ok()?.get(1).copied()
    }
}

impl Value<'_, TimeTable> {
    /// Whether a table that could be of another kind is one in time.
    pub fn is_in_time(self) -> bool {
        self.unchecked().rows().is_given() || self.unchecked().file().is_given()
    }
}

impl Value<'_, VaryingVector> {
    /// A formula of the coordinates, of time and of `more` variables for each component.
    pub fn formulas_on(
        self,
        context: &Context<'_>,
        grid: &FlowGrid,
        dimension: Dimension,
        more: &[&str],
    ) -> Result<Vec<Formula>> {
        let variables = grid.variables(&[&["t"], more].concat());
        let components = self.components(grid.dimensions()..=grid.dimensions())?;
        components.iter().map(|own| own.formula(context, dimension, &variables)).collect()
    }
}

fn read_rows(rows: Value<'_, Pairs>, dimension: Dimension) -> Result<Vec<[f64; 2]>> {
    rows.each(|row| row.pair(Dimension::TIME, dimension).map(Into::into))
}

fn read_table(
    context: &Context<'_>,
    table: Table<'_, TimeTable>,
    dimension: Dimension,
) -> Result<Formula> {
    let rows = match table.rows().get() {
        Some(rows) => {
            table.file().forbid("give `rows` or a `file`, not both")?;
            let reason = "this is for a `file`; each of the `rows` has its own units";
            table.unit().forbid(reason).and(table.columns().forbid(reason))?;
            read_rows(rows, dimension)?
        }
        None => read_file(context, table, dimension)?,
    };
    let period = table.period().read(|time| time.positive(Dimension::TIME))?;
    let repeats = table.repeat().value(Value::boolean)?;
    require_at!(
        table,
        repeats || period.is_none() || !table.repeat().is_given(),
        "a table with a `period` repeats; remove one of the two keys"
    );
    let once = table.location.wrap(Formula::table(&rows))?;
    let ([start, first], [end, last]) = (rows[0], rows[rows.len() - 1]);
    let Some(period) = period.or(repeats.then_some(end - start)) else { return Ok(once) };
    let range = rows.iter().map(|row| (row[1] - first).abs()).fold(0.0, f64::max);
    if period <= end - start && (last - first).abs() > SEAM * range {
        let [first, last] = [first, last].map(figure);
        context.warn(table.location, format_args!("it jumps from {last} back to {first} each time it repeats; end it with its first value, or give a longer `period`"));
    }
    table.location.wrap(Formula::repeating_table(&rows, period))
}

fn read_file(
    context: &Context<'_>,
    table: Table<'_, TimeTable>,
    dimension: Dimension,
) -> Result<Vec<[f64; 2]>> {
    require_at!(table, table.file().is_given(), "a table in time needs its `rows` or a `file`");
    // The column of the values may have the name of the key, such as `flow_rate`.
    let key =
        table.location.key.rsplit('.').next().filter(|own| !own.contains('[')).unwrap_or("value");
    let (file, names) = (table.file().need()?, ["time", "t", "value", key]);
    let expected = TableSpec::columns(&names).max_rows(TIME_TABLE_ROWS);
    let numbers = context.titled_table(table.location, file, table.columns(), expected)?;
    let found =
        |usual, other| if numbers.has(other) && !numbers.has(usual) { other } else { usual };
    let (time, value) = (found("time", "t"), found("value", key));
    let unit = table.unit().read(|unit| unit.unit(dimension))?;
    if numbers.unit(value).is_some_and(|own| Some(own) != unit) {
        table.unit().forbid("the file's header has another unit; remove this")?;
    }
    let read = || {
        let times = numbers.finite(time, numbers.quantity(time, Dimension::TIME, None)?)?;
        let values = numbers.measured(value, unit.unwrap_or(Unit::si(dimension)))?;
        if let Some(row) = times.array_windows().position(|[first, next]| next <= first) {
            let [first, next] = [times[row], times[row + 1]];
            let cause = invalid!("the times must rise, and {next:?} s follows {first:?} s");
            return Err(numbers.at_row(row + 1, cause));
        }
        Ok(times.into_iter().zip(numbers.finite(value, values)?).map(Into::into).collect())
    };
    file.location.wrap(read())
}
