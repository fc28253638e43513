//! The ground finish of GLISUR, the model that Geant4 has kept from GEANT 3.

use super::definition::Surface;
use super::model::{Compiled, SurfaceModel, SurfaceParameter, SurfaceRole};

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "glisur",
    kernel: "photon/optics/surface/glisur.cl",
    role: SurfaceRole::Finish,
    parameters: &["float smear"],
    compiled: Compiled::IfUsed,
};

impl Surface {
    /// Gives it a ground finish in the GLISUR model. A facet's normal is the face's, plus a random
    /// vector in a ball of the radius `1 - polish`.
    pub fn glisur(self, polish: f64) -> Self {
        let (range, requirement) = (0.0..=1.0, "the polish is from 0 to 1");
        let smear = SurfaceParameter::Number { value: 1.0 - polish, range, requirement };
        self.with_parameters(&MODEL, vec![smear])
    }
}
