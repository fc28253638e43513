//! The interface between two dielectrics, which reflects and refracts by Fresnel's equations. It
//! has no setting: it takes every photon that no other model takes.

use super::model::{Compiled, SurfaceModel, SurfaceRole};

pub(super) static MODEL: SurfaceModel = SurfaceModel {
    name: "fresnel",
    kernel: "photon/optics/surface/fresnel.cl",
    role: SurfaceRole::Interface,
    parameters: &[],
    compiled: Compiled::Always,
};
