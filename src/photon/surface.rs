//! What lies on a face, by wavelength and angle.

use std::f64::consts::FRAC_PI_2;

use super::spectrum::nanometres;
use super::{Reemission, Spectrum};
use crate::error::{Result, require};

/// Tables that are rounded when written may add up to a little more or less than 1.
pub(super) const SUM_ROUNDING: f64 = 1e-6;

/// What happens where a photon meets a surface, from either side. What its probabilities
/// leave over meets the bare change of index, and is reflected or refracted there.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Surface {
    pub(super) name: String,
    /// In the order of [`Self::OUTCOMES`].
    pub(super) chances: [Spectrum; 4],
    /// The probabilities at each angle of incidence, in place of those.
    pub(super) angles: Vec<(f64, [Spectrum; 4])>,
    pub(super) reemission: Option<Reemission>,
    pub(super) roughness: f64,
}

impl Surface {
    const OUTCOMES: [&str; 4] = ["detect", "absorb", "reflect_diffuse", "reflect_specular"];

    /// A surface that does nothing yet. The name appears in messages.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            chances: [0.0; 4].map(Spectrum::from),
            angles: Vec::new(),
            reemission: None,
            roughness: 0.0,
        }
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

    /// Shifts the wavelength of some photons, which then leave to either side.
    pub fn reemission(self, reemission: Reemission) -> Self {
        Self { reemission: Some(reemission), ..self }
    }

    /// Makes its mirror and its change of index rough: the standard deviation of the slopes of its
    /// facets along each axis.
    pub fn roughness(self, roughness: f64) -> Self {
        Self { roughness, ..self }
    }

    /// At this angle from the normal, in radians, it has the four probabilities of `like`. They are
    /// interpolated between the angles that are given, and stay as they are beyond them.
    pub fn at_angle(mut self, angle: f64, like: &Self) -> Self {
        self.angles.push((angle, like.chances.clone()));
        self.angles.sort_by(|a, b| a.0.total_cmp(&b.0));
        self
    }

    /// An error unless the probabilities add up to 1 at most. Building a scene checks this too.
    pub fn validate(&self) -> Result<()> {
        let check = || {
            self.reemission.iter().try_for_each(Reemission::validate)?;
            require!((0.0..=1.0).contains(&self.roughness), "roughness is a slope from 0 to 1");
            require!(
                self.angles.is_empty() || self.chances == [0.0; 4].map(Spectrum::from),
                "its probabilities are given by angle, so it has none of its own"
            );
            require!(
                self.angles.iter().all(|entry| (0.0..=FRAC_PI_2 + 1e-6).contains(&entry.0))
                    && self.angles.windows(2).all(|pair| (pair[0].0 as f32) < pair[1].0 as f32),
                "its angles must differ, and lie from 0 to 90 deg"
            );
            self.outcomes().try_for_each(|chances| check_sum(&chances))
        };
        check().map_err(|error: crate::Error| error.within(format_args!("surface `{}`", self.name)))
    }

    /// For each angle: the four probabilities, and that of re-emission if there is one.
    pub(super) fn outcomes(&self) -> impl Iterator<Item = Vec<&Spectrum>> {
        let own = self.angles.is_empty().then_some(&self.chances);
        let all = self.angles.iter().map(|entry| &entry.1).chain(own);
        all.map(|chances| {
            chances.iter().chain(self.reemission.iter().map(|r| &r.probability)).collect()
        })
    }

    /// Whether any photon is reflected specularly or reaches the Fresnel interface. Roughness
    /// affects only those photons.
    pub fn has_specular_share(&self) -> bool {
        self.outcomes().any(|mut chances| {
            chances.remove(3);
            let sum = |wavelength| chances.iter().map(|chance| chance.at(wavelength)).sum::<f64>();
            let knots = chances.iter().flat_map(|chance| chance.knots());
            knots.chain([0.0]).any(|knot| sum(knot) <= 1.0 - SUM_ROUNDING)
        })
    }

    fn with(mut self, outcome: usize, probability: Spectrum) -> Self {
        self.chances[outcome] = probability;
        self
    }
}

fn check_sum(chances: &[&Spectrum]) -> Result<()> {
    for (name, chance) in Surface::OUTCOMES.iter().zip(chances) {
        chance.require(name, "from 0 to 1", |p| (0.0..=1.0).contains(&p))?;
    }
    // The sum is linear between knots, so it is largest at one of those that all share.
    let first = chances.iter().filter_map(|c| c.knots().next()).fold(0.0, f64::max);
    let last = chances.iter().filter_map(|c| c.knots().last()).fold(f64::MAX, f64::min);
    let knots = chances.iter().flat_map(|c| c.knots()).filter(|k| (first..=last).contains(k));
    for wavelength in knots.chain([first]) {
        let sum: f64 = chances.iter().map(|chance| chance.at(wavelength)).sum();
        let place =
            if first > 0.0 { format!(" at {}", nanometres(wavelength)) } else { String::new() };
        require!(
            sum <= 1.0 + SUM_ROUNDING,
            "its probabilities add up to {}{place}; lower them to 1 at most",
            crate::text::significant(sum, 7)
        );
    }
    Ok(())
}
