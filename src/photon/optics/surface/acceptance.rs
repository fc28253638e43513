//! The directions from which a surface detects: within a numerical aperture, or on one side.

use glam::DVec3;

use super::definition::Surface;
use super::model::{Compiled, SurfaceModel, SurfaceParameter, SurfaceRole};

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "acceptance",
    kernel: "photon/optics/surface/acceptance.cl",
    role: SurfaceRole::Acceptance,
    parameters: &["float aperture", "float facing_x", "float facing_y", "float facing_z"],
    compiled: Compiled::IfUsed,
};

impl Surface {
    /// Detects only the photons whose refractive index, times the sine of their angle of incidence,
    /// is at most this. Those that it would otherwise have detected are absorbed.
    pub fn numerical_aperture(self, aperture: f64) -> Self {
        let requirement = "a numerical aperture is from 1e-6 to 1000";
        self.accepting(
            0,
            [SurfaceParameter::Number { value: aperture, range: 1e-6..=1e3, requirement }],
        )
    }

    /// Detects only on the side that faces this way, and absorbs elsewhere what it would have
    /// detected. A numerical aperture then lies around this direction. It turns with each placement.
    pub fn facing(self, direction: [f64; 3]) -> Self {
        let requirement = "`facing` is a direction, and cannot be zero";
        let component = |value| SurfaceParameter::Number { value, range: -1.0..=1.0, requirement };
        self.accepting(1, DVec3::from(direction).normalize().to_array().map(component))
    }

    pub(in crate::photon) fn limits_acceptance(&self) -> bool {
        self.uses(&MODEL)
    }

    fn accepting<const N: usize>(self, first: usize, values: [SurfaceParameter; N]) -> Self {
        let unlimited = vec![SurfaceParameter::switch(false); MODEL.parameters.len()];
        let mut all = self.parameters.get(&MODEL).cloned().unwrap_or(unlimited);
        all[first..first + N].clone_from_slice(&values);
        self.with_parameters(&MODEL, all)
    }
}
