//! Reads tables of numbers with named columns from CSV, Parquet and `.npz` files.

mod arrays;
mod arrow;
mod csv;
mod decimals;
mod geant4;
mod header;
mod layout;
mod parquet;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use ndarray::{ArcArray, IxDyn};

use crate::error::{Error, Result, invalid, require};
use crate::io::columns::Columns;
use crate::io::input::{self, Warn};
use crate::units::{Dimension, Unit};
use header::Column;
pub(crate) use header::TableSpec;

/// In tables of up to this many rows, an SI prefix is applied to the decimal exponent. That is
/// slower than multiplying, but the 300 nm at the end of a table is then exactly a source's `"300
/// nm"`.
const EXACT_ROWS: usize = 20_000;

/// A table of numbers with named columns of equal length.
pub(crate) struct NumericTable {
    path: PathBuf,
    columns: Vec<Column>,
    /// The line number of each row. It is empty for a binary file.
    lines: Vec<u64>,
}

impl NumericTable {
    /// Reads a table. The file is CSV unless its extension is `.parquet` or `.npz`.
    pub fn read(path: &Path, expected: TableSpec<'_>, warn: Warn<'_>) -> Result<Self> {
        let (columns, lines) = match input::extension(path).as_str() {
            "parquet" | "npz" if expected.titles.is_some() => {
                return Err(invalid!("{} names its own columns; remove `columns`", path.display()));
            }
            "parquet" => (parquet::read(path, expected, warn)?, Vec::new()),
            "npz" => (arrays::read_npz(path, expected)?, Vec::new()),
            "xlsx" | "xls" | "ods" => {
                return Err(invalid!("{}: save the sheet as CSV", path.display()));
            }
            // Whatever its name, a file that can be read as text is a table.
            other @ ("arrow" | "feather" | "gz" | "h5" | "hdf5" | "mat" | "npy" | "pq" | "root"
            | "zip") => {
                input::open(path)?;
                csv::read(path, expected, warn).map_err(|_| {
                    invalid!("{}: a table is a text, .parquet or .npz file, and no .{other} file; save it as one of those", path.display())
                })?
            }
            _ => csv::read(path, expected, warn)?,
        };
        Self::checked(path, columns, lines, expected)
    }

    /// The same for a table in memory, which messages call by this name.
    pub fn of_columns(name: &str, given: &Columns, expected: TableSpec<'_>) -> Result<Self> {
        let (path, mut columns) = (Path::new(name), Vec::new());
        expected.check_rows(path, given.rows())?;
        for (title, values) in given.iter() {
            let column = expected.column(title).map_err(|error| error.within(name))?;
            columns.extend(column.map(|column| Column { values: values.to_vec(), ..column }));
        }
        Self::checked(path, columns, Vec::new(), expected)
    }

    /// The same for a matrix whose columns the user has given titles.
    pub fn of_matrix(
        name: &str,
        matrix: &ArcArray<f64, IxDyn>,
        expected: TableSpec<'_>,
    ) -> Result<Self> {
        let titles = expected.titles.unwrap_or_default();
        require!(
            matches!(matrix.shape(), [_, count] if *count == titles.len()),
            "`columns` names {} columns, and {name} has the shape {:?}",
            titles.len(),
            matrix.shape()
        );
        let all = titles.iter().zip(matrix.columns()).filter(|own| *own.0 != "-");
        let given =
            all.fold(Columns::new(), |all, (title, own)| all.with(title, own.iter().copied()));
        Self::of_columns(name, &given, expected)
    }

    /// The same for arrays that are named as in an `.npz` file.
    pub fn of_arrays<'a>(
        name: &str,
        arrays: impl Iterator<Item = (&'a str, impl FnOnce() -> Result<ArcArray<f64, IxDyn>>)>,
        expected: TableSpec<'_>,
    ) -> Result<Self> {
        let path = Path::new(name);
        Self::checked(path, arrays::columns_of(path, arrays, expected)?, Vec::new(), expected)
    }

