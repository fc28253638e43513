//! A wavelength-shifting coating.

use super::definition::Surface;
use super::model::{Compiled, Probability, SurfaceModel, SurfaceParameter, SurfaceRole};
use crate::photon::optics::reemission::Reemission;

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "wavelength_shifting",
    kernel: "photon/optics/surface/wavelength_shifting.cl",
    role: SurfaceRole::Scattering(Probability {
        label: "the probability of re-emission",
        by_angle: false,
    }),
    parameters: &["uint shifted_wavelength", "uint shifting_delay", "float is_stokes_only"],
    compiled: Compiled::WithReemission,
};

impl Surface {
    /// Makes it absorb some photons and re-emit them to either side, at a new wavelength. A surface
    /// has no thickness, so the re-emission may have no absorption length.
    pub fn reemission(self, reemission: Reemission) -> Self {
        let probability = reemission.tabulated_probability();
        let (range, requirement) = (0.0..=1.0, "its re-emission cannot have an absorption length");
        let is_stokes_only = f64::from(!reemission.has_anti_stokes);
        let value = reemission.absorption_length.map_or(is_stokes_only, |_| f64::NAN);
        let parameters = vec![
            SurfaceParameter::Wavelengths(reemission.wavelength),
            SurfaceParameter::Distribution(reemission.delay),
            SurfaceParameter::Number { value, range, requirement },
        ];
        self.with_probability(&MODEL, probability).with_parameters(&MODEL, parameters)
    }

    pub(in crate::photon) fn is_stokes_only(&self) -> bool {
        let last = self.parameters.get(&MODEL).and_then(|own| own.last());
        matches!(last, Some(SurfaceParameter::Number { value: 1.0, .. }))
    }

    pub(in crate::photon) fn reemits(&self) -> bool {
        self.uses(&MODEL)
    }
}
