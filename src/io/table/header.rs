//! Matches the column titles in a file, which may include units, with the expected names.

use std::path::Path;

use crate::error::{Result, invalid, require, suggestion};
use crate::io::limits::DATA_BYTES;
use crate::units::Unit;

/// A column that the caller asked for.
pub(super) struct Column {
    /// The title as it is written in the file.
    pub title: String,
    pub name: String,
    pub unit: Option<Unit>,
    pub values: Vec<f64>,
}

/// The columns and the number of rows that a table may have.
#[derive(Clone, Copy)]
pub(crate) struct TableSpec<'a> {
    pub(super) known: &'a [&'a str],
    ignored: &'a [&'a str],
    /// Whether the user can list further columns to ignore.
    user_can_ignore: bool,
    pub(super) may_be_empty: bool,
    max_rows: usize,
}

impl<'a> TableSpec<'a> {
    /// Accepts only these columns. A title may be in any letter case, and may add a unit.
    pub fn columns(known: &'a [&'a str]) -> Self {
        Self {
            known,
            ignored: &[],
            user_can_ignore: false,
            may_be_empty: false,
            max_rows: DATA_BYTES as usize / size_of::<f64>(),
        }
    }

    /// Skips a fixed list of columns. A `*` at the end of a name matches anything.
    pub fn skipping(self, ignored: &'a [&'a str]) -> Self {
        Self { ignored, ..self }
    }

    /// Skips the columns that the user has listed. The error for an unknown column then suggests
    /// adding it to the list.
    pub fn ignoring(self, ignored: &'a [&'a str]) -> Self {
        Self { ignored, user_can_ignore: true, ..self }
    }

    /// Accepts a table that has its columns and no rows.
    pub fn or_empty(self) -> Self {
        Self { may_be_empty: true, ..self }
    }

    pub fn max_rows(self, max_rows: usize) -> Self {
        Self { max_rows, ..self }
    }

    pub(super) fn check_rows(&self, path: &Path, rows: usize) -> Result<()> {
        require!(
            rows <= self.max_rows,
            "{} has {rows} rows, and the limit is {}",
            path.display(),
            self.max_rows
        );
        Ok(())
    }

    /// Returns an empty column for this title, or `None` if the column is ignored.
    pub(super) fn column(&self, title: &str) -> Result<Option<Column>> {
        let starts_as = |name: &str| name.strip_suffix('*').is_some_and(|own| title.starts_with(own));
        if self.ignored.iter().any(|name| name.eq_ignore_ascii_case(title) || starts_as(name)) {
            return Ok(None);
        }
        let named = self.known.iter().filter_map(|name| Some((name, strip_name(title, name)?)));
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
                if self.user_can_ignore { ", which you may list under `ignore`" } else { "" },
                suggestion(title, self.known)
            )),
        }
    }
}

/// Returns the rest of a title that starts with `name`.
fn strip_name<'a>(title: &'a str, name: &str) -> Option<&'a str> {
    let (start, rest) = title.split_at_checked(name.len())?;
    let is_name = start.replace([' ', '-'], "_").eq_ignore_ascii_case(name);
    (is_name && !rest.starts_with(char::is_alphanumeric)).then_some(rest)
}

/// Parses a unit that is written as `_mm`, ` (mm)`, ` [mm]` or ` / mm`.
fn unit(rest: &str) -> Result<Option<Unit>> {
    let text = rest.trim_start_matches([' ', '_', '/', '(', '[']).trim_end_matches([')', ']']);
    if ["", "-"].contains(&text) {
        return Ok(None);
    }
    // A header may be in any case, so `Mm` and `MM` are millimetres, and `MEV` is `MeV`.
    let energy =
        ["eV", "keV", "MeV", "GeV"].into_iter().find(|symbol| symbol.eq_ignore_ascii_case(text));
    let unit = Unit::parse(&text.to_lowercase())
        .or_else(|_| Unit::parse(text))
        .or_else(|cause| energy.map_or(Err(cause), Unit::parse));
    unit.map(Some)
}
