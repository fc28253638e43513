//! Paint or a wrapping behind a thin gap: Geant4's finishes `polishedbackpainted` and
//! `groundbackpainted`.

use super::definition::Surface;
use super::front_paint::Paint;
use super::model::{Boundary, Compiled, Property, SurfaceModel, SurfaceParameter, SurfaceRole};
use crate::photon::optics::spectrum::Spectrum;

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "back_paint",
    kernel: "photon/optics/surface/back_paint.cl",
    role: SurfaceRole::Boundary(Boundary {
        has_finish: true,
        has_reflectivity: true,
        is_clear: false,
    }),
    parameters: &["float is_back_paint_diffuse", "uint gap_index"],
    compiled: Compiled::IfUsed,
};

impl Surface {
    /// Makes it a paint behind a gap of no width with this refractive index. Fresnel's equations act
    /// on the facets of its finish, between the photon's medium and the gap. The paint reflects
    /// its [`reflectivity`](Self::reflectivity).
    pub fn back_paint(self, paint: Paint, gap_index: impl Into<Spectrum>) -> Self {
        let index = SurfaceParameter::Spectra(vec![Property::index("the gap's index", gap_index)]);
        self.with_parameters(&MODEL, vec![SurfaceParameter::switch(paint == Paint::Diffuse), index])
    }
}
