//! Generates OpenCL C from formulas.

use super::Formula;
use super::operation::Notation;
use super::term::{Term, VARIABLES};

/// Generates the formulas of one kernel, and collects the kernel arguments that they need.
#[derive(Default)]
pub(crate) struct Emitter {
    /// The values of `number[k]`. They are kept out of the source, so that changing one needs no
    /// recompilation.
    pub numbers: Vec<f64>,
    /// The name of the field behind each `FIELD(k)`.
    pub fields: Vec<String>,
    /// A name that stands for the kernel's variable of that name, and not for a field.
    pub variable: Option<&'static str>,
}

impl Emitter {
    /// Returns an expression of type `real` in `x`, `y`, `z` and `t`.
    pub fn emit(&mut self, formula: &Formula) -> String {
        self.term(&formula.0)
    }

    /// The same for four formulas, with the type `real4`.
    pub fn emit_vector(&mut self, formulas: &[Formula; 4]) -> String {
        format!("((real4)({}))", formulas.each_ref().map(|formula| self.emit(formula)).join(", "))
    }

    fn term(&mut self, term: &Term) -> String {
        match term {
            // Small integers are literals, because the compiler can simplify a zero or a small
            // power.
            Term::Number(value) if value.fract() == 0.0 && value.abs() <= 4.0 => {
                format!("REAL({value:e})")
            }
            Term::Number(value) => {
                self.numbers.push(*value);
                format!("number[{}]", self.numbers.len() - 1)
            }
            Term::Variable(index) => VARIABLES[*index].to_owned(),
            Term::Table(table, time) => {
                let (time, start) = (self.term(time), self.numbers.len());
                self.numbers.extend(table.numbers());
                format!("interpolate_table(number + {start}, {time})")
            }
            Term::Field(name) if self.variable == Some(name) => name.clone(),
            Term::Field(name) => {
                let known = self.fields.iter().position(|field| field == name);
                let index = known.unwrap_or(self.fields.len());
                self.fields.extend(known.is_none().then(|| name.clone()));
                format!("FIELD({index})")
            }
            Term::Apply(operation, operands) => {
                let parts: Vec<String> = operands.iter().map(|term| self.term(term)).collect();
                let infix = || format!("({} {} {})", parts[0], operation.name, parts[1]);
                match operation.opencl {
                    Notation::Infix => infix(),
                    Notation::Comparison => format!("((real){})", infix()),
                    Notation::Conditional => {
                        format!("({} != 0 ? {} : {})", parts[0], parts[1], parts[2])
                    }
                    Notation::Call(name) => format!("{name}({})", parts.join(", ")),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_value_cancels_before_single_precision_can_round_it() {
        let formula = Formula::parse_with("0.5 * (heat - 300)", &["heat"]).unwrap();
        let mut emitter = Emitter::default();
        let text = emitter.emit(&formula.remapped(|_| (1.0, 300.25)));
        assert_eq!(text, "(number[0] * (FIELD(0) + number[1]))");
        assert_eq!((emitter.numbers, emitter.fields), (vec![0.5, 0.25], vec!["heat".to_owned()]));
    }
}
