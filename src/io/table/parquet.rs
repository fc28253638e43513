//! Reads the columns of a table from a Parquet file.

use std::fmt::Display;
use std::path::Path;

use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as PhysicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::arrow::{self, ArrowType};
use super::header::{Column, TableSpec};
use crate::error::{Error, Result, catch_panic, invalid, require};
use crate::io::input::{self, Warn};
use crate::units::Unit;

/// The size of Arrow's widest decimal type.
const MAX_DECIMAL_BYTES: usize = 32;

/// How the stored values of a column are interpreted.
#[derive(Clone, Copy)]
enum Kind {
    Plain,
    Unsigned,
    /// A decimal, with its number of digits after the point.
    Decimal(i32),
    Float16,
    /// A time or a duration, with the symbol of its unit.
    Time(&'static str),
}

/// The `parquet` crate panics on some damaged pages, which is reported as an error.
pub(super) fn read(path: &Path, expected: TableSpec<'_>, warn: Warn<'_>) -> Result<Vec<Column>> {
    catch_panic(|| columns(path, expected, warn))
        .unwrap_or_else(|| Err(invalid!("{} is damaged; write or copy it again", path.display())))
}

fn columns(path: &Path, expected: TableSpec<'_>, warn: Warn<'_>) -> Result<Vec<Column>> {
    let (fault, place) = (|cause| Error::unreadable(path, cause), path.display());
    let file = SerializedFileReader::new(input::open(path)?).map_err(fault)?;
    let length = path.metadata().map_or(0, |metadata| metadata.len() as i64);
    for chunk in file.metadata().row_groups().iter().flat_map(|group| group.columns()) {
        let offsets = [
            chunk.dictionary_page_offset().unwrap_or(0),
            chunk.data_page_offset(),
            chunk.compressed_size(),
        ];
        require!(
            offsets.iter().all(|offset| (0..=length).contains(offset)),
            "{place} is damaged or cut short"
        );
    }
    let groups = file.metadata().row_groups().iter().map(|group| group.num_rows() as usize);
    expected.check_rows(path, groups.fold(0, usize::saturating_add))?;
    let metadata = file.metadata().file_metadata();
    let arrow_schema = metadata
        .key_value_metadata()
        .into_iter()
        .flatten()
        .find(|entry| entry.key == arrow::SCHEMA);
    let arrow_schema = arrow_schema.and_then(|arrow_schema| arrow_schema.value.as_deref());
    let mut columns = Vec::new();
    for (index, column) in metadata.schema_descr().columns().iter().enumerate() {
        let name = &column.path().parts()[0];
        // pandas stores its index in a column with such a name.
        let wanted = if name.starts_with("__index") { Ok(None) } else { expected.column(name) };
        let Some(mut wanted) = wanted.map_err(|error| error.within(&place))? else { continue };
        let kind = kind(column, arrow_schema)
            .map_err(|error| error.within(format_args!("{place}: `{name}`")))?;
        if let Kind::Time(symbol) = kind {
            let unit = Unit::parse(symbol)?;
            if wanted.unit.replace(unit).is_some_and(|named| named != unit) {
                warn(format!(
                    "{place}: `{name}` was read in {symbol}, as its type says, and not in the unit of its name"
                ));
            }
        }
        for group in 0..file.num_row_groups() {
            let group = file.get_row_group(group).map_err(fault)?;
            let (reader, rows) = (group.get_column_reader(index), group.metadata().num_rows());
            let values = numbers(reader.map_err(fault)?, kind, rows as usize).map_err(fault)?;
            wanted.values.extend(
                values.ok_or_else(|| {
                    invalid!("{place}: `{name}` must have one number in every row")
                })?,
            );
        }
        columns.push(wanted);
    }
    Ok(columns)
}

/// Older writers give only a converted type, and a newer logical type may have no converted type.
fn kind(column: &ColumnDescriptor, arrow_schema: Option<&str>) -> Result<Kind> {
    use ConvertedType::*;
    use PhysicalType::{DOUBLE, FLOAT, INT32, INT64};
    let unsupported = |name: &dyn Display| {
        Err(invalid!(
            "the type {name} is not supported; cast it to a float, an integer, a decimal or a duration"
        ))
    };
    Ok(match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
        (_, DECIMAL, _) => Kind::Decimal(column.type_scale()),
        (_, UINT_8 | UINT_16 | UINT_32 | UINT_64, _) => Kind::Unsigned,
        (_, INT_8 | INT_16 | INT_32 | INT_64, _) | (None, NONE, FLOAT | DOUBLE) => Kind::Plain,
        (Some(LogicalType::Float16), ..) => Kind::Float16,
        (_, TIME_MILLIS | TIMESTAMP_MILLIS, _) => Kind::Time("ms"),
        (_, TIME_MICROS | TIMESTAMP_MICROS, _) => Kind::Time("us"),
        (Some(LogicalType::Time(time) | LogicalType::Timestamp(time)), ..) => {
            Kind::Time(match time.unit {
                TimeUnit::MILLIS => "ms",
                TimeUnit::MICROS => "us",
                TimeUnit::NANOS => "ns",
            })
        }
        (None, NONE, INT32 | INT64) => {
            let path = column.path().parts();
            match arrow_schema.map_or(Some(ArrowType::Number), |arrow_schema| {
                arrow::column_type(arrow_schema, &path[0], path.len() - 1)
            }) {
                Some(ArrowType::Number) => Kind::Plain,
                Some(ArrowType::Time(unit)) => Kind::Time(unit),
                Some(ArrowType::Date) => return unsupported(&DATE),
                None => return Err(invalid!("its type in `{}` is damaged", arrow::SCHEMA)),
            }
        }
        (None, NONE, stored) => return unsupported(&stored),
        (Some(logical), NONE, _) => return unsupported(&format_args!("{logical:?}")),
        (_, converted, _) => return unsupported(&converted),
    })
}

