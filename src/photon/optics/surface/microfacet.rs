//! A rough surface, made of microfacets with Gaussian slopes.

use super::definition::Surface;
use super::model::{Compiled, SurfaceModel, SurfaceParameter, SurfaceRole};

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "microfacet",
    kernel: "photon/optics/surface/microfacet.cl",
    role: SurfaceRole::Roughness,
    parameters: &["float roughness"],
    compiled: Compiled::IfUsed,
};

impl Surface {
    /// Makes its mirror and its Fresnel interface rough. The roughness is the standard deviation of
    /// the microfacets' slopes along each axis. A photon may meet several microfacets, so the
    /// surface is reciprocal and loses no light.
    pub fn roughness(mut self, roughness: f64) -> Self {
        if roughness == 0.0 {
            self.parameters.remove(&MODEL);
            return self;
        }
        let requirement = "roughness is a slope from 0 to 1";
        let slope = SurfaceParameter::Number { value: roughness, range: 0.0..=1.0, requirement };
        self.with_parameters(&MODEL, vec![slope])
    }
}
