//! A material's own absorption and that of its wavelength shifters, as the kernels take them: one
//! absorption length, and the shares of the absorbed photons that are re-emitted.

use super::material::Material;
use super::reemission::Reemission;
use super::spectrum::refined_knots;

impl Material {
    pub(super) fn shifters(&self) -> impl Iterator<Item = &Reemission> {
        self.reemission.iter().chain(&self.second_reemission)
    }

    pub(super) fn has_absorbing_shifter(&self) -> bool {
        self.shifters().any(|own| own.absorption_length.is_some())
    }

    /// Whether its table holds the extinction coefficient k in place of the absorption length.
    pub(super) fn has_table_of_k(&self) -> bool {
        self.absorption_length.is_of_k && !self.has_absorbing_shifter()
    }

    /// The mean free path to absorption of any kind.
    pub(super) fn total_absorption_length(&self, wavelength: f64) -> f64 {
        let lengths = self.shifters().filter_map(|own| own.absorption_length.as_ref());
        let together = |total: f64, length: f64| (total.recip() + length.recip()).recip();
        lengths.map(|own| own.at(wavelength)).fold(self.absorption_length.at(wavelength), together)
    }

    /// The share of all absorbed photons that a shifter re-emits, by wavelength.
    pub(super) fn reemitted_by(&self, shifter: Option<&Reemission>) -> impl Fn(f64) -> f64 {
        let shifter = shifter.map(|own| (own, own.probability_at()));
        move |wavelength| {
            let Some((shifter, probability)) = &shifter else { return 0.0 };
            let own = shifter.absorption_length.as_ref().unwrap_or(&self.absorption_length);
            let (own, total) = (own.at(wavelength), self.total_absorption_length(wavelength));
            probability(wavelength) * if own == total { 1.0 } else { total / own }
        }
    }

    /// The wavelengths between which those are linear. `knots` are those of the material's tables.
    pub(super) fn absorption_knots(&self, mut knots: Vec<f64>) -> Vec<f64> {
        if self.shifters().all(|own| own.absorption_length.is_none() && own.has_anti_stokes) {
            return knots;
        }
        knots.extend(self.shifters().flat_map(Reemission::edges));
        let knots = refined_knots(knots, &|at| self.total_absorption_length(at));
        self.shifters().fold(knots, |all, own| refined_knots(all, &self.reemitted_by(Some(own))))
    }
}
