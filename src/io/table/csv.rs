//! Reads tables in text: CSV in the dialects that programs and spreadsheets write in any locale, and
//! columns that are apart by white space.

use std::path::Path;

use csv::StringRecord;

use super::decimals::Decimals;
use super::geant4;
use super::header::{Column, TableSpec};
use super::layout::{Header, SPACES, Splitter, cells, is_blank, is_number, titles};
use crate::error::{Error, Result, invalid, require};
use crate::io::input::{self, Warn};
use crate::io::limits::DATA_BYTES;

/// Returns the columns, and the line number of each row.
pub(super) fn read(
    path: &Path,
    expected: TableSpec<'_>,
    warn: Warn<'_>,
) -> Result<(Vec<Column>, Vec<u64>)> {
    let content = match expected.titles {
        Some(_) => input::decode_lossy(&input::bytes(path, DATA_BYTES)?).into_owned(),
        None => input::text(path, DATA_BYTES)?,
    };
    let place = path.display();
    let at_line = |fault: Error| invalid!("{place}:{fault}");
    let header = match expected.titles {
        Some(given) => Header::given(&content, given).map_err(|error| error.within(&place))?,
        None => Header::find(&content, expected).ok_or_else(|| {
            invalid!(
                "{place}: there is no header, such as `{}`{}",
                expected.known.join(","),
                expected.remedy()
            )
        })?,
    };
    let Header { line: mut start, titles: header, delimiter, ntuple } = header;
    ntuple
        .iter()
        .try_for_each(|ntuple| ntuple.require_same_columns(input::lines(&content)))
        .map_err(at_line)?;
    let mut columns = Vec::new();
    for (index, title) in header.iter().enumerate() {
        // pandas writes its index as a first column without a title, and spreadsheets leave empty
        // columns.
        if !title.is_empty() {
            let column = expected.column(title);
            let column = column.map_err(|error| match expected.titles {
                Some(_) => error.within("`columns`"),
                None => invalid!("{place}:{start}: {error}{}", expected.remedy()),
            })?;
            columns.extend(column.map(|column| (index, column)));
        }
    }
    let below = input::lines(&content).find(|row| row.0 > start && !is_blank(row.1));
    if let Some((line, text)) = below.filter(|_| expected.titles.is_none() && ntuple.is_none()) {
        let units = cells(text.trim_start_matches('#'), delimiter);
        if take_units(&mut columns, &units)
            .map_err(|error| error.within(format_args!("{place}:{line}")))?
        {
            start = line;
        }
    }
    let is_row = |&(line, text): &(u64, &str)| {
        line > start && !is_blank(text) && !(ntuple.is_some() && geant4::is_header(text))
    };
    let rows = || input::lines(&content).filter(is_row);
    // A line that starts with `#` may prove to be a row once it is split, so the limit is checked
    // again below.
    expected.check_rows(path, rows().filter(|row| !row.1.starts_with('#')).count())?;

    let width = (0..header.len()).rfind(|&n| !header[n].is_empty()).map_or(0, |last| last + 1);
    let (mut decimals, mut lines) = (Decimals::default(), Vec::new());
    let (mut first_padded, mut first_kept) = (None, None);
    let (mut splitter, mut record) = (Splitter::new(delimiter), StringRecord::new());
    for (line, text) in rows() {
        splitter.split(text, &mut record);
        let unnamed = (1..record.len())
            .find(|&n| header.get(n).is_none_or(str::is_empty) && !record[n].is_empty());
        let fits = record.len() >= width && unnamed.is_none();
        if let Some(comment) = text.strip_prefix('#') {
            // A comment's words are apart by spaces too.
            if delimiter == SPACES || expected.titles.is_some() {
                continue;
            }
            // Files that NumPy wrote repeat their header when they are joined.
            if !(fits || record.len() == header.len()) || titles(comment, delimiter) == header {
                continue;
            }
            // A spreadsheet pads a comment with empty cells.
            if record.iter().skip(1).all(str::is_empty) {
                first_padded.get_or_insert(line);
                continue;
            }
            // The line is a row. Its `#` is harmless if the first column is ignored.
            first_kept.get_or_insert(line);
        }
        require!(
            fits,
            "{place}:{line}: {} names {width} columns, and this row has {}",
            if expected.titles.is_some() { "`columns`" } else { "the header" },
            unnamed.map_or(record.len().to_string(), |n| format!(
                "`{}` in column {}",
                &record[n],
                n + 1
            ))
        );
        for (index, column) in &mut columns {
            let (field, title) = (&record[*index], &column.title);
            column.values.push(decimals.number(field, line).ok_or_else(|| {
                let hint = if text.starts_with('#') { "; a line with as many cells as the header is no comment" } else { "" };
                invalid!(
                    "{place}:{line}: `{field}` under `{title}` is not a number such as 1.5 or 2e-3{hint}"
                )
            })?);
        }
        lines.push(line);
    }
    expected.check_rows(path, lines.len())?;
    let hash_rows = [
        (first_padded, "is otherwise empty, so it was skipped"),
        (first_kept, "has as many cells as the header, so it was read"),
    ];
    let hash_rows = hash_rows.into_iter().filter_map(|(line, outcome)| {
        Some(format!("{}: this row starts with `#` and {outcome}", line?))
    });
    for warning in hash_rows.chain(
        decimals.ambiguity(if delimiter == SPACES { b',' } else { delimiter }).map_err(at_line)?,
    ) {
        warn(format!("{place}:{warning}"));
    }
    Ok((columns.into_iter().map(|entry| entry.1).collect(), lines))
}

/// Gives the columns the units in a row, and returns true, if that row has nothing else for them.
fn take_units(columns: &mut [(usize, Column)], row: &StringRecord) -> Result<bool> {
    let units = columns.iter().map(|(index, column)| column.unit_from(row.get(*index)?).ok());
    let is_text = |cell: &str| !cell.is_empty() && !is_number(cell);
    let has_text = columns.iter().any(|own| row.get(own.0).is_some_and(is_text));
    let Some(units) = units.collect::<Option<Vec<_>>>().filter(|_| has_text) else {
        return Ok(false);
    };
    for ((index, column), unit) in columns.iter_mut().zip(units) {
        if column.is_relative {
            column.title = format!("{} {}", column.title, &row[*index]);
        }
        require!(
            column.unit.zip(unit).is_none_or(|(first, second)| first == second),
            "`{}` has another unit here than in its title",
            column.title
        );
        column.unit = column.unit.or(unit);
    }
    Ok(true)
}
