//! Light by following single photons, in SI.
//!
//! A [`Scene`] holds bodies, materials and surfaces. [`Transport`] sends any number of photons from
//! sources through it. [`Photons`] is one array of them on the device, for work step by step.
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

mod arrays;
mod arrivals;
mod body;
mod bvh;
mod facets;
mod geometry;
pub mod history;
mod optics;
mod photons;
mod rays;
mod record;
mod scene;
mod sides;
mod source;
mod tables;
mod tally;
mod transport;

pub use arrays::PhotonArrays;
pub use arrivals::Arrivals;
pub use body::{Body, Part};
pub use optics::{Material, Spectrum, Surface, Timing};
pub use photons::Photons;
pub use rays::{RayHits, Rays};
pub use scene::{Scene, SceneBuilder, Solid};
pub use source::{Emission, Source};
pub use tally::{Hit, Tally};
pub use transport::{Batch, Batches, Transport};
