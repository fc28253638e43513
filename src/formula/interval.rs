//! Whether a formula changes with time, shown by interval arithmetic.
//!
//! Trying some times would miss a short pulse or a small heater. Intervals miss nothing, though they
//! may take for change what cancels, as in `t / (1 + t)`.

use super::{Formula, Operation, Term};

/// A value that stays within this share of its size no longer changes, which `tanh(t)` comes to.
const SETTLED: f64 = 1e-10;
const ANY: [f64; 2] = [-f64::MAX, f64::MAX];

/// The least and the greatest value of a term, and whether it may change with time in one place.
#[derive(Clone, Copy)]
struct Enclosure {
    range: [f64; 2],
    changes: bool,
}

impl Formula {
    /// Whether it keeps its value in each place of a box during some time, if its fields do. The
    /// ranges are those of `x`, `y`, `z` and `t`.
    pub(crate) fn is_steady_in(&self, ranges: [[f64; 2]; 4]) -> bool {
        !self.0.enclose(&ranges).changes
    }
}

impl Term {
    fn enclose(&self, ranges: &[[f64; 2]; 4]) -> Enclosure {
        let (operation, operands): (_, Vec<Enclosure>) = match self {
            Self::Number(value) => return Enclosure { range: [*value; 2], changes: false },
            Self::Variable(index) => {
                return Enclosure { range: ranges[*index], changes: *index == 3 };
            }
            Self::Field(_) => return Enclosure { range: ANY, changes: false },
            Self::Apply(operation, operands) => {
                (operation, operands.iter().map(|own| own.enclose(ranges)).collect())
            }
        };
        match (operation.name, &operands[..]) {
            ("if", [test, then, _]) if !holds_zero(test.range) => *then,
            ("if", [test, _, otherwise]) if test.range == [0.0; 2] => *otherwise,
            ("min", [low, high] | [high, low]) if low.range[1] <= high.range[0] => *low,
            ("max", [low, high] | [high, low]) if low.range[1] <= high.range[0] => *high,
            _ => {
                let range @ [low, high] = range_of(operation, &operands);
                let is_settled = high - low <= SETTLED * low.abs().min(high.abs());
                Enclosure { range, changes: !is_settled && operands.iter().any(|own| own.changes) }
            }
        }
    }
}

fn holds_zero([low, high]: [f64; 2]) -> bool {
    low <= 0.0 && 0.0 <= high
}

fn range_of(operation: &Operation, operands: &[Enclosure]) -> [f64; 2] {
    let [a, b, c] = [0, 1, 2].map(|n| operands.get(n).map_or([0.0; 2], |own| own.range));
    let are_points = [a, b, c].iter().all(|[low, high]| low == high);
    match operation.name {
        _ if are_points => {}
        "sin" | "cos" => return [-1.0, 1.0],
        "tan" | "atan2" => return ANY,
        "==" | "!=" if a[0] <= b[1] && b[0] <= a[1] => return [0.0, 1.0],
        "/" if holds_zero(b) => return ANY,
        "^" | "pow" if holds_zero(a) && b[0] < 0.0 => return ANY,
        _ => {}
    }
    // All else is monotonic in each operand on either side of zero.
    let [a, b, c] = [a, b, c].map(|[low, high]| [low, 0.0f64.max(low).min(high), high]);
    let values = (0..27).map(|n| (operation.evaluate)([a[n % 3], b[n / 3 % 3], c[n / 9]]));
    values.fold([f64::MAX, -f64::MAX], |[low, high], value| match value.clamp(ANY[0], ANY[1]) {
        value if value.is_nan() => ANY,
        value => [low.min(value), high.max(value)],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_is_steady_from_its_last_change_on() {
        for (text, before, after) in [
            ("if(t > 5, y, 0)", 4.9, 5.1),
            ("y * (1 - y) * min(t / 3, 1)", 2.9, 3.0),
            ("heat * (abs(t - 7) < 1e-9) * (abs(x - 0.3) < 1e-9)", 6.9, 7.1),
            ("x < 0.1 * t", 9.9, 10.1),
            ("y * tanh(t - 50)", 55.0, 70.0),
            ("1 + exp(-(t - 40)^2)", 30.0, 46.0),
            ("if(t < 2, sin(t), 0)", 1.9, 2.0),
            ("101325 + 0.01 * (t > 5)", 4.9, 5.1),
        ] {
            let formula = Formula::parse_with(text, &["heat"]).unwrap();
            let from = |t| formula.is_steady_in([[0.0, 1.0], [0.0, 1.0], [0.0; 2], [t, 1e15]]);
            assert!(!from(before) && from(after), "{text}");
        }
        let wave = Formula::parse("1 + 1e-3 * sin(t - x)").unwrap();
        assert!(!wave.is_steady_in([[0.0, 1.0], [0.0; 2], [0.0; 2], [1e6, 1e15]]));
    }
}
