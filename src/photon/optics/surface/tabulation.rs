//! Validates a surface, and turns it into the tables and parameters that the kernel reads.

use std::f64::consts::FRAC_PI_2;

use super::MODELS;
use super::definition::{Surface, depends_on_angle};
use super::model::{SurfaceModel, SurfaceParameter, SurfaceRole};
use crate::error::{Result, require};
use crate::photon::optics::coverage::WavelengthCoverage;
use crate::photon::optics::distribution::DistributionBuffer;
use crate::photon::optics::spectrum::{Spectrum, nanometres};

/// Probabilities that were rounded when written may add up to this much more or less than 1.
const SUM_ROUNDING: f64 = 1e-6;

/// The number of fields in the kernels' `SurfaceParameters`.
pub(in crate::photon) const PARAMETER_COUNT: usize = {
    let (mut count, mut n) = (0, 0);
    while n < MODELS.len() {
        count += MODELS[n].parameters.len();
        n += 1;
    }
    count
};

/// The number of cumulative probabilities that one table holds.
pub(super) const LANES: usize = 4;

/// The models that have a probability, in the order in which they divide the unit interval.
pub(super) fn drawn_models() -> impl Iterator<Item = &'static SurfaceModel> {
    let all = || MODELS.iter().copied().filter(|model| model.role.probability().is_some());
    let is_ending = |model: &&SurfaceModel| matches!(model.role, SurfaceRole::Ending(_));
    all().filter(is_ending).chain(all().filter(move |model| !is_ending(model)))
}

pub(super) fn tables_per_angle() -> usize {
    drawn_models().count().div_ceil(LANES)
}

impl Surface {
    /// Checks that the values are in range and that the probabilities add up to 1 at most. Building
    /// a scene checks this too.
    pub fn validate(&self) -> Result<()> {
        let check = || {
            for model in self.models() {
                require!(MODELS.contains(&model), "the model `{model:?}` is not registered");
            }
            self.parameters.values().flatten().try_for_each(SurfaceParameter::validate)?;
            require!(
                self.by_angle.is_empty()
                    || !self.probabilities.keys().any(|model| depends_on_angle(model)),
                "its probabilities are given by angle, so it cannot have any of its own as well"
            );
            require!(
                self.angles().all(|angle| (0.0..=FRAC_PI_2 + 1e-6).contains(&angle))
                    && self.by_angle.windows(2).all(|pair| (pair[0].0 as f32) < pair[1].0 as f32),
                "its angles must differ, and lie from 0 to 90 deg"
            );
            for angle in 0..self.angle_count() {
                let mut spectra = Vec::new();
                for model in drawn_models() {
                    if let Some((own, spectrum)) =
                        model.role.probability().zip(self.probability(model, angle))
                    {
                        spectrum.require(own.label, "from 0 to 1", |p| (0.0..=1.0).contains(&p))?;
                        spectra.push(spectrum);
                    }
                }
                check_sum(&spectra)?;
            }
            Ok(())
        };
        check().map_err(|error: crate::Error| error.within(format_args!("surface `{}`", self.name)))
    }

    /// Whether any photon is reflected specularly or reaches the Fresnel interface. Roughness
    /// affects only those photons.
    pub fn has_specular_share(&self) -> bool {
        (0..self.angle_count()).any(|angle| {
            let others =
                drawn_models().filter(|model| !matches!(model.role, SurfaceRole::Specular(_)));
            let spectra: Vec<_> =
                others.filter_map(|model| self.probability(model, angle)).collect();
            let sum =
                |wavelength| spectra.iter().map(|spectrum| spectrum.at(wavelength)).sum::<f64>();
            let knots = spectra.iter().flat_map(|spectrum| spectrum.knots());
            knots.chain([0.0]).any(|knot| sum(knot) <= 1.0 - SUM_ROUNDING)
        })
    }

    /// All its probabilities at all angles.
    pub(in crate::photon) fn spectra(&self) -> impl Iterator<Item = &Spectrum> {
        (0..self.angle_count()).flat_map(move |angle| {
            drawn_models().filter_map(move |model| self.probability(model, angle))
        })
    }

    pub(in crate::photon) fn table_count(&self) -> usize {
        self.angle_count() * tables_per_angle()
    }

    /// The cumulative probabilities that one of its tables holds at a wavelength.
    pub(in crate::photon) fn thresholds(&self, table: usize, wavelength: f64) -> [f32; LANES] {
        let (angle, first) = (table / tables_per_angle(), table % tables_per_angle() * LANES);
        std::array::from_fn(|lane| {
            let spectra = drawn_models()
                .take(first + lane + 1)
                .filter_map(|model| self.probability(model, angle));
            let sum = spectra.fold(0.0, |sum, spectrum| sum + spectrum.at(wavelength));
            // A sum that is meant to be 1 must let no photon through.
            if sum > 1.0 - SUM_ROUNDING { 1.0 } else { sum as f32 }
        })
    }

    /// The kernels' `SurfaceParameters`. The fields of a model that it does not use are zero.
    pub(in crate::photon) fn encode_parameters(
        &self,
        coverage: &WavelengthCoverage,
        distributions: &mut DistributionBuffer,
    ) -> Result<[u32; PARAMETER_COUNT]> {
        let (mut words, mut start) = ([0; PARAMETER_COUNT], 0);
        for model in MODELS {
            let own = &mut words[start..start + model.parameters.len()];
            for (word, value) in
                own.iter_mut().zip(self.parameters.get(model).into_iter().flatten())
            {
                *word = value.encode(coverage, distributions)?;
            }
            start += model.parameters.len();
        }
        Ok(words)
    }

    /// A surface that does not depend on the angle counts as having one.
    fn angle_count(&self) -> usize {
        self.by_angle.len().max(1)
    }

    fn probability(&self, model: &SurfaceModel, angle: usize) -> Option<&Spectrum> {
        let at_angle = self.by_angle.get(angle).and_then(|entry| entry.1.get(model));
        at_angle.or(self.probabilities.get(model))
    }
}

fn check_sum(spectra: &[&Spectrum]) -> Result<()> {
    // The sum is linear between knots, so its maximum is at a knot within the range that all tables
    // share.
    let first = spectra.iter().filter_map(|c| c.knots().next()).fold(0.0, f64::max);
    let last = spectra.iter().filter_map(|c| c.knots().last()).fold(f64::MAX, f64::min);
    let knots = spectra.iter().flat_map(|c| c.knots()).filter(|k| (first..=last).contains(k));
    for wavelength in knots.chain([first]) {
        let sum: f64 = spectra.iter().map(|spectrum| spectrum.at(wavelength)).sum();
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
