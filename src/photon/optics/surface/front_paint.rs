//! Paint in optical contact with a face: Geant4's finishes `polishedfrontpainted` and
//! `groundfrontpainted`.

use super::definition::Surface;
use super::model::{Boundary, Compiled, SurfaceModel, SurfaceParameter, SurfaceRole};

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "front_paint",
    kernel: "photon/optics/surface/front_paint.cl",
    role: SurfaceRole::Boundary(Boundary {
        has_finish: false,
        has_reflectivity: true,
        is_clear: false,
    }),
    parameters: &["float is_front_paint_diffuse"],
    compiled: Compiled::IfUsed,
};

/// How a paint or a wrapping reflects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Paint {
    /// Like a mirror. Geant4 calls it polished.
    Specular,
    /// By Lambert's law. Geant4 calls it ground.
    Diffuse,
}

impl Surface {
    /// Makes it a paint that lies right on the face, and reflects its
    /// [`reflectivity`](Self::reflectivity).
    pub fn front_paint(self, paint: Paint) -> Self {
        self.with_parameters(&MODEL, vec![SurfaceParameter::switch(paint == Paint::Diffuse)])
    }
}
