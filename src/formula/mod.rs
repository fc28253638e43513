//! Formulas of place and time, evaluated on the host or emitted as OpenCL C.

mod operation;
mod parse;

use std::fmt;

use crate::error::Result;
use operation::{Notation, Operation};

/// The variables of a formula, in the order in which [`Formula::evaluate`] takes them.
const VARIABLES: [&str; 4] = ["x", "y", "z", "t"];

#[derive(Clone, Debug, PartialEq)]
enum Term {
    Number(f64),
    Variable(usize),
    Apply(&'static Operation, Vec<Term>),
}

impl Term {
    /// Applies an operation, at once if all its operands are known.
    fn apply(operation: &'static Operation, operands: Vec<Term>) -> Self {
        let known = operands.iter().all(|operand| matches!(operand, Self::Number(_)));
        let term = Self::Apply(operation, operands);
        if known { Self::Number(term.evaluate(&[0.0; 4])) } else { term }
    }

    fn evaluate(&self, at: &[f64; 4]) -> f64 {
        match self {
            Self::Number(value) => *value,
            Self::Variable(index) => at[*index],
            Self::Apply(operation, operands) => {
                let mut values = [0.0; 3];
                for (value, operand) in values.iter_mut().zip(operands) {
                    *value = operand.evaluate(at);
                }
                (operation.evaluate)(values)
            }
        }
    }

    fn uses(&self, variable: usize) -> bool {
        match self {
            Self::Number(_) => false,
            Self::Variable(index) => *index == variable,
            Self::Apply(_, operands) => operands.iter().any(|operand| operand.uses(variable)),
        }
    }

    fn substitute(&self, values: &[Formula; 4]) -> Self {
        match self {
            Self::Number(_) => self.clone(),
            Self::Variable(index) => values[*index].0.clone(),
            Self::Apply(operation, operands) => {
                Self::apply(operation, operands.iter().map(|o| o.substitute(values)).collect())
            }
        }
    }

    fn to_opencl(&self) -> String {
        match self {
            Self::Number(value) if value.is_finite() => format!("REAL({value:e})"),
            Self::Number(value) if value.is_nan() => "((real)NAN)".to_owned(),
            Self::Number(value) => format!("(REAL({:e}) * INFINITY)", value.signum()),
            Self::Variable(index) => VARIABLES[*index].to_owned(),
            Self::Apply(operation, operands) => {
                let parts: Vec<String> = operands.iter().map(Self::to_opencl).collect();
                match operation.opencl {
                    Notation::Infix => format!("({} {} {})", parts[0], operation.name, parts[1]),
                    Notation::Comparison => {
                        format!("((real)({} {} {}))", parts[0], operation.name, parts[1])
                    }
                    Notation::Choice => {
                        format!("({} != 0 ? {} : {})", parts[0], parts[1], parts[2])
                    }
                    Notation::Call(name) => format!("{name}({})", parts.join(", ")),
                }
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
        parse::parse(text).map(Self)
    }

    /// The value at a place and a time.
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

    /// Whether the variable of this name occurs.
    pub fn uses(&self, variable: &str) -> bool {
        VARIABLES.iter().position(|&name| name == variable).is_some_and(|index| self.0.uses(index))
    }

    /// `self * factor + offset`.
    pub(crate) fn scaled(&self, factor: f64, offset: f64) -> Self {
        let product = match factor {
            1.0 => self.clone(),
            _ => self.combined("*", &factor.into()),
        };
        if offset == 0.0 { product } else { product.combined("+", &offset.into()) }
    }

    /// `self + other`.
    pub(crate) fn plus(&self, other: &Self) -> Self {
        self.combined("+", other)
    }

    /// The formula in other coordinates: each variable `v` becomes `v * factor + offset`.
    pub(crate) fn remapped(&self, factors: [f64; 4], offsets: [f64; 4]) -> Self {
        let values =
            std::array::from_fn(|v| Self(Term::Variable(v)).scaled(factors[v], offsets[v]));
        Self(self.0.substitute(&values))
    }

    /// An OpenCL C expression of type `real`, in the variables' own names.
    pub(crate) fn to_opencl(&self) -> String {
        self.0.to_opencl()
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
