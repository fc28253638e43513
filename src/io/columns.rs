//! A table of numbers in memory.

use crate::error::{Result, invalid, suggestion};

/// Named columns of numbers: a time series from a simulation, or a table for a case.
///
/// ```
/// let table = schlieren::Columns::new().with("wavelength (nm)", [300.0, 600.0]).with("detect", [0.2, 0.1]);
/// assert_eq!(table.column("detect")?, [0.2, 0.1]);
/// # Ok::<(), schlieren::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Columns(Vec<(String, Vec<f64>)>);

impl Columns {
    /// A table without columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column. Whatever takes the table checks that its columns are of one length.
    #[must_use]
    pub fn with(mut self, name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        self.0.push((name.to_owned(), values.into_iter().collect()));
        self
    }

    /// Each row has a value for each name.
    pub(crate) fn of_rows<'a>(
        names: &[String],
        rows: impl Iterator<Item = &'a [f64]> + Clone,
    ) -> Self {
        let column =
            |(k, name): (usize, &String)| (name.clone(), rows.clone().map(|row| row[k]).collect());
        Self(names.iter().enumerate().map(column).collect())
    }

    /// The values of the column of this name.
    pub fn column(&self, name: &str) -> Result<&[f64]> {
        self.iter().find(|own| own.0 == name).map(|own| own.1).ok_or_else(|| {
            let names = Vec::from_iter(self.iter().map(|own| own.0));
            invalid!("there is no column `{name}`; {}", suggestion(name, &names))
        })
    }

    /// The name and the values of each column, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[f64])> {
        self.0.iter().map(|(name, values)| (name.as_str(), values.as_slice()))
    }

    /// The length of the first column.
    pub fn rows(&self) -> usize {
        self.0.first().map_or(0, |column| column.1.len())
    }
}
