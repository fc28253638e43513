//! Properties as functions of the wavelength, in SI.

use std::f64::consts::PI;
use std::hash::Hasher;

use crate::error::{Result, require};
use crate::text::figure;

/// A value that may depend on the wavelength.
#[derive(Clone, Debug, PartialEq)]
pub struct Spectrum {
    /// The points in ascending order. A constant has one point, whose wavelength is ignored.
    points: Vec<(f64, f64)>,
    /// Whether the values are absorption lengths between which the extinction coefficient k is
    /// linear.
    pub(super) is_of_k: bool,
}

impl Spectrum {
    /// Interpolates linearly between pairs of a wavelength in metres and a value, in any order.
    pub fn table(points: impl IntoIterator<Item = (f64, f64)>) -> Result<Self> {
        let mut points: Vec<(f64, f64)> = points.into_iter().collect();
        require!(
            points.len() > 1,
            "a table needs at least two rows; give a constant as one number"
        );
        for &(wavelength, _) in &points {
            require_wavelength(wavelength)?;
        }
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        for pair in points.windows(2) {
            require!(
                pair[0].0 as f32 != pair[1].0 as f32,
                "{} is listed twice",
                nanometres(pair[0].0)
            );
        }
        Ok(Self { points, is_of_k: false })
    }

    /// Follows a function of the wavelength to a relative error of 10⁻⁴, with further rows between
    /// the given wavelengths where it needs them. A jump becomes a steep line.
    pub fn of_function(
        wavelengths: impl IntoIterator<Item = f64>,
        function: impl Fn(f64) -> f64,
    ) -> Result<Self> {
        let knots = refined_knots(wavelengths.into_iter().collect(), &function);
        Self::table(knots.into_iter().map(|knot| (knot, function(knot))))
    }

    /// The absorption length from a table of the extinction coefficient k. It is k that is
    /// interpolated, since interpolating toward the infinite length of k = 0 would make the whole
    /// interval transparent.
    pub fn of_k(points: impl IntoIterator<Item = (f64, f64)>) -> Result<Self> {
        // A k slightly below zero in a table is measurement noise, and means no absorption.
        let length = |(wavelength, k): (f64, f64)| {
            (wavelength, if k > 0.0 { wavelength / (4.0 * PI * k) } else { f64::INFINITY })
        };
        Ok(Self { is_of_k: true, ..Self::table(points.into_iter().map(length))? })
    }

    /// The mean free path from pairs of a wavelength and a coefficient in 1/m, such as μa or μs. It is
    /// the coefficient that is interpolated, and one below zero counts as zero.
    pub fn of_coefficients(points: impl IntoIterator<Item = (f64, f64)>) -> Result<Self> {
        let coefficients = Self::table(
            points.into_iter().map(|(at, own)| (at, if own < 0.0 { 0.0 } else { own })),
        )?;
        coefficients.require("a coefficient", "finite", f64::is_finite)?;
        let product = |wavelength: f64| wavelength * coefficients.at(wavelength);
        // Its scale keeps the least absorption from counting as negligible.
        let knots = refined_knots(coefficients.knots().collect(), &|at| 1e12 * product(at));
        Self::of_k(knots.into_iter().map(|at| (at, product(at) / (4.0 * PI))))
    }

    /// Its value, if it is not a table.
    pub fn constant(&self) -> Option<f64> {
        (self.points.len() == 1).then(|| self.points[0].1)
    }

    /// The value at a wavelength. Outside a table it is the value at the table's nearer end.
    pub fn at(&self, wavelength: f64) -> f64 {
        let after = self.points.partition_point(|point| point.0 <= wavelength);
        let (from, to) =
            (self.points[after.max(1) - 1], self.points[after.min(self.points.len() - 1)]);
        if from.0 == to.0 || from.0 == wavelength || (from.1 == to.1 && !self.is_of_k) {
            return from.1;
        }
        let fraction = (wavelength - from.0) / (to.0 - from.0);
        let mix = |a: f64, b: f64| a * (1.0 - fraction) + b * fraction;
        if self.is_of_k {
            wavelength / mix(from.0 / from.1, to.0 / to.1)
        } else {
            mix(from.1, to.1)
        }
    }