    fn checked(
        path: &Path,
        columns: Vec<Column>,
        lines: Vec<u64>,
        expected: TableSpec<'_>,
    ) -> Result<Self> {
        let numbers = Self { path: path.to_owned(), columns, lines };
        require!(numbers.rows() > 0 || expected.may_be_empty, "{} has no rows", path.display());
        for (index, Column { name, values, .. }) in numbers.columns.iter().enumerate() {
            let twice = numbers.columns[..index].iter().any(|column| column.name == *name);
            require!(!twice, "{}: the column `{name}` is there twice", path.display());
            require!(
                values.len() == numbers.rows(),
                "{}: `{name}` is not as long as `{}`",
                path.display(),
                numbers.columns[0].name
            );
            // A search that cannot end early is vectorised.
            if values.iter().fold(false, |any, value| any | value.is_nan()) {
                let row = values.iter().take_while(|value| !value.is_nan()).count();
                return Err(numbers.at_row(row, invalid!("`{name}` is NaN")));
            }
        }
        Ok(numbers)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.values.len())
    }

    fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.column(name).is_some()
    }

    /// The unit that a column's title or type gives.
    pub fn unit(&self, name: &str) -> Option<Unit> {
        self.column(name)?.unit
    }

    /// As the file has it. That of a column in any unit ends in that unit.
    pub fn title(&self, name: &str) -> &str {
        self.column(name).map_or("", |own| &own.title)
    }

    /// Returns a column in SI. Its values are in the `assumed` unit unless its title gives one.
    pub fn measured(&self, name: &str, assumed: Unit) -> Result<Vec<f64>> {
        self.in_si(name, assumed).map(Cow::into_owned)
    }

    /// Refuses the first infinite value among those that were made of a column.
    pub fn finite(&self, name: &str, values: Vec<f64>) -> Result<Vec<f64>> {
        match values.iter().position(|own| own.is_infinite()) {
            Some(row) => Err(self.at_row(row, invalid!("`{name}` is infinite"))),
            None => Ok(values),
        }
    }

    /// Like `measured`, without a copy if the column is in SI already.
    pub fn in_si(&self, name: &str, assumed: Unit) -> Result<Cow<'_, [f64]>> {
        let missing = || invalid!("{}: the column `{name}` is missing", self.path.display());
        let Column { title, unit, values, .. } = self.column(name).ok_or_else(missing)?;
        let unit = unit.unwrap_or(assumed).measuring(assumed.dimension());
        let unit =
            unit.map_err(|error| error.within(format_args!("{}: `{title}`", self.path.display())))?;
        Ok(match unit.to_si(1.0) {
            1.0 => values.into(),
            _ if values.len() <= EXACT_ROWS || unit.to_si(0.0) != 0.0 => {
                values.iter().map(|&own| unit.to_si(own)).collect()
            }
            factor => values.iter().map(|own| own * factor).collect(),
        })
    }

    /// Returns a column in SI, and assumes SI unless its title gives a unit. If the column is
    /// missing, every row gets the default.
    pub fn quantity(
        &self,
        name: &str,
        dimension: Dimension,
        default: Option<f64>,
    ) -> Result<Vec<f64>> {
        match default.filter(|_| !self.has(name)) {
            Some(default) => Ok(vec![default; self.rows()]),
            None => self.measured(name, Unit::si(dimension)),
        }
    }

    /// Reads three columns like [`NumericTable::quantity`], as one vector per row.
    pub fn vectors(&self, names: &[&str], dimension: Dimension) -> Result<Vec<[f64; 3]>> {
        let [x, y, z] = [0, 1, 2].map(|k| self.in_si(names[k], Unit::si(dimension)));
        let (x, y, z) = (x?, y?, z?);
        Ok(x.iter().zip(&*y).zip(&*z).map(|((&x, &y), &z)| [x, y, z]).collect())
    }

    /// Returns the column `event`, or zero for every row if it is missing.
    pub fn events(&self) -> Result<Vec<u32>> {
        if !self.has("event") {
            return Ok(vec![0; self.rows()]);
        }
        let whole = |(row, event): (usize, f64)| match event.fract() == 0.0
            && (0.0..f64::from(u32::MAX)).contains(&event)
        {
            true => Ok(event as u32),
            false => Err(self
                .at_row(row, invalid!("an event must be a whole number, 0 or more, not {event}"))),
        };
        self.quantity("event", Dimension::NUMBER, None)?
            .into_iter()
            .enumerate()
            .map(whole)
            .collect()
    }

    /// Prefixes an error with the file and the line of a row.
    pub fn at_row(&self, row: usize, error: Error) -> Error {
        match self.lines.get(row) {
            Some(line) => error.within(format_args!("{}:{line}", self.path.display())),
            None => error.within(format_args!("{}, row {row}", self.path.display())),
        }
    }
}
