//! Optical surfaces, and the registry of surface models.
//!
//! To add a model, write `NAME.rs` here and `NAME.cl` in `cl/photon/optics/surface`, and list it
//! below. The tables, the validation and the kernel's dispatch all follow from that list.
//! `lambertian` is the shortest example, and `wavelength_shifting` is one with parameters.
//! `front_paint` is the shortest that takes the place of the Fresnel interface.

mod definition;
mod dispatch;
mod model;
mod tabulation;

mod absorption;
mod acceptance;
mod back_paint;
mod complex_index;
mod detection;
mod dichroic;
mod dielectric;
mod fresnel;
mod front_paint;
mod glisur;
mod lambertian;
mod metal;
mod microfacet;
mod reflectivity;
mod specular_mirror;
mod thin_film;
mod unified;
mod wavelength_shifting;

pub use definition::Surface;
pub(super) use dispatch::{SurfaceDispatch, parameter_declarations};
pub use front_paint::Paint;
use model::{SurfaceModel, SurfaceRole};
pub(super) use tabulation::PARAMETER_COUNT;
pub use unified::Unified;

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
    &dielectric::MODEL,
    &metal::MODEL,
    &front_paint::MODEL,
    &back_paint::MODEL,
    &thin_film::MODEL,
    &dichroic::MODEL,
    &unified::MODEL,
    &glisur::MODEL,
    &reflectivity::MODEL,
    &complex_index::MODEL,
    &acceptance::MODEL,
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
