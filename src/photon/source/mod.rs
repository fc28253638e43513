//! Light sources, and the registry of lamp models.
//!
//! There are two ways to add a source, each with `NAME.rs` here and `NAME.cl` in
//! `cl/photon/source`.
//!
//! - A lamp has a position, a spectrum and a time profile, and differs from the others only in how
//!   it samples positions and directions. Implement `LampModel` as `point` does, and list it below.
//!   One that depends on the scene changes another's photons in a second pass, as `fibre` does.
//! - Any other source has a kernel of its own. Implement `Generator` as `photon_list` does. Its
//!   `mod` line is all that it needs here.

mod aperture;
mod by_event;
mod emission;
mod energies;
mod events;
mod generator;
mod lamp;
mod lamp_generator;
mod lamp_record;
mod pattern;

mod beam;
mod charged_steps;
mod cone;
mod curved_surface;
mod fibre;
mod flat;
mod gaussian_beam;
mod gun;
mod photon_list;
mod point;
mod profile;
mod surface;
mod volume;

pub use charged_steps::Step;
pub(crate) use emission::EarlierPhotons;
pub use emission::Emission;
pub use events::Events;
pub use gaussian_beam::GaussianBeam;
pub use gun::{Gun, Particle};
use lamp::LampKernel;
pub use lamp::Source;
pub use pattern::Pattern;
pub use profile::AngularProfile;

/// Every lamp model. The kernel's dispatch is generated from this list, in which the order is free.
const LAMPS: &[LampKernel] = &[
    point::KERNEL,
    beam::KERNEL,
    cone::KERNEL,
    volume::KERNEL,
    surface::KERNEL,
    curved_surface::KERNEL,
    flat::KERNEL,
    profile::KERNEL,
];
