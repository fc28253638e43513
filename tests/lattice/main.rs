//! The flow solver against theory, through the library.

mod averages;
mod blocks;
mod boundaries;
mod checkpoints;
mod collisions;
#[path = "../common/mod.rs"]
mod common;
mod curved;
mod descriptors;
mod fields;
mod inlets;
mod magnitudes;
mod moments;
mod openings;
mod scalars;
mod streaming;
mod symmetry;
mod tasks;
mod tracers;
mod twin;
mod voxels;
