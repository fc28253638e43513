//! Matches the column titles in a file, which may include units, with the expected names.

use std::path::Path;

use crate::error::{Result, invalid, require, suggestion};
use crate::io::limits::DATA_BYTES;
use crate::units::{Unit, leading_number};

/// A column that the caller asked for.
pub(super) struct Column {
    /// The title as it is written in the file.
    pub title: String,
    pub name: String,
    pub unit: Option<Unit>,
    /// Whether only the ratios of its values count, so that any unit will do.
    pub is_relative: bool,
    pub values: Vec<f64>,
}

impl Column {
    /// The unit that the rest of a title or a cell in a row of units gives it.
    pub fn unit_from(&self, text: &str) -> Result<Option<Unit>> {
        match unit(text) {
            _ if self.is_relative && !text.trim_start().starts_with(char::is_numeric) => Ok(None),
            outcome => outcome,
        }
    }
}

/// Other names of some columns.
const SYNONYMS: [(&str, &str); 6] = [
    ("lambda", "wavelength"),
    ("λ", "wavelength"),
    ("wl", "wavelength"),
    ("mu_a", "mua"),
    ("mu_s", "mus"),
    ("mus'", "musp"),
];

/// The columns and the number of rows that a table may have.
#[derive(Clone, Copy)]
pub(crate) struct TableSpec<'a> {
    pub(super) known: &'a [&'a str],
    ignored: &'a [&'a str],
    /// Whether the user can list further columns to ignore.
    user_can_ignore: bool,
    pub(super) may_be_empty: bool,
    max_rows: usize,
    /// The titles in order, in place of the file's.
    pub(super) titles: Option<&'a [&'a str]>,
    /// Whether the user can give those.
    user_can_title: bool,
    relative: &'a [&'a str],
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
            titles: None,
            user_can_title: false,
            relative: &[],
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

    /// Takes the titles that the user may have given. The title `-` skips a column.
    pub fn titled(self, titles: Option<&'a [&'a str]>) -> Self {
        Self { titles, user_can_title: true, ..self }
    }

    /// Accepts any unit for some columns, and leaves their values as they are.
    pub fn in_any_unit(self, relative: &'a [&'a str]) -> Self {
        Self { relative, ..self }
    }

    /// The end of a message about a header.
    pub(super) fn remedy(&self) -> &'static str {
        if self.user_can_title { "; or say what the file holds with `columns`" } else { "" }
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
        let starts_as =
            |name: &str| name.strip_suffix('*').is_some_and(|own| title.starts_with(own));
        if self.ignored.iter().any(|name| name.eq_ignore_ascii_case(title) || starts_as(name)) {
            return Ok(None);
        }
        if title == "-" && self.titles.is_some() {
            return Ok(None);
        }
        let synonyms = SYNONYMS.into_iter().filter(|own| self.known.contains(&own.1));
        let named = self.known.iter().map(|&name| (name, name)).chain(synonyms);
        let named = named.filter_map(|(written, name)| Some((name, strip_name(title, written)?)));
        let found = named.min_by_key(|entry| entry.1.len()).map(|(name, rest)| {
            let (title, is_relative) = (title.to_owned(), self.relative.contains(&name));
            let column = Column {
                title,
                name: name.to_owned(),
                unit: None,
                is_relative,
                values: Vec::new(),
            };
            let unit =
                column.unit_from(rest).or_else(|cause| multiple(rest).map(Some).ok_or(cause));
            (column, rest, unit)
        });
        match found {
            Some((column, _, Ok(unit))) => Ok(Some(Column { unit, ..column })),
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
    if ["", "-", "a.u."].contains(&text) {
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

/// Parses a unit with a factor, such as ` (1e-3 mm)` or ` (0.5/cm)`.
fn multiple(rest: &str) -> Option<Unit> {
    let (factor, rest) = leading_number(rest.trim_start().strip_prefix(['(', '['])?)?;
    let text =
        if rest.trim_start().starts_with('/') { format!("1{rest}") } else { rest.to_owned() };
    Some(unit(&text).ok()??.times(factor)).filter(|_| factor.is_normal() && factor > 0.0)
}
