//! The flow's fields in SI: reading them, and arranging them for a file.

mod image;
mod leaves;
mod reader;
mod wall_values;

pub(crate) use image::FieldImage;
pub(crate) use leaves::LeafFields;
pub(in crate::simulation) use reader::{conducting_cells, read_field};
pub(super) use reader::{flat, spaced_cells};
