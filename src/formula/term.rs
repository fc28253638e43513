//! The expression tree of a formula.

use std::fmt;
use std::sync::Arc;

use super::operation::Operation;
use super::table::Table;

/// The variables of a formula: the three coordinates, and then the time.
pub(super) const VARIABLES: [&str; 4] = ["x", "y", "z", "t"];
/// The index of `t` among the variables.
pub(super) const TIME: usize = 3;

/// The value of each field, by its name.
pub(super) type Fields<'a> = &'a dyn Fn(&str) -> f64;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Term {
    Number(f64),
    Variable(usize),
    Field(String),
    Apply(&'static Operation, Vec<Term>),
    /// A table, and the time at which it is read.
    Table(Arc<Table>, Box<Term>),
}

impl Term {
    /// Applies an operation, and folds constants.
    pub fn apply(operation: &'static Operation, operands: Vec<Term>) -> Self {
        // The constants in `(x + 300) - 300` are merged, so that single precision keeps the digits
        // of x.
        if let [Self::Apply(inner, parts), Self::Number(b)] = &operands[..]
            && let ("+", "+" | "-", [x, Self::Number(a)]) = (inner.name, operation.name, &parts[..])
        {
            let offset = Self::Number((operation.evaluate)([*a, *b, 0.0]));
            return Self::Apply(inner, vec![x.clone(), offset]);
        }
        let known = operands.iter().all(|operand| matches!(operand, Self::Number(_)));
        let term = Self::Apply(operation, operands);
        if known { Self::Number(term.evaluate(&[0.0; 4], &|_| f64::NAN)) } else { term }
    }

    pub fn evaluate(&self, at: &[f64; 4], field: Fields<'_>) -> f64 {
        match self {
            Self::Number(value) => *value,
            Self::Variable(index) => at[*index],
            Self::Field(name) => field(name),
            Self::Table(table, time) => table.at(time.evaluate(at, field)),
            Self::Apply(operation, operands) => {
                let mut values = [0.0; 3];
                for (value, operand) in values.iter_mut().zip(operands) {
                    *value = operand.evaluate(at, field);
                }
                (operation.evaluate)(values)
            }
        }
    }

    /// The names of the variables and fields, once for each occurrence.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Variable(index) => vec![VARIABLES[*index]],
            Self::Field(name) => vec![name],
            Self::Table(_, time) => time.names(),
            Self::Apply(_, operands) => operands.iter().flat_map(Self::names).collect(),
        }
    }

    /// `self * factor + offset`.
    pub fn scaled(&self, factor: f64, offset: f64) -> Self {
        let product = match factor {
            1.0 => self.clone(),
            0.0 => Self::Number(0.0),
            _ => self.combined("*", &Self::Number(factor)),
        };
        if offset == 0.0 { product } else { product.combined("+", &Self::Number(offset)) }
    }

    /// Applies a binary operation to `self` and `other`.
    pub fn combined(&self, operator: &str, other: &Self) -> Self {
        Self::apply(Operation::operator(operator), vec![self.clone(), other.clone()])
    }

    /// Replaces each variable and field by its scaled form, with the factor and offset for its name.
    pub fn remap(&self, scale: &impl Fn(&str) -> (f64, f64)) -> Self {
        match self {
            Self::Number(_) => self.clone(),
            Self::Table(table, time) => Self::Table(table.clone(), Box::new(time.remap(scale))),
            Self::Variable(_) | Self::Field(_) => {
                let (factor, offset) = scale(self.names()[0]);
                self.scaled(factor, offset)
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
            Self::Table(_, time) => write!(f, "table({time})"),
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
