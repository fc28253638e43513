//! A case on its devices, which a program advances and reads in SI.
//!
//! A [`Simulation`] owns all that it needs and is `Send`. It writes no result unless it is asked to.
//! `docs/simulation.md` is the guide.
//!
//! ```
//! use schlieren::case::Case;
//! use schlieren::device::Device;
//! use schlieren::simulation::{Simulation, Until};
//!
//! let case = Case::parse(r#"
//!     format = 1
//!     body.rod.shape = { type = "circle", center = ["10 mm", "8 mm"], radius = "3 mm" }
//!     [flow]
//!     size = ["32 mm", "16 mm"]
//!     cell = "1 mm"
//!     viscosity = 1e-5
//!     speed = 0.02
//!     stop.time = 10
//!     force.rod = { speed = 0.01, area = "6 mm" }
//!     faces.x_min = { type = "velocity", velocity = [0.01, 0] }
//!     faces.x_max = { type = "outflow", pressure = 0 }
//!     faces.y_min.type = "slip"
//!     faces.y_max.type = "slip"
//! "#)?;
//! let mut simulation = Simulation::new(&case, &Device::preferred()?)?;
//! simulation.advance(Until::Time(0.5))?;
//! assert_eq!(simulation.field("velocity")?.shape(), [32, 16, 2]);
//! assert!(simulation.force("rod")?.cd > Some(0.0));
//! # Ok::<(), schlieren::Error>(())
//! ```

mod builder;
mod changes;
mod checkpoint;
mod datasets;
mod flow;
mod flow_results;
mod identity;
mod in_memory;
mod light;
mod light_results;
mod log;
mod sink;
mod state;
mod stepping;
mod summary;

pub use builder::SimulationBuilder;
pub(crate) use checkpoint::{OutputState, Resumed};
pub(crate) use datasets::TRACERS;
pub(crate) use flow::{FieldImage, LeafFields, tracer_columns};
pub use flow::{Force, ForceStatistics, relative_change};
pub use in_memory::InMemory;
pub(crate) use light::{CaseNotes, ResumedTrace, build_scene, datasets as light_files};
pub use light::{LightResults, Photograph, SolidLabel};
pub use sink::{Event, Progress, Series, SeriesKind, Sink};
pub use state::Simulation;
pub use stepping::Until;
pub use summary::Summary;

pub use crate::setup::flow::{ForceReference, StoppedBy};
pub use crate::statistics::{Signal, Statistics};
