//! Parses quantities such as `0.5 mm` or `1e-6 m^2/s`, checks their dimension and converts them to
//! SI.

use std::f64::consts::PI;
use std::fmt;

use crate::error::{Result, invalid, require};

/// A physical dimension: the exponents of metre, kilogram, second, kelvin, radian and byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimension([i32; 6]);

impl Dimension {
    /// A dimensionless number.
    pub const NUMBER: Self = Self([0; 6]);
    /// Metres.
    pub const LENGTH: Self = Self([1, 0, 0, 0, 0, 0]);
    /// Kilograms.
    pub const MASS: Self = Self([0, 1, 0, 0, 0, 0]);
    /// Seconds.
    pub const TIME: Self = Self([0, 0, 1, 0, 0, 0]);
    /// Kelvins.
    pub const TEMPERATURE: Self = Self([0, 0, 0, 1, 0, 0]);
    /// Radians.
    pub const ANGLE: Self = Self([0, 0, 0, 0, 1, 0]);
    /// Bytes.
    pub const MEMORY: Self = Self([0, 0, 0, 0, 0, 1]);
    /// Hertz.
    pub const RATE: Self = Self([0, 0, -1, 0, 0, 0]);
    /// Metres per second.
    pub const SPEED: Self = Self([1, 0, -1, 0, 0, 0]);
    /// Square metres per second.
    pub const DIFFUSIVITY: Self = Self([2, 0, -1, 0, 0, 0]);
    /// Kilograms per cubic metre.
    pub const DENSITY: Self = Self([-3, 1, 0, 0, 0, 0]);
    /// Pascals.
    pub const PRESSURE: Self = Self([-1, 1, -2, 0, 0, 0]);
    /// Watts.
    pub const POWER: Self = Self([2, 1, -3, 0, 0, 0]);

    /// Joules.
    pub const ENERGY: Self = Self([2, 1, -2, 0, 0, 0]);
    /// Square metres.
    pub const AREA: Self = Self([2, 0, 0, 0, 0, 0]);
    /// Metres per second squared.
    pub const ACCELERATION: Self = Self([1, 0, -2, 0, 0, 0]);
    /// Radians per second.
    pub const SPIN: Self = Self([0, 0, -1, 0, 1, 0]);

    /// A dynamic viscosity.
    pub const DYNAMIC_VISCOSITY: Self = Self([-1, 1, -1, 0, 0, 0]);
    /// A heat capacity per volume, in J/m³/K.
    pub const HEAT_CAPACITY: Self = Self([-1, 1, -2, -1, 0, 0]);
    /// A thermal conductivity, in W/m/K.
    pub const CONDUCTIVITY: Self = Self([1, 1, -3, -1, 0, 0]);

    /// This dimension times a power of another.
    pub(crate) fn times(self, other: Self, power: i32) -> Self {
        Self(std::array::from_fn(|k| self.0[k] + power * other.0[k]))
    }

    /// An example of how to write a quantity of this dimension, for messages.
    pub(crate) fn example(self) -> Option<&'static str> {
        NAMED.iter().find(|named| named.0 == self).map(|named| named.2)
    }
}

