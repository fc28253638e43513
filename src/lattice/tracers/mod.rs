//! Lagrangian tracer particles, which enter with the flow and accumulate a dose on their way
//! through it.

mod doses;
mod particles;
mod release;

pub use doses::{Doses, Tracer};
pub use particles::{TracerRecord, Tracers};
pub use release::Release;
#[cfg(test)]
pub use release::ReleaseArgument;
