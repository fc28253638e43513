//! `<structure>`: the tree of volumes, and its placements in the world.

mod detector;
mod placements;
mod reader;
mod slices;

pub(super) use detector::{Attachment, Detector};
pub(super) use placements::place_volumes;
pub use placements::{Placement, Volume};
pub(super) use reader::read_detector;
