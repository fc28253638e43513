//! Decimal points and commas, and when they may stand between thousands instead.

use crate::error::{Result, invalid};

/// The first number of a file that has a certain mark, with its line.
struct Marked {
    line: u64,
    field: String,
    /// Whether the mark cannot be one between thousands, in this number or a later one.
    is_clear: bool,
}

/// Where a file has shown each way to write decimals.
#[derive(Default)]
pub(super) struct Decimals {
    point: Option<Marked>,
    comma: Option<Marked>,
}

impl Decimals {
    pub fn number(&mut self, field: &str, line: u64) -> Option<f64> {
        if let Some((whole, part)) = field.split_once(['.', ',']) {
            let seen = if field.contains(',') { &mut self.comma } else { &mut self.point };
            let seen = seen.get_or_insert_with(|| Marked {
                line,
                field: field.to_owned(),
                is_clear: false,
            });
            seen.is_clear = seen.is_clear || !may_be_thousands(whole, part);
        }
        let number = field.parse().or_else(|_| field.replace(',', ".").replace('−', "-").parse());
        number.ok().filter(|number: &f64| !number.is_nan())
    }

    /// Says how the marks were read, if the file leaves that open. The text starts with a line's number.
    pub fn doubt(self, delimiter: u8) -> Result<Option<String>> {
        let read_as_decimal = |mark: &str, Marked { line, field, .. }: Marked| {
            format!(
                "{line}: the {mark} in `{field}` was read as a decimal mark; if it stands between thousands, write {}",
                field.replace(['.', ','], "")
            )
        };
        match (self.comma, self.point) {
            (Some(comma), Some(point)) => Err(invalid!(
                "{}: `{}` has a comma, and `{}` on line {} a point; use one decimal mark, and none between thousands",
                comma.line,
                comma.field,
                point.field,
                point.line
            )),
            (Some(Marked { line, field, is_clear: false }), None) if delimiter != b';' => {
                Err(invalid!(
                    "{line}: the comma in `{field}` may mark decimals or thousands; write decimals with a point, and nothing between thousands"
                ))
            }
            (Some(comma), None) if !comma.is_clear => Ok(Some(read_as_decimal("comma", comma))),
            // Where commas part the cells, the point is the decimal mark.
            (None, Some(point)) if !point.is_clear && delimiter != b',' => {
                Ok(Some(read_as_decimal("point", point)))
            }
            _ => Ok(None),
        }
    }
}

fn may_be_thousands(whole: &str, part: &str) -> bool {
    let whole = whole.trim_start_matches(['-', '+', '−']);
    (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && part.len() == 3
        && part.bytes().all(|byte| byte.is_ascii_digit())
}
