//! The periodic extension of a formula along an axis.

use super::Formula;
use super::operation::Operation;
use super::term::Term;

impl Formula {
    /// The periodic extension along an axis of this formula's values from `first` to `first +
    /// length`.
    pub(crate) fn wrapped(&self, axis: usize, first: f64, length: f64) -> Self {
        let position = Self::coordinate(axis);
        let periods = position.scaled(1.0 / length, -first / length);
        let whole = Self(Term::apply(Operation::operator("floor"), vec![periods.0]));
        Self(self.0.substituted(axis, &position.plus(&whole.scaled(-length, 0.0)).0))
    }
}

impl Term {
    fn substituted(&self, variable: usize, value: &Self) -> Self {
        match self {
            Self::Variable(index) if *index == variable => value.clone(),
            Self::Apply(operation, operands) => {
                let operands = operands.iter().map(|operand| operand.substituted(variable, value));
                Self::Apply(operation, operands.collect())
            }
            _ => self.clone(),
        }
    }
}
