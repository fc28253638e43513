//! CSV files, as programs and spreadsheets in any country write them.

use std::path::Path;

use csv::StringRecord;

use super::header::{Column, Expected};
use crate::error::{Result, invalid, require};
use crate::input;
use crate::limits::DATA_BYTES;

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];
/// The header is looked for among so many rows.
const MOST_TITLE_ROWS: usize = 100;

/// Returns the line of each row too.
pub(super) fn read(path: &Path, expected: Expected<'_>) -> Result<(Vec<Column>, Vec<u64>)> {
    let (mut content, place) = (input::text(path, DATA_BYTES)?, path.display());
    if content.contains('\r') {
        content = content.replace("\r\n", "\n").replace('\r', "\n");
    }
    let rows = || (1u64..).zip(content.lines()).filter(|row| !is_blank(row.1));
    let (start, header, delimiter) = header(&content, expected).ok_or_else(|| {
        invalid!("{place}: there is no header, such as `{}`", expected.known.join(","))
    })?;
    let rows = || rows().filter(|row| row.0 > start);
    expected.admit(path, rows().count())?;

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
    let (mut splitter, mut record) = (splitter(delimiter), StringRecord::new());
    for (line, text) in rows() {
        split(&mut splitter, text, &mut record);
        let unnamed = (1..record.len())
            .find(|&n| header.get(n).is_none_or(str::is_empty) && !record[n].is_empty());
        require!(
            record.len() >= width && unnamed.is_none(),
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
                invalid!(
                    "{place}:{line}: `{field}` under `{title}` is not a number such as 1.5 or 2e-3"
                )
            })?);
        }
        lines.push(line);
    }
    decimals.check(delimiter).map_err(|(line, cause)| invalid!("{place}:{line}: {cause}"))?;
    Ok((columns.into_iter().map(|entry| entry.1).collect(), lines))
}

/// A spreadsheet's errors, such as `#N/A` and `#DIV/0!`, start like comments and stand for lost numbers.
fn is_comment(line: &str) -> bool {
    let Some(rest) = line.strip_prefix('#') else { return false };
    let is_error = |cell: &str| {
        let is_loud = !cell.contains(|c: char| c.is_lowercase() || c == ' ');
        is_loud && (cell == "NV" || cell.contains(['/', '!', '?', '#']))
    };
    !rest.split_once([',', ';', '\t']).is_some_and(|parts| is_error(parts.0))
}

fn is_blank(line: &str) -> bool {
    is_comment(line) || line.chars().all(|c| c.is_whitespace() || ",;\"".contains(c))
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

/// The line above the numbers that has most of the known names, its titles, and their delimiter.
fn header(content: &str, expected: Expected<'_>) -> Option<(u64, StringRecord, u8)> {
    let splits = |line: &str| {
        DELIMITERS.map(|delimiter| {
            let mut record = StringRecord::new();
            split(&mut splitter(delimiter), line, &mut record);
            (record, delimiter)
        })
    };
    let is_numbers = |line: &str| {
        let fields = line.split([',', ';', '\t']).map(|field| field.trim().trim_matches('"'));
        let mut fields = fields.filter(|field| !field.is_empty());
        !is_blank(line)
            && fields.clone().count() > 1
            && fields.all(|field| field.parse::<f64>().is_ok())
    };
    let above = (1u64..).zip(content.lines()).take_while(|row| !is_numbers(row.1));
    let above: Vec<_> =
        above.filter(|row| !row.1.trim().is_empty()).take(MOST_TITLE_ROWS).collect();
    // Geant4 lists the columns in comments, as `#column TYPE NAME`, and `numpy.savetxt` in one.
    let listed =
        above.iter().filter_map(|row| row.1.strip_prefix("#column ")?.split_whitespace().last());
    let listed = listed.collect::<Vec<_>>().join(",");
    let last_comment = above.iter().rfind(|row| is_comment(row.1));
    let commented = last_comment
        .map(|&(line, text)| (line, if listed.is_empty() { &text[1..] } else { &listed }));
    let plain = above.iter().copied().filter(|row| !is_blank(row.1));
    let candidates = plain
        .chain(commented)
        .flat_map(|(line, text)| splits(text).map(|(record, delimiter)| (line, record, delimiter)));
    let rank = |record: &StringRecord| {
        let known = record.iter().filter(|title| expected.column(title).is_ok()).count();
        std::cmp::Reverse((known, record.iter().filter(|title| !title.is_empty()).count()))
    };
    candidates.min_by_key(|candidate| rank(&candidate.1))
}

/// Where a file has shown each way to write decimals.
#[derive(Default)]
struct Decimals {
    point: Option<(u64, String)>,
    comma: Option<(u64, String)>,
    /// Whether some comma cannot be one between thousands.
    is_clear: bool,
}

impl Decimals {
    fn number(&mut self, field: &str, line: u64) -> Option<f64> {
        if let Some((whole, part)) = field.split_once(',') {
            let whole = whole.trim_start_matches(['-', '+', '−']);
            self.is_clear |= part.len() != 3 || whole.len() > 3 || whole.starts_with('0');
            self.comma.get_or_insert_with(|| (line, field.to_owned()));
        } else if field.contains('.') {
            self.point.get_or_insert_with(|| (line, field.to_owned()));
        }
        let number = field.parse().or_else(|_| field.replace(',', ".").replace('−', "-").parse());
        number.ok().filter(|number: &f64| !number.is_nan())
    }

    fn check(self, delimiter: u8) -> Result<(), (u64, String)> {
        match (self.comma, self.point) {
            (Some((line, comma)), Some((other, point))) => Err((
                line,
                format!(
                    "`{comma}` has a comma, and `{point}` on line {other} a point; use one decimal mark, and none between thousands"
                ),
            )),
            (Some((line, comma)), None) if !self.is_clear && delimiter != b';' => Err((
                line,
                format!(
                    "the comma in `{comma}` may mark decimals or thousands; write decimals with a point, and nothing between thousands"
                ),
            )),
            _ => Ok(()),
        }
    }
}
