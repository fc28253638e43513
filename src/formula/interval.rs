//! Whether a formula changes with time, shown by interval arithmetic.
//!
//! Trying some times would miss a short pulse or a small heater. Intervals miss nothing, though they
//! may take for change what cancels, as in `t / (1 + t)`.

use super::operation::Notation;
use super::{Formula, Operation, Term};

/// A value that stays within this share of its size no longer changes, which `tanh(t)` comes to.
const SETTLED: f64 = 1e-10;
const ANY: [f64; 2] = [-f64::MAX, f64::MAX];

/// What is known of a term over a box and a time.
#[derive(Clone, Copy)]
struct Enclosure {
    /// Its least and its greatest value.
    range: [f64; 2],
    /// The most that it changes with time in one place.
    drift: f64,
    /// Whether some of that is a jump.
    jumps: bool,
}

impl Formula {
    /// Whether, in each place of a box and during some time, it does not jump, and drifts by at most
    /// `tolerance` while its fields stay. The ranges are those of `x`, `y`, `z` and `t`.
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
            Self::Variable(3) => return smooth(ranges[3], ranges[3][1] - ranges[3][0]),
            Self::Variable(index) => return smooth(ranges[*index], 0.0),
            Self::Field(_) => return smooth(ANY, 0.0),
            Self::Apply(operation, operands) => {
                (operation, operands.iter().map(|own| own.enclose(ranges)).collect())
            }
        };
        let range @ [low, high] = range_of(operation, &operands);
        let size = |own: &Enclosure| own.range[0].abs().max(own.range[1].abs());
        let drift = match (operation.name, &operands[..]) {
            ("if", [test, then, _]) if !holds_zero(test.range) => return *then,
            ("if", [test, _, otherwise]) if test.range == [0.0; 2] => return *otherwise,
            ("min", [low, high] | [high, low]) if low.range[1] <= high.range[0] => return *low,
            ("max", [low, high] | [high, low]) if low.range[1] <= high.range[0] => return *high,
            (_, all) if all.iter().all(|own| own.drift == 0.0) => 0.0,
            _ if high - low <= SETTLED * low.abs().min(high.abs()) => 0.0,
            ("+" | "-" | "min" | "max", [a, b]) => a.drift + b.drift,
            ("*", [a, b]) => size(a) * b.drift + size(b) * a.drift,
            ("/", [a, b]) if b.drift == 0.0 && !holds_zero(b.range) => {
                a.drift / b.range[0].abs().min(b.range[1].abs())
            }
            ("if", [test, a, b]) if test.drift == 0.0 => a.drift.max(b.drift),
            _ => f64::MAX,
        };
        let drift = drift.min(high - low).min(f64::MAX);
        let is_stepped = matches!(operation.opencl, Notation::Comparison)
            || matches!(operation.name, "floor" | "ceil");
        Enclosure {
            range,
            drift,
            jumps: drift > 0.0 && (is_stepped || operands.iter().any(|own| own.jumps)),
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