/// The dimensions that messages name, each with its name and an example.
const NAMED: [(Dimension, &str, &str); 28] = [
    (Dimension::ENERGY, "an energy", "\"100 MeV\""),
    (Dimension::NUMBER, "a pure number", "0.5"),
    (Dimension::LENGTH, "a length", "\"0.5 mm\""),
    (Dimension::MASS, "a mass", "\"2 kg\""),
    (Dimension::TIME, "a time", "\"10 s\""),
    (Dimension::TEMPERATURE, "a temperature", "\"300 K\""),
    (Dimension::ANGLE, "an angle", "\"30 deg\""),
    (Dimension::MEMORY, "an amount of memory", "\"256 MB\""),
    (Dimension::RATE, "a rate", "\"1 kHz\""),
    (Dimension::SPEED, "a speed", "\"2 mm/s\""),
    (Dimension::DIFFUSIVITY, "a kinematic viscosity or diffusivity", "\"1e-6 m^2/s\""),
    (Dimension::DENSITY, "a density", "\"1000 kg/m^3\""),
    (Dimension::PRESSURE, "a pressure", "\"100 Pa\""),
    (Dimension::AREA, "an area", "\"2 cm^2\""),
    (Dimension::ACCELERATION, "an acceleration", "\"9.81 m/s^2\""),
    (Dimension::SPIN, "an angular speed", "\"0.1 rad/s\""),
    (Dimension::POWER, "a power", "\"40 mW\""),
    (Dimension::DYNAMIC_VISCOSITY, "a dynamic viscosity", "\"1 mPa s\""),
    (Dimension([3, 0, -1, 0, 0, 0]), "a flow rate", "\"5 L/min\""),
    (Dimension([-4, 1, -1, 0, 0, 0]), "a hydraulic resistance", "\"1 mmHg s/mL\""),
    (Dimension([4, -1, 2, 0, 0, 0]), "a compliance", "\"1 mL/mmHg\""),
    (
        Dimension([-3, 1, -1, 0, 0, 0]),
        "a hydraulic resistance of a metre of depth",
        "\"1e6 Pa s/m^2\"",
    ),
    (Dimension([3, -1, 2, 0, 0, 0]), "a compliance per metre of depth", "\"1e-6 m^2/Pa\""),
    (Dimension::CONDUCTIVITY, "a thermal conductivity", "\"400 W/m/K\""),
    (Dimension::HEAT_CAPACITY, "a heat capacity per volume", "\"4.2 MJ/m^3/K\""),
    (Dimension([1, 1, -3, 0, 0, 0]), "a power per metre of depth", "\"40 W/m\""),
    (Dimension([0, 1, -3, 0, 0, 0]), "a power per area", "\"1 kW/m^2\""),
    (Dimension([-1, 1, -3, 0, 0, 0]), "a power per volume", "\"1 kW/m^3\""),
];

impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(named) = NAMED.iter().find(|named| named.0 == *self) {
            return f.write_str(named.1);
        }
        f.write_str("a quantity in")?;
        for (symbol, power) in ["m", "kg", "s", "K", "rad", "B"].iter().zip(self.0) {
            match power {
                0 => {}
                1 => write!(f, " {symbol}")?,
                _ => write!(f, " {symbol}^{power}")?,
            }
        }
        Ok(())
    }
}

/// The units that take an SI prefix, each with its symbol, its size in SI and its dimension.
const PREFIXED: [(&str, f64, Dimension); 17] = [
    ("eV", 1.602_176_634e-19, Dimension::ENERGY),
    ("m", 1.0, Dimension::LENGTH),
    ("g", 1e-3, Dimension::MASS),
    ("s", 1.0, Dimension::TIME),
    ("K", 1.0, Dimension::TEMPERATURE),
    ("rad", 1.0, Dimension::ANGLE),
    ("B", 1.0, Dimension::MEMORY),
    ("Hz", 1.0, Dimension::RATE),
    ("N", 1.0, Dimension([1, 1, -2, 0, 0, 0])),
    ("J", 1.0, Dimension::ENERGY),
    ("W", 1.0, Dimension::POWER),
    ("Pa", 1.0, Dimension::PRESSURE),
    ("bar", 1e5, Dimension::PRESSURE),
    ("P", 0.1, Dimension::DYNAMIC_VISCOSITY),
    ("St", 1e-4, Dimension::DIFFUSIVITY),
    ("L", 1e-3, Dimension([3, 0, 0, 0, 0, 0])),
    ("l", 1e-3, Dimension([3, 0, 0, 0, 0, 0])),
];

/// The units that take no prefix.
const UNPREFIXED: [(&str, f64, Dimension); 19] = [
    ("rpm", PI / 30.0, Dimension::SPIN),
    ("RPM", PI / 30.0, Dimension::SPIN),
    ("rev", 2.0 * PI, Dimension::ANGLE),
    ("1", 1.0, Dimension::NUMBER),
    ("%", 0.01, Dimension::NUMBER),
    ("in", 0.0254, Dimension::LENGTH),
    ("inch", 0.0254, Dimension::LENGTH),
    ("ft", 0.3048, Dimension::LENGTH),
    ("min", 60.0, Dimension::TIME),
    ("h", 3600.0, Dimension::TIME),
    ("deg", PI / 180.0, Dimension::ANGLE),
    ("°", PI / 180.0, Dimension::ANGLE),
    ("atm", 101_325.0, Dimension::PRESSURE),
    ("mmHg", 133.322_387_415, Dimension::PRESSURE),
    ("dyn", 1e-5, Dimension([1, 1, -2, 0, 0, 0])),
    ("psi", 6_894.757_293_168, Dimension::PRESSURE),
    ("KiB", 1024.0, Dimension::MEMORY),
    ("MiB", 1_048_576.0, Dimension::MEMORY),
    ("GiB", 1_073_741_824.0, Dimension::MEMORY),
];

