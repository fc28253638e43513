//! Tables of numbers as CSV text.

use std::io::{Read, Write};
use std::path::Path;

use super::{create_at, csv_field};
use crate::Columns;
use crate::error::{Result, require};
use crate::io::atomic_file::AtomicFile;

pub(crate) fn csv_header(columns: &[impl AsRef<str>]) -> String {
    Vec::from_iter(columns.iter().map(|name| csv_field(name.as_ref()))).join(",") + "\n"
}

/// Numbers are written with all the digits that it takes to read them back exactly.
pub(crate) fn csv_row(row: &[f64]) -> String {
    Vec::from_iter(row.iter().map(|value| format!("{value:?}"))).join(",") + "\n"
}

/// Reads back what `csv_header` and `csv_row` have written.
pub(crate) fn read_csv_rows(text: impl Read, mut visit: impl FnMut(&[f64])) -> csv::Result<()> {
    let mut rows = csv::Reader::from_reader(text).into_deserialize::<Vec<f64>>();
    rows.try_for_each(|row| row.map(|row| visit(&row)))
}

impl Columns {
    /// Writes a CSV file from which the numbers read back exactly.
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write_csv_into(create_at(path.as_ref())?)
    }

    pub(crate) fn write_csv_into(&self, mut file: AtomicFile) -> Result<()> {
        for (name, values) in self.iter() {
            let (own, rows) = (values.len(), self.rows());
            require!(own == rows, "the column `{name}` has {own} values, and the first has {rows}");
        }
        let row = |n: usize| csv_row(&Vec::from_iter(self.iter().map(|column| column.1[n])));
        let header = csv_header(&Vec::from_iter(self.iter().map(|column| column.0)));
        for line in [header].into_iter().chain((0..self.rows()).map(row)) {
            file.write_all(line.as_bytes()).map_err(|cause| file.fault(cause))?;
        }
        file.commit()
    }
}
