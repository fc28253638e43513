//! Finds how a text file separates its cells, and which line has the titles of its columns.

use std::cmp::Reverse;

use csv::StringRecord;

use super::geant4::Ntuple;
use super::header::TableSpec;
use crate::error::{Result, invalid};
use crate::io::input;

const DELIMITERS: [u8; 3] = *b",;\t";
/// This delimiter stands for any run of white space.
pub(super) const SPACES: u8 = b' ';
/// The header must be among this many rows at the top of the file.
const MAX_HEADER_ROWS: usize = 100;

pub(super) struct Header<'a> {
    /// The rows are below this.
    pub line: u64,
    pub titles: StringRecord,
    pub delimiter: u8,
    /// The ntuple's description, if Geant4 wrote the file.
    pub ntuple: Option<Ntuple<'a>>,
}

pub(super) fn is_blank(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || ",;\"".contains(c))
}

/// With a decimal point or comma.
pub(super) fn is_number(cell: &str) -> bool {
    !cell.ends_with(',') && cell.replace(',', ".").replace('−', "-").parse::<f64>().is_ok()
}

pub(super) struct Splitter(Option<csv_core::Reader>);

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        Self(
            (delimiter != SPACES)
                .then(|| csv_core::ReaderBuilder::new().delimiter(delimiter).build()),
        )
    }

    /// Splits one line into cells. A row never spans lines, so that a stray quote cannot swallow the
    /// rows below it.
    pub fn split(&mut self, line: &str, record: &mut StringRecord) {
        record.clear();
        let Some(reader) = &mut self.0 else {
            return record.extend(line.split_whitespace().map(|cell| cell.trim_matches('"')));
        };
        let (mut rest, mut field, mut length) = (line.as_bytes(), vec![0; line.len() + 1], 0);
        reader.reset();
        loop {
            let (result, taken, given) = reader.read_field(rest, &mut field[length..]);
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
}

pub(super) fn cells(line: &str, delimiter: u8) -> StringRecord {
    let mut record = StringRecord::new();
    Splitter::new(delimiter).split(line, &mut record);
    record
}

/// Like `cells`, but a unit in brackets stays with the title before it.
pub(super) fn titles(line: &str, delimiter: u8) -> StringRecord {
    let mut joined: Vec<String> = Vec::new();
    for cell in &cells(line, delimiter) {
        match joined.last_mut() {
            Some(title) if delimiter == SPACES && cell.starts_with(['(', '[']) => {
                *title += &format!(" {cell}")
            }
            _ => joined.push(cell.to_owned()),
        }
    }
    joined.into()
}

impl<'a> Header<'a> {
    /// With the titles that the user has given. The rows start at the first line that begins with a
    /// number and is half numbers, or whose cells under those titles all begin as numbers do.
    pub fn given(content: &str, given: &[&str]) -> Result<Self> {
        let numbers_in = |row: &StringRecord| row.iter().filter(|cell| is_number(cell)).count();
        let first_row = |(line, text): (u64, &str)| {
            let splits = DELIMITERS.into_iter().chain([SPACES]).map(|own| (own, cells(text, own)));
            let splits = splits
                .map(|(own, row)| (own, row.iter().filter(|cell| !cell.is_empty()).count(), row));
            let rows = splits.filter(|(_, count, row)| {
                let is_meant = |cell: &str| {
                    cell.trim_start_matches(['+', '-', '−', '.']).starts_with(char::is_numeric)
                };
                let mut wanted = given.iter().enumerate().filter(|own| *own.1 != "-");
                (row.get(0).is_some_and(is_number) && 2 * numbers_in(row) >= *count)
                    || (row.len() >= given.len() && wanted.all(|own| is_meant(&row[own.0])))
            });
            let fit = |(_, count, row): &(u8, usize, StringRecord)| {
                Reverse((
                    *count == given.len() && row.len() >= *count,
                    row.get(given.len() - 1).is_some_and(|own| !own.is_empty()),
                    numbers_in(row),
                ))
            };
            rows.min_by_key(fit).map(|own| (line, own.0))
        };
        let (line, delimiter) = input::lines(content)
            .find_map(first_row)
            .ok_or(invalid!("there is no row of numbers"))?;
        Ok(Self { line: line - 1, titles: given.iter().collect(), delimiter, ntuple: None })
    }

    /// Finds the line above the numbers that has the most known titles.
    pub fn find(content: &'a str, expected: TableSpec<'_>) -> Option<Self> {
        let is_numbers = |line: &str| {
            let fields = line.split([',', ';', '\t']).map(|field| field.trim().trim_matches('"'));
            let mut fields = fields.filter(|field| !field.is_empty());
            fields.clone().count() > 1 && fields.all(|field| field.parse::<f64>().is_ok())
        };
        let is_spaced = |line: &str| {
            line.split_whitespace().count() > 1 && line.split_whitespace().all(is_number)
        };
        let above = input::lines(content).take_while(|row| !is_numbers(row.1));
        let above: Vec<_> = above.filter(|row| !is_blank(row.1)).take(MAX_HEADER_ROWS).collect();
        let mut top = input::lines(content).filter(|row| !is_blank(row.1)).take(above.len() + 1);
        let first_spaced = top.find(|row| is_spaced(row.1)).map_or(0, |row| row.0);
        let candidates = |(line, text): (u64, &str)| {
            let delimiters = DELIMITERS.into_iter().chain((line < first_spaced).then_some(SPACES));
            Vec::from_iter(delimiters.map(|delimiter| Self {
                line,
                titles: titles(text, delimiter),
                delimiter,
                ntuple: None,
            }))
        };
        let known = |header: &Self| {
            header.titles.iter().filter(|title| expected.column(title).is_ok()).count()
        };
        let plain =
            above.iter().copied().filter(|row| !row.1.starts_with('#')).flat_map(candidates);
        let listed = Ntuple::find(&above).map(|candidate| Self {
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
            let count = candidate.titles.iter().filter(|title| !title.is_empty()).count();
            // Words in a sentence are apart by spaces too, so such a line must have only titles.
            Reverse((
                known(candidate),
                candidate.delimiter != SPACES || known(candidate) == count,
                count,
            ))
        })
    }
}
