//! Columns of numbers from CSV, Parquet and `.npz` files.

use std::fs::File;
use std::path::Path;

use ndarray::{ArrayD, IxDyn, OwnedRepr};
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
    let (mut lines, mut rows): (Vec<u64>, Vec<&str>) =
        (1..).zip(content.lines()).filter(|row| !is_blank(row.1)).unzip();
    let is_number = |field: &str| field.trim().parse::<f64>().is_ok();
    let header = rows
        .first()
        .filter(|row| row.split([',', ';', '\t']).all(is_number))
        .map(|_| commented_header(&content, lines[0]));
    if let Some(header) = &header {
        let header = header
            .as_deref()
            .ok_or_else(|| invalid!("{}:{}: the header is missing", path.display(), lines[0]))?;
        rows.insert(0, header);
        lines.insert(0, lines[0] - 1);
    }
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
                // pandas writes its index first, under no name.
                let is_index = index == 0 && field.is_empty();
                wanted.push(
                    !is_index && wants(field).map_err(|error| fault(row, error.to_string()))?,
                );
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

/// The header among the comments above a line: Geant4's `#column TYPE NAME`, or else the last, as
/// `numpy.savetxt` writes it.
fn commented_header(content: &str, line: u64) -> Option<String> {
    let comments: Vec<&str> =
        content.lines().take(line as usize).filter_map(|line| line.strip_prefix('#')).collect();
    let names: Vec<&str> = comments
        .iter()
        .filter_map(|line| line.strip_prefix("column ")?.split_whitespace().last())
        .collect();
    if names.is_empty() {
        comments.last().map(|&last| last.to_owned())
    } else {
        Some(names.join(","))
    }
}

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
pub(super) fn npz(path: &Path, wants: Wants<'_>) -> Result<Columns> {
    fn read<T: ReadableElement + Copy>(
        file: &mut NpzReader<File>,
        name: &str,
        widen: fn(T) -> f64,
    ) -> Option<ArrayD<f64>> {
        file.by_name::<OwnedRepr<T>, IxDyn>(name).ok().map(|array| array.mapv(widen))
    }
    let file = File::open(path).map_err(|cause| Error::unreadable(path, cause))?;
    let mut file = NpzReader::new(file).map_err(|cause| Error::unreadable(path, cause))?;
    let mut columns = Columns::new();
    for name in file.names().map_err(|cause| Error::unreadable(path, cause))? {
        let (stem, unit) = name.split_at(name.find('_').unwrap_or(name.len()));
        let known = NPZ_NAMES.iter().find(|entry| entry.0.contains(&stem) && wants(&name).is_err());
        let names: Vec<String> = known.map_or(vec![name.clone()], |entry| {
            entry.1.iter().map(|own| format!("{own}{unit}")).collect()
        });
        if !wants(&names[0]).map_err(|error| error.within(path.display()))? {
            continue;
        }
        let values = read::<f64>(&mut file, &name, |v| v)
            .or_else(|| read::<f32>(&mut file, &name, f64::from))
            .or_else(|| read::<i64>(&mut file, &name, |v| v as f64))
            .or_else(|| read::<u64>(&mut file, &name, |v| v as f64))
            .or_else(|| read::<i32>(&mut file, &name, f64::from))
            .or_else(|| read::<u32>(&mut file, &name, f64::from))
            .or_else(|| read::<i16>(&mut file, &name, f64::from))
            .or_else(|| read::<u16>(&mut file, &name, f64::from))
            .or_else(|| read::<i8>(&mut file, &name, f64::from))
            .or_else(|| read::<u8>(&mut file, &name, f64::from));
        let width = names.len();
        let values = values.filter(|array| {
            matches!(array.shape(), [_] if width == 1)
                || matches!(array.shape(), &[_, own] if own == width)
        });
        let values = values.ok_or_else(|| {
            invalid!(
                "{}: `{name}` is not a whole array of numbers with {width} in each row",
                path.display()
            )
        })?;
        columns.extend(
            names
                .into_iter()
                .enumerate()
                .map(|(k, name)| (name, values.iter().skip(k).step_by(width).copied().collect())),
        );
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
