//! A recursive-descent parser for formulas.

use std::f64::consts::PI;

use super::operation::Operation;
use super::term::{Term, VARIABLES};
use crate::error::{Error, Result, invalid, suggestion};
use crate::io::limits::{FORMULA_NESTING, FORMULA_OPERATIONS};
use crate::units::leading_number;

/// The left-associative operators, from the lowest precedence to the highest.
const PRECEDENCE: [&[&str]; 4] = [&["==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/"]];

pub(super) fn parse(text: &str, fields: &[&str]) -> Result<Term> {
    let mut parser = Parser { text, fields, rest: text.trim_start(), nesting: 0, operations: 0 };
    let term = parser.binary(0)?;
    match parser.rest {
        "" => Ok(term),
        rest if rest.starts_with('=') => Err(parser.error("equality is written `==`")),
        _ => Err(parser.error("expected an operator; a product needs its `*`")),
    }
}

struct Parser<'a> {
    text: &'a str,
    fields: &'a [&'a str],
    rest: &'a str,
    nesting: usize,
    operations: usize,
}

impl Parser<'_> {
    fn error(&self, cause: &str) -> Error {
        let column = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        invalid!("in the formula at column {column}: {cause}")
    }

    fn consume(&mut self, token: &str) -> bool {
        let rest = self.rest.strip_prefix(token);
        self.rest = rest.map_or(self.rest, str::trim_start);
        rest.is_some()
    }

    fn close(&mut self) -> Result<()> {
        if self.consume(")") { Ok(()) } else { Err(self.error("expected `)`")) }
    }

    fn apply(&mut self, operation: &'static Operation, operands: Vec<Term>) -> Result<Term> {
        self.operations += 1;
        if self.operations > FORMULA_OPERATIONS {
            return Err(self.error(&format!("at most {FORMULA_OPERATIONS} operations are allowed")));
        }
        Ok(Term::apply(operation, operands))
    }

    fn binary(&mut self, level: usize) -> Result<Term> {
        let Some(operators) = PRECEDENCE.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(symbol) = operators.iter().find(|symbol| self.consume(symbol)) {
            let right = self.binary(level + 1)?;
            left = self.apply(Operation::operator(symbol), vec![left, right])?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Term> {
        self.nesting += 1;
        if self.nesting > FORMULA_NESTING {
            return Err(self.error(&format!("at most {FORMULA_NESTING} levels may be nested")));
        }
        let term = if self.consume("-") {
            let operand = self.unary()?;
            self.apply(Operation::operator("*"), vec![Term::Number(-1.0), operand])?
        } else if self.consume("+") {
            self.unary()?
        } else {
            self.power()?
        };
        self.nesting -= 1;
        Ok(term)
    }

    fn power(&mut self) -> Result<Term> {
        let base = self.atom()?;
        if self.consume("^") || self.consume("**") {
            let exponent = self.unary()?;
            return self.apply(Operation::operator("^"), vec![base, exponent]);
        }
        Ok(base)
    }

    fn atom(&mut self) -> Result<Term> {
        if self.consume("(") {
            let term = self.binary(0)?;
            return self.close().map(|()| term);
        }
        if let Some((number, rest)) = leading_number(self.rest) {
            self.rest = rest.trim_start();
            return Ok(Term::Number(number));
        }
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_');
        let (name, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        if name.is_empty() {
            return Err(self.error("expected a number, a name or `(`"));
        }
        if let Some(arguments) = rest.trim_start().strip_prefix('(') {
            let operation = Operation::named(name).ok_or_else(|| {
                let hint = suggestion(name, &Operation::function_names());
                self.error(&format!("unknown function `{name}`; {hint}"))
            })?;
            self.rest = arguments.trim_start();
            return self.call(operation);
        }
        let term = match VARIABLES.iter().position(|&variable| variable == name) {
            Some(index) => Term::Variable(index),
            None if name == "pi" || name == "π" => Term::Number(PI),
            None if self.fields.contains(&name) => Term::Field(name.to_owned()),
            None => {
                let known = [&VARIABLES, self.fields].concat().join("`, `");
                let hint =
                    format!("a formula is in SI, without units, and may use `{known}` and `pi`");
                return Err(self.error(&format!("unknown name `{name}`; {hint}")));
            }
        };
        self.rest = rest.trim_start();
        Ok(term)
    }

    fn call(&mut self, operation: &'static Operation) -> Result<Term> {
        let mut operands = vec![self.binary(0)?];
        while self.consume(",") {
            operands.push(self.binary(0)?);
        }
        if operands.len() != operation.arity {
            let Operation { name, arity, .. } = operation;
            let (given, plural) = (operands.len(), if *arity == 1 { "" } else { "s" });
            return Err(
                self.error(&format!("`{name}` takes {arity} argument{plural}, not {given}"))
            );
        }
        self.close()?;
        self.apply(operation, operands)
    }
}
