//! Reads CSV files in the dialects that programs and spreadsheets write in any locale.

use std::path::Path;

use csv::StringRecord;

use super::decimals::Decimals;
use super::geant4::{self, Ntuple};
use super::header::{Column, TableSpec};
use crate::error::{Error, Result, invalid, require};
use crate::io::input::{self, Warn};
use crate::io::limits::DATA_BYTES;

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];
/// The header must be among this many rows at the top of the file.
const MAX_HEADER_ROWS: usize = 100;

struct Header<'a> {
    line: u64,
    titles: StringRecord,
    delimiter: u8,
    /// The ntuple's description, if Geant4 wrote the file.
    ntuple: Option<Ntuple<'a>>,
}

/// Returns the columns, and the line number of each row.
pub(super) fn read(
    path: &Path,
    expected: TableSpec<'_>,
    warn: Warn<'_>,
) -> Result<(Vec<Column>, Vec<u64>)> {
    let (content, place) = (input::text(path, DATA_BYTES)?, path.display());
    let at_line = |fault: Error| invalid!("{place}:{fault}");
    let Header { line: start, titles: header, delimiter, ntuple } = header(&content, expected)
        .ok_or_else(|| {
            invalid!("{place}: there is no header, such as `{}`", expected.known.join(","))
        })?;
    ntuple
        .iter()
        .try_for_each(|ntuple| ntuple.require_same_columns(input::lines(&content)))
        .map_err(at_line)?;
    let is_row = |&(line, text): &(u64, &str)| {
        line > start && !is_blank(text) && !(ntuple.is_some() && geant4::is_header(text))
    };
    let rows = || input::lines(&content).filter(is_row);
    // A line that starts with `#` may prove to be a row once it is split, so the limit is checked
    // again below.
    expected.check_rows(path, rows().filter(|row| !row.1.starts_with('#')).count())?;

    let mut columns = Vec::new();
    for (index, title) in header.iter().enumerate() {
        // pandas writes its index as a first column without a title, and spreadsheets leave empty
        // columns.
        if !title.is_empty() {
            let column = expected.column(title);
            let column = column.map_err(|error| error.within(format_args!("{place}:{start}")))?;
            columns.extend(column.map(|column| (index, column)));
        }
    }
    let width = (0..header.len()).rfind(|&n| !header[n].is_empty()).map_or(0, |last| last + 1);
    let (mut decimals, mut lines) = (Decimals::default(), Vec::new());
    let (mut first_padded, mut first_kept) = (None, None);
    let (mut splitter, mut record) = (splitter(delimiter), StringRecord::new());
    for (line, text) in rows() {
        split(&mut splitter, text, &mut record);
        let unnamed = (1..record.len())
            .find(|&n| header.get(n).is_none_or(str::is_empty) && !record[n].is_empty());
        let fits = record.len() >= width && unnamed.is_none();
        if let Some(comment) = text.strip_prefix('#') {
            // Files that NumPy wrote repeat their header when they are joined.
            if !(fits || record.len() == header.len()) || cells(comment, delimiter) == header {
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
            "{place}:{line}: the header names {width} columns, and this row has {}",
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
    for warning in hash_rows.chain(decimals.ambiguity(delimiter).map_err(at_line)?) {
        warn(format!("{place}:{warning}"));
    }
    Ok((columns.into_iter().map(|entry| entry.1).collect(), lines))
}

fn is_blank(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || ",;\"".contains(c))
}

fn splitter(delimiter: u8) -> csv_core::Reader {
    csv_core::ReaderBuilder::new().delimiter(delimiter).build()
}

/// Splits one line into fields. A row never spans lines, so that a stray quote cannot swallow the
/// rows below it.
fn split(splitter: &mut csv_core::Reader, line: &str, record: &mut StringRecord) {
    let (mut rest, mut field, mut length) = (line.as_bytes(), vec![0; line.len() + 1], 0);
    record.clear();
    splitter.reset();
    loop {
        let (result, taken, given) = splitter.read_field(rest, &mut field[length..]);
        (rest, length) = (&rest[taken..], length + given);
        match result {
            csv_core::ReadFieldResult::InputEmpty => {}
            csv_core::ReadFieldResult::Field { .. } => {
                let text = String::from_utf8_lossy(&field[..std::mem::take(&mut length)]);
                record.push_field(text.trim().trim_matches('"'));
            }
            _ => return,
        }
    }
}

fn cells(line: &str, delimiter: u8) -> StringRecord {
    let mut record = StringRecord::new();
    split(&mut splitter(delimiter), line, &mut record);
    record
}

/// Finds the header: the line above the numbers that has the most known column names.
fn header<'a>(content: &'a str, expected: TableSpec<'_>) -> Option<Header<'a>> {
    let candidates = |(line, text): (u64, &str)| {
        DELIMITERS.map(|delimiter| Header {
            line,
            titles: cells(text, delimiter),
            delimiter,
            ntuple: None,
        })
    };
    let known = |header: &Header<'_>| {
        header.titles.iter().filter(|title| expected.column(title).is_ok()).count()
    };
    let is_numbers = |line: &str| {
        let fields = line.split([',', ';', '\t']).map(|field| field.trim().trim_matches('"'));
        let mut fields = fields.filter(|field| !field.is_empty());
        fields.clone().count() > 1 && fields.all(|field| field.parse::<f64>().is_ok())
    };
    let above = input::lines(content).take_while(|row| !is_numbers(row.1));
    let above: Vec<_> = above.filter(|row| !is_blank(row.1)).take(MAX_HEADER_ROWS).collect();
    let plain = above.iter().copied().filter(|row| !row.1.starts_with('#')).flat_map(candidates);
    let listed = Ntuple::find(&above).map(|candidate| Header {
        line: candidate.line,
        titles: candidate.titles.iter().collect(),
        delimiter: candidate.delimiter,
        ntuple: Some(candidate),
    });
    // `numpy.savetxt` writes the header as the last comment.
    let comments =
        above.iter().rev().filter_map(|&(line, text)| Some((line, text.strip_prefix('#')?)));
    let commented =
        comments.map(candidates).find(|all| all.iter().any(|candidate| known(candidate) > 0));
    plain.chain(listed).chain(commented.into_iter().flatten()).min_by_key(|candidate| {
        std::cmp::Reverse((
            known(candidate),
            candidate.titles.iter().filter(|title| !title.is_empty()).count(),
        ))
    })
}