/// The values of a column chunk, or `None` unless each row has exactly one number.
type Numbers = parquet::errors::Result<Option<Vec<f64>>>;

fn numbers(reader: ColumnReader, kind: Kind, rows: usize) -> Numbers {
    // Parsing the text rounds only once, so an integer stays exact at any scale.
    let decimal = |digits: &dyn Display, scale: i32| format!("{digits}e-{scale}").parse().ok();
    let integer = |signed: i64, unsigned: u64| match kind {
        Kind::Unsigned => Some(unsigned as f64),
        Kind::Decimal(scale) => decimal(&signed, scale),
        _ => Some(signed as f64),
    };
    let bytes = |bytes: &[u8]| match kind {
        Kind::Decimal(scale) if bytes.len() <= MAX_DECIMAL_BYTES => {
            decimal(&BigInt::from_signed_bytes_be(bytes), scale)
        }
        Kind::Float16 => Some(half::f16::from_le_bytes(bytes.try_into().ok()?).into()),
        _ => None,
    };
    match reader {
        ColumnReader::DoubleColumnReader(typed) => converted(typed, rows, Some),
        ColumnReader::FloatColumnReader(typed) => converted(typed, rows, |v| Some(v.into())),
        ColumnReader::Int64ColumnReader(typed) => converted(typed, rows, |v| integer(v, v as u64)),
        ColumnReader::Int32ColumnReader(typed) => {
            converted(typed, rows, |v| integer(v.into(), (v as u32).into()))
        }
        ColumnReader::ByteArrayColumnReader(typed) => converted(typed, rows, |v| bytes(v.data())),
        ColumnReader::FixedLenByteArrayColumnReader(typed) => {
            converted(typed, rows, |v| bytes(v.data()))
        }
        _ => Ok(None),
    }
}

fn converted<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    rows: usize,
    convert: impl Fn(T::T) -> Option<f64>,
) -> Numbers {
    let mut values = Vec::new();
    let counts =
        reader.read_records(rows, Some(&mut Vec::new()), Some(&mut Vec::new()), &mut values)?;
    Ok(if counts == (rows, rows, rows) { values.into_iter().map(convert).collect() } else { None })
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::{fs, panic};

    use super::*;

    #[test]
    fn a_panic_in_the_decoder_is_an_error_and_reaches_the_hosts_hook() {
        thread_local!(static PANICS: Cell<usize> = const { Cell::new(0) });
        let default_hook = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match Error::is_catching_panics() {
            true => PANICS.set(PANICS.get() + 1),
            false => default_hook(panic),
        }));
        let names =
            ["x", "y", "z", "dx", "dy", "dz", "px", "py", "pz", "wavelength", "time", "event"];
        let expected = TableSpec::columns(&names).skipping(&["note"]);
        let (file, valid) = (
            tempfile::NamedTempFile::new().unwrap(),
            include_bytes!("../../../tests/fixtures/0.1/photons.parquet"),
        );
        fs::write(&file, valid).unwrap();
        read(file.path(), expected, &drop).unwrap();

        let error = (0..valid.len()).find_map(|position| {
            let mut damaged = valid.to_vec();
            damaged[position] ^= 0x7E;
            fs::write(&file, damaged).unwrap();
            read(file.path(), expected, &drop).err().filter(|_| PANICS.get() > 0)
        });
        let error = error.expect("the hook saw no panic").to_string();
        assert!(error.ends_with("is damaged; write or copy it again"), "{error}");
        assert!(!Error::is_catching_panics());
    }
}
