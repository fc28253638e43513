//! Reads the header of a Geant4 CSV ntuple, which is a block of comments. Each Geant4 thread writes
//! its own file, so concatenated files repeat the header.

use crate::error::{Result, require};

const KEYWORDS: [&str; 5] = ["#class ", "#title ", "#separator ", "#vector_separator ", "#column "];

/// The contents of the first header in a file.
pub(super) struct Ntuple<'a> {
    /// The line number of the last `#column` line.
    pub line: u64,
    pub titles: Vec<&'a str>,
    pub delimiter: u8,
}

pub(super) fn is_header(line: &str) -> bool {
    KEYWORDS.iter().any(|keyword| line.starts_with(keyword))
}

/// Extracts the title from `#column TYPE TITLE`.
fn title(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("#column ")?.trim();
    let rest = rest.strip_prefix("unsigned ").unwrap_or(rest);
    Some(rest.split_once(' ').map_or(rest, |parts| parts.1.trim_start()))
}

/// The titles in each block of `#column` lines, with the number of the block's last line.
fn column_blocks<'a>(
    lines: impl Iterator<Item = (u64, &'a str)>,
) -> impl Iterator<Item = (u64, Vec<&'a str>)> {
    let mut lines =
        lines.filter(|line| !line.1.trim().is_empty()).map(|(number, text)| (number, title(text)));
    std::iter::from_fn(move || {
        let run = lines.by_ref().skip_while(|line| line.1.is_none());
        let (numbers, titles): (Vec<u64>, _) =
            run.map_while(|(number, title)| Some((number, title?))).unzip();
        Some((*numbers.last()?, titles))
    })
}

impl<'a> Ntuple<'a> {
    pub fn find(lines: &[(u64, &'a str)]) -> Option<Self> {
        let (line, titles) = column_blocks(lines.iter().copied()).next()?;
        let stated =
            lines.iter().find_map(|line| line.1.strip_prefix("#separator ")?.trim().parse().ok());
        Some(Self { line, titles, delimiter: stated.unwrap_or(b',') })
    }

    /// Checks that all headers list the same columns. The error starts with a line number.
    pub fn require_same_columns(&self, lines: impl Iterator<Item = (u64, &'a str)>) -> Result<()> {
        for (line, titles) in column_blocks(lines) {
            require!(
                titles == self.titles,
                "{line}: this header lists other columns than the first; join only files of one ntuple"
            );
        }
        Ok(())
    }
}
