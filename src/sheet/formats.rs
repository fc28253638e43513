//! Columns of numbers from CSV, Parquet and `.npz` files.

use std::fs::File;
use std::path::Path;

use ndarray::{Array1, Ix1, OwnedRepr};
use ndarray_npy::{NpzReader, ReadableElement};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::error::{Error, Result, invalid, require};
use crate::text;

pub(super) type Columns = Vec<(String, Vec<f64>)>;

/// Tells whether a column is to be read, or why it is wrong.
type Wants<'a> = &'a dyn Fn(&str) -> Result<bool>;

/// Returns the line of each row too. Lines that start with `#` are comments.
pub(super) fn csv(path: &Path, wants: Wants<'_>) -> Result<(Columns, Vec<u64>)> {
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
    let fault = |row: usize, cause: String| invalid!("{}:{}: {cause}", path.display(), lines[row]);

    let joined = rows.join("\n");
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).trim(csv::Trim::All);
    let (mut columns, mut wanted) = (Columns::new(), Vec::new());
    for (row, record) in builder.from_reader(joined.as_bytes()).records().enumerate() {
        let record = record.map_err(|cause| fault(row, cause.to_string()))?;
        if row > 0 && record.len() != columns.len() {
            return Err(fault(
                row,
                format!("the header has {} columns, and this row {}", columns.len(), record.len()),
            ));
        }
        for (index, field) in record.iter().enumerate() {
            if row == 0 {
                wanted.push(wants(field).map_err(|error| fault(row, error.to_string()))?);
                columns.push((field.to_owned(), Vec::new()));
            } else if wanted[index] {
                let (name, values) = &mut columns[index];
                let number = field.parse().ok().filter(|number: &f64| !number.is_nan());
                values.push(number.ok_or_else(|| {
                    fault(
                        row,
                        format!("`{field}` under `{name}` is not a number such as 1.5 or 2e-3"),
                    )
                })?);
            }
        }
    }
    columns.retain(|column| !column.1.is_empty());
    Ok((columns, lines[1..].to_vec()))
}

/// One array of one dimension for each column, as `numpy.savez` writes them.
pub(super) fn npz(path: &Path, wants: Wants<'_>) -> Result<Columns> {
    fn read<T: ReadableElement + Copy>(
        file: &mut NpzReader<File>,
        name: &str,
        widen: fn(T) -> f64,
    ) -> Option<Vec<f64>> {
        let array: Array1<T> = file.by_name::<OwnedRepr<T>, Ix1>(name).ok()?;
        Some(array.iter().copied().map(widen).collect())
    }
    let file = File::open(path).map_err(|cause| Error::unreadable(path, cause))?;
    let mut file = NpzReader::new(file).map_err(|cause| Error::unreadable(path, cause))?;
    let mut columns = Columns::new();
    for name in file.names().map_err(|cause| Error::unreadable(path, cause))? {
        if wants(&name).map_err(|error| error.within(path.display()))? {
            let values = read::<f64>(&mut file, &name, |v| v)
                .or_else(|| read::<f32>(&mut file, &name, f64::from))
                .or_else(|| read::<i64>(&mut file, &name, |v| v as f64))
                .or_else(|| read::<u64>(&mut file, &name, |v| v as f64))
                .or_else(|| read::<i32>(&mut file, &name, f64::from))
                .or_else(|| read::<u32>(&mut file, &name, f64::from));
            let unfit = || {
                invalid!(
                    "{}: `{name}` is not a whole array of one dimension, of numbers with 32 or 64 bits",
                    path.display()
                )
            };
            columns.push((name.clone(), values.ok_or_else(unfit)?));
        }
    }
    Ok(columns)
}

pub(super) fn parquet(path: &Path, wants: Wants<'_>) -> Result<Columns> {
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
    let file = File::open(path).map_err(|cause| Error::unreadable(path, cause))?;
    let file = SerializedFileReader::new(file).map_err(fault)?;
    let mut columns = Columns::new();
    for (index, column) in
        file.metadata().file_metadata().schema_descr().columns().iter().enumerate()
    {
        let name = &column.path().parts()[0];
        // pandas adds its index under such a name.
        if name.starts_with("__index")
            || !wants(name).map_err(|error| error.within(path.display()))?
        {
            continue;
        }
        let mut all = Vec::new();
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
            all.extend(values);
        }
        columns.push((name.clone(), all));
    }
    Ok(columns)
}
