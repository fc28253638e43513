//! Files of numbers in named columns.

mod formats;

use std::path::{Path, PathBuf};

use crate::error::{Error, Result, invalid, require, suggestion};
use crate::units::{Dimension, Unit};

pub(crate) struct Sheet {
    path: PathBuf,
    columns: formats::Columns,
    /// The line that each row stands on, in a text file.
    lines: Vec<u64>,
}

/// The unit that a column's name ends in after the quantity's own name; empty for SI.
fn ending<'a>(column: &'a str, name: &str) -> Option<&'a str> {
    match column.strip_prefix(name)? {
        "" => Some(""),
        rest => rest.strip_prefix('_').filter(|unit| !unit.is_empty() && Unit::parse(unit).is_ok()),
    }
}

impl Sheet {
    /// Reads a file that has no columns but these. It is CSV, unless it ends in `.parquet` or `.npz`.
    pub fn read(path: &Path, known: &[&str]) -> Result<Self> {
        Self::read_if(path, &|column| {
            require!(
                known.contains(&column),
                "unknown column `{column}`; {}",
                suggestion(column, known)
            );
            Ok(true)
        })
    }

    /// The same, where each column's name may end in a unit, and some columns are passed over.
    pub fn read_with_units(path: &Path, known: &[&str], ignored: &[&str]) -> Result<Self> {
        Self::read_if(path, &|column| {
            require!(
                ignored.contains(&column)
                    || known.iter().any(|name| ending(column, name).is_some()),
                "unknown column `{column}`, which may be listed to `ignore`; {}",
                suggestion(column, known)
            );
            Ok(!ignored.contains(&column))
        })
    }

    fn read_if(path: &Path, wants: &dyn Fn(&str) -> Result<bool>) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let (columns, lines) = match extension.to_str() {
            Some("parquet") => (formats::parquet(path, wants)?, Vec::new()),
            Some("npz") => (formats::npz(path, wants)?, Vec::new()),
            _ => formats::csv(path, wants)?,
        };
        let sheet = Self { path: path.to_owned(), columns, lines };
        require!(sheet.rows() > 0, "{} has no rows", path.display());
        for (index, (name, values)) in sheet.columns.iter().enumerate() {
            let twice = sheet.columns[..index].iter().any(|column| column.0 == *name);
            require!(!twice, "{}: the column `{name}` is there twice", path.display());
            require!(
                values.len() == sheet.rows(),
                "{}: `{name}` is not as long as `{}`",
                path.display(),
                sheet.columns[0].0
            );
            if let Some(row) = values.iter().position(|value| value.is_nan()) {
                return Err(sheet.blame(row, invalid!("`{name}` is NaN")));
            }
        }
        Ok(sheet)
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.1.len())
    }

    pub fn column(&self, name: &str) -> Option<&[f64]> {
        self.columns.iter().find(|column| column.0 == name).map(|column| &column.1[..])
    }

    pub fn need(&self, name: &str) -> Result<&[f64]> {
        self.column(name)
            .ok_or_else(|| invalid!("{}: the column `{name}` is missing", self.path.display()))
    }

    /// Whether there is a column of this name, with or without a unit.
    pub fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|column| ending(&column.0, name).is_some())
    }

    /// That column in SI, or else the default in every row.
    pub fn quantity(
        &self,
        name: &str,
        dimension: Dimension,
        default: Option<f64>,
    ) -> Result<Vec<f64>> {
        let found: Vec<_> =
            self.columns.iter().filter_map(|c| Some((c, ending(&c.0, name)?))).collect();
        match (&found[..], default) {
            ([], Some(default)) => Ok(vec![default; self.rows()]),
            ([] | [(_, "")], _) => self.need(name).map(<[f64]>::to_vec),
            ([((column, values), unit)], _) => {
                let unit = Unit::parse(unit).and_then(|unit| unit.measuring(dimension));
                let factor = unit
                    .map_err(|error| {
                        error.within(format_args!("{}: `{column}`", self.path.display()))
                    })?
                    .to_si(1.0);
                Ok(values.iter().map(|value| value * factor).collect())
            }
            _ => Err(invalid!("{}: `{name}` is there in two units", self.path.display())),
        }
    }

    /// Three such columns, side by side.
    pub fn vectors(&self, names: &[&str], dimension: Dimension) -> Result<Vec<[f64; 3]>> {
        let columns = names
            .iter()
            .map(|name| self.quantity(name, dimension, None))
            .collect::<Result<Vec<_>>>()?;
        Ok((0..self.rows()).map(|row| [0, 1, 2].map(|k| columns[k][row])).collect())
    }

    /// The column `event`, or else zero in every row.
    pub fn events(&self) -> Result<Vec<u32>> {
        let whole = |(row, event): (usize, f64)| match event.fract() == 0.0
            && (0.0..f64::from(u32::MAX)).contains(&event)
        {
            true => Ok(event as u32),
            false => {
                Err(self.blame(row, invalid!("an event is a whole number from 0 on, not {event}")))
            }
        };
        self.quantity("event", Dimension::NUMBER, Some(0.0))?
            .into_iter()
            .enumerate()
            .map(whole)
            .collect()
    }

    /// Puts a row's file and line in front of an error.
    pub fn blame(&self, row: usize, error: Error) -> Error {
        match self.lines.get(row) {
            Some(line) => error.within(format_args!("{}:{line}", self.path.display())),
            None => error.within(format_args!("{}, row {row}", self.path.display())),
        }
    }
}
