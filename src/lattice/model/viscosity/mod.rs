//! A viscosity that depends on the shear rate or on the scalars: a generalised Newtonian fluid.
//!
//! A model is a formula. To add one by name, write its constructor in a file here.

mod carreau_yasuda;
mod casson;
mod power_law;

use super::LevelFrame;
use crate::Formula;
use crate::error::{Result, invalid, require, suggestion};

/// The table of relaxation times has this many entries for each doubling of the squared stress,
/// which makes its linear interpolation right to 1e-4.
const TABLE_BITS: u32 = 5;
/// It starts this many doublings below 1, where the stress is rounding noise in any precision.
const TABLE_OCTAVES: u32 = 96;

/// A kinematic viscosity as a formula of position, time, the scalars and `shear_rate`, which is
/// √(2 S:S) for the strain rate S.
///
/// ```
/// use schlieren::lattice::Viscosity;
///
/// let thinning = Viscosity::power_law(0.002, 0.5).between(0.01, 1.0);
/// assert_eq!([0.0, 0.01, 1.0].map(|rate| thinning.at_shear_rate(rate)), [1.0, 0.02, 0.01]);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Viscosity {
    formula: Formula,
    bounds: [f64; 2],
}

impl Viscosity {
    /// The name of the shear rate in its formula.
    pub const SHEAR_RATE: &str = "shear_rate";
    /// The relaxation times between which it is kept by default. A shorter one has few digits in
    /// single precision, and a longer one is unstable at an interface between levels.
    pub const RELAXATION_TIMES: [f64; 2] = [0.5001, 4.5];

    /// Any formula.
    pub fn new(formula: impl Into<Formula>) -> Self {
        Self {
            formula: formula.into(),
            bounds: Self::RELAXATION_TIMES.map(|tau| (tau - 0.5) / 3.0),
        }
    }

    /// Keeps it between two values, whatever its formula gives.
    pub fn between(self, min: f64, max: f64) -> Self {
        Self { bounds: [min, max], ..self }
    }

    /// Its formula, without the bounds.
    pub fn formula(&self) -> &Formula {
        &self.formula
    }

    /// Its least and its greatest value.
    pub fn bounds(&self) -> [f64; 2] {
        self.bounds
    }

    /// Its value, if it depends on nothing but the shear rate.
    pub fn at_shear_rate(&self, shear_rate: f64) -> f64 {
        self.at(shear_rate, ([0.0; 3], 0.0), |_| f64::NAN)
    }

    /// Its value at a position and a time, where `scalar` gives each scalar's.
    pub(crate) fn at(
        &self,
        shear_rate: f64,
        (at, time): ([f64; 3], f64),
        scalar: impl Fn(&str) -> f64,
    ) -> f64 {
        let field = |name: &str| if name == Self::SHEAR_RATE { shear_rate } else { scalar(name) };
        self.formula.evaluate_with(at, time, &field).clamp(self.bounds[0], self.bounds[1])
    }

    fn shear_rate() -> Formula {
        Formula::field(Self::SHEAR_RATE)
    }

    /// The same in the units of a finer level.
    pub(in crate::lattice) fn on_level(&self, frame: &LevelFrame) -> Self {
        let ratio = frame.ratio();
        let rate = |name: &str| (if name == Self::SHEAR_RATE { ratio } else { 1.0 }, 0.0);
        let formula = frame.formula_on_level(&self.formula).remapped(rate).scaled(ratio, 0.0);
        Self { formula, bounds: self.bounds.map(|own| own * ratio) }
    }

    pub(in crate::lattice) fn check(&self, scalars: &[&str]) -> Result<()> {
        let [min, max] = self.bounds;
        require!(
            0.0 < min && min <= max && max.is_finite(),
            "the bounds of a viscosity are positive and in order, not {min} and {max}"
        );
        require!(
            !scalars.contains(&Self::SHEAR_RATE),
            "`{}` has a meaning in a viscosity; give the scalar another name",
            Self::SHEAR_RATE
        );
        let known = [scalars, &[Self::SHEAR_RATE]].concat();
        self.formula.fields().find(|name| !known.contains(name)).map_or(Ok(()), |name| {
            Err(invalid!("a viscosity cannot use `{name}`; {}", suggestion(name, &known)))
        })
    }

    /// The table of `cl/lattice/model/viscosity.cl`, if it depends on the shear rate alone, with the
    /// binary digits and the doublings that it has.
    pub(in crate::lattice) fn table(&self) -> Option<(Vec<f64>, [u32; 2])> {
        let is_local = ["x", "y", "z", "t"].iter().any(|name| self.formula.uses(name));
        if is_local || self.formula.fields().any(|name| name != Self::SHEAR_RATE) {
            return None;
        }
        let entry = |n: u32| {
            let (octave, step) = (n >> TABLE_BITS, n % (1 << TABLE_BITS));
            let mantissa = 1.0 + f64::from(step) / f64::from(1 << TABLE_BITS);
            self.relaxation_time(mantissa * (f64::from(octave) - f64::from(TABLE_OCTAVES)).exp2())
        };
        Some(((0..=TABLE_OCTAVES << TABLE_BITS).map(entry).collect(), [TABLE_BITS, TABLE_OCTAVES]))
    }

    /// Finds by bisection the relaxation time at which a cell has this sum of squares of its stress.
    fn relaxation_time(&self, square: f64) -> f64 {
        let [mut low, mut high] = self.bounds;
        for _ in 0..48 {
            let middle = (low * high).sqrt();
            match self.at_shear_rate((4.5 * square).sqrt() / (0.5 + 3.0 * middle)) {
                own if own.is_nan() => return own,
                own if own > middle => low = middle,
                _ => high = middle,
            }
        }
        0.5 + 3.0 * high
    }
}
