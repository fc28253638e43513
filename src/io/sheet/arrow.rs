//! The types that Arrow notes in a Parquet file's metadata, since Parquet has none for them.
//!
//! The note is the `Message` of Arrow's IPC format, a FlatBuffer. Arrow's own crates would read it,
//! but are many times the size of all else that reads tables.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// The key of the note.
pub(super) const SCHEMA: &str = "ARROW:schema";

/// What a column of bare integers stands for.
pub(super) enum Meaning {
    Number,
    Date,
    /// In this unit.
    Time(&'static str),
}

/// Of the column with this name, or of what lies so many levels down in it. None if the note is damaged.
pub(super) fn meaning(note: &str, name: &str, depth: usize) -> Option<Meaning> {
    let bytes = BASE64_STANDARD.decode(note).ok()?;
    // The message follows its length, and since Arrow 0.15 a marker before that.
    let bytes = bytes.strip_prefix(&[0xFF; 4]).unwrap_or(&bytes).get(4..)?;
    // The numbers of the fields and of the types are those of Arrow's `Message.fbs` and `Schema.fbs`.
    let schema = Cursor { bytes, at: 0 }.follow()?.field(2)?.follow()?;
    let is_named =
        |field: &Cursor<'_>| field.field(0).and_then(Cursor::text) == Some(name.as_bytes());
    let Some(mut field) = schema.field(1)?.tables()?.find(is_named) else {
        return Some(Meaning::Number);
    };
    for _ in 0..depth {
        field = field.field(5).and_then(|children| children.tables()?.next()).unwrap_or(field);
    }
    let time = |default: u16| {
        let unit = field.field(3)?.follow()?.field(0).map_or(Some(default), Cursor::short)?;
        ["s", "ms", "us", "ns"].get(usize::from(unit)).copied().map(Meaning::Time)
    };
    match field.field(2)?.take()? {
        [8 | 11] => Some(Meaning::Date),
        [10] => time(0),
        [9 | 18] => time(1),
        _ => Some(Meaning::Number),
    }
}

/// A place in a FlatBuffer.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Cursor<'a> {
    fn take<const N: usize>(self) -> Option<[u8; N]> {
        self.bytes.get(self.at..)?.first_chunk().copied()
    }

    fn short(self) -> Option<u16> {
        self.take().map(u16::from_le_bytes)
    }

    fn long(self) -> Option<isize> {
        self.take().map(|bytes| i32::from_le_bytes(bytes) as isize)
    }

    fn moved(self, by: isize) -> Option<Self> {
        Some(Self { at: self.at.checked_add_signed(by)?, ..self })
    }

    /// Where the offset at this place leads.
    fn follow(self) -> Option<Self> {
        self.moved(self.long()?)
    }

    /// Of the table at this place. One that has its default value is left out.
    fn field(self, number: u16) -> Option<Self> {
        let (offsets, slot) = (self.moved(-self.long()?)?, 4 + 2 * number);
        let offset =
            if slot < offsets.short()? { offsets.moved(slot as isize)?.short()? } else { 0 };
        self.moved(offset as isize).filter(|_| offset > 0)
    }

    fn text(self) -> Option<&'a [u8]> {
        let start = self.follow()?;
        self.bytes.get(start.at + 4..)?.get(..start.long()? as usize)
    }

    fn tables(self) -> Option<impl Iterator<Item = Self>> {
        let start = self.follow()?;
        Some((1..=start.long()?).map_while(move |n| start.moved(4 * n)?.follow()))
    }
}
