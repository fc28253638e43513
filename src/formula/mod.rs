//! Formulas of place, time and fields, evaluated on the host or emitted as OpenCL C.

mod emit;
mod interval;
mod operation;
mod parse;
mod periodic;

use std::fmt;

use crate::error::Result;
pub(crate) use emit::Emitter;
use operation::Operation;

/// The variables of a formula, in the order in which [`Formula::evaluate`] takes them.
const VARIABLES: [&str; 4] = ["x", "y", "z", "t"];

#[derive(Clone, Debug, PartialEq)]
enum Term {
    Number(f64),
    Variable(usize),
    Field(String),
    Apply(&'static Operation, Vec<Term>),
}

impl Term {
    /// Applies an operation, at once if all its operands are known.
    fn apply(operation: &'static Operation, operands: Vec<Term>) -> Self {
        // `(x + 300) - 300` must keep the digits of x in single precision.
        if let [Self::Apply(inner, parts), Self::Number(b)] = &operands[..]
            && let ("+", "+" | "-", [x, Self::Number(a)]) = (inner.name, operation.name, &parts[..])
        {
            let offset = Self::Number((operation.evaluate)([*a, *b, 0.0]));
            return Self::Apply(inner, vec![x.clone(), offset]);
        }
        let known = operands.iter().all(|operand| matches!(operand, Self::Number(_)));
        let term = Self::Apply(operation, operands);
        if known { Self::Number(term.evaluate(&[0.0; 4])) } else { term }
    }

    fn evaluate(&self, at: &[f64; 4]) -> f64 {
        match self {
            Self::Number(value) => *value,
            Self::Variable(index) => at[*index],
            Self::Field(_) => f64::NAN,
            Self::Apply(operation, operands) => {
                let mut values = [0.0; 3];
                for (value, operand) in values.iter_mut().zip(operands) {
                    *value = operand.evaluate(at);
                }
                (operation.evaluate)(values)
            }
        }
    }

    /// The variables and fields, as often as they occur.
    fn names(&self) -> Vec<&str> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Variable(index) => vec![VARIABLES[*index]],
            Self::Field(name) => vec![name],
            Self::Apply(_, operands) => operands.iter().flat_map(Self::names).collect(),
        }
    }

    fn remap(&self, scale: &impl Fn(&str) -> (f64, f64)) -> Self {
        match self {
            Self::Number(_) => self.clone(),
            Self::Variable(_) | Self::Field(_) => {
                let (factor, offset) = scale(self.names()[0]);
                Formula(self.clone()).scaled(factor, offset).0
            }
            Self::Apply(operation, operands) => {
                Self::apply(operation, operands.iter().map(|o| o.remap(scale)).collect())
            }
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(value) if *value < 0.0 => write!(f, "({value})"),
            Self::Number(value) => write!(f, "{value}"),
            Self::Variable(index) => f.write_str(VARIABLES[*index]),
            Self::Field(name) => f.write_str(name),
            Self::Apply(operation, operands) => {
                let parts: Vec<String> = operands.iter().map(Self::to_string).collect();
                if operation.is_function() {
                    write!(f, "{}({})", operation.name, parts.join(", "))
                } else {
                    write!(f, "({} {} {})", parts[0], operation.name, parts[1])
                }
            }
        }
    }
}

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
    /// Reads a formula. `^` binds tighter than a sign, and to the right: `-2^2` is −4.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_with(text, &[])
    }

    /// Reads a formula that may also name these fields, such as a lattice's scalars.
    pub fn parse_with(text: &str, fields: &[&str]) -> Result<Self> {
        parse::parse(text, fields).map(Self)
    }

    /// The value at a place and a time. Only a device knows the fields, which count as NaN here.
    pub fn evaluate(&self, [x, y, z]: [f64; 3], t: f64) -> f64 {
        self.0.evaluate(&[x, y, z, t])
    }

    /// The value, if it depends on no variable.
    pub fn constant(&self) -> Option<f64> {
        match self.0 {
            Term::Number(value) => Some(value),
            _ => None,
        }
    }

    /// Whether the variable or field of this name occurs.
    pub fn uses(&self, variable: &str) -> bool {
        self.0.names().contains(&variable)
    }

    /// `self * factor + offset`.
    pub(crate) fn scaled(&self, factor: f64, offset: f64) -> Self {
        let product = match factor {
            1.0 => self.clone(),
            0.0 => 0.0.into(),
            _ => self.combined("*", &factor.into()),
        };
        if offset == 0.0 { product } else { product.combined("+", &offset.into()) }
    }

    /// `self - value`. It is taken from a constant term if there is one, so that what is left keeps
    /// its digits in single precision.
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

    /// `self + other`.
    pub(crate) fn plus(&self, other: &Self) -> Self {
        if self.constant() == Some(0.0) { other.clone() } else { self.combined("+", other) }
    }

    /// `self * other`.
    pub(crate) fn times(&self, other: &Self) -> Self {
        if self.constant() == Some(0.0) { self.clone() } else { self.combined("*", other) }
    }

    /// `x`, `y` or `z`.
    pub(crate) fn coordinate(axis: usize) -> Self {
        Self(Term::Variable(axis))
    }

    /// Half a cosine from 0 at the start to 1 after `duration`, and 1 from then on.
    pub(crate) fn rise(duration: f64) -> Self {
        let share = Self(Term::Variable(3)).scaled(1.0 / duration.max(f64::EPSILON), 0.0);
        let angle = share.combined("min", &1.0.into()).scaled(std::f64::consts::PI, 0.0);
        Self(Term::apply(Operation::operator("cos"), vec![angle.0])).scaled(-0.5, 0.5)
    }

    /// The value of a field, whatever its name.
    pub(crate) fn field(name: &str) -> Self {
        Self(Term::Field(name.to_owned()))
    }

    /// The fields that occur.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &str> {
        self.0.names().into_iter().filter(|name| !VARIABLES.contains(name))
    }

    /// The formula in other units: `scale` gives each name `v` the parts of `v * factor + offset`.
    pub(crate) fn remapped(&self, scale: impl Fn(&str) -> (f64, f64)) -> Self {
        Self(self.0.remap(&scale))
    }

    fn combined(&self, operator: &str, other: &Self) -> Self {
        Self(Term::apply(Operation::operator(operator), vec![self.0.clone(), other.0.clone()]))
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
    fn operators_bind_as_in_mathematics() {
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
    fn faults_name_the_column() {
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
    fn endless_formulas_are_refused_before_the_stack_runs_out() {
        for text in ["(".repeat(100_000), "-".repeat(100_000), "x+".repeat(100_000) + "x"] {
            assert!(Formula::parse(&text).unwrap_err().to_string().contains("at most"));
        }
    }
}
