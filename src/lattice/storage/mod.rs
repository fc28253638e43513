//! How the fluid and its scalars lie in device memory, and the launches that sweep over them.
//!
//! Only the files in `schemes` know one storage scheme from another. All other code asks a scheme
//! what it needs.

mod arrays;
mod candidates;
mod flags;
mod format;
mod layout;
mod link_buffer;
mod populations;
mod precision;
mod prelude;
mod schemes;
mod sweep;
mod tiles;
mod tuning;

pub use flags::CellFlag;
pub use format::PopulationFormat;
#[cfg(test)]
pub use layout::GridArgument;
pub use layout::Layout;
pub use link_buffer::LinkBuffer;
pub use populations::{DeviceGrid, Populations};
pub use precision::Precision;
pub use prelude::{ProgramsByFile, for_each};
pub use schemes::Storage;
#[cfg(test)]
pub use sweep::SweptBox;
pub use sweep::{BufferedLinks, LIST_GROUP, SweepCells, list_range};
pub use tiles::stored_share;
pub use tuning::Tuning;
