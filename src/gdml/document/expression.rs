//! Evaluates GDML's expressions. As in CLHEP's evaluator, units are factors like any other name, and
//! powers bind tighter than signs and from the left.

use crate::error::{Result, invalid, require};
use crate::io::limits::FORMULA_NESTING;

/// The values of names.
pub(super) trait Names {
    fn number(&self, name: &str) -> Result<f64>;

    /// The indices count from 1.
    fn entry(&self, matrix: &str, indices: &[f64]) -> Result<f64>;
}

type Operator = (&'static str, fn(f64, f64) -> f64);

/// From the loosest to the tightest. A symbol comes before any that it starts with.
const OPERATORS: [&[Operator]; 6] = [
    &[("||", |a, b| (a != 0.0 || b != 0.0).into())],
    &[("&&", |a, b| (a != 0.0 && b != 0.0).into())],
    &[("==", |a, b| (a == b).into()), ("!=", |a, b| (a != b).into())],
    &[
        ("<=", |a, b| (a <= b).into()),
        (">=", |a, b| (a >= b).into()),
        ("<", |a, b| (a < b).into()),
        (">", |a, b| (a > b).into()),
    ],
    &[("+", |a, b| a + b), ("-", |a, b| a - b)],
    &[("*", |a, b| a * b), ("/", |a, b| a / b)],
];

pub(super) fn evaluate(text: &str, names: &dyn Names) -> Result<f64> {
    let value = match text.parse::<f64>() {
        // Rust would also read `inf` and `nan`, which here are names.
        Ok(value) if value.is_finite() => value,
        _ => {
            let mut parser = Parser { rest: text, names, depth: 0 };
            let value = parser.binary(0)?;
            require!(
                parser.rest.trim().is_empty(),
                "an operator is missing before `{}`",
                parser.ahead()
            );
            value
        }
    };
    require!(value.is_finite(), "it comes to {value}");
    Ok(value)
}

struct Parser<'a> {
    rest: &'a str,
    names: &'a dyn Names,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn ahead(&self) -> String {
        self.rest.trim().chars().take(20).collect()
    }

    fn takes(&mut self, symbol: &str) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn binary(&mut self, level: usize) -> Result<f64> {
        let Some(operators) = OPERATORS.get(level) else { return self.signed(Self::power) };
        let mut value = self.binary(level + 1)?;
        while let Some((_, apply)) = operators.iter().find(|own| self.takes(own.0)) {
            value = apply(value, self.binary(level + 1)?);
        }
        Ok(value)
    }

    fn signed(&mut self, operand: fn(&mut Self) -> Result<f64>) -> Result<f64> {
        let mut sign = 1.0;
        while let Some((_, factor)) = [("-", -1.0), ("+", 1.0)].iter().find(|own| self.takes(own.0))
        {
            sign *= factor;
        }
        operand(self).map(|value| sign * value)
    }

    fn power(&mut self) -> Result<f64> {
        let mut value = self.operand()?;
        while self.takes("^") || self.takes("**") {
            value = value.powf(self.signed(Self::operand)?);
        }
        Ok(value)
    }

    fn operand(&mut self) -> Result<f64> {
        if self.takes("(") {
            let [value] = self.list(")")?[..] else {
                return Err(invalid!("a `,` stands outside a function"));
            };
            return Ok(value);
        }
        self.rest = self.rest.trim_start();
        if self.rest.starts_with(|own: char| own.is_ascii_digit() || own == '.') {
            return self.number();
        }
        let name = self.take_while(|own| own.is_alphanumeric() || own == '_');
        require!(!name.is_empty(), "a number or a name is missing before `{}`", self.ahead());
        if self.takes("(") {
            call(name, &self.list(")")?)
        } else if self.takes("[") {
            self.names.entry(name, &self.list("]")?)
        } else {
            self.names.number(name)
        }
    }

    fn take_while(&mut self, belongs: impl FnMut(char) -> bool) -> &'a str {
        let rest = self.rest.trim_start_matches(belongs);
        let taken = &self.rest[..self.rest.len() - rest.len()];
        self.rest = rest;
        taken
    }

    fn number(&mut self) -> Result<f64> {
        let mut last = ' ';
        let digits = self.take_while(|own| {
            let follows_e = "eE".contains(std::mem::replace(&mut last, own));
            own.is_ascii_alphanumeric() || own == '.' || (follows_e && "+-".contains(own))
        });
        digits
            .parse()
            .map_err(|_| invalid!("`{digits}` is no number; a unit is a factor, as in `2*mm`"))
    }

    /// The values up to a closing bracket.
    fn list(&mut self, close: &str) -> Result<Vec<f64>> {
        self.depth += 1;
        require!(self.depth <= FORMULA_NESTING, "at most {FORMULA_NESTING} brackets may be nested");
        let mut values = vec![self.binary(0)?];
        while self.takes(",") {
            values.push(self.binary(0)?);
        }
        require!(self.takes(close), "a `{close}` is missing");
        self.depth -= 1;
        Ok(values)
    }
}

fn call(function: &str, arguments: &[f64]) -> Result<f64> {
    Ok(match (function, arguments) {
        ("abs", &[x]) => x.abs(),
        ("sqrt", &[x]) => x.sqrt(),
        ("exp", &[x]) => x.exp(),
        ("log", &[x]) => x.ln(),
        ("log10", &[x]) => x.log10(),
        ("sin", &[x]) => x.sin(),
        ("cos", &[x]) => x.cos(),
        ("tan", &[x]) => x.tan(),
        ("asin", &[x]) => x.asin(),
        ("acos", &[x]) => x.acos(),
        ("atan", &[x]) => x.atan(),
        ("sinh", &[x]) => x.sinh(),
        ("cosh", &[x]) => x.cosh(),
        ("tanh", &[x]) => x.tanh(),
        ("atan2", &[y, x]) => y.atan2(x),
        ("pow", &[x, y]) => x.powf(y),
        ("min", &[x, y]) => x.min(y),
        ("max", &[x, y]) => x.max(y),
        _ => {
            return Err(invalid!(
                "there is no function `{function}` of {} arguments",
                arguments.len()
            ));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gdml::document::units::built_in;

    struct Units;

    impl Names for Units {
        fn number(&self, name: &str) -> Result<f64> {
            built_in(name).map(|own| own.0).ok_or(invalid!("unknown"))
        }

        fn entry(&self, _: &str, indices: &[f64]) -> Result<f64> {
            Ok(indices.iter().sum())
        }
    }

    #[test]
    fn expressions_have_the_values_that_geant4_gives_them() {
        for (text, value) in [
            ("-2^2", -4.0),
            ("2^3^2", 64.0),
            ("2**-1 * -3", -1.5),
            ("1 - 2 - 3 / 4 / 5", -1.15),
            ("(1 < 2) + (2 <= 1 || 1 == 1)", 2.0),
            ("1.5e-1*cm + 2*um", 1.502),
            ("1240*eV/400", 3.1e-6),
            ("150*mm/ns * microsecond", 1.5e5),
            ("max(cos(60*deg), a[1, 2*3])", 7.0),
            ("1000*kg/m3 / (g/cm3)", 1.0),
        ] {
            let found = evaluate(text, &Units).unwrap();
            assert!((found / value - 1.0).abs() < 1e-14, "{text} is {found}");
        }
        for text in ["", "2mm", "1/0", "(1", "1 2", "sin(1, 2)", "nan", &"(".repeat(1000)] {
            assert!(evaluate(text, &Units).is_err(), "{text}");
        }
    }
}
