//! Decides by interval arithmetic whether a formula changes with time.
//!
//! Sampling would miss a short pulse or a small heater. Interval arithmetic misses nothing, but it
//! can overestimate the change where terms cancel, as in `t / (1 + t)`.

use super::Formula;
use super::operation::{Notation, Operation};
use super::term::{TIME, Term};

/// A value whose range is below this fraction of its magnitude counts as constant, as `tanh(t)`
/// does at late times.
const NEGLIGIBLE_CHANGE: f64 = 1e-10;
const UNBOUNDED: [f64; 2] = [-f64::MAX, f64::MAX];

/// Bounds on a term over a box in space and an interval of time.
#[derive(Clone, Copy)]
struct Enclosure {
    /// The minimum and the maximum of the term.
    range: [f64; 2],
    /// An upper bound on the change over time at any one point.
    drift: f64,
    /// Whether the change may be discontinuous.
    jumps: bool,
}

impl Formula {
    /// Whether the formula is steady within the given ranges of `x`, `y`, `z` and `t`. Steady means
    /// that at every point it has no jump and changes by at most `tolerance`, if its fields are
    /// constant.
    pub(crate) fn is_steady_in(&self, ranges: [[f64; 2]; 4], tolerance: f64) -> bool {
        let Enclosure { drift, jumps, .. } = self.0.enclose(&ranges);
        !jumps && drift <= tolerance
    }
}

impl Term {
    fn enclose(&self, ranges: &[[f64; 2]; 4]) -> Enclosure {
        let smooth = |range, drift| Enclosure { range, drift, jumps: false };
        let (operation, operands): (_, Vec<Enclosure>) = match self {
            Self::Number(value) => return smooth([*value; 2], 0.0),
            Self::Variable(TIME) => return smooth(ranges[TIME], ranges[TIME][1] - ranges[TIME][0]),
            Self::Variable(index) => return smooth(ranges[*index], 0.0),
            Self::Field(_) => return smooth(UNBOUNDED, 0.0),
            Self::Table(table, time) => {
                let [low, high] = table.range(time.enclose(ranges).range);
                return smooth([low, high], high - low);
            }
            Self::Apply(operation, operands) => {
                (operation, operands.iter().map(|operand| operand.enclose(ranges)).collect())
            }
        };
        let range @ [low, high] = range_of(operation, &operands);
        let magnitude = |operand: &Enclosure| operand.range[0].abs().max(operand.range[1].abs());
        let drift = match (operation.name, &operands[..]) {
            ("if", [test, then, _]) if !contains_zero(test.range) => return *then,
            ("if", [test, _, otherwise]) if test.range == [0.0; 2] => return *otherwise,
            ("min", [low, high] | [high, low]) if low.range[1] <= high.range[0] => return *low,
            ("max", [low, high] | [high, low]) if low.range[1] <= high.range[0] => return *high,
            (_, all) if all.iter().all(|operand| operand.drift == 0.0) => 0.0,
            _ if high - low <= NEGLIGIBLE_CHANGE * low.abs().min(high.abs()) => 0.0,
            ("+" | "-" | "min" | "max", [a, b]) => a.drift + b.drift,
            ("*", [a, b]) => magnitude(a) * b.drift + magnitude(b) * a.drift,
            ("/", [a, b]) if b.drift == 0.0 && !contains_zero(b.range) => {
                a.drift / b.range[0].abs().min(b.range[1].abs())
            }
            ("if", [test, a, b]) if test.drift == 0.0 => a.drift.max(b.drift),
            _ => f64::MAX,
        };
        let drift = drift.min(high - low).min(f64::MAX);
        let is_discontinuous = matches!(operation.opencl, Notation::Comparison)
            || matches!(operation.name, "floor" | "ceil");
        Enclosure {
            range,
            drift,
            jumps: drift > 0.0
                && (is_discontinuous || operands.iter().any(|operand| operand.jumps)),
        }
    }
}

fn contains_zero([low, high]: [f64; 2]) -> bool {
    low <= 0.0 && 0.0 <= high
}

fn range_of(operation: &Operation, operands: &[Enclosure]) -> [f64; 2] {
    let [a, b, c] = [0, 1, 2].map(|n| operands.get(n).map_or([0.0; 2], |operand| operand.range));
    let are_points = [a, b, c].iter().all(|[low, high]| low == high);
    match operation.name {
        _ if are_points => {}
        "sin" | "cos" => return [-1.0, 1.0],
        "tan" | "atan2" => return UNBOUNDED,
        "==" | "!=" if a[0] <= b[1] && b[0] <= a[1] => return [0.0, 1.0],
        "/" if contains_zero(b) => return UNBOUNDED,
        "^" | "pow" if contains_zero(a) && b[0] < 0.0 => return UNBOUNDED,
        _ => {}
    }
    // Every other operation is monotonic in each operand on either side of zero.
    let [a, b, c] = [a, b, c].map(|[low, high]| [low, 0.0f64.max(low).min(high), high]);
    let values = (0..27).map(|n| (operation.evaluate)([a[n % 3], b[n / 3 % 3], c[n / 9]]));
    values.fold([f64::MAX, -f64::MAX], |[low, high], value| {
        match value.clamp(UNBOUNDED[0], UNBOUNDED[1]) {
            value if value.is_nan() => UNBOUNDED,
            value => [low.min(value), high.max(value)],
        }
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
            ("y * tanh(t - 50)", 55.0, 58.0),
            ("heat * tanh(t - 50)", 55.0, 70.0),
            ("y + x * exp(-t) * sin(t)", 13.0, 15.0),
            ("1e-9 * (t > 5)", 4.9, 5.1),
            ("1 + exp(-(t - 40)^2)", 30.0, 46.0),
            ("if(t < 2, sin(t), 0)", 1.9, 2.0),
            ("101325 + 0.01 * (t > 5)", 4.9, 5.1),
        ] {
            let formula = Formula::parse_with(text, &["heat"]).unwrap();
            let from =
                |t| formula.is_steady_in([[0.0, 1.0], [0.0, 1.0], [0.0; 2], [t, 1e15]], 1e-6);
            assert!(!from(before) && from(after), "{text}");
        }
        let wave = Formula::parse("1 + 1e-3 * sin(t - x)").unwrap();
        assert!(!wave.is_steady_in([[0.0, 1.0], [0.0; 2], [0.0; 2], [1e6, 1e15]], 1e-6));
    }
}
