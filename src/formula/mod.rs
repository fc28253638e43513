//! Formulas in position, time and fields, which are evaluated on the host or emitted as OpenCL C.

mod emit;
mod interval;
mod operation;
mod parse;
mod periodic;
mod table;
mod tabulated;
mod term;

use std::fmt;

use crate::error::Result;
pub(crate) use emit::Emitter;
use operation::Operation;
use term::{Fields, TIME, Term, VARIABLES};

/// An expression in `x`, `y`, `z` and `t`.
///
/// ```
/// let profile = schlieren::Formula::parse("4 * y * (1 - y) * min(t, 1)")?;
/// assert_eq!(profile.evaluate([0.0, 0.5, 0.0], 2.0), 1.0);
/// # Ok::<(), schlieren::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Formula(Term);

impl Formula {
    /// Parses a formula. `^` is right-associative and has a higher precedence than a sign, so
    /// `-2^2` is −4.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_with(text, &[])
    }

    /// Parses a formula that may also use these fields, such as a lattice's scalars.
    pub fn parse_with(text: &str, fields: &[&str]) -> Result<Self> {
        parse::parse(text, fields).map(Self)
    }

    /// The value at a position and a time. Fields exist only on a device, and evaluate to NaN here.
    pub fn evaluate(&self, [x, y, z]: [f64; 3], t: f64) -> f64 {
        self.evaluate_with([x, y, z], t, &|_| f64::NAN)
    }

    /// The same, where `field` gives the value of each field.
    pub(crate) fn evaluate_with(&self, [x, y, z]: [f64; 3], t: f64, field: Fields<'_>) -> f64 {
        self.0.evaluate(&[x, y, z, t], field)
    }

    /// The value of the formula, if it is a constant.
    pub fn constant(&self) -> Option<f64> {
        match self.0 {
            Term::Number(value) => Some(value),
            _ => None,
        }
    }

    /// Whether the formula uses the variable or field of this name.
    pub fn uses(&self, variable: &str) -> bool {
        self.0.names().contains(&variable)
    }

    /// Whether it uses nothing but the time.
    pub(crate) fn is_of_time(&self) -> bool {
        self.fields().next().is_none() && !["x", "y", "z"].iter().any(|own| self.uses(own))
    }

    /// `self * factor + offset`.
    pub(crate) fn scaled(&self, factor: f64, offset: f64) -> Self {
        Self(self.0.scaled(factor, offset))
    }

    /// `self - value`. The value is subtracted from a constant term if there is one, which avoids
    /// cancellation in single precision.
    pub(crate) fn less(&self, value: f64) -> Self {
        let Term::Apply(operation, operands) = &self.0 else { return self.scaled(1.0, -value) };
        let [a, b] = [0, 1].map(|n| Self(operands.get(n).cloned().unwrap_or(Term::Number(0.0))));
        match operation.name {
            "+" if b.constant().is_some() => a.combined("+", &b.less(value)),
            "+" | "-" if operands.len() == 2 => a.less(value).combined(operation.name, &b),
            _ => self.scaled(1.0, -value),
        }
    }

    /// `1 / self`.
    pub(crate) fn inverse(&self) -> Self {
        Self::from(1.0).combined("/", self)
    }

    /// `self ^ exponent`.
    pub(crate) fn power(&self, exponent: f64) -> Self {
        self.combined("^", &exponent.into())
    }

    /// `self + other`.
    pub(crate) fn plus(&self, other: &Self) -> Self {
        if self.constant() == Some(0.0) { other.clone() } else { self.combined("+", other) }
    }

    /// `self * other`.
    pub(crate) fn times(&self, other: &Self) -> Self {
        if self.constant() == Some(0.0) { self.clone() } else { self.combined("*", other) }
    }

    /// The coordinate along an axis: `x`, `y` or `z`.
    pub(crate) fn coordinate(axis: usize) -> Self {
        Self(Term::Variable(axis))
    }

    /// A cosine ramp, which rises from 0 at time zero to 1 after `duration`, and then stays at 1.
    pub(crate) fn cosine_ramp(duration: f64) -> Self {
        let fraction = Self(Term::Variable(TIME)).scaled(1.0 / duration.max(f64::EPSILON), 0.0);
        let angle = fraction.combined("min", &1.0.into()).scaled(std::f64::consts::PI, 0.0);
        Self(Term::apply(Operation::operator("cos"), vec![angle.0])).scaled(-0.5, 0.5)
    }

    /// The value of a field. Its name need not be valid in the formula language.
    pub(crate) fn field(name: &str) -> Self {
        Self(Term::Field(name.to_owned()))
    }

    /// The names of the fields that the formula uses.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &str> {
        self.0.names().into_iter().filter(|name| !VARIABLES.contains(name))
    }

    /// Converts the formula to other units by replacing each variable or field `v` with `v * factor
    /// + offset`. `scale` returns the factor and the offset for a name.
    pub(crate) fn remapped(&self, scale: impl Fn(&str) -> (f64, f64)) -> Self {
        Self(self.0.remap(&scale))
    }

    fn combined(&self, operator: &str, other: &Self) -> Self {
        Self(self.0.combined(operator, &other.0))
    }
}

impl From<f64> for Formula {
    fn from(value: f64) -> Self {
        Self(Term::Number(value))
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_have_their_usual_precedence() {
        for (text, value) in [
            ("-2^2", -4.0),
            ("2^3^2", 512.0),
            ("2**-1", 0.5),
            ("exp(-x^2)", (-4.0f64).exp()),
            ("1e-3 * 2", 0.002),
            ("10 - 4 - 3", 3.0),
            ("24 / y / x", 4.0),
            ("1 + x * y < 8", 1.0),
            ("if(t >= 5, max(x, y), 0)", 3.0),
            ("x == 2", 1.0),
            ("x + 1 != y", 0.0),
            ("x < y == z < t", 1.0),
            ("if(floor(t / x) != 2, 7, 8)", 8.0),
            ("cos(pi)", -1.0),
        ] {
            let formula = Formula::parse(text).unwrap();
            assert_eq!(formula.evaluate([2.0, 3.0, 4.0], 5.0), value, "{text}");
            let again = Formula::parse(&formula.to_string()).unwrap();
            assert_eq!(again.evaluate([2.0, 3.0, 4.0], 5.0), value, "{text} as {formula}");
        }
    }

    #[test]
    fn errors_name_the_column() {
        for (text, words) in [
            ("2 * (x + 1", "column 11: expected `)`"),
            ("sqr(x)", "did you mean `sqrt`?"),
            ("2 * r", "column 5: unknown name `r`"),
            ("2 x", "column 3: expected an operator"),
            ("x = 1", "column 3: equality is written `==`"),
            ("min(x)", "takes 2"),
            ("", "expected a number"),
        ] {
            let message = Formula::parse(text).unwrap_err().to_string();
            assert!(message.contains(words), "{text}: {message}");
        }
    }

    #[test]
    fn huge_formulas_are_rejected_before_the_stack_overflows() {
        for text in ["(".repeat(100_000), "-".repeat(100_000), "x+".repeat(100_000) + "x"] {
            assert!(Formula::parse(&text).unwrap_err().to_string().contains("at most"));
        }
    }
}
