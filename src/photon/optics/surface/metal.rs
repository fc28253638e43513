//! A metal, polished or ground, as Geant4 has it.

use super::definition::Surface;
use super::model::{Boundary, Compiled, SurfaceModel, SurfaceRole};

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "metal",
    kernel: "photon/optics/surface/metal.cl",
    role: SurfaceRole::Boundary(Boundary {
        has_finish: true,
        has_reflectivity: true,
        is_clear: false,
    }),
    parameters: &[],
    compiled: Compiled::IfUsed,
};

impl Surface {
    /// Makes it Geant4's `dielectric_metal`, which reflects at the facets of its finish and never
    /// refracts. Give it a [`reflectivity`](Self::reflectivity) or a
    /// [`complex_index`](Self::complex_index); with neither it reflects all light.
    pub fn metal(self) -> Self {
        self.with_parameters(&MODEL, Vec::new())
    }
}
