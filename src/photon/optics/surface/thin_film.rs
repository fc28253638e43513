//! A thin dielectric film between two media, in which light interferes: Geant4's type `coated`. See
//! Born and Wolf, Principles of Optics, section 1.6.

use super::definition::Surface;
use super::model::{Boundary, Compiled, Property, SurfaceModel, SurfaceParameter, SurfaceRole};
use crate::photon::optics::spectrum::Spectrum;

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "thin_film",
    kernel: "photon/optics/surface/thin_film.cl",
    role: SurfaceRole::Boundary(Boundary {
        has_finish: true,
        has_reflectivity: false,
        is_clear: true,
    }),
    parameters: &["uint film_index", "float film_thickness", "float is_film_frustrated"],
    compiled: Compiled::IfUsed,
};

impl Surface {
    /// Makes it a film of this refractive index and thickness. If `frustrated`, light tunnels
    /// through it beyond its critical angle, which is frustrated total internal reflection.
    pub fn thin_film(self, index: impl Into<Spectrum>, thickness: f64, frustrated: bool) -> Self {
        let (range, requirement) = (0.0..=1e-3, "a thin film is from 0 to 1 mm thick");
        let parameters = vec![
            SurfaceParameter::Spectra(vec![Property::index("the film's index", index)]),
            SurfaceParameter::Number { value: thickness, range, requirement },
            SurfaceParameter::switch(frustrated),
        ];
        self.with_parameters(&MODEL, parameters)
    }
}
