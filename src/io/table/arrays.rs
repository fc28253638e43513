//! Takes the columns of a table from named arrays, which are in memory or in an `.npz` file.

use std::cell::RefCell;
use std::path::Path;

use ndarray::{ArcArray, ArrayD, IxDyn};

use super::header::{Column, TableSpec};
use crate::error::{Result, invalid, require};
use crate::io::limits::DATA_BYTES;
use crate::io::npz::NpzReader;

/// Other names for columns: arrays of vectors or matrices that hold several, and Chroma's names.
const ALIASES: [(&[&str], &[&str]); 7] = [
    (&["pos", "position"], &["x", "y", "z"]),
    (&["dir", "direction"], &["dx", "dy", "dz"]),
    (&["pol", "polarization"], &["px", "py", "pz"]),
    (&["end"], &["end_x", "end_y", "end_z"]),
    (&["rotation"], &["r00", "r01", "r02", "r10", "r11", "r12", "r20", "r21", "r22"]),
    (&["wavelengths"], &["wavelength"]),
    (&["t"], &["time"]),
];

/// Reads one array per column, as `numpy.savez` writes them.
pub(super) fn read_npz(path: &Path, expected: TableSpec<'_>) -> Result<Vec<Column>> {
    let file = &RefCell::new(NpzReader::open(path)?);
    let names = file.borrow().names();
    let arrays = names.iter().map(|name| {
        let read = move || file.borrow_mut().npy(name, DATA_BYTES)?.numbers();
        (name.as_str(), move || read().map(ArrayD::into_shared))
    });
    columns_of(path, arrays, expected)
}

/// An array is fetched only if it is wanted. A single number or vector is repeated in every row.
pub(super) fn columns_of<'a>(
    path: &Path,
    arrays: impl Iterator<Item = (&'a str, impl FnOnce() -> Result<ArcArray<f64, IxDyn>>)>,
    expected: TableSpec<'_>,
) -> Result<Vec<Column>> {
    let (mut columns, mut repeated, mut rows) = (Vec::new(), Vec::new(), None);
    for (name, fetch) in arrays {
        let (stem, unit) = name.split_at(name.find('_').unwrap_or(name.len()));
        let known =
            ALIASES.iter().find(|entry| entry.0.contains(&stem) && expected.column(name).is_err());
        let titles: Vec<String> = known.map_or(vec![name.to_owned()], |entry| {
            entry.1.iter().map(|title| format!("{title}{unit}")).collect()
        });
        let wanted =
            titles.iter().map(|title| expected.column(title)).collect::<Result<Option<Vec<_>>>>();
        let Some(wanted) = wanted.map_err(|error| error.within(path.display()))? else { continue };
        let (array, width) = (fetch()?, wanted.len());
        match (array.shape(), width) {
            ([], 1) | ([3], 3) | ([3, 3], 9) => {
                repeated.extend(columns.len()..columns.len() + width)
            }
            (&[length] | &[length, 1], 1) | (&[length, 3], 3) | (&[length, 3, 3], 9) => {
                expected.check_rows(path, length)?;
                let (first, rows) = *rows.get_or_insert((name, length));
                require!(
                    length == rows,
                    "{}: `{name}` is not as long as `{first}`; they have {length} and {rows} rows",
                    path.display()
                );
            }
            (shape, _) => {
                return Err(invalid!(
                    "{}: `{name}` needs {width} values in each row, but has the shape {shape:?}",
                    path.display()
                ));
            }
        }
        let array = array.as_standard_layout();
        let rows = array.as_slice().unwrap_or_default().chunks_exact(width);
        columns.extend(wanted.into_iter().enumerate().map(|(k, column)| Column {
            values: rows.clone().map(|row| row[k]).collect(),
            ..column
        }));
    }
    for index in repeated {
        columns[index].values = columns[index].values.repeat(rows.map_or(1, |own| own.1));
    }
    Ok(columns)
}
