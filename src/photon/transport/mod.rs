//! Propagates photons, in batches and on any number of workers.

mod batch;
mod batches;
mod jobs;
mod planner;
mod progress;
mod propagate;
mod run;
mod tracking;
mod tracks;
mod worker;

pub use batch::Batch;
pub use batches::Batches;
pub use jobs::{Answer, Job, Pool};
pub use progress::TraceProgress;
pub use run::Transport;
pub use tracking::Tracking;
pub use tracks::{Track, Vertex};
