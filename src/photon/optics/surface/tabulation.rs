//! Validates a surface, and turns it into the tables and parameters that the kernel reads.

use std::f64::consts::FRAC_PI_2;

use super::MODELS;
use super::definition::{Surface, depends_on_angle};
use super::model::{
    Property, SUM_ROUNDING, SurfaceModel, SurfaceParameter, SurfaceRole, check_sum,
};
use crate::error::{Result, require};
use crate::photon::optics::coverage::WavelengthCoverage;
use crate::photon::optics::distribution::DistributionBuffer;
use crate::photon::optics::spectrum::Spectrum;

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

/// The number by which the kernels know a boundary. It is never zero.
pub(super) fn tag_of(model: &SurfaceModel) -> u32 {
    MODELS.iter().position(|own| *own == model).map_or(0, |index| index as u32 + 1)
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
            self.check_boundary()?;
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
                check_sum("its probabilities", &spectra, SUM_ROUNDING)?;
            }
            Ok(())
        };
        check().map_err(|error: crate::Error| error.within(format_args!("surface `{}`", self.name)))
    }

    fn check_boundary(&self) -> Result<()> {
        let has = |role| self.models().any(|model| model.role == role);
        let Some((model, boundary)) = self.boundary() else {
            require!(
                !has(SurfaceRole::Finish) && !has(SurfaceRole::Reflectivity),
                "a finish, a reflectivity, a transmittance or an efficiency needs a type of surface, such as `dielectric` or `metal`"
            );
            return Ok(());
        };
        let name = model.name;
        require!(
            !has(SurfaceRole::Roughness),
            "a `{name}` has no `roughness`; give it a finish, `unified` or `glisur`"
        );
        require!(boundary.has_finish || !has(SurfaceRole::Finish), "a `{name}` has no finish");
        require!(
            boundary.has_reflectivity || !has(SurfaceRole::Reflectivity),
            "a `{name}` has no reflectivity, complex index, transmittance or efficiency"
        );
        self.check_reflectivity().and(self.check_unified()).and(self.check_dichroic())
    }

    /// Whether any photon may get to its far side.
    pub(in crate::photon) fn transmits(&self) -> bool {
        match self.boundary() {
            Some((_, boundary)) => boundary.is_clear || self.has_transmittance(),
            None => self.reemits() || self.leaves_over(|_| true),
        }
    }

    /// Whether any photon is reflected specularly or reaches the Fresnel interface. Roughness
    /// affects only those photons.
    pub fn has_specular_share(&self) -> bool {
        self.leaves_over(|model| !matches!(model.role, SurfaceRole::Specular(_)))
    }

    /// Whether the probabilities of some models add up to less than 1 anywhere.
    fn leaves_over(&self, counts: fn(&&SurfaceModel) -> bool) -> bool {
        (0..self.angle_count()).any(|angle| {
            let models = drawn_models().filter(counts);
            let spectra: Vec<_> =
                models.filter_map(|model| self.probability(model, angle)).collect();
            let sum =
                |wavelength| spectra.iter().map(|spectrum| spectrum.at(wavelength)).sum::<f64>();
            let knots = spectra.iter().flat_map(|spectrum| spectrum.knots());
            knots.chain([0.0]).any(|knot| sum(knot) <= 1.0 - SUM_ROUNDING)
        })
    }

    /// All its probabilities at all angles, and the spectra of its models' parameters.
    pub(in crate::photon) fn spectra(&self) -> impl Iterator<Item = &Spectrum> {
        let probabilities = (0..self.angle_count()).flat_map(move |angle| {
            drawn_models().filter_map(move |model| self.probability(model, angle))
        });
        probabilities.chain(self.parameter_tables().flatten().map(|own| &own.values))
    }

    /// The tables that follow those of the probabilities.
    fn parameter_tables(&self) -> impl Iterator<Item = &[Property]> {
        let parameters = MODELS.iter().filter_map(|model| self.parameters.get(model)).flatten();
        parameters.flat_map(|own| own.properties().chunks(LANES))
    }

    fn probability_tables(&self) -> usize {
        self.angle_count() * tables_per_angle()
    }

    pub(in crate::photon) fn table_count(&self) -> usize {
        self.probability_tables() + self.parameter_tables().count()
    }

    /// What one of its tables holds at a wavelength.
    pub(in crate::photon) fn values(&self, table: usize, wavelength: f64) -> [f32; LANES] {
        let later = table.checked_sub(self.probability_tables());
        let Some(own) = later.and_then(|table| self.parameter_tables().nth(table)) else {
            return self.thresholds(table, wavelength);
        };
        std::array::from_fn(|lane| {
            own.get(lane).map_or(0.0, |own| own.values.at(wavelength) as f32)
        })
    }

    pub(in crate::photon) fn boundary_tag(&self) -> u32 {
        self.boundary().map_or(0, |own| tag_of(own.0))
    }

    /// The cumulative probabilities of the drawn models.
    fn thresholds(&self, table: usize, wavelength: f64) -> [f32; LANES] {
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
        let mut table = self.probability_tables();
        for model in MODELS {
            let own = &mut words[start..start + model.parameters.len()];
            for (word, value) in
                own.iter_mut().zip(self.parameters.get(model).into_iter().flatten())
            {
                *word = value.encode(table, coverage, distributions)?;
                table += value.properties().len().div_ceil(LANES);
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