    /// Whether it has this value at every wavelength.
    pub(super) fn is_always(&self, value: f64) -> bool {
        self.points.iter().all(|point| point.1 == value)
    }

    /// The wavelengths of the table. A constant has none.
    pub(super) fn knots(&self) -> impl Iterator<Item = f64> {
        self.points.iter().filter(|_| self.points.len() > 1).map(|point| point.0)
    }

    /// The least value between two wavelengths.
    pub(super) fn least_within(&self, [from, to]: [f64; 2]) -> f64 {
        let places = self.knots().filter(|knot| (from..to).contains(knot)).chain([from, to]);
        places.map(|wavelength| self.at(wavelength)).fold(f64::INFINITY, f64::min)
    }

    pub(super) fn hash_into(&self, hasher: &mut impl Hasher) {
        // Adding zero turns −0 into 0, which it equals.
        for number in self.points.iter().flat_map(|point| [point.0, point.1]) {
            hasher.write_u64((number + 0.0).to_bits());
        }
    }

    /// The wavelengths of its rows that are zero.
    pub(super) fn zeros(&self) -> impl Iterator<Item = f64> {
        self.points.iter().filter(|point| point.1 == 0.0).map(|point| point.0)
    }

    pub(super) fn require(
        &self,
        name: &str,
        requirement: &str,
        holds: impl Fn(f64) -> bool,
    ) -> Result<()> {
        for &(wavelength, value) in &self.points {
            require!(
                holds(value),
                "{name} must be {requirement}, but is {value}{}",
                self.place(wavelength)
            );
        }
        Ok(())
    }

    fn place(&self, wavelength: f64) -> String {
        if self.points.len() > 1 {
            format!(" at {}", nanometres(wavelength))
        } else {
            String::new()
        }
    }
}

impl From<f64> for Spectrum {
    fn from(value: f64) -> Self {
        Self { points: vec![(0.0, value)], is_of_k: false }
    }
}

/// Bisects the intervals between some wavelengths until a function is linear in each.
pub(super) fn refined_knots(mut knots: Vec<f64>, function: &dyn Fn(f64) -> f64) -> Vec<f64> {
    const TOLERANCE: f64 = 1e-4;
    /// A value that falls to zero is followed down to this.
    const NEGLIGIBLE: f64 = 1e-9;
    /// Some ten steps of single precision.
    const NARROWEST: f64 = 1e-6;
    knots.sort_by(f64::total_cmp);
    knots.dedup_by_key(|knot| *knot as f32);
    let mut ahead = Vec::from_iter(knots.iter().rev().map(|&knot| (knot, function(knot))));
    let mut refined = Vec::from_iter(ahead.pop());
    while let (Some(&(from, first)), Some(&(to, last))) = (refined.last(), ahead.last()) {
        let middle = from.midpoint(to);
        let (value, line) = (function(middle), first.midpoint(last));
        let is_linear =
            value == line || (value - line).abs() <= TOLERANCE * value.abs() + NEGLIGIBLE;
        match is_linear || to - from < 2.0 * NARROWEST * to || value.is_nan() {
            true => refined.extend(ahead.pop()),
            false => ahead.push((middle, value)),
        }
    }
    refined.into_iter().map(|point| point.0).collect()
}

pub(super) fn nanometres(wavelength: f64) -> String {
    format!("{} nm", figure(wavelength * 1e9))
}

/// The accepted wavelengths. The range is wide, and only catches nanometres that were given as
/// metres.
pub(crate) const WAVELENGTHS: [f64; 2] = [1e-12, 0.01];

pub(in crate::photon) fn require_wavelength(wavelength: f64) -> Result<()> {
    require!(
        (WAVELENGTHS[0]..=WAVELENGTHS[1]).contains(&wavelength),
        "a wavelength of {} m is not light; a number without a unit is in metres, so write \"500 nm\" or 500e-9",
        crate::text::figure(wavelength)
    );
    Ok(())
}
