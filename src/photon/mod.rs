//! Photon Monte Carlo transport of light, in SI.
//!
//! A [`Scene`] holds bodies, materials and surfaces. [`Transport`] sends any number of photons from
//! sources through it. [`Photons`] is one array of photons on the device, for working step by step.
//!
//! ```
//! use schlieren::device::Device;
//! use schlieren::mesh::Shape;
//! use schlieren::photon::{Body, Emission, Material, Part, Scene, Source, Transport, history};
//!
//! // A beam from air into dark glass: only the Fresnel reflection, 4 %, comes back out.
//! let glass = Material::new("glass", 1.5).absorption_length(1e-3);
//! let block = Shape::cuboid([0.0, -1.0, -1.0], [1.0, 1.0, 1.0])?.to_mesh(3)?;
//! let scene = Scene::builder(&Material::new("air", 1.0))
//!     .body(Body::new("block").part(Part::new(block).inside(&glass)))
//!     .build(&Device::preferred()?)?;
//! let laser = Source::beam([-0.1, 0.0, 0.0], [1.0, 0.0, 0.0], 500e-9);
//! let tally = Transport::new(&scene, Emission::new(laser, 100_000)).tally()?;
//! assert!(tally.count(history::ESCAPED).abs_diff(4000) < 250);
//! # Ok::<(), schlieren::Error>(())
//! ```

// The photon itself, which all folders share.
mod arrays;
pub mod history;
mod photons;
mod record;
mod vector;

// A folder imports only from those before it: optics, geometry, source, scoring, detector,
// transport, imaging.
mod detector;
mod geometry;
mod imaging;
mod optics;
mod scoring;
mod source;
mod transport;

pub use arrays::PhotonArrays;
pub use detector::*;
pub use geometry::*;
pub use imaging::*;
pub use optics::*;
pub use photons::Photons;
pub use scoring::*;
pub use source::*;
pub use transport::*;