/// The SI prefixes and their powers of ten. Both the micro sign and the Greek mu are listed,
/// because they look alike and keyboards produce either.
const PREFIXES: [(&str, i32); 14] = [
    ("", 0),
    ("p", -12),
    ("n", -9),
    ("u", -6),
    ("\u{B5}", -6),
    ("\u{3BC}", -6),
    ("m", -3),
    ("c", -2),
    ("d", -1),
    ("h", 2),
    ("k", 3),
    ("M", 6),
    ("G", 9),
    ("T", 12),
];

/// A unit of measure, such as `mm` or `kg/m^3`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    factor: f64,
    /// The power of ten is kept apart from `factor`, so that `300 nm` is exactly `300e-9`.
    exponent: i32,
    offset: f64,
    dimension: Dimension,
}

impl Unit {
    /// The SI unit of a dimension.
    pub const fn si(dimension: Dimension) -> Self {
        Self { factor: 1.0, exponent: 0, offset: 0.0, dimension }
    }

    /// Parses a product of units with integer powers. A `/` divides by the next unit only, or by all
    /// in the brackets that follow it.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        require!(text.len() <= 100, "a unit may have at most 100 characters");
        if matches!(text, "°C" | "degC" | "℃") {
            return Ok(Self { offset: 273.15, ..Self::si(Dimension::TEMPERATURE) });
        }
        let mut unit = Self::si(Dimension::NUMBER);
        let spaced = text.replace("**", "^").replace('/', " / ").replace(['*', '·', '⋅'], " ");
        let spaced = spaced.replace('(', " ( ").replace(')', " ) ");
        let (mut sign, mut bracket) = (1, None);
        for word in spaced.split_whitespace() {
            if matches!(word, "(" | ")") {
                require!(bracket.is_none() == (word == "("), "`{text}` has a bracket too many");
                bracket = bracket.xor(Some(std::mem::replace(&mut sign, 1)));
                continue;
            }
            if word == "/" {
                require!(sign == 1, "`{text}` has two `/` in a row");
                sign = -1;
                continue;
            }
            let (symbol, power) = split_power(word)?;
            require!(
                !matches!(symbol, "°C" | "degC" | "℃"),
                "`{symbol}` cannot be part of a compound unit; write `K`"
            );
            let (factor, exponent, dimension) = look_up(symbol).ok_or_else(|| {
                invalid!(
                    "unknown unit `{symbol}`; write SI symbols, such as `mm`, `m/s`, `kPa` or `°C`"
                )
            })?;
            let power = power * std::mem::replace(&mut sign, 1) * bracket.unwrap_or(1);
            unit.factor *= factor.powi(power);
            unit.exponent += exponent * power;
            for (sum, part) in unit.dimension.0.iter_mut().zip(dimension.0) {
                *sum += part * power;
            }
        }
        require!(sign == 1, "`{text}` ends in `/`");
        require!(bracket.is_none(), "`{text}` lacks a closing bracket");
        require!(unit.to_si(1.0).is_normal(), "the unit `{text}` is too large or too small");
        Ok(unit)
    }

    /// Returns the unit if it measures `dimension`, and otherwise an error that names both.
    pub fn measuring(self, dimension: Dimension) -> Result<Self> {
        require!(self.dimension == dimension, "expected {dimension}, found {}", self.dimension);
        Ok(self)
    }

    /// The dimension of the unit.
    pub fn dimension(self) -> Dimension {
        self.dimension
    }

    /// Converts a value in this unit to SI.
    pub fn to_si(self, value: f64) -> f64 {
        let shifted = format!("{value}e{}", self.exponent).parse().unwrap_or(value);
        shifted * self.factor + self.offset
    }

    pub(crate) fn times(self, factor: f64) -> Self {
        Self { factor: self.factor * factor, ..self }
    }
}

fn split_power(word: &str) -> Result<(&str, i32)> {
    let is_power = |c: char| c.is_ascii_digit() || "^-⁻¹²³".contains(c);
    let Some((at, _)) = word.char_indices().skip(1).find(|&(_, c)| is_power(c)) else {
        return Ok((word, 1));
    };
    let plain = |c| "⁻¹²³".chars().zip("-123".chars()).find(|p| p.0 == c).map_or(c, |p| p.1);
    let digits: String = word[at..].trim_start_matches('^').chars().map(plain).collect();
    let power: i8 =
        digits.parse().map_err(|_| invalid!("the power in `{word}` is not a whole number"))?;
    Ok((&word[..at], power.into()))
}

