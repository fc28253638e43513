//! The names of columns, as people write them.

use std::path::Path;

use crate::error::{Result, invalid, require, suggestion};
use crate::io::limits::DATA_BYTES;
use crate::units::Unit;

/// A column that is read.
pub(super) struct Column {
    /// As it stands in the file.
    pub title: String,
    pub name: String,
    pub unit: Option<Unit>,
    pub values: Vec<f64>,
}

/// What a file may hold.
#[derive(Clone, Copy)]
pub(crate) struct Expected<'a> {
    pub(super) known: &'a [&'a str],
    ignored: &'a [&'a str],
    /// Whether the user can add to those.
    is_open: bool,
    most_rows: usize,
}

impl<'a> Expected<'a> {
    /// No columns but these, in any letter case and each perhaps with a unit.
    pub fn columns(known: &'a [&'a str]) -> Self {
        Self {
            known,
            ignored: &[],
            is_open: false,
            most_rows: DATA_BYTES as usize / size_of::<f64>(),
        }
    }

    pub fn passing_over(self, ignored: &'a [&'a str]) -> Self {
        Self { ignored, ..self }
    }

    /// The same for a list of the user's.
    pub fn ignoring(self, ignored: &'a [&'a str]) -> Self {
        Self { ignored, is_open: true, ..self }
    }

    pub fn most_rows(self, most_rows: usize) -> Self {
        Self { most_rows, ..self }
    }

    pub(super) fn admit(&self, path: &Path, rows: usize) -> Result<()> {
        require!(
            rows <= self.most_rows,
            "{} has {rows} rows, and the limit is {}",
            path.display(),
            self.most_rows
        );
        Ok(())
    }

    /// An empty column for this title, or none if it is passed over.
    pub(super) fn column(&self, title: &str) -> Result<Option<Column>> {
        if self.ignored.iter().any(|name| name.eq_ignore_ascii_case(title)) {
            return Ok(None);
        }
        let named = self.known.iter().filter_map(|name| Some((name, after(title, name)?)));
        match named.max_by_key(|entry| entry.0.len()).map(|(name, rest)| (name, rest, unit(rest))) {
            Some((name, _, Ok(unit))) => Ok(Some(Column {
                title: title.to_owned(),
                name: (*name).to_owned(),
                unit,
                values: Vec::new(),
            })),
            Some((_, rest, Err(cause))) if rest.contains(['(', '[']) => {
                Err(cause.within(format_args!("the column `{title}`")))
            }
            _ => Err(invalid!(
                "unknown column `{title}`{}; {}",
                if self.is_open { ", which may be listed to `ignore`" } else { "" },
                suggestion(title, self.known)
            )),
        }
    }
}

/// What follows a name at the start of a title.
fn after<'a>(title: &'a str, name: &str) -> Option<&'a str> {
    let (start, rest) = title.split_at_checked(name.len())?;
    let is_name = start.replace([' ', '-'], "_").eq_ignore_ascii_case(name);
    (is_name && !rest.starts_with(char::is_alphanumeric)).then_some(rest)
}

/// From `_mm`, ` (mm)`, ` [mm]` or ` / mm`.
fn unit(rest: &str) -> Result<Option<Unit>> {
    let text = rest.trim_start_matches([' ', '_', '/', '(', '[']).trim_end_matches([')', ']']);
    if ["", "-"].contains(&text) {
        return Ok(None);
    }
    // A header may be in any case, so `Mm` and `MM` are millimetres, and `MEV` is `MeV`.
    let energy = ["eV", "keV", "MeV", "GeV"].into_iter().find(|own| own.eq_ignore_ascii_case(text));
    let unit = Unit::parse(&text.to_lowercase())
        .or_else(|_| Unit::parse(text))
        .or_else(|cause| energy.map_or(Err(cause), Unit::parse));
    unit.map(Some)
}
