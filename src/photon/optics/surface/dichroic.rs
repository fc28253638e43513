//! A dichroic filter, whose transmittance is a table by wavelength and angle of incidence.

use std::f64::consts::FRAC_PI_2;

use super::definition::Surface;
use super::model::{Boundary, Compiled, Property, SurfaceModel, SurfaceParameter, SurfaceRole};
use crate::error::{Result, require};
use crate::photon::optics::spectrum::Spectrum;

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "dichroic",
    kernel: "photon/optics/surface/dichroic.cl",
    role: SurfaceRole::Boundary(Boundary {
        has_finish: true,
        has_reflectivity: false,
        is_clear: true,
    }),
    parameters: &["uint dichroic_angles", "uint dichroic_transmittances"],
    compiled: Compiled::IfUsed,
};

const MAX_ANGLES: usize = 1000;

impl Surface {
    /// Makes it a dichroic filter, from pairs of an angle of incidence in radians and the
    /// transmittance there. That is interpolated between the angles, and constant beyond them.
    /// Light passes unbent, or is reflected as by a [`metal`](Self::metal).
    pub fn dichroic(self, transmittances: impl IntoIterator<Item = (f64, Spectrum)>) -> Self {
        let mut rows = Vec::from_iter(transmittances);
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let property = |(angle, own)| (angle, Property::probability("the transmittance", own));
        let (angles, spectra) = rows.into_iter().map(property).unzip();
        let parameters = vec![SurfaceParameter::List(angles), SurfaceParameter::Spectra(spectra)];
        self.with_parameters(&MODEL, parameters)
    }

    pub(super) fn check_dichroic(&self) -> Result<()> {
        let first = self.parameters.get(&MODEL).and_then(|own| own.first());
        let Some(SurfaceParameter::List(angles)) = first else { return Ok(()) };
        require!(
            (1..=MAX_ANGLES).contains(&angles.len())
                && angles.iter().all(|angle| (0.0..=FRAC_PI_2 + 1e-6).contains(angle))
                && angles.windows(2).all(|pair| (pair[0] as f32) < pair[1] as f32),
            "a dichroic filter has from 1 to {MAX_ANGLES} different angles, from 0 to 90 deg"
        );
        Ok(())
    }
}
