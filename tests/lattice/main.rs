//! The flow solver against theory, through the library.

mod boundaries;
#[path = "../common/mod.rs"]
mod common;
mod descriptors;
mod fields;
mod streaming;
mod tasks;
mod twin;
mod voxels;
