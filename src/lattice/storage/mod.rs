//! How the fluid and its scalars lie in device memory, and the launches that sweep over them.
//!
//! Only the files in `schemes` know one storage scheme from another. All other code asks a scheme
//! what it needs.

mod candidates;
mod format;
mod layout;
mod link_buffer;
mod planes;
mod populations;
mod precision;
mod prelude;
mod schemes;
mod sweep;
mod tuning;

pub use format::PopulationFormat;
pub use layout::Layout;
#[cfg(test)]
pub use layout::{GridArgument, LayerRange};
pub use link_buffer::LinkBuffer;
pub use populations::Populations;
pub use precision::Precision;
pub use prelude::{ProgramsByFile, for_each};
pub use schemes::Storage;
pub use sweep::{LIST_GROUP, SweepCells, list_range};
pub use tuning::Tuning;
