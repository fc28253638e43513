//! Optical surfaces, and the registry of surface models.
//!
//! To add a model, write `NAME.rs` here and `NAME.cl` in `cl/photon/optics/surface`, and list it
//! below. The tables, the validation and the kernel's dispatch all follow from that list.
//! `lambertian` is the shortest example, and `wavelength_shifting` is one with parameters.

mod definition;
mod dispatch;
mod model;
mod tabulation;

mod absorption;
mod detection;
mod fresnel;
mod lambertian;
mod microfacet;
mod specular_mirror;
mod wavelength_shifting;

pub use definition::Surface;
pub(super) use dispatch::{SurfaceDispatch, parameter_declarations};
use model::{SurfaceModel, SurfaceRole};
pub(super) use tabulation::PARAMETER_COUNT;

/// Every surface model. Their probabilities divide the unit interval in this order, with the models
/// that end a photon first. Reordering the list changes the results for a seed; adding to it does
/// not.
const MODELS: &[&SurfaceModel] = &[
    &detection::MODEL,
    &absorption::MODEL,
    &lambertian::MODEL,
    &specular_mirror::MODEL,
    &wavelength_shifting::MODEL,
    &fresnel::MODEL,
    &microfacet::MODEL,
];

// `dispatch.cl` names the one interface and the one model of roughness, and would pass over a second.
const _: () = {
    let (mut index, mut fixed) = (0, 0);
    while index < MODELS.len() {
        fixed +=
            matches!(MODELS[index].role, SurfaceRole::Interface | SurfaceRole::Roughness) as u32;
        index += 1;
    }
    assert!(fixed == 2, "a further `Interface` or `Roughness` needs a choice in dispatch.cl");
};
