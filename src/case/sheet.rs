//! CSV files of numbers under a header.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result, invalid, require, suggestion};
use crate::text;

pub(super) struct Sheet {
    path: PathBuf,
    columns: Vec<(String, Vec<f64>)>,
    /// The line that each row stands on.
    lines: Vec<u64>,
}

impl Sheet {
    /// Reads a file that has no columns but these. Lines that start with `#` are comments.
    pub fn read(path: &Path, known: &[&str]) -> Result<Self> {
        let content = text::read(path)?.replace("\r\n", "\n").replace('\r', "\n");
        let is_blank = |line: &str| {
            line.starts_with('#') || line.chars().all(|c| c.is_whitespace() || ",;".contains(c))
        };
        let (lines, rows): (Vec<u64>, Vec<&str>) =
            (1..).zip(content.lines()).filter(|row| !is_blank(row.1)).unzip();
        require!(rows.len() > 1, "{}: expected a header and at least one row", path.display());
        let delimiter = [b',', b';', b'\t']
            .into_iter()
            .find(|&mark| rows[0].contains(mark as char))
            .unwrap_or(b',');
        let fault =
            |row: usize, cause: String| invalid!("{}:{}: {cause}", path.display(), lines[row]);

        let joined = rows.join("\n");
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(delimiter).trim(csv::Trim::All);
        let mut columns: Vec<(String, Vec<f64>)> = Vec::new();
        for (row, record) in builder.from_reader(joined.as_bytes()).records().enumerate() {
            let record = record.map_err(|cause| fault(row, cause.to_string()))?;
            if row > 0 && record.len() != columns.len() {
                return Err(fault(
                    row,
                    format!(
                        "the header has {} columns, and this row {}",
                        columns.len(),
                        record.len()
                    ),
                ));
            }
            for (index, field) in record.iter().enumerate() {
                if row > 0 {
                    let (name, values) = &mut columns[index];
                    let number = field.parse().ok().filter(|number: &f64| !number.is_nan());
                    values.push(number.ok_or_else(|| {
                        fault(
                            row,
                            format!("`{field}` under `{name}` is not a number such as 1.5 or 2e-3"),
                        )
                    })?);
                } else if !known.contains(&field) {
                    return Err(fault(
                        row,
                        format!("unknown column `{field}`; {}", suggestion(field, known)),
                    ));
                } else if columns.iter().any(|column| column.0 == field) {
                    return Err(fault(row, format!("the column `{field}` is there twice")));
                } else {
                    columns.push((field.to_owned(), Vec::new()));
                }
            }
        }
        Ok(Self { path: path.to_owned(), columns, lines: lines[1..].to_vec() })
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn column(&self, name: &str) -> Option<&[f64]> {
        self.columns.iter().find(|column| column.0 == name).map(|column| &column.1[..])
    }

    pub fn need(&self, name: &str) -> Result<&[f64]> {
        self.column(name)
            .ok_or_else(|| invalid!("{}: the column `{name}` is missing", self.path.display()))
    }

    /// Puts a row's file and line in front of an error.
    pub fn blame(&self, row: usize, error: Error) -> Error {
        error.within(format_args!("{}:{}", self.path.display(), self.lines[row]))
    }
}