fn look_up(symbol: &str) -> Option<(f64, i32, Dimension)> {
    let plain = UNPREFIXED.iter().find(|unit| unit.0 == symbol).map(|unit| (unit.1, 0, unit.2));
    plain.or_else(|| {
        PREFIXES.iter().find_map(|&(prefix, exponent)| {
            let base = symbol.strip_prefix(prefix)?;
            PREFIXED.iter().find(|unit| unit.0 == base).map(|unit| (unit.1, exponent, unit.2))
        })
    })
}

/// Splits a leading decimal number from the text that follows it.
pub(crate) fn leading_number(text: &str) -> Option<(f64, &str)> {
    let numeric = text.find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c));
    // No real number needs more characters. Without this bound, a long line of digits would take
    // quadratic time.
    let longest = numeric.unwrap_or(text.len()).min(400);
    (1..=longest).rev().find_map(|end| Some((text[..end].parse().ok()?, &text[end..])))
}

/// Parses a number with a unit, such as `0.5 mm`, and returns it in SI. A number without a unit is
/// taken to be in SI.
///
/// ```
/// use schlieren::units::{Dimension, quantity};
///
/// assert_eq!(quantity("1.5 mm/s", Dimension::SPEED)?, 1.5e-3);
/// assert!(quantity("3 ns", Dimension::LENGTH).is_err());
/// # Ok::<(), schlieren::Error>(())
/// ```
pub fn quantity(text: &str, dimension: Dimension) -> Result<f64> {
    let (number, unit) = leading_number(text.trim()).ok_or_else(|| {
        invalid!("expected {dimension}, but `{text}` does not start with a number")
    })?;
    require!(!unit.starts_with(','), "`{text}` has a comma; write decimals with a point");
    let value = match unit.trim() {
        "" => number,
        unit => Unit::parse(unit)?.measuring(dimension)?.to_si(number),
    };
    require!(value.is_finite(), "`{text}` is too large");
    Ok(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_quantity_is_converted_to_si() {
        for (text, dimension, si) in [
            ("10mm", Dimension::LENGTH, 0.01),
            ("10 um", Dimension::LENGTH, 1e-5),
            ("10 µm", Dimension::LENGTH, 1e-5),
            ("2 in", Dimension::LENGTH, 0.0508),
            ("1e-6 m^2/s", Dimension::DIFFUSIVITY, 1e-6),
            ("1 mm²/s", Dimension::DIFFUSIVITY, 1e-6),
            ("1 cSt", Dimension::DIFFUSIVITY, 1e-6),
            ("1 g/cm3", Dimension::DENSITY, 1000.0),
            ("1000 kg·m⁻³", Dimension::DENSITY, 1000.0),
            ("36 km/h", Dimension::SPEED, 10.0),
            ("4 W/(cm K)", Dimension::CONDUCTIVITY, 400.0),
            ("1 mL/(mm s)", Dimension::DIFFUSIVITY, 1e-3),
            ("30 RPM", Dimension::SPIN, PI),
            ("2 rev/s", Dimension::SPIN, 4.0 * PI),
            ("2 1/ms", Dimension::RATE, 2000.0),
            ("2 min", Dimension::TIME, 120.0),
            ("20 °C", Dimension::TEMPERATURE, 293.15),
            ("180 deg", Dimension::ANGLE, PI),
            ("256 MB", Dimension::MEMORY, 256e6),
            ("-1.5", Dimension::PRESSURE, -1.5),
        ] {
            let value = quantity(text, dimension).unwrap();
            assert!((value / si - 1.0).abs() < 4.0 * f64::EPSILON, "{text} gave {value}");
        }
    }

    #[test]
    fn a_prefix_gives_the_same_bits_as_an_exponent() {
        assert_eq!(quantity("300 nm", Dimension::LENGTH).unwrap(), 300e-9);
    }

    #[test]
    fn errors_name_their_cause() {
        for (text, words) in [
            ("3 ns", "expected a length, found a time"),
            ("3 parsec", "unknown unit `parsec`"),
            ("0,5 mm", "comma"),
            ("1 m^x", "whole number"),
            ("1 m/", "ends in"),
            ("1e999 m", "too large"),
            ("1 Tm^99 pm^-98", "too large or too small"),
            ("nan", "does not start with a number"),
        ] {
            let message = quantity(text, Dimension::LENGTH).unwrap_err().to_string();
            assert!(message.contains(words), "{text}: {message}");
        }
    }
}
