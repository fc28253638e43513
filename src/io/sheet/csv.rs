//! CSV files, as programs and spreadsheets in any country write them.

use std::path::Path;

use csv::StringRecord;

use super::decimals::Decimals;
use super::geant4::{self, Ntuple};
use super::header::{Column, Expected};
use crate::error::{Error, Result, invalid, require};
use crate::io::input::{self, Warn};
use crate::io::limits::DATA_BYTES;

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];
/// The header is looked for among so many rows.
const MOST_TITLE_ROWS: usize = 100;

struct Header<'a> {
    line: u64,
    titles: StringRecord,
    delimiter: u8,
    /// If Geant4 wrote it.
    ntuple: Option<Ntuple<'a>>,
}

/// Returns the line of each row too.
pub(super) fn read(
    path: &Path,
    expected: Expected<'_>,
    warn: Warn<'_>,
) -> Result<(Vec<Column>, Vec<u64>)> {
    let (content, place) = (input::text(path, DATA_BYTES)?, path.display());
    let at_line = |fault: Error| invalid!("{place}:{fault}");
    let Header { line: start, titles: header, delimiter, ntuple } = header(&content, expected)
        .ok_or_else(|| {
            invalid!("{place}: there is no header, such as `{}`", expected.known.join(","))
        })?;
    ntuple.iter().try_for_each(|own| own.require_alike(input::lines(&content))).map_err(at_line)?;
    let is_row = |&(line, text): &(u64, &str)| {
        line > start && !is_blank(text) && !(ntuple.is_some() && geant4::is_header(text))
    };
    let rows = || input::lines(&content).filter(is_row);
    // Whether a line is a comment shows only once it is split.
    expected.admit(path, rows().filter(|row| !row.1.starts_with('#')).count())?;

    let mut columns = Vec::new();
    for (index, title) in header.iter().enumerate() {
        // pandas writes its index first, under no name, and spreadsheets leave empty columns.
        if !title.is_empty() {
            let column = expected.column(title);
            let column = column.map_err(|error| error.within(format_args!("{place}:{start}")))?;
            columns.extend(column.map(|column| (index, column)));
        }
    }
    let width = (0..header.len()).rfind(|&n| !header[n].is_empty()).map_or(0, |last| last + 1);
    let (mut decimals, mut lines) = (Decimals::default(), Vec::new());
    let (mut padded, mut kept) = (None, None);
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
                padded.get_or_insert(line);
                continue;
            }
            // Its `#` is no error in a column that is not read.
            kept.get_or_insert(line);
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
    expected.admit(path, lines.len())?;
    let hashes = [
        (padded, "is otherwise empty, so it was passed over"),
        (kept, "has as many cells as the header, so it was read"),
    ];
    let hashes = hashes
        .into_iter()
        .filter_map(|(line, fate)| Some(format!("{}: this row starts with `#` and {fate}", line?)));
    for doubt in hashes.chain(decimals.doubt(delimiter).map_err(at_line)?) {
        warn(format!("{place}:{doubt}"));
    }
    Ok((columns.into_iter().map(|entry| entry.1).collect(), lines))
}

fn is_blank(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || ",;\"".contains(c))
}

fn splitter(delimiter: u8) -> csv_core::Reader {
    csv_core::ReaderBuilder::new().delimiter(delimiter).build()
}

/// A row is one line, so that a stray quote cannot swallow the rows below it.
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

/// The line above the numbers that has most of the known names.
fn header<'a>(content: &'a str, expected: Expected<'_>) -> Option<Header<'a>> {
    let readings = |(line, text): (u64, &str)| {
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
    let above: Vec<_> = above.filter(|row| !is_blank(row.1)).take(MOST_TITLE_ROWS).collect();
    let plain = above.iter().copied().filter(|row| !row.1.starts_with('#')).flat_map(readings);
    let listed = Ntuple::among(&above).map(|own| Header {
        line: own.line,
        titles: own.titles.iter().collect(),
        delimiter: own.delimiter,
        ntuple: Some(own),
    });
    // `numpy.savetxt` writes the header as the last comment.
    let comments =
        above.iter().rev().filter_map(|&(line, text)| Some((line, text.strip_prefix('#')?)));
    let commented = comments.map(readings).find(|all| all.iter().any(|own| known(own) > 0));
    plain.chain(listed).chain(commented.into_iter().flatten()).min_by_key(|own| {
        std::cmp::Reverse((known(own), own.titles.iter().filter(|title| !title.is_empty()).count()))
    })
}
