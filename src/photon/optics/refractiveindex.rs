//! The YAML files of refractiveindex.info (Polyanskiy, Sci. Data 11, 94, 2024).

use std::collections::HashMap;
use std::path::Path;

use yaml_rust2::parser::{Event, Parser};

use super::spectrum::{Spectrum, WAVELENGTHS, nanometres};
use crate::error::{Result, invalid, require};
use crate::io::input;
use crate::io::limits::TEXT_BYTES;
use crate::units::Unit;

/// A formula is tabulated at wavelengths that grow by this fraction. In a glass the index is then
/// accurate to 1e-7, and the group index to 2e-4.
const SPACING: f64 = 2e-3;

/// The keys of one item under `DATA`, each with its line and its text.
type DataEntry = HashMap<String, (usize, String)>;

/// A material's optical constants from a file of refractiveindex.info. A file gives one of the two,
/// or both.
///
/// ```no_run
/// use schlieren::photon::{Material, OpticalConstants};
///
/// let glass = OpticalConstants::read("N-BK7.yml")?;
/// let material = glass.refractive_index.map(|index| Material::new("glass", index));
/// # Ok::<(), schlieren::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct OpticalConstants {
    /// The refractive index, from a table of n or from one of the nine dispersion formulas.
    pub refractive_index: Option<Spectrum>,
    /// The absorption length λ / 4πk, from a table of the extinction coefficient k, which is
    /// interpolated linearly.
    pub absorption_length: Option<Spectrum>,
}

impl OpticalConstants {
    /// Reads a YAML file of the database.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut constants) = (path.as_ref(), Self::default());
        let items = items(&data_section(&input::text(path, TEXT_BYTES)?));
        let items = items.map_err(|error| error.within(path.display()))?;
        require!(
            !items.is_empty(),
            "{}: there is no list `DATA`, as refractiveindex.info has it",
            path.display()
        );
        for item in &items {
            let line = item.values().map(|entry| entry.0).min().unwrap_or(1);
            constants
                .add(item)
                .map_err(|error| error.within(format_args!("{}:{line}", path.display())))?;
        }
        Ok(constants)
    }

    fn add(&mut self, item: &DataEntry) -> Result<()> {
        let text = |key: &str| {
            item.get(key).map(|entry| entry.1.trim()).ok_or_else(|| invalid!("`{key}` is missing"))
        };
        let (kind, micrometres) = (text("type")?, Unit::parse("um")?);
        let in_metres = |rows: Vec<(f64, f64)>| {
            // Some tables extend into gamma rays or radio waves.
            let all = rows.into_iter().map(|(um, value)| (micrometres.to_si(um), value));
            all.filter(|row| row.0 <= 0.0 || (WAVELENGTHS[0]..=WAVELENGTHS[1]).contains(&row.0))
        };
        let (index, extinction) = match kind.split_once(' ') {
            Some(("tabulated", columns @ ("n" | "k" | "nk"))) => {
                let rows = rows(text("data")?, 1 + columns.len())?;
                let column = |name| {
                    columns
                        .find(name)
                        .map(|k| rows.iter().map(|row| (row[0], row[1 + k])).collect::<Vec<_>>())
                };
                (column('n'), column('k'))
            }
            Some(("formula", number @ ("1" | "2" | "3" | "4" | "5" | "6" | "7" | "8" | "9"))) => {
                let range = numbers(text("range").or_else(|_| text("wavelength_range"))?)?;
                (Some(tabulate(number, &numbers(text("coefficients")?)?, &range)?), None)
            }
            _ => {
                return Err(invalid!(
                    "the type `{kind}` is none of `tabulated n`, `k` or `nk`, and `formula 1` to `9`"
                ));
            }
        };
        let index = index.map(|rows| Spectrum::table(in_metres(rows))).transpose()?;
        let lengths = extinction.map(|rows| Spectrum::of_k(in_metres(rows))).transpose()?;
        for (own, new, name) in
            [(&mut self.refractive_index, index, "n"), (&mut self.absorption_length, lengths, "k")]
        {
            require!(own.is_none() || new.is_none(), "{name} is given twice");
            *own = own.take().or(new);
        }
        Ok(())
    }
}

/// Blanks the lines outside `DATA`, since the references of some files are not valid YAML.
fn data_section(text: &str) -> String {
    let mut is_inside = false;
    let kept = text.lines().flat_map(|line| {
        if !line.is_empty() && !line.starts_with([' ', '\t', '-', '#']) {
            is_inside = line.starts_with("DATA:");
        }
        [if is_inside { line } else { "" }, "\n"]
    });
    kept.collect()
}

