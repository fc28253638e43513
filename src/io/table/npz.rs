//! Reads the columns of a table from an `.npz` file.

use std::path::Path;

use super::header::{Column, TableSpec};
use crate::error::{Result, require};
use crate::io::limits::DATA_BYTES;
use crate::io::npz::NpzReader;

/// Other names for columns: arrays of shape `(n, 3)` that hold three columns, and Chroma's names.
const ALIASES: [(&[&str], &[&str]); 6] = [
    (&["pos", "position"], &["x", "y", "z"]),
    (&["dir", "direction"], &["dx", "dy", "dz"]),
    (&["pol", "polarization"], &["px", "py", "pz"]),
    (&["end"], &["end_x", "end_y", "end_z"]),
    (&["wavelengths"], &["wavelength"]),
    (&["t"], &["time"]),
];

/// Reads one array per column, as `numpy.savez` writes them.
pub(super) fn read(path: &Path, expected: TableSpec<'_>) -> Result<Vec<Column>> {
    let (mut file, mut columns) = (NpzReader::open(path)?, Vec::new());
    for name in file.names() {
        let (stem, unit) = name.split_at(name.find('_').unwrap_or(name.len()));
        let known =
            ALIASES.iter().find(|entry| entry.0.contains(&stem) && expected.column(&name).is_err());
        let titles: Vec<String> = known.map_or(vec![name.clone()], |entry| {
            entry.1.iter().map(|title| format!("{title}{unit}")).collect()
        });
        let wanted =
            titles.iter().map(|title| expected.column(title)).collect::<Result<Option<Vec<_>>>>();
        let Some(wanted) = wanted.map_err(|error| error.within(path.display()))? else { continue };
        let (values, width) = (file.npy(&name, DATA_BYTES)?.numbers()?, wanted.len());
        require!(
            matches!(values.shape(), [_] if width == 1)
                || matches!(values.shape(), &[_, count] if count == width),
            "{}: `{name}` needs {width} values in each row, but has the shape {:?}",
            path.display(),
            values.shape()
        );
        expected.check_rows(path, values.len() / width)?;
        columns.extend(wanted.into_iter().enumerate().map(|(k, column)| Column {
            values: values.iter().skip(k).step_by(width).copied().collect(),
            ..column
        }));
    }
    Ok(columns)
}
