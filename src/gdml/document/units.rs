//! The units and constants that GDML's expressions know. They are CLHEP's, in which the millimetre,
//! the nanosecond, the megaelectronvolt, the elementary charge, the radian, the kelvin and the
//! mole are 1.

use std::f64::consts::{E, PI};

use crate::photon::MEV;

/// What an attribute such as `lunit` must measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::gdml) enum UnitKind {
    Length,
    Angle,
    Other,
}

const METRE: f64 = 1e3;
const SECOND: f64 = 1e9;
const JOULE: f64 = 1.0 / MEV;
const GRAM: f64 = 1e-3 * JOULE * SECOND * SECOND / (METRE * METRE);
const PASCAL: f64 = JOULE / (METRE * METRE * METRE);
const VOLT: f64 = 1e-6;
const TESLA: f64 = VOLT * SECOND / (METRE * METRE);

/// Units that take a prefix: the symbol, the name, the value and the kind.
const PREFIXED: [(&str, &str, f64, UnitKind); 22] = [
    ("m", "meter", METRE, UnitKind::Length),
    ("m", "metre", METRE, UnitKind::Length),
    ("rad", "radian", 1.0, UnitKind::Angle),
    ("s", "second", SECOND, UnitKind::Other),
    ("eV", "electronvolt", 1e-6, UnitKind::Other),
    ("g", "gram", GRAM, UnitKind::Other),
    ("J", "joule", JOULE, UnitKind::Other),
    ("Hz", "hertz", 1.0 / SECOND, UnitKind::Other),
    ("Pa", "pascal", PASCAL, UnitKind::Other),
    ("bar", "bar", 1e5 * PASCAL, UnitKind::Other),
    ("L", "liter", 1e6, UnitKind::Other),
    ("W", "watt", JOULE / SECOND, UnitKind::Other),
    ("N", "newton", JOULE / METRE, UnitKind::Other),
    ("V", "volt", VOLT, UnitKind::Other),
    ("C", "coulomb", JOULE / VOLT, UnitKind::Other),
    ("A", "ampere", JOULE / VOLT / SECOND, UnitKind::Other),
    ("T", "tesla", TESLA, UnitKind::Other),
    ("G", "gauss", 1e-4 * TESLA, UnitKind::Other),
    ("barn", "barn", 1e-22, UnitKind::Other),
    ("Bq", "becquerel", 1.0 / SECOND, UnitKind::Other),
    ("Ci", "curie", 3.7e10 / SECOND, UnitKind::Other),
    ("Gy", "gray", JOULE / (1e3 * GRAM), UnitKind::Other),
];

const PREFIXES: [(&str, &str, i32); 11] = [
    ("", "", 0),
    ("p", "pico", -12),
    ("n", "nano", -9),
    ("u", "micro", -6),
    ("m", "milli", -3),
    ("c", "centi", -2),
    ("d", "deci", -1),
    ("k", "kilo", 3),
    ("M", "mega", 6),
    ("G", "giga", 9),
    ("T", "tera", 12),
];

/// The value of a unit or a constant, and what it measures.
pub(super) fn built_in(name: &str) -> Option<(f64, UnitKind)> {
    let plain = |value| Some((value, UnitKind::Other));
    match name {
        "deg" | "degree" => Some((PI / 180.0, UnitKind::Angle)),
        "micron" => Some((1e-3, UnitKind::Length)),
        "angstrom" | "Ang" => Some((1e-7, UnitKind::Length)),
        "fermi" | "fm" => Some((1e-12, UnitKind::Length)),
        "inch" => Some((25.4, UnitKind::Length)),
        "pi" => plain(PI),
        "twopi" => plain(2.0 * PI),
        "halfpi" => plain(PI / 2.0),
        "e" => plain(E),
        "gamma" => plain(0.577_215_664_901_532_9),
        "K" | "kelvin" | "mol" | "mole" | "sr" | "steradian" | "eplus" => plain(1.0),
        "minute" => plain(60.0 * SECOND),
        "hour" => plain(3600.0 * SECOND),
        "day" => plain(86_400.0 * SECOND),
        "year" => plain(365.0 * 86_400.0 * SECOND),
        "atm" | "atmosphere" => plain(101_325.0 * PASCAL),
        "perCent" => plain(1e-2),
        "perThousand" => plain(1e-3),
        "perMillion" => plain(1e-6),
        _ => with_prefix(name).or_else(|| power_of_length(name)),
    }
}

fn with_prefix(name: &str) -> Option<(f64, UnitKind)> {
    PREFIXED.iter().find_map(|&(symbol, word, value, kind)| {
        let prefixes = [name.strip_suffix(symbol), name.strip_suffix(word)];
        let known =
            PREFIXES.iter().find(|own| Some(own.0) == prefixes[0] || Some(own.1) == prefixes[1])?;
        // A division keeps a millimetre at exactly 1.
        let factor = 10f64.powi(known.2.abs());
        Some((if known.2 < 0 { value / factor } else { value * factor }, kind))
    })
}

/// An area or a volume, such as `cm3`.
fn power_of_length(name: &str) -> Option<(f64, UnitKind)> {
    let (length, power) = name.split_at_checked(name.len().checked_sub(1)?)?;
    let (value, _) = with_prefix(length).filter(|own| own.1 == UnitKind::Length)?;
    let power = power.parse().ok().filter(|power| [2, 3].contains(power))?;
    Some((value.powi(power), UnitKind::Other))
}
