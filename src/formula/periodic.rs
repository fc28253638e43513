//! Formulas that repeat along an axis.

use super::{Formula, Operation, Term};

impl Formula {
    /// The formula that repeats, along an axis, what this one does over `length` from `first` on.
    pub(crate) fn wrapped(&self, axis: usize, first: f64, length: f64) -> Self {
        let place = Self::coordinate(axis);
        let periods = place.scaled(1.0 / length, -first / length);
        let whole = Self(Term::apply(Operation::operator("floor"), vec![periods.0]));
        Self(self.0.substituted(axis, &place.plus(&whole.scaled(-length, 0.0)).0))
    }
}

impl Term {
    fn substituted(&self, variable: usize, value: &Self) -> Self {
        match self {
            Self::Variable(own) if *own == variable => value.clone(),
            Self::Apply(operation, operands) => {
                let operands = operands.iter().map(|own| own.substituted(variable, value));
                Self::Apply(operation, operands.collect())
            }
            _ => self.clone(),
        }
    }
}
