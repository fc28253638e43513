//! Materials and surfaces, by wavelength and in SI.

use crate::error::{Result, require};
use crate::text::figure;

/// A value that may depend on the wavelength.
#[derive(Clone, Debug, PartialEq)]
pub struct Spectrum {
    /// Ascending. A constant has one point, whose wavelength means nothing.
    points: Vec<(f64, f64)>,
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
        Ok(Self { points })
    }

    /// The value at a wavelength. Beyond a table it is that at the table's end.
    pub fn at(&self, wavelength: f64) -> f64 {
        let after = self.points.partition_point(|point| point.0 <= wavelength);
        let (from, to) =
            (self.points[after.max(1) - 1], self.points[after.min(self.points.len() - 1)]);
        if from.0 == to.0 || from.0 == wavelength || from.1 == to.1 {
            return from.1;
        }
        let share = (wavelength - from.0) / (to.0 - from.0);
        from.1 * (1.0 - share) + to.1 * share
    }

    /// The wavelengths of the table; none for a constant.
    pub(super) fn knots(&self) -> impl Iterator<Item = f64> {
        self.points.iter().filter(|_| self.points.len() > 1).map(|point| point.0)
    }

    fn require(&self, name: &str, demand: &str, holds: impl Fn(f64) -> bool) -> Result<()> {
        for &(wavelength, value) in &self.points {
            require!(
                holds(value),
                "{name} must be {demand}, but is {value}{}",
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
        Self { points: vec![(0.0, value)] }
    }
}

pub(super) fn nanometres(wavelength: f64) -> String {
    format!("{} nm", figure(wavelength * 1e9))
}

/// The range is wide; its purpose is to catch a number of nanometres that was given as metres.
pub(super) const WAVELENGTHS: [f64; 2] = [1e-12, 0.01];

pub(super) fn require_wavelength(wavelength: f64) -> Result<()> {
    require!(
        (WAVELENGTHS[0]..=WAVELENGTHS[1]).contains(&wavelength),
        "a wavelength of {wavelength} m is not light; a bare number is in metres, so write \"500 nm\" or 500e-9"
    );
    Ok(())
}

/// What fills a volume. Unless lengths are given it neither absorbs nor scatters.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Material {
    pub(super) name: String,
    pub(super) index: Spectrum,
    pub(super) absorption_length: Spectrum,
    pub(super) rayleigh_length: Spectrum,
}

impl Material {
    /// A clear material. The name appears in messages.
    pub fn new(name: &str, refractive_index: impl Into<Spectrum>) -> Self {
        let (index, never) = (refractive_index.into(), Spectrum::from(f64::INFINITY));
        Self {
            name: name.to_owned(),
            index,
            absorption_length: never.clone(),
            rayleigh_length: never,
        }
    }

    /// Sets the mean distance to absorption.
    pub fn absorption_length(self, length: impl Into<Spectrum>) -> Self {
        Self { absorption_length: length.into(), ..self }
    }

    /// Sets the mean distance to Rayleigh scattering.
    pub fn rayleigh_length(self, length: impl Into<Spectrum>) -> Self {
        Self { rayleigh_length: length.into(), ..self }
    }

    /// An error unless all values are physical. Building a scene checks this too.
    pub fn validate(&self) -> Result<()> {
        let check = || {
            self.index
                .require("refractive_index", "from 0.001 to 1000", |n| (1e-3..=1e3).contains(&n))?;
            self.absorption_length
                .require("absorption_length", "positive", |length| length > 1e-30)?;
            self.rayleigh_length.require("rayleigh_length", "positive", |length| length > 1e-30)
        };
        check().map_err(|error| error.within(format_args!("material `{}`", self.name)))
    }

    pub(super) fn spectra(&self) -> [&Spectrum; 3] {
        [&self.index, &self.absorption_length, &self.rayleigh_length]
    }
}

/// Tables that are rounded when written may add up to a little more or less than 1.
pub(super) const SUM_ROUNDING: f64 = 1e-6;

/// What happens where a photon meets a surface, from either side. What the four probabilities
/// leave over meets the bare change of index, and is reflected or refracted there.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Surface {
    pub(super) name: String,
    /// In the order of [`Self::OUTCOMES`].
    pub(super) chances: [Spectrum; 4],
}

impl Surface {
    const OUTCOMES: [&str; 4] = ["detect", "absorb", "reflect_diffuse", "reflect_specular"];

    /// A surface that does nothing yet. The name appears in messages.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), chances: [0.0; 4].map(Spectrum::from) }
    }

    /// Sets the probability of detection.
    pub fn detect(self, probability: impl Into<Spectrum>) -> Self {
        self.with(0, probability.into())
    }

    /// Sets the probability of absorption.
    pub fn absorb(self, probability: impl Into<Spectrum>) -> Self {
        self.with(1, probability.into())
    }

    /// Sets the probability of Lambertian reflection.
    pub fn reflect_diffuse(self, probability: impl Into<Spectrum>) -> Self {
        self.with(2, probability.into())
    }

    /// Sets the probability of reflection as in a mirror.
    pub fn reflect_specular(self, probability: impl Into<Spectrum>) -> Self {
        self.with(3, probability.into())
    }

    /// An error unless the probabilities add up to 1 at most. Building a scene checks this too.
    pub fn validate(&self) -> Result<()> {
        let check = || {
            for (name, chance) in Self::OUTCOMES.iter().zip(&self.chances) {
                chance.require(name, "from 0 to 1", |p| (0.0..=1.0).contains(&p))?;
            }
            // The sum is linear between knots, so it is largest at one of those that all share.
            let first = self.chances.iter().filter_map(|c| c.knots().next()).fold(0.0, f64::max);
            let last =
                self.chances.iter().filter_map(|c| c.knots().last()).fold(f64::MAX, f64::min);
            let knots = self
                .chances
                .iter()
                .flat_map(Spectrum::knots)
                .filter(|k| (first..=last).contains(k));
            for wavelength in knots.chain([first]) {
                let sum: f64 = self.chances.iter().map(|chance| chance.at(wavelength)).sum();
                let place = if first > 0.0 {
                    format!(" at {}", nanometres(wavelength))
                } else {
                    String::new()
                };
                require!(
                    sum <= 1.0 + SUM_ROUNDING,
                    "its probabilities add up to {}{place}; lower them to 1 at most",
                    crate::text::significant(sum, 7)
                );
            }
            Ok(())
        };
        check().map_err(|error: crate::Error| error.within(format_args!("surface `{}`", self.name)))
    }

    fn with(mut self, outcome: usize, probability: Spectrum) -> Self {
        self.chances[outcome] = probability;
        self
    }
}

/// Which velocity gives a photon's time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Timing {
    /// c / (n − λ dn/dλ), at which a pulse travels.
    #[default]
    Group,
    /// c / n.
    Phase,
}
