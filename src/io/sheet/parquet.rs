//! Columns of numbers from Parquet files.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as PhysicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::arrow::{self, Meaning};
use super::header::{Column, Expected};
use crate::error::{Error, Result, invalid, require};
use crate::io::input::{self, Warn};
use crate::units::Unit;

/// Of Arrow's widest decimal.
const MOST_DECIMAL_BYTES: usize = 32;

/// What the values that a column stores mean.
#[derive(Clone, Copy)]
enum Kind {
    Plain,
    Unsigned,
    /// With so many digits after the point.
    Decimal(i32),
    Float16,
    /// In this unit.
    Time(&'static str),
}

/// The decoder panics on some damage inside a page. That becomes an error, and is not printed.
pub(super) fn read(path: &Path, expected: Expected<'_>, warn: Warn<'_>) -> Result<Vec<Column>> {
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
    let columns = panic::catch_unwind(AssertUnwindSafe(|| columns(path, expected, warn)));
    IS_DECODING.set(false);
    columns
        .unwrap_or_else(|_| Err(invalid!("{} is damaged; write or copy it again", path.display())))
}

fn columns(path: &Path, expected: Expected<'_>, warn: Warn<'_>) -> Result<Vec<Column>> {
    let (fault, place) = (|cause| Error::unreadable(path, cause), path.display());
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
            "{place} is damaged or cut short"
        );
    }
    let groups = file.metadata().row_groups().iter().map(|group| group.num_rows() as usize);
    expected.admit(path, groups.fold(0, usize::saturating_add))?;
    let about = file.metadata().file_metadata();
    let note =
        about.key_value_metadata().into_iter().flatten().find(|own| own.key == arrow::SCHEMA);
    let note = note.and_then(|note| note.value.as_deref());
    let mut columns = Vec::new();
    for (index, column) in about.schema_descr().columns().iter().enumerate() {
        let name = &column.path().parts()[0];
        // pandas adds its index under such a name.
        let own = if name.starts_with("__index") { Ok(None) } else { expected.column(name) };
        let Some(mut own) = own.map_err(|error| error.within(&place))? else { continue };
        let kind =
            kind(column, note).map_err(|error| error.within(format_args!("{place}: `{name}`")))?;
        if let Kind::Time(symbol) = kind {
            let unit = Unit::parse(symbol)?;
            if own.unit.replace(unit).is_some_and(|named| named != unit) {
                warn(format!(
                    "{place}: `{name}` was read in {symbol}, as its type says, and not in the unit of its name"
                ));
            }
        }
        for group in 0..file.num_row_groups() {
            let group = file.get_row_group(group).map_err(fault)?;
            let (reader, rows) = (group.get_column_reader(index), group.metadata().num_rows());
            let values = numbers(reader.map_err(fault)?, kind, rows as usize).map_err(fault)?;
            own.values.extend(
                values.ok_or_else(|| {
                    invalid!("{place}: `{name}` must have one number in every row")
                })?,
            );
        }
        columns.push(own);
    }
    Ok(columns)
}

/// Older writers give only a converted type, and a newer logical type may have none.
fn kind(column: &ColumnDescriptor, note: Option<&str>) -> Result<Kind> {
    use ConvertedType::*;
    use PhysicalType::{DOUBLE, FLOAT, INT32, INT64};
    let refused = |name: &dyn Display| {
        Err(invalid!(
            "the type {name} is not read; cast it to a float, an integer, a decimal or a duration"
        ))
    };
    Ok(match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
        (_, DECIMAL, _) => Kind::Decimal(column.type_scale()),
        (_, UINT_8 | UINT_16 | UINT_32 | UINT_64, _) => Kind::Unsigned,
        (_, INT_8 | INT_16 | INT_32 | INT_64, _) | (None, NONE, FLOAT | DOUBLE) => Kind::Plain,
        (Some(LogicalType::Float16), ..) => Kind::Float16,
        (_, TIME_MILLIS | TIMESTAMP_MILLIS, _) => Kind::Time("ms"),
        (_, TIME_MICROS | TIMESTAMP_MICROS, _) => Kind::Time("us"),
        (Some(LogicalType::Time(own) | LogicalType::Timestamp(own)), ..) => {
            Kind::Time(match own.unit {
                TimeUnit::MILLIS => "ms",
                TimeUnit::MICROS => "us",
                TimeUnit::NANOS => "ns",
            })
        }
        (None, NONE, INT32 | INT64) => {
            let path = column.path().parts();
            match note.map_or(Some(Meaning::Number), |note| {
                arrow::meaning(note, &path[0], path.len() - 1)
            }) {
                Some(Meaning::Number) => Kind::Plain,
                Some(Meaning::Time(unit)) => Kind::Time(unit),
                Some(Meaning::Date) => return refused(&DATE),
                None => return Err(invalid!("its type in `{}` is damaged", arrow::SCHEMA)),
            }
        }
        (None, NONE, stored) => return refused(&stored),
        (Some(logical), NONE, _) => return refused(&format_args!("{logical:?}")),
        (_, converted, _) => return refused(&converted),
    })
}

/// None unless each row has exactly one.
type Numbers = parquet::errors::Result<Option<Vec<f64>>>;

fn numbers(reader: ColumnReader, kind: Kind, rows: usize) -> Numbers {
    // Going through text rounds once, so a whole number stays whole at any scale.
    let decimal = |digits: &dyn Display, scale: i32| format!("{digits}e-{scale}").parse().ok();
    let integer = |signed: i64, unsigned: u64| match kind {
        Kind::Unsigned => Some(unsigned as f64),
        Kind::Decimal(scale) => decimal(&signed, scale),
        _ => Some(signed as f64),
    };
    let bytes = |bytes: &[u8]| match kind {
        Kind::Decimal(scale) if bytes.len() <= MOST_DECIMAL_BYTES => {
            decimal(&BigInt::from_signed_bytes_be(bytes), scale)
        }
        Kind::Float16 => Some(half::f16::from_le_bytes(bytes.try_into().ok()?).into()),
        _ => None,
    };
    match reader {
        ColumnReader::DoubleColumnReader(own) => widened(own, rows, Some),
        ColumnReader::FloatColumnReader(own) => widened(own, rows, |v| Some(v.into())),
        ColumnReader::Int64ColumnReader(own) => widened(own, rows, |v| integer(v, v as u64)),
        ColumnReader::Int32ColumnReader(own) => {
            widened(own, rows, |v| integer(v.into(), (v as u32).into()))
        }
        ColumnReader::ByteArrayColumnReader(own) => widened(own, rows, |v| bytes(v.data())),
        ColumnReader::FixedLenByteArrayColumnReader(own) => widened(own, rows, |v| bytes(v.data())),
        _ => Ok(None),
    }
}

fn widened<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    rows: usize,
    widen: impl Fn(T::T) -> Option<f64>,
) -> Numbers {
    let mut values = Vec::new();
    let counts =
        reader.read_records(rows, Some(&mut Vec::new()), Some(&mut Vec::new()), &mut values)?;
    Ok(if counts == (rows, rows, rows) { values.into_iter().map(widen).collect() } else { None })
}
