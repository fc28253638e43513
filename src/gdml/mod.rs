//! Reads a detector from GDML, Geant4's geometry format, into a [scene](crate::photon::Scene).
//! `docs/gdml.md` says what is read, and what it means.
//!
//! ```no_run
//! use schlieren::device::Device;
//! use schlieren::gdml::Gdml;
//! use schlieren::photon::{Emission, Paint, Source, Surface, Transport, history};
//!
//! let wrapping = Surface::new("tyvek").back_paint(Paint::Diffuse, 1.0).reflectivity(0.97);
//! let detector = Gdml::read("detector.gdml")?.with_surface("wrapping", wrapping)?.detect("sipm")?;
//! let scene = detector.scene()?.build(&Device::preferred()?)?;
//! scene.warnings().iter().for_each(|warning| eprintln!("{warning}"));
//! let flash = Emission::new(Source::point([0.0; 3], 420e-9), 1_000_000);
//! println!("{}", Transport::new(&scene, flash).tally()?.count(history::DETECTED));
//! # Ok::<(), schlieren::Error>(())
//! ```

// A folder or a file imports only from those before it: document, names, solids, optics, structure,
// import.
mod document;
mod import;
mod names;
mod optics;
mod solids;
mod structure;

pub use import::Gdml;
pub(crate) use names::hint;
pub use optics::WlsDelay;
pub use structure::{Placement, Volume};
