//! Columns of numbers from `.npz` files.

use std::path::Path;

use super::header::{Column, Expected};
use crate::error::{Result, require};
use crate::io::limits::DATA_BYTES;
use crate::io::npz::Archive;

/// Arrays of the shape `(n, 3)` that stand for three columns, and Chroma's names for the others.
const NPZ_NAMES: [(&[&str], &[&str]); 6] = [
    (&["pos", "position"], &["x", "y", "z"]),
    (&["dir", "direction"], &["dx", "dy", "dz"]),
    (&["pol", "polarization"], &["px", "py", "pz"]),
    (&["end"], &["end_x", "end_y", "end_z"]),
    (&["wavelengths"], &["wavelength"]),
    (&["t"], &["time"]),
];

/// An array for each column, as `numpy.savez` writes them.
pub(super) fn read(path: &Path, expected: Expected<'_>) -> Result<Vec<Column>> {
    let (mut file, mut columns) = (Archive::open(path)?, Vec::new());
    for name in file.names() {
        let (stem, unit) = name.split_at(name.find('_').unwrap_or(name.len()));
        let known = NPZ_NAMES
            .iter()
            .find(|entry| entry.0.contains(&stem) && expected.column(&name).is_err());
        let titles: Vec<String> = known.map_or(vec![name.clone()], |entry| {
            entry.1.iter().map(|own| format!("{own}{unit}")).collect()
        });
        let own =
            titles.iter().map(|title| expected.column(title)).collect::<Result<Option<Vec<_>>>>();
        let Some(own) = own.map_err(|error| error.within(path.display()))? else { continue };
        let (values, width) = (file.npy(&name, DATA_BYTES)?.numbers()?, own.len());
        require!(
            matches!(values.shape(), [_] if width == 1)
                || matches!(values.shape(), &[_, own] if own == width),
            "{}: `{name}` needs {width} in each row, and has the shape {:?}",
            path.display(),
            values.shape()
        );
        expected.admit(path, values.len() / width)?;
        columns.extend(own.into_iter().enumerate().map(|(k, column)| Column {
            values: values.iter().skip(k).step_by(width).copied().collect(),
            ..column
        }));
    }
    Ok(columns)
}
