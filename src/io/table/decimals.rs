//! Parses numbers with a decimal point or a decimal comma, and detects where either could be a
//! thousands separator.

use crate::error::{Result, invalid};

/// The first number in a file that has a given separator, with its line number.
struct FirstUse {
    line: u64,
    field: String,
    /// Whether this number or a later one shows that the separator is not a thousands separator.
    is_decimal: bool,
}

/// The decimal separators that a file has used so far.
#[derive(Default)]
pub(super) struct Decimals {
    point: Option<FirstUse>,
    comma: Option<FirstUse>,
}

impl Decimals {
    pub fn number(&mut self, field: &str, line: u64) -> Option<f64> {
        if let Some((whole, fraction)) = field.split_once(['.', ',']) {
            let seen = if field.contains(',') { &mut self.comma } else { &mut self.point };
            let seen = seen.get_or_insert_with(|| FirstUse {
                line,
                field: field.to_owned(),
                is_decimal: false,
            });
            seen.is_decimal = seen.is_decimal || !may_be_thousands(whole, fraction);
        }
        let number = field.parse().or_else(|_| field.replace(',', ".").replace('−', "-").parse());
        number.ok().filter(|number: &f64| !number.is_nan())
    }

    /// Returns a warning if the separator could also be a thousands separator, and an error if no
    /// reading is safe. Both start with a line number.
    pub fn ambiguity(self, delimiter: u8) -> Result<Option<String>> {
        let read_as_decimal = |mark: &str, FirstUse { line, field, .. }: FirstUse| {
            format!(
                "{line}: the {mark} in `{field}` was read as a decimal mark; if it is a thousands separator, write {}",
                field.replace(['.', ','], "")
            )
        };
        match (self.comma, self.point) {
            (Some(comma), Some(point)) => Err(invalid!(
                "{}: `{}` has a comma, and `{}` on line {} a point; use one decimal mark, and no thousands separator",
                comma.line,
                comma.field,
                point.field,
                point.line
            )),
            (Some(FirstUse { line, field, is_decimal: false }), None) if delimiter != b';' => {
                Err(invalid!(
                    "{line}: the comma in `{field}` may mark decimals or thousands; write decimals with a point, and no thousands separator"
                ))
            }
            (Some(comma), None) if !comma.is_decimal => Ok(Some(read_as_decimal("comma", comma))),
            // In a comma-separated file, the point can only be the decimal separator.
            (None, Some(point)) if !point.is_decimal && delimiter != b',' => {
                Ok(Some(read_as_decimal("point", point)))
            }
            _ => Ok(None),
        }
    }
}

fn may_be_thousands(whole: &str, fraction: &str) -> bool {
    let whole = whole.trim_start_matches(['-', '+', '−']);
    (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && fraction.len() == 3
        && fraction.bytes().all(|byte| byte.is_ascii_digit())
}
