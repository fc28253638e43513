//! Columns of numbers from Parquet and `.npz` files.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::header::{Column, Expected};
use crate::error::{Error, Result, invalid, require};
use crate::input;
use crate::limits::DATA_BYTES;
use crate::npz::Archive;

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
pub(super) fn npz(path: &Path, expected: Expected<'_>) -> Result<Vec<Column>> {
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

/// The decoder panics on some damage inside a page. That becomes an error, and is not printed.
pub(super) fn parquet(path: &Path, expected: Expected<'_>) -> Result<Vec<Column>> {
    thread_local!(static IS_DECODING: Cell<bool> = const { Cell::new(false) });
    static HOOKED: Once = Once::new();
    HOOKED.call_once(|| {
        let tell = panic::take_hook();
        panic::set_hook(Box::new(move |about| {
            if !IS_DECODING.get() {
                tell(about)
            }
        }));
    });
    IS_DECODING.set(true);
    let columns = panic::catch_unwind(AssertUnwindSafe(|| parquet_columns(path, expected)));
    IS_DECODING.set(false);
    columns
        .unwrap_or_else(|_| Err(invalid!("{} is damaged; write or copy it again", path.display())))
}

fn parquet_columns(path: &Path, expected: Expected<'_>) -> Result<Vec<Column>> {
    fn read<T: DataType>(
        mut reader: ColumnReaderImpl<T>,
        rows: usize,
        widen: fn(T::T) -> f64,
    ) -> parquet::errors::Result<Vec<f64>> {
        let mut values = Vec::new();
        reader.read_records(rows, Some(&mut Vec::new()), Some(&mut Vec::new()), &mut values)?;
        Ok(values.into_iter().map(widen).collect())
    }
    let fault = |cause| Error::unreadable(path, cause);
    let file = SerializedFileReader::new(input::open(path)?).map_err(fault)?;
    let length = path.metadata().map_or(0, |about| about.len() as i64);
    for chunk in file.metadata().row_groups().iter().flat_map(|group| group.columns()) {
        let places = [
            chunk.dictionary_page_offset().unwrap_or(0),
            chunk.data_page_offset(),
            chunk.compressed_size(),
        ];
        require!(
            places.iter().all(|place| (0..=length).contains(place)),
            "{} is damaged or cut short",
            path.display()
        );
    }
    let groups = file.metadata().row_groups().iter().map(|group| group.num_rows() as usize);
    expected.admit(path, groups.fold(0, usize::saturating_add))?;
    let mut columns = Vec::new();
    for (index, column) in
        file.metadata().file_metadata().schema_descr().columns().iter().enumerate()
    {
        let name = &column.path().parts()[0];
        // pandas adds its index under such a name.
        let own = if name.starts_with("__index") { Ok(None) } else { expected.column(name) };
        let Some(mut own) = own.map_err(|error| error.within(path.display()))? else { continue };
        for group in 0..file.num_row_groups() {
            let group = file.get_row_group(group).map_err(fault)?;
            let rows = group.metadata().num_rows() as usize;
            let values = match group.get_column_reader(index).map_err(fault)? {
                ColumnReader::DoubleColumnReader(reader) => read(reader, rows, |v| v),
                ColumnReader::FloatColumnReader(reader) => read(reader, rows, f64::from),
                ColumnReader::Int64ColumnReader(reader) => read(reader, rows, |v| v as f64),
                ColumnReader::Int32ColumnReader(reader) => read(reader, rows, f64::from),
                _ => Ok(Vec::new()),
            };
            let values = values.map_err(fault)?;
            require!(
                values.len() == rows,
                "{}: `{name}` must have one number in every row",
                path.display()
            );
            own.values.extend(values);
        }
        columns.push(own);
    }
    Ok(columns)
}
