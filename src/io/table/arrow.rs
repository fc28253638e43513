//! Reads the Arrow schema in a Parquet file's metadata. It records types that Parquet lacks, such
//! as durations.
//!
//! The schema is a `Message` of Arrow's IPC format, which is a FlatBuffer. Arrow's own crates could
//! read it, but they are many times larger than all the other table readers together.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// The metadata key of the schema.
pub(super) const SCHEMA: &str = "ARROW:schema";

/// The Arrow type of a column that Parquet stores as plain integers.
pub(super) enum ArrowType {
    Number,
    Date,
    /// A time or a duration, with the symbol of its unit.
    Time(&'static str),
}

/// The type of the column `name`, or of the field nested `depth` levels inside it. Returns `None`
/// if the schema is damaged.
pub(super) fn column_type(encoded: &str, name: &str, depth: usize) -> Option<ArrowType> {
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    // The message is preceded by its length and, since Arrow 0.15, by a continuation marker.
    let bytes = bytes.strip_prefix(&[0xFF; 4]).unwrap_or(&bytes).get(4..)?;
    // The field and type numbers come from Arrow's `Message.fbs` and `Schema.fbs`.
    let schema = Cursor { bytes, at: 0 }.follow()?.field(2)?.follow()?;
    let is_named =
        |field: &Cursor<'_>| field.field(0).and_then(Cursor::text) == Some(name.as_bytes());
    let Some(mut field) = schema.field(1)?.tables()?.find(is_named) else {
        return Some(ArrowType::Number);
    };
    for _ in 0..depth {
        field = field.field(5).and_then(|children| children.tables()?.next()).unwrap_or(field);
    }
    let time = |default: u16| {
        let unit = field.field(3)?.follow()?.field(0).map_or(Some(default), Cursor::read_u16)?;
        ["s", "ms", "us", "ns"].get(usize::from(unit)).copied().map(ArrowType::Time)
    };
    match field.field(2)?.take()? {
        [8 | 11] => Some(ArrowType::Date),
        [10] => time(0),
        [9 | 18] => time(1),
        _ => Some(ArrowType::Number),
    }
}

/// A position in a FlatBuffer.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Cursor<'a> {
    fn take<const N: usize>(self) -> Option<[u8; N]> {
        self.bytes.get(self.at..)?.first_chunk().copied()
    }

    fn read_u16(self) -> Option<u16> {
        self.take().map(u16::from_le_bytes)
    }

    fn read_i32(self) -> Option<isize> {
        self.take().map(|bytes| i32::from_le_bytes(bytes) as isize)
    }

    fn moved(self, by: isize) -> Option<Self> {
        Some(Self { at: self.at.checked_add_signed(by)?, ..self })
    }

    /// Follows the offset that is stored at this position.
    fn follow(self) -> Option<Self> {
        self.moved(self.read_i32()?)
    }

    /// Finds a field of the table at this position. A field that has its default value is absent.
    fn field(self, number: u16) -> Option<Self> {
        let (vtable, slot) = (self.moved(-self.read_i32()?)?, 4 + 2 * number);
        let offset =
            if slot < vtable.read_u16()? { vtable.moved(slot as isize)?.read_u16()? } else { 0 };
        self.moved(offset as isize).filter(|_| offset > 0)
    }

    fn text(self) -> Option<&'a [u8]> {
        let start = self.follow()?;
        self.bytes.get(start.at + 4..)?.get(..start.read_i32()? as usize)
    }

    fn tables(self) -> Option<impl Iterator<Item = Self>> {
        let start = self.follow()?;
        Some((1..=start.read_i32()?).map_while(move |n| start.moved(4 * n)?.follow()))
    }
}
