//! The light of a simulation: its scene, its traces and their analysis.

mod analysis;
mod arrivals;
mod build;
mod cameras;
mod checkpoint;
mod counts;
pub(crate) mod datasets;
pub(super) mod hit_datasets;
mod interruption;
mod results;
mod saving;
mod scorers;
mod snapshot;
mod state;
mod stop;
mod summary;
mod trace;

pub(super) use build::CoupledFlow;
pub(crate) use build::build_scene;
pub use cameras::Photograph;
pub(crate) use checkpoint::{CaseNotes, ResumedTrace};
pub(super) use interruption::require_uninterrupted;
pub use results::{LightResults, SolidLabel};
pub(super) use snapshot::Snapshot;
pub(super) use state::LightState;
pub(super) use trace::TraceOptions;