/// Walks the parser's events and builds no tree, so that aliases and nesting cost nothing.
fn items(text: &str) -> Result<Vec<DataEntry>> {
    let (mut parser, mut items) = (Parser::new_from_str(text), Vec::<DataEntry>::new());
    let (mut depth, mut key) = (0, None);
    loop {
        let (event, mark) =
            parser.next_token().map_err(|fault| invalid!("this is not YAML: {fault}"))?;
        match event {
            Event::StreamEnd => return Ok(items),
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                depth += 1;
                if depth > 2 {
                    require!(
                        depth == 3,
                        "line {}: numbers are written with spaces between them, not as a list",
                        mark.line()
                    );
                    items.push(DataEntry::new());
                }
            }
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            Event::Scalar(word, ..) if depth == 3 => match (key.take(), items.last_mut()) {
                (Some(key), Some(item)) => drop(item.insert(key, (mark.line(), word))),
                _ => key = Some(word),
            },
            _ => {}
        }
    }
}

fn numbers(text: &str) -> Result<Vec<f64>> {
    let number = |word: &str| {
        word.parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
            .ok_or_else(|| invalid!("`{word}` is not a number"))
    };
    text.split_whitespace().map(number).collect()
}

/// Tables that were joined from several measurements list some wavelengths twice. Such rows are
/// averaged.
fn rows(text: &str, width: usize) -> Result<Vec<Vec<f64>>> {
    let mut rows = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let row = numbers(line)?;
        require!(row.len() == width, "the row `{}` needs {width} numbers", line.trim());
        rows.push(row);
    }
    rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let mean = |same: &[Vec<f64>]| {
        (0..width).map(|k| same.iter().map(|row| row[k]).sum::<f64>() / same.len() as f64).collect()
    };
    Ok(rows.chunk_by(|a, b| b[0] - a[0] <= 2e-7 * a[0]).map(mean).collect())
}

fn tabulate(formula: &str, coefficients: &[f64], range: &[f64]) -> Result<Vec<(f64, f64)>> {
    let &[from @ 1e-6..=1e4, to @ 1e-6..=1e4] = range else {
        return Err(invalid!("`wavelength_range` is two wavelengths of light in µm"));
    };
    require!((1..=100).contains(&coefficients.len()), "a formula has from 1 to 100 coefficients");
    let count = ((to / from).ln().abs() / SPACING).ceil().max(1.0);
    let between = (0..count as usize).map(|n| from * (to / from).powf(n as f64 / count));
    let point = |wavelength: f64| match index(formula, coefficients, wavelength) {
        index if index.is_finite() => Ok((wavelength, index)),
        _ => Err(invalid!(
            "the formula gives no index at {}; narrow its `wavelength_range`",
            nanometres(wavelength * 1e-6)
        )),
    };
    between.chain([to]).map(point).collect()
}

/// Evaluates a dispersion formula at a wavelength `w` in µm. Coefficients count from 1, and missing
/// ones are zero.
fn index(formula: &str, coefficients: &[f64], w: f64) -> f64 {
    let (c, w2) = (|n: usize| coefficients.get(n - 1).copied().unwrap_or(0.0), w * w);
    let over = |above: f64, below: f64| if above == 0.0 { 0.0 } else { above / below };
    let series = |first: usize, term: &dyn Fn(f64, f64) -> f64| {
        c(1) + (first..=coefficients.len()).step_by(2).map(|n| term(c(n), c(n + 1))).sum::<f64>()
    };
    let power = |factor: f64, exponent: f64| factor * w.powf(exponent);
    let pole = |n: usize| over(power(c(n), c(n + 1)), w2 - c(n + 2).powf(c(n + 3)));
    match formula {
        "1" => (1.0 + series(2, &|b, c| over(b * w2, w2 - c * c))).sqrt(),
        "2" => (1.0 + series(2, &|b, c| over(b * w2, w2 - c))).sqrt(),
        "3" => series(2, &power).sqrt(),
        "4" => (series(10, &power) + pole(2) + pole(6)).sqrt(),
        "5" => series(2, &power),
        "6" => 1.0 + series(2, &|b, c| over(b, c - 1.0 / w2)),
        "7" => {
            let l = 1.0 / (w2 - 0.028);
            c(1) + l * (c(2) + l * c(3)) + w2 * (c(4) + w2 * (c(5) + w2 * c(6)))
        }
        "8" => {
            let polarizability = c(1) + over(c(2) * w2, w2 - c(3)) + c(4) * w2;
            ((1.0 + 2.0 * polarizability) / (1.0 - polarizability)).sqrt()
        }
        _ => (c(1) + over(c(2), w2 - c(3)) + over(c(4) * (w - c(5)), (w - c(5)).powi(2) + c(6)))
            .sqrt(),
    }
}
