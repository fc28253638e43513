//! The boundary between two dielectrics, polished or ground, as Geant4 has it.

use super::definition::Surface;
use super::model::{Boundary, Compiled, SurfaceModel, SurfaceParameter, SurfaceRole};

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "dielectric",
    kernel: "photon/optics/surface/dielectric.cl",
    role: SurfaceRole::Boundary(Boundary {
        has_finish: true,
        has_reflectivity: true,
        is_clear: true,
    }),
    parameters: &["float rms_roughness"],
    compiled: Compiled::IfUsed,
};

impl Surface {
    /// Makes it Geant4's `dielectric_dielectric`. The [reflectivity](Self::reflectivity) is the
    /// chance to survive to Fresnel's equations, which act on the facets of its finish. It has no
    /// effect between equal materials.
    pub fn dielectric(self) -> Self {
        self.rough_dielectric(0.0)
    }

    /// A [`dielectric`](Self::dielectric) whose heights have this standard deviation, which is
    /// Geant4's `SURFACEROUGHNESS`. Of the light that is reflected within the denser medium, the
    /// total integrated scatter of Bennett and Porteus (1961) is then Lambertian.
    pub fn rough_dielectric(self, rms_roughness: f64) -> Self {
        let (range, requirement) = (0.0..=1.0, "an RMS roughness is a length from 0 to 1 m");
        let height = SurfaceParameter::Number { value: rms_roughness, range, requirement };
        self.with_parameters(&MODEL, vec![height])
    }
}
