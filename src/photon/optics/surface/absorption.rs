//! Absorption at a surface.

use super::definition::{Probabilities, Surface};
use super::model::{Compiled, Probability, SurfaceModel, SurfaceRole};
use crate::photon::optics::spectrum::Spectrum;

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "absorption",
    kernel: "photon/optics/surface/absorption.cl",
    role: SurfaceRole::Ending(Probability { label: "absorb", by_angle: true }),
    parameters: &[],
    compiled: Compiled::Always,
};

impl Surface {
    /// Sets the probability of absorption.
    pub fn absorb(self, probability: impl Into<Spectrum>) -> Self {
        self.with_probability(&MODEL, probability.into())
    }

    /// Adds all that its present probabilities leave over to that of absorption, at every angle. No
    /// photon then reaches the Fresnel interface.
    pub fn absorb_rest(mut self) -> Self {
        let common = self.probabilities.clone();
        for (_, own) in &mut self.by_angle {
            complete(own, &common);
        }
        if self.by_angle.is_empty() {
            complete(&mut self.probabilities, &Probabilities::new());
        }
        self
    }
}

/// `common` are the probabilities that are the same at all angles.
fn complete(own: &mut Probabilities, common: &Probabilities) {
    let others =
        Vec::from_iter(own.iter().chain(common).filter(|own| *own.0 != &MODEL).map(|own| own.1));
    let rest = |wavelength| {
        (1.0 - others.iter().map(|own| own.at(wavelength)).sum::<f64>()).clamp(0.0, 1.0)
    };
    let mut knots = Vec::from_iter(others.iter().flat_map(|own| own.knots()));
    knots.sort_by(f64::total_cmp);
    knots.dedup_by_key(|knot| *knot as f32);
    let rest =
        Spectrum::table(knots.into_iter().map(|at| (at, rest(at)))).unwrap_or(rest(0.0).into());
    own.insert(&MODEL, rest);
}
