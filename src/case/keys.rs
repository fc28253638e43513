//! The tables of a case as types, with a method for each key.
//!
//! These types are the one definition of the case format. The reader, the JSON Schema and the
//! defaults in a summary all come from them. A value is checked when the case is read, with the
//! same messages as for a file. A quantity is a number in SI, or text with a unit or a formula.
//!
//! ```
//! use schlieren::case::Case;
//! use schlieren::case::keys::{Document, Face, Faces, Flow, Stop};
//! use schlieren::lattice::BoundaryKind;
//!
//! let wall = || Face::new().kind(BoundaryKind::Wall);
//! let faces = Faces::new().x_min(wall()).x_max(wall()).y_min(wall());
//! let flow = Flow::new()
//!     .size([0.1, 0.1])
//!     .cell("2 mm")
//!     .viscosity(1e-5)
//!     .speed(0.01)
//!     .faces(faces.y_max(wall().velocity([0.01, 0.0])))
//!     .stop(Stop::new().time(60));
//! let case = Case::new(Document::new().title("A lid-driven cavity").flow(flow))?;
//! # Ok::<(), schlieren::Error>(())
//! ```
//!
//! Where a key takes one of several forms, its method takes any of them:
//!
//! ```
//! use schlieren::case::Case;
//! use schlieren::case::keys::*;
//!
//! let water = Material::new().refractive_index([("300 nm", 1.36), ("600 nm", 1.33)]);
//! let tubes = Body::new()
//!     .shape(Shape::new().kind(ShapeKind::Sphere).center([0, 0, 0]).radius("10 cm"))
//!     .surface("cathode")
//!     .placements([-1, 1].map(|x| Placement::new().position([x, 0, 0])));
//! let flash = Source::new()
//!     .kind(SourceKind::Point)
//!     .position([0, 0, 0])
//!     .wavelength(Density::new().mean("420 nm").sigma("10 nm"))
//!     .photons(Poisson::new().poisson(1e4));
//! let document = Document::new()
//!     .material("water", water)
//!     .surface("cathode", Surface::new().detect(0.25).absorb(0.75))
//!     .body("tubes", tubes)
//!     .light(Light::new().medium("water").source("flash", flash));
//! let case = Case::new(document)?;
//! # Ok::<(), schlieren::Error>(())
//! ```

// Each table is defined by a `table!` beside its reader, in the file that its line here names.
pub use super::body::{
    Body, Condition, Flux, Part, Placement, Placements, Smooth, SmoothChoice, Spin, SpinOrRate,
};
pub use super::context::TableFile;
pub use super::definition::{Count, File, List, Numbers, Pairs, Quantity, Vector};
pub use super::document::{Device, Document};
pub use super::flow::faces::{Face, Faces};
pub use super::flow::forces::Force;
pub use super::flow::initial::Initial;
pub use super::flow::kernels::Kernel;
pub use super::flow::models::{DescriptorName, Subgrid, SubgridChoice, Walls};
pub use super::flow::openings::{Disc, Opening, OpeningKind};
pub use super::flow::recording::{Average, FlowOutput, Interval, Plane, Probe};
pub use super::flow::refinement::Refine;
pub use super::flow::scalars::{Buoyancy, Scalar};
pub use super::flow::stop::Stop;
pub use super::flow::table::Flow;
pub use super::flow::tracers::Tracers;
pub use super::flow::turbulence::{InletTurbulence, Noise, Sponge, SpongeChoice, Turbulence};
pub use super::flow::viscosity::{Viscosity, ViscosityChoice, ViscosityKind};
pub use super::light::arrays::Field;
pub use super::light::borders::Border;
pub use super::light::boundaries::{Filter, FilterAngle, FilterFile, Glisur, SurfaceKind, Unified};
pub use super::light::cameras::{Camera, Knife, Lens};
pub use super::light::daq::{Daq, Histogram, Likelihood, Window};
pub use super::light::distribution::{DecayTimes, Density, Distribution};
pub use super::light::gdml::Gdml;
pub use super::light::lamps::{Profile, ProfileFile};
pub use super::light::long_runs::{LightCheckpoint, LightStop};
pub use super::light::materials::{
    BackwardLobe, Component, Material, Matter, MatterChoice, MatterName, Scattering, Scintillation,
};
pub use super::light::readouts::{Bands, FarField, Irradiance, Sensitivity, Side};
pub use super::light::scoring::{Bins, Grid, Map, TrackedPhotons, Tracks};
pub use super::light::sources::{Particle, PhotonCount, Poisson, Source, SourceFiles, SourceKind};
pub use super::light::spectra::{Reemission, Spectrum};
pub use super::light::surfaces::{Angled, Surface};
pub use super::light::table::{Domain, Light, LightOutput, Weights, WeightsChoice};
pub use super::pose::{Rotation, Scale, Turn};
pub use super::render::{ColorBy, Cut, Render, Style};
pub use super::shape::{Cell, Shape, ShapeKind};
pub use super::varying::{TimeTable, Varying, VaryingVector};
pub use super::voxels::{Inside, LabelMaterials};
