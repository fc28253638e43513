//! Propagates photons, in batches and on any number of workers.

mod batch;
mod batches;
mod jobs;
mod light_map;
mod planner;
mod position;
mod progress;
mod propagate;
mod readouts;
mod run;
mod tracking;
mod tracks;
mod worker;

pub use batch::Batch;
pub use batches::Batches;
pub use jobs::{Answer, Job, Pool};
pub(crate) use light_map::LightMap;
pub(crate) use position::{Pause, Position};
pub use progress::TraceProgress;
pub use run::Transport;
pub use tracking::Tracking;
pub use tracks::{Track, Vertex};
