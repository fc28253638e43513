//! Reads a luminaire's intensities from a file in the format ANSI/IES LM-63.

use std::ops::RangeInclusive;
use std::path::Path;

use super::input;
use super::limits::{IES_ANGLES, TEXT_BYTES};
use crate::error::{Result, invalid, require};
use crate::text::figure;

/// Products and sums of such numbers stay finite.
const ANY: RangeInclusive<f64> = -1e30..=1e30;

/// Type C photometry, with its symmetry unfolded. The angles are in radians.
pub(crate) struct Photometry {
    /// From the nadir.
    pub polar: Vec<f64>,
    /// They span a whole turn.
    pub azimuths: Vec<f64>,
    /// By polar angle, and then by azimuth.
    pub candela: Vec<f64>,
}

pub(crate) fn read(path: &Path) -> Result<Photometry> {
    parse(&input::decode_lossy(&input::bytes(path, TEXT_BYTES)?))
        .map_err(|error| error.within(path.display()))
}

/// The words after the keywords, each with its line.
struct Numbers<I>(I);

impl<'a, I: Iterator<Item = (u64, &'a str)>> Numbers<I> {
    fn take(&mut self, count: usize, what: &str, range: RangeInclusive<f64>) -> Result<Vec<f64>> {
        let mut next = || {
            let (line, word) =
                self.0.next().ok_or_else(|| invalid!("the file ends within {what}"))?;
            let number = word.parse().ok().filter(|own: &f64| own.is_finite());
            let number = number
                .ok_or_else(|| invalid!("line {line}: `{word}` among {what} is not a number"))?;
            require!(
                range.contains(&number),
                "line {line}: `{word}` among {what} is not from {} to {}",
                figure(*range.start()),
                figure(*range.end())
            );
            Ok(number)
        };
        (0..count).map(|_| next()).collect()
    }
}

fn count_of(number: f64, what: &str) -> Result<usize> {
    require!(
        number.fract() == 0.0 && (1.0..=IES_ANGLES as f64).contains(&number),
        "there are from 1 to {IES_ANGLES} {what}, not {number}"
    );
    Ok(number as usize)
}

fn parse(text: &str) -> Result<Photometry> {
    let mut lines = input::lines(text);
    let tilt = lines.find_map(|own| {
        let (key, value) = own.1.split_once('=')?;
        key.trim().eq_ignore_ascii_case("TILT").then_some(value.trim())
    });
    let tilt = tilt.ok_or(invalid!("there is no line `TILT=`, so this is no IES file"))?;
    // Programs of DOS end a file with Ctrl-Z.
    let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | '\x1a');
    let words =
        lines.flat_map(|(line, text)| text.split(is_separator).map(move |word| (line, word)));
    let mut numbers = Numbers(words.filter(|own| !own.1.is_empty()));
    // A tilt only scales the whole output.
    if tilt.eq_ignore_ascii_case("INCLUDE") {
        let pairs = count_of(numbers.take(2, "the tilt", ANY)?[1], "angles of tilt")?;
        numbers.take(2 * pairs, "the tilt", ANY)?;
    }
    let header = numbers.take(13, "the header", ANY)?;
    let (rows, planes) =
        (count_of(header[3], "vertical angles")?, count_of(header[4], "horizontal angles")?);
    require!(
        header[5] == 1.0,
        "its photometric type is {}, and only 1 (type C) is read; convert the file",
        header[5]
    );
    let (polar, horizontal) = (
        numbers.take(rows, "the vertical angles", 0.0..=180.0)?,
        numbers.take(planes, "the horizontal angles", 0.0..=360.0)?,
    );
    let values = numbers.take(rows * planes, "the intensities", 0.0..=*ANY.end())?;
    if let Some((line, _)) = numbers.0.next().filter(|own| own.1.parse::<f64>().is_ok()) {
        return Err(invalid!(
            "line {line}: there are more than the {rows} by {planes} intensities that the header counts; a comma separates two numbers"
        ));
    }
    let (unfolded, factor) = (unfold(&horizontal)?, header[2] * header[10]);
    require!(
        factor > 0.0,
        "its multiplier times its ballast factor is {factor}, and must be positive"
    );
    let row = |row: usize| unfolded.iter().map(move |own| own.1 * rows + row);
    Ok(Photometry {
        polar: polar.into_iter().map(f64::to_radians).collect(),
        azimuths: unfolded.iter().map(|own| own.0.to_radians()).collect(),
        candela: (0..rows).flat_map(row).map(|index| factor * values[index]).collect(),
    })
}

/// The azimuths of a whole turn in degrees, each with the index of its plane. The first and the last
/// horizontal angle tell the symmetry.
fn unfold(horizontal: &[f64]) -> Result<Vec<(f64, usize)>> {
    let mut planes = Vec::from_iter(horizontal.iter().copied().zip(0..));
    let (first, last) = (horizontal[0], horizontal[horizontal.len() - 1]);
    let mirrorings = match (first, last) {
        _ if horizontal.len() == 1 => 0,
        (0.0, 90.0) => 2,
        (0.0, 180.0) | (90.0, 270.0) => 1,
        (0.0, 180.0..=360.0) => 0,
        _ => {
            return Err(invalid!(
                "its horizontal angles run from {first} to {last}, which is no symmetry of type C"
            ));
        }
    };
    for _ in 0..mirrorings {
        let mirror = planes[planes.len() - 1].0;
        let images =
            Vec::from_iter(planes.iter().rev().skip(1).map(|own| (2.0 * mirror - own.0, own.1)));
        planes.extend(images);
    }
    if planes[planes.len() - 1].0 < first + 360.0 {
        planes.push((first + 360.0, 0));
    }
    Ok(planes)
}
