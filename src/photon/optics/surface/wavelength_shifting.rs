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
    parameters: &["uint shifted_wavelength", "uint shifting_delay"],
    compiled: Compiled::WithReemission,
};

impl Surface {
    /// Makes it absorb some photons and re-emit them to either side, at a new wavelength.
    pub fn reemission(self, reemission: Reemission) -> Self {
        let Reemission { probability, wavelength, delay } = reemission;
        let parameters =
            vec![SurfaceParameter::Wavelengths(wavelength), SurfaceParameter::Distribution(delay)];
        self.with_probability(&MODEL, probability).with_parameters(&MODEL, parameters)
    }

    pub(in crate::photon) fn reemits(&self) -> bool {
        self.uses(&MODEL)
    }
}
